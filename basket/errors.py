"""The errors that a user can cause. Each message is one sentence with the cause and the fix."""

import re
import shlex
import sys
from collections.abc import Iterable
from difflib import get_close_matches

_MOST_CHOICES = 100


class BasketError(Exception):
    """Base of every error that a user can cause."""

    exit_status = 2


class InputError(BasketError):
    """The orders, or a side file, cannot be read."""


class SettingError(BasketError, ValueError):
    """An argument is unknown, out of range or in conflict with another."""


class ModelError(BasketError):
    """A model folder cannot be opened or written."""


class ClusterError(BasketError):
    """Spark cannot be started, or fails for reasons of its own."""

    exit_status = 6


class ForkError(BasketError):
    """This process was forked from one that had used polars, which cannot work here."""


class TooManyRowsError(BasketError):
    """The result would pass the size limit. `min_count` or `min_utility` is a threshold that fits."""

    def __init__(self, message: str, min_count: int | None = None, min_utility: float | None = None) -> None:
        super().__init__(message)
        self.min_count, self.min_utility = min_count, min_utility


def for_shell(*words: object) -> str:
    """Words of a suggested command, quoted for the user's shell.

    On Windows they must suit both cmd and PowerShell, so a word that those read differently is left as `...`.
    """
    if sys.platform != "win32":
        return shlex.join(map(str, words))
    texts = ("..." if re.search(r'["“”„$`%!]|\\$', str(word)) else str(word) for word in words)
    return " ".join(text if re.fullmatch(r"[\w.:/\\-]+", text) else f'"{text}"' for text in texts)


def close_matches(word: object, known: Iterable[str], most: int = 3, likeness: float = 0.6) -> list[str]:
    """Those of `known` that look like `word`, whatever the letter case."""
    by_folded = {name.casefold(): name for name in known}
    return [by_folded[match] for match in get_close_matches(str(word).casefold(), by_folded, most, likeness)]


def unknown(kind: str, word: object, known: Iterable[str], hint: str = "") -> SettingError:
    """The error for a name that is not in `known`, with close matches, or the choices and the hint."""
    names = list(known)
    if matches := close_matches(word, names):
        return SettingError(f"There is no {kind} {word!r}; did you mean {' or '.join(map(repr, matches))}?")
    choices = f"choose from {', '.join(map(repr, names))}"
    if len(names) > _MOST_CHOICES:
        nearest = close_matches(word, names, most=10, likeness=0)
        choices = f"of the {len(names):,} that there are, the nearest are {', '.join(map(repr, nearest))}"
    return SettingError(f"There is no {kind} {word!r}; {choices}{hint}.")

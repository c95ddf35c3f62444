"""From the words of a command line to values, and to a plain sentence where they make none."""

from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from typing import Any

from cyclopts import CycloptsError, MissingArgumentError, Token, UnusedCliTokensError, convert

from basket.errors import BasketError, SettingError


def convert_exactly(hint: Any, tokens: Sequence[Token]) -> Any:
    """The converter of every flag. cyclopts' own would round `--min-count 0.6` to 1, and refuse `1%`."""
    if hint in (int, int | None) and not _is_whole(tokens[0].value):
        # Not a SettingError: cyclopts rewords any ValueError.
        raise BasketError(f"{tokens[0].keyword} is {tokens[0].value}; give a whole number.")
    if hint in (float, float | None) and tokens[0].value.endswith("%"):
        with suppress(InvalidOperation):
            return float(Decimal(tokens[0].value[:-1]) / 100)
    return convert(hint, tokens)


def _is_whole(text: str) -> bool:
    try:
        return float(text).is_integer()
    except ValueError:
        return False


def mistake(error: CycloptsError) -> SettingError:
    """The parser's error, with the fix where its own message names none."""
    if isinstance(error, UnusedCliTokensError) and error.unused_tokens:
        command = " ".join(["basket", *(error.command_chain or ())])
        return SettingError(
            f"{error.unused_tokens[0]!r} has no place here; repeat a flag for each value, "
            f"put a value with spaces in quotes, or see `{command} --help`."
        )
    if isinstance(error, MissingArgumentError) and error.app and error.argument and not error.keyword:
        name = error.argument.name
        for argument in error.app.assemble_argument_collection(parse_docstring=True):
            if argument.name == name and (about := argument.parameter.help):
                return SettingError(
                    f"{name} is missing; give {about[0].lower()}{' '.join(about.split())[1:]}"
                )
    return SettingError(str(error))

"""What languages and platforms call things. The facts are in the TOML files beside this one."""

import re
import tomllib
import unicodedata
from functools import cache
from importlib.resources import files
from typing import Any

import polars as pl

_NOT_A_LETTER = re.compile(r"[\W_]+")
_ACCENTS = "[\u0300-\u036f]"


def words(text: str) -> list[str]:
    """The words of a text, without letter case, accents and punctuation."""
    if not text.isascii():
        text = re.sub(_ACCENTS, "", unicodedata.normalize("NFKD", text)).replace("ı", "i")
        text = unicodedata.normalize("NFC", text)
    return _NOT_A_LETTER.sub(" ", text.lower()).split()


def fold(text: str) -> str:
    """The form in which headers and keywords are compared."""
    return "".join(words(text))


def worded(text: pl.Expr) -> pl.Expr:
    """`words` for a column, joined by spaces."""
    plain = text.str.normalize("NFKD").str.replace_all(_ACCENTS, "").str.normalize("NFC").str.to_lowercase()
    return plain.str.replace_all("ı", "i").str.replace_all(r"[\W_]+", " ").str.strip_chars()


def load(name: str) -> dict[str, Any]:
    return tomllib.loads((files(__name__) / name).read_text(encoding="utf-8"))


@cache
def _languages() -> list[dict[str, Any]]:
    """English comes first, and wins where two languages spell different things alike."""
    names = sorted(entry.name for entry in (files(__name__) / "languages").iterdir())
    return [load(f"languages/{name}") for name in sorted(names, key=lambda name: name != "en.toml")]


@cache
def phrases(table: str, key: str) -> tuple[str, ...]:
    """One entry of all languages, each phrase as its words joined by spaces."""
    entries = (language[table][key] for language in _languages() if key in language[table])
    return tuple(filter(None, (" ".join(words(phrase)) for entry in entries for phrase in entry.split(","))))


@cache
def keywords(*keys: str) -> frozenset[str]:
    """What cells say for any of `keys`, folded."""
    return frozenset(phrase.replace(" ", "") for key in keys for phrase in phrases("values", key))


@cache
def header_words() -> dict[str, frozenset[str]]:
    """A folded header word -> the concepts that it stands for."""
    found: dict[str, frozenset[str]] = {}
    for language in _languages():
        for key, entry in language["headers"].items():
            concepts = frozenset(key.split()) - {"filler"}
            for word in entry.split(","):
                found.setdefault(fold(word), concepts)
    return found


@cache
def months() -> dict[str, int]:
    """A folded month name -> its number."""
    lists = (language["months"].split(",") for language in _languages() if "months" in language)
    return {name: number for year in lists for number, names in enumerate(year, 1) for name in words(names)}

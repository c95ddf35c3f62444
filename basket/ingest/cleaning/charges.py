"""Names that are no product: shipping, tips, deposits, fees and adjustments.

A name counts only if all its words speak of a charge: `Next Day Carriage` goes, and
`French Carriage Lantern` stays.
"""

import re
from functools import cache

import polars as pl

from basket.data.series import repeated
from basket.ingest import lexicon

KINDS = ("shipping", "tips", "deposits", "fees", "adjustments")

_AMOUNT = re.compile(r"\d+[.,]\d+|\d+\s*(%|[€$£¥円]|ct\b|cent\b)|[€$£¥]\s*\d+")
_DETAIL = re.compile(r"[:：(（]| [-–] ")
_LONGEST = 120
_MANY = 2_000


def charge_kinds(names: pl.Series) -> pl.Series:
    """For each name, one of `KINDS` or null."""
    text = names.cast(pl.String)
    kinds = {name: kind for name in _suspects(text.drop_nulls()) if (kind := _kind(name))}
    return (
        text.replace_strict(kinds, default=None, return_dtype=pl.String)
        if kinds
        else repeated(None, pl.String, len(text))
    )


def _suspects(names: pl.Series) -> set[str]:
    """The names that hold a phrase of a charge. Of many, those that cannot are first sifted out."""
    if not names.str.contains("[^0-9]").any():
        return set()
    hints = [phrase for key in (*KINDS, "alone", "endings") for phrase in _phrases(key)]
    if len(names) > _MANY:
        words = [max(hint.split(), key=len) for hint in hints if hint.isascii()]
        is_ascii = names.str.len_chars() == names.str.len_bytes()
        names = names.filter(~is_ascii | names.str.contains_any(words, ascii_case_insensitive=True))
    distinct = names.filter(names.str.len_chars() <= _LONGEST).unique().to_frame("name")
    return set(distinct.filter(lexicon.worded(pl.col("name")).str.contains_any(hints))["name"])


def _kind(name: str) -> str | None:
    words = lexicon.words(_AMOUNT.sub(" ", name))
    if " ".join(words) in _phrases("alone"):
        return "adjustments"
    if kind := _spells_charge(words):
        return kind
    lead = lexicon.words(_DETAIL.split(name)[0])
    if lead != words and lead and (lead[-1] in _phrases("leads") or " ".join(lead) in _phrases("leads")):
        return _spells_charge(lead)
    return "fees" if 0 < len(words) <= 3 and words[-1].endswith(_phrases("endings")) else None


def _spells_charge(words: list[str]) -> str | None:
    """The kind of the first charge among the words, if the others are charges or qualifiers too."""
    parts, start = [], 0
    while start < len(words):
        spans = (end for end in range(len(words), start, -1) if " ".join(words[start:end]) in _meanings())
        if (end := next(spans, None)) is None:
            return None
        parts.append(_meanings()[" ".join(words[start:end])])
        start = end
    kinds = [part for part in parts if part in KINDS]
    return kinds[0] if kinds and parts[-1] != "before" else None


@cache
def _meanings() -> dict[str, str]:
    return {phrase: key for key in ("qualifiers", "before", *KINDS) for phrase in _phrases(key)}


def _phrases(key: str) -> tuple[str, ...]:
    return lexicon.phrases("charges", key)

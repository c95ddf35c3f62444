"""Each column of a table of records becomes a field: a few labels, and each row's place among them."""

import re
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from basket.errors import SettingError
from basket.ingest.records.cells import FEW_VALUES, Cells, Words
from basket.ingest.records.ranges import Codes, Floats, Numbers, spelled
from basket.settings.bins import Cut

QUANTILES = 4

_ID_WORDS = {"id", "uuid", "guid"}
_CODE_WORDS = {"zip", "zipcode", "postcode", "postalcode", "plz", "code", "phone", "fips", "ssn", "isbn"}
_NUMBERING_WORDS = {"no", "nr", "num", "number", "key", "index"}
_ENOUGH_ROWS = 8
_MANY_VALUES = 20
_MANY_IDS = 50
_WORDS_OF_A_SENTENCE = 6


@dataclass(frozen=True)
class Field:
    labels: pl.Series
    codes: Codes
    reading: str
    """How the column was read, in words."""
    edges: Floats = field(default_factory=lambda: np.zeros(0))
    candidates: int = 1
    """Among how many ranges the outcome chose each one."""


def make_field(name: str, cells: Cells, own: Cut | None, usual: int | None) -> Field:
    """`own` is the cut that `bins` gives this column, and `usual` the count that it gives all."""
    numbers = cells.numbers
    if own and numbers is None and len(cells.words.labels):
        example = "dates or times" if cells.period else repr(cells.words.sample()[0])
        raise SettingError(f"The column {name!r} holds no numbers but {example}; take it out of bins.")
    if numbers is None:
        return Field(*cells.words.in_order(), f"by {cells.period}" if cells.period else "as it is")
    if isinstance(own, tuple):
        return of_ranges(cells, np.array(own), "cut as given")
    ranges = next(count for count in (own, usual, QUANTILES) if count is not None)
    is_few = len(numbers.distinct) <= min(FEW_VALUES, numbers.counts.sum() / 2)
    if not 0 < ranges < len(numbers.distinct) or (own is None and (is_few or names_codes(name))):
        each = list(map(spelled, numbers.distinct.tolist()))
        return Field(*_beside(cells.words, each, numbers.places(numbers.distinct[1:])), "as it is")
    return of_ranges(cells, numbers.quantiles(ranges), "cut by quantile")


def of_ranges(cells: Cells, edges: Floats, how: str, candidates: int = 1) -> Field:
    assert cells.numbers is not None
    ranges = _beside(cells.words, cells.numbers.labels(edges), cells.numbers.places(edges))
    return Field(*ranges, how, edges, candidates)


def _beside(words: Words, labels: list[str], codes: Codes) -> Words:
    """A word among the numbers, such as `refused`, is a value of its own."""
    if len(words.labels):
        words = words.in_order()
        codes = np.where(words.codes < 0, codes, words.codes + len(labels))
    return Words(pl.concat([pl.Series(labels, dtype=pl.String), words.labels]), codes)


def why_left_out(name: str, cells: Cells, is_first: bool) -> str | None:
    """A value that hardly comes again is in no pattern, and a range of ids means nothing."""
    numbers, last_word = cells.numbers, _words(name)[-1]
    if numbers is None:
        filled, distinct = int(np.count_nonzero(cells.words.codes >= 0)), len(cells.words.labels)
    else:
        filled, distinct = int(numbers.counts.sum()), len(numbers.distinct)
    if not filled:
        return "empty"
    is_unique = distinct == filled
    if last_word in _ID_WORDS and (distinct > _MANY_IDS or (is_unique and filled > 1)):
        return "ids"
    if filled < _ENOUGH_ROWS or cells.period:
        return None
    if numbers is not None and not names_codes(name):
        is_id = (
            is_unique
            and numbers.are_whole
            and (last_word in _NUMBERING_WORDS or _number_rows(numbers, is_first))
        )
        return "ids" if is_id else None
    spaces = cells.words.sample().str.count_matches(" ", literal=True).to_numpy()
    is_prose = spaces.sum() >= (_WORDS_OF_A_SENTENCE - 1) * len(spaces) > 0
    if is_unique or distinct > max(filled / 2, _MANY_VALUES) or (is_prose and distinct > _MANY_IDS):
        return "free text" if 2 * np.count_nonzero(spaces) > len(spaces) else "ids"
    return None


def _number_rows(numbers: Numbers, is_first: bool) -> bool:
    """Whether whole numbers that never repeat count up, or are too long to be amounts."""
    count, low, high = len(numbers.distinct), numbers.distinct[0], numbers.distinct[-1]
    count_up = high - low < 1.5 * count and (is_first or count > 100)
    return bool(count_up or (low >= 10**7 and high < 10 * low))


def names_codes(name: str) -> bool:
    """Whether the header says that its numbers are no amounts."""
    return _words(name)[-1] in _ID_WORDS | _CODE_WORDS


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()) or [""]

"""Why each dropped line was dropped. Every line has one reason at most: the first that is given for it."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.data.chunking import map_chunks
from basket.data.series import is_true
from basket.errors import SettingError
from basket.ingest.lines import Lines
from basket.ingest.passes import Mask

KEPT = 255


class DropLog:
    def __init__(self, lines: Lines) -> None:
        self._lines = lines
        self.reasons: list[str] = []
        self._marks: dict[str, NDArray[np.uint8]] = {}
        self._given: set[int] = set()

    def drop(self, reason: str, **masks: Mask | pl.Series) -> None:
        """Drop the lines of the chosen `order_header`, `product`, `value_row` or `line` rows."""
        number = len(self.reasons)
        if number == KEPT:
            raise SettingError(
                "There are too many conditions; join values with |, as in Country=France|Spain."
            )
        self.reasons.append(reason)
        for level, mask in masks.items():
            chosen = is_true(mask) if isinstance(mask, pl.Series) else mask
            if chosen.any():
                self._given.add(number)
                marks = self._marks.setdefault(level, np.full(len(chosen), KEPT, np.uint8))
                marks[chosen & (marks == KEPT)] = number

    def given(self) -> list[int]:
        """The numbers of the reasons that any row has."""
        return sorted(self._given)

    def is_kept(self, level: str, size: int) -> Mask:
        """For each row of one level, whether it has no reason to be dropped."""
        return self._marks[level] == KEPT if level in self._marks else np.ones(size, bool)

    def reason_codes(self) -> NDArray[np.uint8]:
        """For each line, the number of its reason, or `KEPT`."""
        reason_codes = np.full(len(self._lines), KEPT, np.uint8)

        def fill(chunk: slice) -> None:
            for level, marks in self._marks.items():
                found = marks[chunk] if level == "line" else marks.take(getattr(self._lines, level)[chunk])
                np.minimum(reason_codes[chunk], found, out=reason_codes[chunk])

        map_chunks(fill, len(reason_codes) if self._marks else 0)
        return reason_codes

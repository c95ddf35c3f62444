"""Find a threshold by trying some: one that fits a limit, one to start from, or that of the top k."""

import logging
from collections.abc import Callable
from decimal import ROUND_UP, Context
from math import isqrt
from typing import Protocol

import polars as pl

from basket.errors import TooManyRowsError
from basket.settings.mining import MiningSettings

READABLE_ROWS = 10_000
"""What a chosen threshold aims to stay within."""


class Question(Protocol):
    """A request for itemsets or rules, complete but for its threshold."""

    noun: str
    narrowed_by: str
    """The setting that makes the result smaller, other than a threshold."""
    total: int
    only_grows: bool
    """Whether a lower threshold keeps every row, so that any with k rows holds the top k."""

    def size(self, min_count: int, limit: int) -> int | None:
        """The rows at this threshold; None, soon, if they pass the limit."""

    def table(self, min_count: int) -> pl.DataFrame | None:
        """The result; None if it passes `max_rows`."""

    def excess(self, min_count: int) -> str:
        """What there is too much of, when `table` gives None."""

    def most_frequent(self, table: pl.DataFrame, k: int) -> pl.DataFrame: ...


def answer(question: Question, settings: MiningSettings, advised_rows: int | None = None) -> pl.DataFrame:
    """The result at the given threshold, or at one that is chosen and reported.

    Where rows are slow to count, a refusal names a threshold that gives `advised_rows` at most.
    """
    min_count = settings.given_count(question.total)
    if settings.top_k is not None and question.only_grows:
        return _top(question, settings, settings.top_k, min_count)
    if min_count is None:
        min_count = _choose(question, settings)
    table = question.table(min_count)
    if table is None:
        raise refusal(question, settings, min_count, advised_rows)
    return table if settings.top_k is None else question.most_frequent(table, settings.top_k)


def noise_floor(total: int) -> int:
    """Below this count little can be told from chance: 3 of 50 baskets, 10 of 10,000, 47 of 5 million."""
    return max(min(2, total), round(total**0.25), 1)


def lowest_fitting(
    size: Callable[[int], int | None],
    low: int,
    total: int,
    *,
    slack: float = 0.03,
    enough: float = float("inf"),
) -> int:
    """The lowest count from `low` up, give or take `slack`, whose `size` is not None; or any with `enough`.

    A probe ends as soon as it passes its limit, so the lowest ones cost no more than the others.
    """
    if low > total or size(low) is not None:
        return low
    high = total + 1
    while high - low > max(1, slack * low):
        middle = max(isqrt(low * min(high, 16 * low)), low + 1)
        rows = size(middle)
        if rows is not None and rows >= enough:
            return middle
        low, high = (middle, high) if rows is None else (low, middle)
    return high


def _choose(question: Question, settings: MiningSettings) -> int:
    floor, limit = noise_floor(question.total), min(READABLE_ROWS, settings.max_rows)
    min_count = lowest_fitting(lambda count: question.size(count, limit), floor, question.total)
    min_count = min(min_count, max(question.total, 1))
    why = (
        "rarer ones are mostly chance"
        if min_count == floor
        else f"lower gives over {limit:,} {question.noun}"
    )
    share = min_count / max(question.total, 1)
    logging.getLogger("basket").warning(f"Chose min_count {min_count:,} (support {share:.3g}): {why}.")
    return min_count


def _top(question: Question, settings: MiningSettings, k: int, floor: int | None) -> pl.DataFrame:
    """Look for a threshold that yields a few times k rows. Ties and filters may call for a second try."""
    room, floor = min(4 * k + 1000, settings.max_rows), floor or 1
    while True:
        min_count = lowest_fitting(
            lambda count: question.size(count, room),  # noqa: B023
            floor,
            question.total,
            slack=0,
            enough=max(k, room // 4),
        )
        table = question.table(min_count)
        if table is not None and (table.height >= k or min_count == floor):
            return question.most_frequent(table, k)
        if room == settings.max_rows:
            raise TooManyRowsError(
                f"Over {room:,} {question.noun} tie for the top {k:,}; "
                f"lower top_k, set {question.narrowed_by}, or give min_count {min_count:,}.",
                min_count,
            )
        room = min(8 * room, settings.max_rows)


def refusal(
    question: Question, settings: MiningSettings, asked: int, advised_rows: int | None = None
) -> TooManyRowsError:
    problem = f"A min_count of {asked:,} gives {question.excess(asked)}"
    limit, total = min(settings.max_rows, advised_rows or settings.max_rows), question.total
    fitting = lowest_fitting(
        lambda count: None if count == asked else question.size(count, limit), asked, total, slack=0.05
    )
    if asked < total < fitting and question.size(total, settings.max_rows) is not None:
        fitting = total
    otherwise = f"set {question.narrowed_by}, or raise max_rows"
    if fitting > total:
        return TooManyRowsError(f"{problem}, as does any other; {otherwise}.")
    share = Context(3, ROUND_UP).divide(fitting, total)
    return TooManyRowsError(f"{problem}; use min_count {fitting} (support {share:f}), {otherwise}.", fitting)

"""Ratios and growth, and how they are printed."""

from collections.abc import Callable
from typing import NamedTuple

from benchmarks.sweep.case import Case, Run
from benchmarks.sweep.invented import SHAPES

MOST_GROWTH = 1.5
"""Sorting, and the processor's caches, make even a copy of the input grow by more than 1."""
_LEAST_MEGABYTES = 8  # allocators take memory in larger steps than a small call needs
_WORST = 8

HEADING = (
    f"{'':33}{'ms':^17}{'MB':^12}{'beside, ms':^17}{'MB':>6}{'ratio':^16}{'growth':^11}\n"
    f"{'':33}{'small':>8}{'large':>9}{'small':>6}{'large':>6}{'small':>8}{'large':>9}{'large':>6}"
    f"{'small':>8}{'large':>8}{'time':>6}{'MB':>5}"
)


class Result(NamedTuple):
    case: Case
    ours: list[Run]
    theirs: list[Run]

    @property
    def ratios(self) -> list[float]:
        """Our time over theirs, at each size."""
        return [ours.seconds / theirs.seconds for ours, theirs in zip(self.ours, self.theirs, strict=True)]

    @property
    def time_growth(self) -> float:
        small, large = self.ours
        return large.seconds / small.seconds / self._work_growth

    @property
    def memory_growth(self) -> float:
        small, large = self.ours
        return large.megabytes / max(small.megabytes, _LEAST_MEGABYTES) / self._work_growth

    @property
    def growth(self) -> float:
        return max(self.time_growth, self.memory_growth)

    @property
    def is_slower(self) -> bool:
        return self.case.beside.is_peer and max(self.ratios) > 1

    @property
    def _work_growth(self) -> float:
        """Work is the order lines plus the rows of the result."""
        if self.case.one_hot:
            return 100
        lines, (small, large) = SHAPES[self.case.shop].lines, self.ours
        return (10 * lines + large.rows) / (lines + small.rows)

    def __str__(self) -> str:
        (small, large), beside = self.ours, self.case.beside
        marks = " SLOWER" * self.is_slower + " GROWS" * (self.growth > MOST_GROWTH)
        return (
            f"{self.case.name:33}{_times(self.ours)}{small.megabytes:6.0f}{large.megabytes:6.0f}"
            f"{_times(self.theirs)}{self.theirs[1].megabytes:6.0f}{self.ratios[0]:8.2f}{self.ratios[1]:8.2f}"
            f"{self.time_growth:6.2f}{self.memory_growth:5.1f}"
            f"  {'peer' if beside.is_peer else 'floor'}: {beside.name}{marks}"
        )


def summary(results: list[Result]) -> str:
    peers = [each for each in results if each.case.beside.is_peer]
    floors = [each for each in results if not each.case.beside.is_peer]
    slower = sum(each.is_slower for each in peers)
    growing = sum(each.growth > MOST_GROWTH for each in results)
    return "\n".join(
        [
            *_worst("Worst beside a peer", peers, lambda each: max(each.ratios)),
            *_worst("Furthest from a floor", floors, lambda each: max(each.ratios)),
            *_worst("Steepest growth", results, lambda each: each.growth),
            f"\nSlower than their peer: {slower} of {len(peers)}. "
            f"Growing over {MOST_GROWTH} times as fast as their work: {growing} of {len(results)}.",
        ]
    )


def _worst(title: str, results: list[Result], figure: Callable[[Result], float]) -> list[str]:
    worst = sorted(results, key=figure, reverse=True)[:_WORST]
    lines = [f"{figure(each):9.2f}  {each.case.name} ({each.case.beside.name})" for each in worst]
    return [f"\n{title}", *lines] if lines else []


def _times(runs: list[Run]) -> str:
    return f"{1e3 * runs[0].seconds:8.1f}{1e3 * runs[1].seconds:9.1f}"

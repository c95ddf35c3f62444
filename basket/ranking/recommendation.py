"""What a lookup returns."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import repeat
from typing import Any, NamedTuple

import msgspec

_SHARES = (" under 1% of the ", *(f" {percent}% of the " for percent in range(1, 101)))


class Reason(msgspec.Struct, frozen=True, gc=False):
    """Reads "<lead> <count> of the <total> <what>", or just the lead where there is nothing to count."""

    lead: str
    count: int = 0
    total: int = 0
    what: str = ""
    because: Any = None


def with_counts(reasons: Iterable[Reason]) -> list[str]:
    return [
        f"{each.lead} {each.count:,} of the {each.total:,} {each.what}" if each.total else each.lead
        for each in reasons
    ]


def without_counts(reasons: Iterable[Reason]) -> list[str]:
    return [
        f"{each.lead}{_SHARES[100 * each.count // each.total]}{each.what}" if each.total else each.lead
        for each in reasons
    ]


Explain = Callable[[list[int]], list[Reason]]
"""The reasons for any of a run's items, by their codes."""


def explained_by(explains: list[Explain], codes: list[int]) -> list[Reason]:
    """The reasons for items that come from several sources, each of which is asked once."""
    asked: dict[Explain, list[int]] = {}
    for explain, code in zip(explains, codes, strict=True):
        asked.setdefault(explain, []).append(code)
    answers = {explain: iter(explain(own)) for explain, own in asked.items()}
    return [next(answers[explain]) for explain in explains]


class Entry(NamedTuple):
    """One item of a run, on its way into another."""

    code: int
    score: float
    kind: str
    explain: Explain

    def scored(self, score: float) -> "Entry":
        return Entry(self.code, score, self.kind, self.explain)


class RankedRun(msgspec.Struct):
    """The items that one method added to a list. Its reasons are worked out together, on first use."""

    codes: list[int]
    scores: list[float]
    kinds: list[str]
    explain: Explain
    reasons: list[Reason] | None = None

    @classmethod
    def of(cls, entries: list[Entry]) -> "RankedRun":
        """Items of other runs, which keep their kinds and reasons."""
        explains = {entry.code: entry.explain for entry in entries}
        return cls(
            list(explains),
            [entry.score for entry in entries],
            [entry.kind for entry in entries],
            lambda codes: explained_by([explains[code] for code in codes], codes),
        )

    def entry(self, place: int, score: float) -> Entry:
        return Entry(self.codes[place], score, self.kinds[place], self.explain)

    def entries(self) -> Iterator[Entry]:
        return map(Entry, self.codes, self.scores, self.kinds, repeat(self.explain))

    def explained(self) -> list[Reason]:
        if self.reasons is None:
            self.reasons = self.explain(self.codes)
        return self.reasons

    def __reduce__(self) -> tuple[Any, ...]:
        return RankedRun, (self.codes, self.scores, self.kinds, None, self.explained())


class Recommendation(msgspec.Struct, eq=False, gc=False):
    """One suggested item. A list's order is its ranking; scores compare only within one kind of lookup."""

    item: Any
    name: str | None
    score: float
    price: float | None
    kind: str
    """bundle, similar, rule, history, content, taste, segment, best_seller, trending, pinned or fallback."""
    code: int
    """The item's row in the model's catalogue."""
    variant: Any
    """With `merge_variants`: the id of the variant in stock whose name and price these are."""
    _run: RankedRun
    _place: int

    @property
    def fallback(self) -> bool:
        """Whether it only fills a list that was too short."""
        return self.kind == "fallback"

    @property
    def reason(self) -> str:
        """Such as "in 784 of the 1,013 orders with X"."""
        return with_counts([self._run.explained()[self._place]])[0]

    @property
    def public_reason(self) -> str:
        """The reason with no absolute count, such as "in 77% of the orders with X"."""
        return without_counts([self._run.explained()[self._place]])[0]

    @property
    def because(self) -> Any:
        """The id of the item that did most for the suggestion, if one did."""
        return self._run.explained()[self._place].because

    def to_dict(self) -> dict[str, Any]:
        names: tuple[str, ...] = ("item", "name", "score", "price", "kind", "reason", "because")
        names += ("variant",) * (self.variant is not None)
        return {name: getattr(self, name) for name in names}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Recommendation) and self.to_dict() == other.to_dict()

    def __hash__(self) -> int:
        return hash((self.item, self.kind))

    def __repr__(self) -> str:
        name = f" {self.name!r}" if self.name else ""
        return f"<Recommendation {self.item!r}{name}, {self.kind} {self.score:.3g}: {self.reason}>"


class Recommendations(list[Recommendation]):
    """A list, best first."""

    unknown: Sequence[Any] = ()
    """The ids that were passed over because the model does not know them."""
    advice: str | None = None
    """Why the list is empty, if the request can be mended: which filter to relax, for one."""
    runs: Sequence[RankedRun] = ()
    """The list as it was ranked, method by method."""

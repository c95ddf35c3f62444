"""Settings of neighbour tables and significant terms."""

from dataclasses import dataclass, field
from typing import Literal

from basket.settings.base import Settings
from basket.settings.mining import MAX_ROWS


@dataclass(frozen=True, kw_only=True)
class OrderFilter(Settings):
    """The orders that meet every condition given."""

    since: str | None = None
    """Orders from this year, month, day or time on, such as 2026-03-01, or of the "last 3 months"."""
    until: str | None = None
    """Orders up to and including this year, month, day or time."""
    days: float | None = None
    """Orders of this many days up to the last order, or up to `until`."""
    segment: dict[str, str | int | bool | list[str | int | bool]] = field(default_factory=dict)
    """Column of the orders -> the value, or the values, that it must have."""
    customers: list[str | int | float] | None = None
    """Orders of these customers."""

    def __post_init__(self) -> None:
        self.check_days("days")


@dataclass(frozen=True, kw_only=True)
class ScoreSettings(OrderFilter):
    score: str = "commonality"
    """The formula that ranks the candidates."""
    k: int = 50
    """The length of a list."""
    min_count: int = 3
    """A candidate needs this count; it is applied before the cut to k."""
    per: Literal["basket", "customer"] = "basket"
    """Count baskets, or customers' whole histories."""
    background: OrderFilter | None = None
    """The orders that an item's usual rate is taken from."""
    background_total: int | None = None
    """Score as if the background were this large."""
    negatives: bool = False
    """Let chi_square, mutual_information and llr list items that occur less often than usual."""
    merge_variants: bool = False
    """Count the variants of a product as one item."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_at_least(1, "k", "min_count", "background_total")


@dataclass(frozen=True, kw_only=True)
class NeighbourSettings(ScoreSettings):
    max_rows: int = MAX_ROWS
    """Refuse a larger table."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_at_least(1, "max_rows")


@dataclass(frozen=True, kw_only=True)
class TermsSettings(ScoreSettings):
    score: str = "jlh"
    """The formula that ranks the candidates."""
    k: int = 20
    """The length of the list."""
    items: str | int | float | list[str | int | float] = field(default_factory=list)
    """The foreground holds these items."""
    match: Literal["all", "any"] = "all"
    """Whether it holds all of `items`, or at least one."""

"""What to ask of a shop's segments, periods, substitutes and later orders."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

from basket.errors import SettingError
from basket.settings.base import Settings
from basket.settings.mining import RuleSettings

CALENDAR = {
    "hour": "%H",
    "weekday": "%A",
    "week": "%G-W%V",
    "month": "%Y-%m",
    "quarter": "%Y-Q%q",
    "year": "%Y",
}
"""The segments that an order's date gives, and how each is written."""


@dataclass(frozen=True, kw_only=True)
class ComparisonSettings(RuleSettings):
    alpha: float = 0.01
    """False-discovery rate at which a difference is called."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_share("alpha")

    def refuse(self, names: Iterable[str], why: str) -> None:
        """Raise if any of these settings is given, since it would have no effect."""
        for name in names:
            if getattr(self, name) != getattr(type(self), name):
                raise SettingError(f"{name} has no effect {why}; leave it out.")


@dataclass(frozen=True, kw_only=True)
class SegmentSettings(ComparisonSettings):
    min_orders: int = 1
    """List only segments with at least this many orders."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_at_least(1, "min_orders")


@dataclass(frozen=True, kw_only=True)
class ChangeSettings(ComparisonSettings):
    split: str | None = None
    """First day of the later period. By default, the day that halves the orders."""
    before: str | None = None
    """The earlier period, as 2024, 2024-12 or 2024-10-01..2024-12-24."""
    after: str | None = None
    """The later period, in the same way or as "last 3 months"."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self.refuse(["measures"], "on a table of changes (remeasure gives any measure of one period)")

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Self:
        """From Python, a period may be a year or a date, or a pair of them."""
        periods = {name: options.get(name) for name in ("split", "before", "after")}
        return super().of({**options, **{name: _as_text(period) for name, period in periods.items()}})


def _as_text(period: Any) -> str | None:
    if isinstance(period, tuple | list):
        return "..".join(_as_text(end) or "" for end in period)
    return None if period is None else str(period)


@dataclass(frozen=True, kw_only=True)
class SubstituteSettings(Settings):
    containing: tuple[str, ...] = ()
    """List only the substitutes of these items, by id or name."""
    max_ratio: float = 0.5
    """Most meetings, as a share of those expected by chance."""
    min_expected: float = 10.0
    """Test only pairs that would meet at least this often by chance."""
    alpha: float = 0.01
    """False-discovery rate."""

    def __post_init__(self) -> None:
        self.check_share("max_ratio", "alpha")
        self.check_at_least(1, "min_expected")

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Self:
        """From Python, a list of items may be one item."""
        items = RuleSettings.of({"containing": options.get("containing")}).containing
        return super().of({**options, "containing": items})

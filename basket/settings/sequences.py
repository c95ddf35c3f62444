"""What to look for in each customer's orders, one after the other."""

from dataclasses import dataclass, fields
from typing import Literal

from basket.errors import SettingError
from basket.settings.mining import MAX_ROWS, MiningSettings, Support


@dataclass(frozen=True, kw_only=True)
class HistorySettings(Support):
    """What patterns, rules and `bought_later` have in common."""

    min_support: float | None = None
    """Lowest share of the customers, such as 0.01 for 1%; for rules, of those who came back."""
    min_count: int | None = None
    """Lowest number of customers."""
    top_k: int | None = None
    """Find just this many, those of the most customers, with no threshold to choose."""
    max_rows: int = MAX_ROWS
    """Refuse a result of more rows than this."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self.mining  # noqa: B018 (which checks them)

    @property
    def mining(self) -> MiningSettings:
        """The settings that mean here what they do for itemsets."""
        shared = {field.name for field in fields(MiningSettings)}
        return MiningSettings(**{name: value for name, value in self.options().items() if name in shared})


@dataclass(frozen=True, kw_only=True)
class StepSettings(HistorySettings):
    max_len: int | None = None
    """Most items in all steps."""
    max_gap: float | None = None
    """Most days from one step to the next; 0.02 is about half an hour."""
    consecutive: bool = False
    """Allow no order or click between two steps."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_days("max_gap")


@dataclass(frozen=True, kw_only=True)
class SequenceSettings(StepSettings):
    kind: Literal["all", "closed"] = "all"
    """closed: no longer pattern that holds it has the same count."""
    min_len: int = 1
    """Fewest items in all steps."""
    min_steps: int | None = None
    """Fewest steps; 1, or 2 where the threshold is chosen, which leaves out what one order holds."""
    repeats: bool = True
    """Allow an item in several steps of a pattern."""
    containing: tuple[str, ...] = ()
    """Items that must all be there, by id or name."""
    without: tuple[str, ...] = ()
    """Items to leave out of the orders."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_at_least(1, "min_steps")
        if self.max_len is not None and (self.min_steps or 1) > self.max_len:
            raise SettingError(f"min_steps {self.min_steps} is above max_len {self.max_len}; change one.")


@dataclass(frozen=True, kw_only=True)
class SequelSettings(HistorySettings):
    """What sequential rules and `bought_later` have in common."""

    min_confidence: float = 0.0
    """Lowest share of the customers who came back after the first part."""
    repeats: bool = False
    """Also list an item that is bought again."""
    antecedent: tuple[str, ...] = ()
    """Only what follows these items, by id or name."""
    consequent: tuple[str, ...] = ()
    """Only what comes before these items."""
    alpha: float = 0.01
    """False-discovery rate at which a row is clear."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_share("min_confidence", "alpha")


@dataclass(frozen=True, kw_only=True)
class SequentialRuleSettings(SequelSettings, StepSettings):
    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_at_least(2, "max_len")


@dataclass(frozen=True, kw_only=True)
class LaterSettings(SequelSettings):
    within: float | None = None
    """Most days between the two orders."""
    next_order: bool = False
    """Look only at the customer's next order."""
    from_first: bool = False
    """Start only at the customer's first order with the item."""
    first_time: bool = False
    """Count a later item only if the customer had not bought it before."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_days("within")
        if self.first_time and self.repeats:
            raise SettingError("A repeat is never bought for the first time; give first_time or repeats.")

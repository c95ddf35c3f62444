"""Settings of a build. Whatever is left unset is chosen from the data."""

from dataclasses import dataclass
from typing import Literal

from basket.settings.lookup import comma_separated
from basket.settings.methods import MethodSettings
from basket.settings.rule_table import RuleTableSettings


@dataclass(frozen=True, kw_only=True)
class _CommonSettings(RuleTableSettings):
    """A base of its own puts these before the methods' settings, in help and in the reference."""

    merge_variants: bool = False
    """Count and recommend the variants of a product as one item."""
    inactive_days: float | None = None
    """A product has stopped selling after this many days without a sale."""
    half_life: float | None = None
    """Days after which an order counts half in the blend."""
    tune: bool = True
    """Tune the blend on the latest orders, and measure its hit rate."""
    histories: Literal["plain", "hashed", "none"] = "plain"
    """Store customers' purchases by id, by a hash keyed with BASKET_CUSTOMER_KEY, or not at all."""


@dataclass(frozen=True, kw_only=True)
class BuildSettings(MethodSettings, _CommonSettings):
    scores: tuple[str, ...] = ("jlh", "terms")
    """Neighbour tables to store beside commonality, for `using`."""
    depth: int = 50
    """Neighbours to store for each item in those tables."""
    per: Literal["basket", "customer"] | None = None
    """What those tables count; by default customers, where the orders name any and few are outsize."""
    neighbour_days: float | None = None
    """Fill those tables from the orders of this many last days alone."""

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "scores", comma_separated(self.scores))
        self.check_at_least(1, "depth")
        self.check_days("neighbour_days", "inactive_days", "half_life")

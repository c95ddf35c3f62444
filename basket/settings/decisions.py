"""What to ask about offers, promotions, delisting and what segments buy."""

from dataclasses import dataclass

from basket.settings.base import Settings


@dataclass(frozen=True, kw_only=True)
class PromotionSettings(Settings):
    alpha: float = 0.01
    """False-discovery rate at which an effect is clear; 1 lists every pair that was tested."""

    def __post_init__(self) -> None:
        self.check_share("alpha")


@dataclass(frozen=True, kw_only=True)
class SegmentItemSettings(Settings):
    alpha: float = 0.01
    """False-discovery rate at which a difference is called."""
    min_orders: int = 1
    """List only segments with at least this many orders."""

    def __post_init__(self) -> None:
        self.check_share("alpha")
        self.check_at_least(1, "min_orders")


@dataclass(frozen=True, kw_only=True)
class OfferSettings(Settings):
    uptake: float = 0.1
    """Share of the item's other orders that are taken to accept an offer."""
    across: str = "type"
    """The two products differ in this: type, or a level such as category."""
    min_count: int = 10
    """Fewest orders that hold both today."""
    companions: int = 20
    """Most offers for one item."""

    def __post_init__(self) -> None:
        self.check_share("uptake")
        self.check_at_least(1, "min_count", "companions")


@dataclass(frozen=True, kw_only=True)
class DelistingSettings(Settings):
    within: str | None = None
    """The level that rivals share; by default the type, or else the next broader level."""
    basket_loss: float = 0.1
    """Share of a loyal buyer's baskets with the product that are taken to leave with it."""

    def __post_init__(self) -> None:
        self.check_share("basket_loss")

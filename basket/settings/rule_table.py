"""The rule table and the bundles of a build."""

from dataclasses import dataclass

from basket.settings.mining import Support


@dataclass(frozen=True, kw_only=True)
class RuleTableSettings(Support):
    min_confidence: float = 0.0
    """Lowest confidence of a stored rule."""
    max_len: int = 4
    """Most items in a stored rule or itemset."""
    fdr: float = 0.01
    """False-discovery rate of the stored rules; 1 switches the test off."""
    max_order_size: int | None = None
    """Larger orders cannot make a rule, bundle or also-bought pair; by default chosen from the data."""
    min_customers: int = 3
    """Different customers who must have made a co-purchase before a lookup uses it."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_share("min_confidence", "fdr")
        self.check_at_least(1, "max_len", "max_order_size", "min_customers")

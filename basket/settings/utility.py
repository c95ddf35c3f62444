"""What high-utility mining is asked."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from math import isfinite
from typing import Any, Literal, Self

from basket.errors import SettingError
from basket.settings.mining import MiningSettings

MAX_STEPS = 10_000_000_000


@dataclass(frozen=True, kw_only=True)
class UtilitySettings(MiningSettings):
    min_utility: float | None = None
    """Least that a set's own items must bring, in the baskets that hold them all."""
    utility: Literal["revenue", "margin", "quantity"] = "revenue"
    """What is added up."""
    top_k: int | None = None
    """Find just this many, those that bring the most, with no threshold to choose."""
    measures: tuple[str, ...] = ()
    """Further columns: customers, revenue, margin; or all."""
    max_steps: int = MAX_STEPS
    """Refuse a search that visits order lines more often than this."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_at_least(1, "max_steps")
        if self.min_utility is not None and not isfinite(self.min_utility):
            raise SettingError(f"min_utility is {self.min_utility}; give an amount, such as 5000.")

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Self:
        """Money may be a `Decimal`."""
        amount = options.get("min_utility")
        return super().of(
            {**options, "min_utility": float(amount) if isinstance(amount, Decimal) else amount}
        )

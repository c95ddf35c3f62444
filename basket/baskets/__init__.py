"""Orders in the one form that every method reads."""

from basket.baskets.baskets import Baskets
from basket.baskets.report import Report

__all__ = ["Baskets", "Report"]

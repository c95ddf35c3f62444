"""Orders in the one form that every method reads."""

from basket.baskets.any_baskets import AnyBaskets
from basket.baskets.baskets import Baskets, check_baskets
from basket.baskets.report import Report

__all__ = ["AnyBaskets", "Baskets", "Report", "check_baskets"]

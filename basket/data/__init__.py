"""Orders in the one form that every method reads."""

from basket.data.any_baskets import AnyBaskets
from basket.data.baskets import Baskets, check_baskets
from basket.data.report import Report

__all__ = ["AnyBaskets", "Baskets", "Report", "check_baskets"]

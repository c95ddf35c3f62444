"""From stored tables to ranked lists. NumPy only: a lookup never compiles."""

from basket.recommenders.recommendation import Recommendation, Recommendations

__all__ = ["Recommendation", "Recommendations"]

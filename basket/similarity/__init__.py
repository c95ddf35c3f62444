"""Neighbour tables and significant terms."""

from basket.similarity.neighbours import similar_items
from basket.similarity.terms import significant_terms

__all__ = ["significant_terms", "similar_items"]

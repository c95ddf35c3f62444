"""Frequent itemsets and association rules. Its modules import numba, so nothing is gathered here."""

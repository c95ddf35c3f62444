"""Frequent itemsets and association rules. Each module loads only when it is needed."""

"""mlxtend's four miners, which differ in the order of their rows, and its rules.

Each has a module of its name, as in mlxtend, where scripts also import them from.
`verbose`, `low_memory` and `n_jobs` are accepted and change nothing. `max_rows` is this package's own.
"""

from basket.compat.mlxtend.frequent_patterns.apriori import apriori
from basket.compat.mlxtend.frequent_patterns.association_rules import association_rules
from basket.compat.mlxtend.frequent_patterns.fpgrowth import fpgrowth
from basket.compat.mlxtend.frequent_patterns.fpmax import fpmax
from basket.compat.mlxtend.frequent_patterns.hmine import hmine

__all__ = ["apriori", "association_rules", "fpgrowth", "fpmax", "hmine"]

"""mlxtend's frequent-pattern interface: change the import, and keep the script. It needs pandas."""

from basket.compat.mlxtend.frequent_patterns import apriori, association_rules, fpgrowth, fpmax, hmine
from basket.compat.mlxtend.preprocessing import TransactionEncoder

__all__ = ["TransactionEncoder", "apriori", "association_rules", "fpgrowth", "fpmax", "hmine"]

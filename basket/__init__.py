"""Market-basket analysis: from a shop's order export to rules and recommendations."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from basket.baskets import Baskets as Baskets
    from basket.errors import BasketError as BasketError

# A name loads its module on first use, so that `import basket` and `basket --help` stay quick.
_HOMES = {
    "BasketError": "errors",
    "Baskets": "baskets",
    "read": "ingest",
    "frequent_itemsets": "mining.itemsets",
    "association_rules": "mining.rules",
    "remeasure": "mining.remeasure",
    "support_profile": "mining.profile",
    "roll_up": "analysis.categories",
    "category_rules": "analysis.categories",
    "segment_rules": "analysis.segments",
    "rule_changes": "analysis.changes",
    "substitutes": "analysis.substitutes",
    "bought_later": "analysis.later",
    "to_sparse": "exports.matrices",
    "to_one_hot": "exports.matrices",
    "write_table": "exports",
    "similar_items": "similarity",
    "significant_terms": "similarity",
    "register_score": "measures.scores",
    "Recommendation": "recommenders",
    "Model": "model",
    "load": "model",
    "build": "training",
    "evaluate": "training",
    "study": "training.study",
    "report": "reporting",
    "run_job": "jobs",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'basket' has no attribute {name!r}")
    return getattr(import_module(f"basket.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted([*globals(), *_HOMES])

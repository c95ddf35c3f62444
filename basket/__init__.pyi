# The public names. lazy_loader reads this file, as type checkers do.
from .analysis.categories import category_rules as category_rules
from .analysis.categories import roll_up as roll_up
from .analysis.changes import rule_changes as rule_changes
from .analysis.delisting import delisting as delisting
from .analysis.later import bought_later as bought_later
from .analysis.offers import offers as offers
from .analysis.promotions.effects import promotion_effects as promotion_effects
from .analysis.segment_items import segment_items as segment_items
from .analysis.segments import segment_rules as segment_rules
from .analysis.substitutes import substitutes as substitutes
from .data import Baskets as Baskets
from .errors import BasketError as BasketError
from .evaluation.comparing import evaluate as evaluate
from .evaluation.study import study as study
from .exports import write_table as write_table
from .exports.delivery import export as export
from .exports.matrices import to_one_hot as to_one_hot
from .exports.matrices import to_sparse as to_sparse
from .exports.names import with_names as with_names
from .jobs import run_job as run_job
from .measures.scores import register_score as register_score
from .mining.profile import support_profile as support_profile
from .mining.remeasure import remeasure as remeasure
from .mining.utility.itemsets import high_utility_itemsets as high_utility_itemsets
from .model import Model as Model
from .model import build as build
from .model import load as load
from .ranking import Recommendation as Recommendation
from .reporting import report as report
from .similarity import significant_terms as significant_terms
from .spark.reading import read as read
from .spark.tables import association_rules as association_rules
from .spark.tables import frequent_itemsets as frequent_itemsets
from .spark.tables import similar_items as similar_items

__version__: str

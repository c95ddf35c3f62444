"""The table of each product's likeliest replacements within its type."""

import numpy as np

from basket.data.product_types import has_types
from basket.methods.base import Fitted
from basket.methods.fitting.training_set import TrainingSet
from basket.ranking.tables import pack
from basket.settings.building import BuildSettings
from basket.similarity.substitution import Substitution

_DEPTH = 15  # beyond it, the type's best sellers follow
_TREND = 0.2  # the power at which a rise in sales counts
_STEADYING = 4  # sales that are added to both the recent and the usual


def fit(training: TrainingSet, settings: BuildSettings, earlier: Fitted) -> Fitted:
    if not has_types(training.baskets.catalogue):
        nothing = {"neighbour": np.zeros(0, np.int32), "weight": np.zeros(0), "count": np.zeros(0, np.int32)}
        return Fitted(
            pack("alternatives", np.zeros(training.n_items, np.int64), nothing, total=training.buyers)
        )
    sales = earlier.tables["sales"]
    lately, ever = (sales["recent"] + sales["latest"]).to_numpy(), training.baskets.counts
    trend = (lately + _STEADYING) / (ever * lately.sum() / ever.sum() + _STEADYING)
    momentum = trend**_TREND * np.where(sales["active"], 1, 0.01)
    evidence = Substitution.of(training.baskets, training.calendar, settings.min_customers)
    found = evidence.replacements(momentum, _DEPTH)
    entries = {"neighbour": found.others, "weight": found.shares, "count": found.shared}
    return Fitted(pack("alternatives", np.diff(found.offsets), entries, total=training.buyers))

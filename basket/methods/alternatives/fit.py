"""The table of each product's likeliest replacements within its type."""

import numpy as np

from basket.data.product_types import has_types
from basket.methods.base import Fitted
from basket.methods.fitting.training_set import TrainingSet
from basket.ranking.tables import pack
from basket.settings.building import BuildSettings
from basket.similarity.substitution import Substitution

_DEPTH = 15  # beyond it, the type's best sellers follow


def fit(training: TrainingSet, settings: BuildSettings, earlier: Fitted) -> Fitted:
    if not has_types(training.baskets.catalogue):
        nothing = {"neighbour": np.zeros(0, np.int32), "weight": np.zeros(0), "count": np.zeros(0, np.int32)}
        return Fitted(
            pack("alternatives", np.zeros(training.n_items, np.int64), nothing, total=training.buyers)
        )
    sales = earlier.tables["sales"]
    selling = (sales["recent"] + sales["latest"] + 0.03 * sales["count"]) * sales["active"]
    found = Substitution.of(training.baskets, settings.min_customers).replacements(selling.to_numpy(), _DEPTH)
    entries = {"neighbour": found.others, "weight": found.shares, "count": found.shared}
    return Fitted(pack("alternatives", np.diff(found.offsets), entries, total=training.buyers))

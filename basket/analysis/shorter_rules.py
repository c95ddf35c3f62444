"""A sequential rule is news only if it beats the rules that lack some of its antecedent."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.analysis.differences import Floats
from basket.mining.columns import list_series
from basket.mining.sequences.histories import Places
from basket.mining.sequences.search import Paths


def lifts_to_beat(antecedents: Paths, later: Places, lift: Floats) -> Floats:
    """For each rule, the highest lift of the given ones within it that have its consequent; 1 at least."""
    lengths, to_beat = np.diff(antecedents.offsets), np.ones(len(lift))
    for length in range(2, int(lengths.max(initial=0)) + 1):
        shorter, rules = np.flatnonzero(lengths == length - 1), np.flatnonzero(lengths == length)
        if not len(shorter) or not len(rules):
            continue
        keys = _keys(antecedents.take(shorter), later[shorter])
        order, paths = np.argsort(keys), antecedents.take(rules)
        keys, best = keys[order], np.maximum(lift, to_beat)[shorter[order]]
        for position in range(length):
            wanted = _keys(paths.without(position), later[rules])
            place = np.minimum(keys.searchsorted(wanted), len(keys) - 1)
            to_beat[rules] = np.maximum(to_beat[rules], np.where(keys[place] == wanted, best[place], 1))
    return to_beat


def _keys(antecedents: Paths, later: Places) -> NDArray[np.uint64]:
    return pl.DataFrame([list_series("antecedent", *antecedents), pl.Series(later)]).hash_rows().to_numpy()

"""How good ranked lists are, and how sure the figures."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

METRICS = ("recall", "mrr", "ndcg")


def judge(ranked: Sequence[Any], wanted: Collection[Any], k: int) -> tuple[float, float, float]:
    """Recall, reciprocal rank and NDCG of one list. The ideal list has a wanted item in each place."""
    hits = [place for place, item in enumerate(ranked[:k], 1) if item in wanted]
    if not hits:
        return 0.0, 0.0, 0.0
    gain = (1 / np.log2(np.array(hits) + 1)).sum()
    ideal = (1 / np.log2(np.arange(min(k, len(wanted))) + 2)).sum()
    return len(hits) / len(wanted), 1 / hits[0], float(gain / ideal)


def interval(values: NDArray[np.float64], clusters: NDArray[np.integer]) -> tuple[float, float]:
    """A 95% interval for the mean of values between 0 and 1.

    One customer's cases are alike, so the variance is taken between clusters. It then sets the sample size
    of Wilson's interval, which stays honest for small samples and means near 0 or 1.
    """
    mean, groups = values.mean(), len(np.unique(clusters))
    variance = (np.bincount(clusters, values - mean) ** 2).sum() / len(values) ** 2
    size = mean * (1 - mean) / variance * (groups - 1) / groups if variance > 1e-20 and groups > 1 else groups
    spread = 1.96**2 / size
    half = np.sqrt(spread * mean * (1 - mean) + spread**2 / 4)
    low, high = ((mean + spread / 2 + side * half) / (1 + spread) for side in (-1, 1))
    return float(np.clip(low, 0, mean)), float(np.clip(high, mean, 1))


def summarise(
    lists: Sequence[Sequence[Any]],
    wanted: Sequence[Collection[Any]],
    clusters: NDArray[np.integer],
    popularity: Mapping[Any, float],
    k: int,
) -> dict[str, float]:
    """`popularity` has each item of the catalogue, with its share of the training orders.

    `coverage` is the share of the catalogue that is ever recommended. `popularity_bias` is the mean
    popularity of what was recommended over that of what was bought: 1 mirrors the customers' own taste.
    """
    judged = np.array([judge(ranked, items, k) for ranked, items in zip(lists, wanted, strict=True)])
    summary: dict[str, float] = {}
    for name, values in zip(METRICS, judged.T, strict=True):
        summary[name] = float(values.mean())
        summary[f"{name}_low"], summary[f"{name}_high"] = interval(values, clusters)
    shown = [item for ranked in lists for item in ranked]
    bought = np.mean([popularity.get(item, 0.0) for items in wanted for item in items])
    summary["coverage"] = len(set(shown)) / len(popularity)
    summary["popularity_bias"] = (
        float(np.mean([popularity[i] for i in shown]) / bought) if shown and bought else 0.0
    )
    return summary

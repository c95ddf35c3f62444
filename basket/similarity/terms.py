"""What stands out in a group of orders."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.data import Baskets, check_baskets
from basket.data.csr import CSR, starts
from basket.data.ids import id_order
from basket.errors import SettingError, unknown
from basket.measures.scores import formula_named
from basket.settings.ids import id_text
from basket.settings.similarity import TermsSettings
from basket.similarity.pairs import Pairs
from basket.similarity.selection import background_size, narrows, prepare, select, subset


def significant_terms(baskets: Baskets, items: Any = (), **options: Any) -> pl.DataFrame:
    """The items that stand out in a foreground of orders, best first.

    `items`, `since`, `until`, `days`, `segment` and `customers` pick the foreground. The background is
    every order, or the foreground together with the orders that `background` (a dict of the same keys,
    without `items`) picks. The other options are those of `TermsSettings`.

    The columns are item, score, count, foreground_size, background_count and background_size.
    """
    check_baskets(baskets)
    baskets, settings = prepare(baskets, TermsSettings, options | {"items": items})
    formula, seeds = formula_named(settings.score), _seeds(baskets, settings)
    if not seeds and not narrows(settings):
        raise SettingError(
            "The foreground is every order; choose it with items, segment, customers or a period."
        )
    inside = _foreground(baskets, seeds, settings)
    usual = (
        np.ones(len(baskets), bool) if settings.background is None else select(baskets, settings.background)
    )
    foreground = CSR.of(subset(baskets, inside), settings.per)
    background = CSR.of(subset(baskets, inside | usual), settings.per)
    total = background_size(settings, len(background))

    frequent = foreground.counts >= settings.min_count
    frequent[seeds] = False
    candidates = np.flatnonzero(frequent).astype(np.uint32)
    counts = foreground.counts[candidates]
    pairs = Pairs(np.zeros(1, np.uint32), np.array([0, len(counts)]), candidates, counts.astype(np.uint32))
    lefts, rights = np.array([float(len(foreground))]), background.counts.astype(np.float64)
    values = pairs.score(formula, lefts, rights, total, settings.negatives)
    _, places = pairs.best(values, settings.k, id_order(baskets))
    return pl.DataFrame(
        {
            "item": baskets.ids.gather(candidates[places]),
            "score": values[places],
            "count": counts[places],
            "foreground_size": np.full(len(places), len(foreground)),
            "background_count": background.counts[candidates[places]],
            "background_size": np.full(len(places), total),
        }
    )


def _seeds(baskets: Baskets, settings: TermsSettings) -> list[int]:
    items = settings.items if isinstance(settings.items, list) else [settings.items]
    for item in items:
        if id_text(item) not in baskets.code_of:
            raise unknown("item", item, baskets.code_of)
    return sorted({baskets.code_of[id_text(item)] for item in items})


def _foreground(baskets: Baskets, seeds: list[int], settings: TermsSettings) -> NDArray[np.bool_]:
    """The orders that pass the filter and hold the seeds, or whose customer's passing orders do."""
    passes = select(baskets, settings)
    if seeds:
        passing = subset(baskets, passes)
        groups = CSR.of(passing, settings.per)
        held = np.diff(starts(np.isin(groups.codes, seeds))[groups.offsets])
        holds = held >= (len(seeds) if settings.match == "all" else 1)
        passes[passes.copy()] = holds if settings.per == "basket" else holds[passing.owners]
    return passes

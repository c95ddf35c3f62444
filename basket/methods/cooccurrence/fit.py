"""The stored tables of the four-count scores. One pass over the pairs fills them all."""

from collections.abc import Mapping, Sequence
from itertools import starmap

import numpy as np
import polars as pl

from basket.measures import scores
from basket.methods.base import Fitted
from basket.methods.fitting.pair_lists import FROM_HISTORIES, Cooccurrences, PairLists, PairRanking, PairTable
from basket.methods.fitting.training_set import TrainingSet
from basket.mining.outsize import outsize_orders
from basket.ranking.info import WORDING
from basket.settings.building import BuildSettings
from basket.settings.methods import DEFAULT_SCORE
from basket.settings.similarity import OrderFilter
from basket.similarity.selection import narrowed

# These grow with the size of the shop. They are stored per group counted, so that no score tells its sales.
_ABSOLUTE = (scores.terms, scores.chi_square, scores.llr)


def fit(training: TrainingSet, settings: BuildSettings, earlier: Fitted) -> Fitted:
    per, largest = _counted_unit(training, settings.per), _largest_counted(training, settings.max_order_size)
    choices = _choices(training, per, largest)
    wording = WORDING[per if training.ratings is None else "fan"]
    if settings.neighbour_days is not None:
        recent = narrowed(training.baskets, OrderFilter(days=settings.neighbour_days))
        training = TrainingSet(recent, settings.min_customers)
    names = (DEFAULT_SCORE, *settings.scores)
    formulas = {f"neighbours.{name}": scores.formula_named(name) for name in names}
    waiting, others = earlier.passed_on.get(FROM_HISTORIES, []), []
    if (per, largest, settings.neighbour_days) == ("customer", None, None):  # then it counts all histories
        waiting, others = [], waiting
    tables = neighbour_tables(training, formulas, per, settings.depth, max_order_size=largest, others=others)
    return Fitted(tables, {"neighbours": dict.fromkeys(names, wording)}, choices, {FROM_HISTORIES: waiting})


def _choices(training: TrainingSet, per: str, largest: int | None) -> list[str]:
    counted = "customers' histories" if per == "customer" else "orders"
    buyers = training.pairing.min_customers
    choices = [f"Also bought: commonality over {counted}, for pairs of {buyers} or more buyers."]
    if largest is not None:
        whom = "Customers who mostly placed orders" if per == "customer" else "Orders"
        choices.append(
            f"{whom} of over {largest:,} items do not decide what is also bought; its reasons count them."
        )
    units = {"Orders": "basket", "Histories": "customer"} if training.n_customers else {"Orders": "basket"}
    for noun, unit in units.items():
        if outsize := Cooccurrences(training, unit).n_outsize:
            choices.append(
                f"{noun} of thousands of items are left out of the suggestions' weights: {outsize:,}."
            )
    return choices


def _counted_unit(training: TrainingSet, per: str | None) -> str:
    """By default customers, unless there are none, or most of what they bought is in outsize histories."""
    if per or not training.n_customers:
        return per or "basket"
    histories = Cooccurrences(training, "customer")
    return "customer" if 2 * histories.counts.sum() >= histories.whole_counts.sum() else "basket"


def _largest_counted(training: TrainingSet, max_order_size: int | None) -> int | None:
    """The size above which orders are outsize, if any is. Someone who rates a great deal is not."""
    if training.ratings is not None:
        return None
    outsize = outsize_orders(training.baskets, max_order_size)
    return outsize.largest if outsize else None


def neighbour_tables(
    training: TrainingSet,
    formulas: Mapping[str, scores.Formula],
    per: str,
    depth: int,
    total: int | None = None,
    max_order_size: int | None = None,
    others: Sequence[PairTable] = (),
) -> dict[str, pl.DataFrame]:
    """A table under each name of `formulas`, of the pairs that enough different customers bought.

    `total` stands in for the number of orders or customers. A row's `total` is over all of those, and its
    `counted` over the ones that its weights come from. The `others` are filled in the same pass.
    """
    counted = Cooccurrences(training, per, max_order_size)
    counts, size = counted.counts.astype(np.float64), total or counted.total

    def table(name: str, formula: scores.Formula) -> PairTable:
        def frames(lists: PairLists) -> dict[str, pl.DataFrame]:
            weights = lists.values / size if formula in _ABSOLUTE else lists.values
            return lists.packed(name, weights, counted.whole_counts, counted=counted.counts)

        return PairTable(
            PairRanking(lambda pairs, _: pairs.score(formula, counts, counts, size), depth), frames
        )

    return counted.tables([*starmap(table, formulas.items()), *others])

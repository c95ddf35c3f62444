"""The itemsets and rules of a build, with each threshold chosen from the data."""

from functools import cache, partial

import numpy as np
import polars as pl

from basket.analysis.inputs import flat_codes
from basket.data import AnyBaskets
from basket.data.csr import row_numbers
from basket.methods.base import Fitted
from basket.methods.fitting.training_set import TrainingSet
from basket.mining.columns import all_codes, looked_up
from basket.mining.covers import Covers
from basket.mining.itemsets import Itemsets
from basket.mining.mirrors import fold_mirrored, unfold_mirrored
from basket.mining.outsize import outsize_orders
from basket.mining.ranking import rank_itemsets, rank_rules
from basket.mining.remeasure import BASIC, recounted, with_measures
from basket.mining.rules import Rules
from basket.mining.thresholds import lowest_fitting, noise_floor, refusal
from basket.ranking.tables import pack
from basket.settings.mining import SIDES, ItemsetSettings, RuleSettings
from basket.settings.rule_table import RuleTableSettings

_FEWEST_CANDIDATES, _CANDIDATES_AN_ITEM = 50_000, 3
"""The threshold is the lowest that leaves this many itemsets to test."""
_ROOM = 4
"""A search for that threshold lists up to this many times the itemsets."""


def fit(training: TrainingSet, settings: RuleTableSettings, earlier: Fitted) -> Fitted:
    """Ordinary orders decide what is kept. Every count that is stored is over all orders."""
    choices: list[str] = []
    baskets, covers = training.covers.baskets, training.covers
    if outsize := outsize_orders(baskets, settings.max_order_size):
        choices.append(f"{outsize}, so they cannot create a rule or bundle; they still count in its figures.")
    largest = outsize.largest if outsize else None
    ordinary = training.up_to(largest)
    min_count, itemsets = _frequent(ordinary, len(baskets), settings, choices)
    if ordinary is not baskets:
        counts = covers.count(itemsets["items"])
        itemsets = itemsets.with_columns(count=counts, support=counts / len(baskets))
    itemsets = rank_itemsets(itemsets.with_columns(looked_up("items", baskets.ids)))
    rules = _rules(ordinary, covers, min_count, settings, choices)
    thresholds = {
        "min_count": min_count,
        "min_support": min_count / max(len(baskets), 1),
        "min_confidence": settings.min_confidence,
        "max_len": settings.max_len,
        "fdr": settings.fdr,
        "max_order_size": largest,
        "min_customers": settings.min_customers,
    }
    index = _index(rules, baskets.catalogue["item"], settings.min_customers)
    return Fitted({"itemsets": itemsets, "rules": rules} | index, {"thresholds": thresholds}, choices)


def _index(rules: pl.DataFrame, ids: pl.Series, min_customers: int) -> dict[str, pl.DataFrame]:
    """Both directions of the rules that speak for their consequent, and that enough customers followed."""
    rules = unfold_mirrored(rules).filter(pl.col("customers") >= min_customers, pl.col("lift") > 1)
    rules = rules.sort("confidence", "count", descending=True, maintain_order=True)
    confidence, count = rules["confidence"].to_numpy(), rules["count"].to_numpy()
    if_sizes, if_items = flat_codes(rules["antecedent"], ids)
    then_sizes, then_items = flat_codes(rules["consequent"], ids)
    rule = row_numbers(if_sizes).astype(np.int32)[np.argsort(if_items, kind="stable")]
    consequents = {
        "neighbour": then_items,
        "weight": confidence.repeat(then_sizes),
        "count": count.repeat(then_sizes),
    }
    return (
        {"rules.directed": rules}
        | pack("rules.by_item", np.bincount(if_items, minlength=len(ids)), {"rule": rule})
        | pack("rules.antecedents", if_sizes, {"item": if_items})
        | pack(
            "rules.consequents", then_sizes, consequents, total=np.rint(count / confidence).astype(np.int64)
        )
    )


def _frequent(
    ordinary: AnyBaskets, total: int, settings: RuleTableSettings, choices: list[str]
) -> tuple[int, pl.DataFrame]:
    """The threshold, and its itemsets in item codes."""
    min_count, why = settings.given_count(total), "as given"
    if min_count is None:
        floor = noise_floor(total)
        limit = max(_FEWEST_CANDIDATES, _CANDIDATES_AN_ITEM * int((ordinary.counts >= floor).sum()))
        min_count, table = _lowest_within(limit, floor, ordinary, settings.max_len)
        why = (
            "as rarer ones are mostly chance" if min_count == floor else f"to test at most {limit:,} itemsets"
        )
    else:
        table = _itemsets(ordinary, min_count, settings.max_len)
    share = 100 * min_count / max(total, 1)
    choices.append(f"Rules need {min_count:,} orders (support {share:.3g}%), {why}.")
    return min_count, table


def _lowest_within(
    limit: int, floor: int, baskets: AnyBaskets, max_len: int | None
) -> tuple[int, pl.DataFrame]:
    """Any search that finds somewhat too many itemsets shows by their counts where the threshold lies."""
    question = Itemsets(baskets, ItemsetSettings(max_len=max_len, max_rows=_ROOM * limit))
    found = cache(partial(question.frame, ids=all_codes(baskets.n_items)))

    def size(min_count: int) -> int | None:
        return None if (table := found(min_count)) is None else table.height

    min_count = lowest_fitting(size, floor, len(baskets), slack=0.1, enough=limit)
    if min_count <= len(baskets):
        table = found(min_count)
        assert table is not None
        if table.height > limit:
            min_count = int(np.sort(table["count"].to_numpy())[-limit - 1]) + 1
        if min_count <= len(baskets):
            return min_count, table.filter(pl.col("count") >= min_count)
    min_count = max(len(baskets), 1)  # too much is in every order, or there are hardly any
    return min_count, _itemsets(baskets, min_count, max_len)


def _itemsets(baskets: AnyBaskets, min_count: int, max_len: int | None) -> pl.DataFrame:
    asked = ItemsetSettings(max_len=max_len)
    question = Itemsets(baskets, asked)
    table = question.frame(min_count, all_codes(baskets.n_items))
    if table is None:
        raise refusal(question, asked, min_count)
    return table


def _rules(
    ordinary: AnyBaskets, covers: Covers, min_count: int, settings: RuleTableSettings, choices: list[str]
) -> pl.DataFrame:
    asked = RuleSettings(max_len=settings.max_len, max_consequent=1, fdr=settings.fdr, drop_redundant=True)
    question, is_everything = Rules(ordinary, asked), ordinary is covers.baskets
    if is_everything:
        question.covers = covers
    table = question.in_codes(min_count)
    if table is None:
        raise refusal(question, asked, min_count)
    table = table if is_everything else recounted(table, covers)
    table = table.filter(pl.col("confidence") >= settings.min_confidence)
    if settings.fdr < 1:
        table = table.filter(pl.col("lift") > 1)
    table = with_measures(table, ["customers", "leverage"], covers)
    table = table.with_columns(looked_up(side, covers.baskets.ids) for side in SIDES)
    table = rank_rules(fold_mirrored(table), by="leverage").select(*BASIC, "customers", "reverse_confidence")
    test = f"a false-discovery rate of {100 * settings.fdr:g}%"
    if table.is_empty():
        choices.append(
            f"No rule passes at {test}; lookups still answer. Try {_other_ways(ordinary, settings)}."
        )
    else:
        choices.append(f"Kept {table.height:,} rules at {test}, without redundant or mirrored ones.")
    return table


def _other_ways(baskets: AnyBaskets, settings: RuleTableSettings) -> str:
    """What may find rules where a build has none."""
    by_category = "`basket categories`"
    if "category" not in baskets.catalogue.columns:
        by_category += " with a --catalogue that has them"
    ways = [
        f"rules between categories ({by_category})",
        "`basket rules`, which also lists those that may be chance",
    ]
    if settings.given_count(len(baskets)) is not None:
        ways.insert(0, "leaving the least support to the build")
    return ", or ".join(ways)

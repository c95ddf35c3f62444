"""Itemsets, rules and neighbour tables, from baskets that each tool has in its own form."""

import pickle
from functools import partial
from typing import Any

import fim
import numpy as np
import pandas as pd
import rusket
import similaripy
from mlxtend import frequent_patterns
from scipy.sparse import csr_matrix

import basket
from benchmarks.sweep.calls import Call, on
from benchmarks.sweep.case import Beside, Case, Fastest, floor, peer
from benchmarks.sweep.inputs import Inputs

COUNT = 5
TAIL_COUNT = 25  # at a count of 5, pyfim's rules take half a minute on the long tail
RULES = {"min_count": COUNT, "min_confidence": 0.3, "max_consequent": 1}
pyfim_rules = partial(fim.arules, supp=-COUNT, conf=30, zmin=2, mode="o", report="ascl")


def ours(function: str, *arguments: Any, **options: Any) -> Call:
    """The name is looked up in the timed process, since that imports its module."""
    return on(Inputs.baskets, lambda baskets: getattr(basket, function)(baskets, *arguments, **options))


def matrix(shop: Inputs) -> csr_matrix:
    """Baskets by items."""
    return csr_matrix(basket.to_sparse(shop.baskets()), dtype=np.float32)


def by_item(shop: Inputs) -> csr_matrix:
    return matrix(shop).T.tocsr()


def _by_item_and_customer(shop: Inputs) -> csr_matrix:
    bought = shop.lines().select("sku", "customer_id").unique()
    cells = tuple(column.rank("dense").to_numpy() - 1 for column in bought)
    return csr_matrix((np.ones(bought.height, np.float32), cells))


def _pyfim(function: Any, **options: Any) -> Beside:
    return peer("pyfim", on(Inputs.lists, function, **options))


def _rusket(baskets: csr_matrix) -> Any:
    return rusket.mine(baskets, (COUNT - 0.5) / baskets.shape[0], method="fpgrowth", use_colnames=False)


def _kind(kind: str) -> Case:
    miner = _pyfim(
        fim.eclat if kind == "generators" else fim.fpgrowth, target=kind[0], supp=-COUNT, report="a"
    )
    return Case(kind, ours("frequent_itemsets", min_count=COUNT, kind=kind), miner)


def _leading_to_one(shop: Inputs) -> Any:
    baskets = shop.baskets()
    return lambda: basket.association_rules(baskets, consequent=baskets.catalogue["item"][20], **RULES)


def _pyfim_leading_to_one(shop: Inputs) -> Any:
    lists, item = shop.lists(), shop.baskets().catalogue["item"][20]
    return lambda: pyfim_rules(lists, appear={None: "a", item: "c"})


def _least_utility(shop: Inputs) -> float:
    """A threshold with a hundred sets at any size."""
    return basket.high_utility_itemsets(shop.baskets(), top_k=100)["utility"][-1]


def _utility(shop: Inputs) -> Any:
    return partial(basket.high_utility_itemsets, shop.baskets(), _least_utility(shop))


def _rusket_utility(shop: Inputs) -> Any:
    baskets = shop.baskets()
    items, money = (np.split(column, baskets.offsets[1:-1]) for column in (baskets.codes, baskets.amounts))
    lists = ([row.tolist() for row in rows] for rows in (items, money))
    return rusket.HUPM(*lists, _least_utility(shop)).mine


def _remeasure(shop: Inputs) -> Any:
    return partial(basket.remeasure, pickle.loads(shop.file("rules.pickle").read_bytes()), shop.baskets())


def _terms(shop: Inputs) -> Any:
    baskets = shop.baskets()
    return lambda: basket.significant_terms(baskets, items=baskets.catalogue["item"][20])


def _terms_in_scipy(baskets: csr_matrix) -> Any:
    return baskets.T @ (baskets @ (np.arange(baskets.shape[1]) == 20))


def _one_hot(shop: Inputs) -> pd.DataFrame:
    return basket.to_one_hot(shop.baskets(), "pandas")


def _mlxtend_script(frame: pd.DataFrame, patterns: Any = None) -> Any:
    if patterns is None:
        from basket.compat.mlxtend import frequent_patterns as patterns
    itemsets = patterns.fpgrowth(frame, min_support=(COUNT - 0.5) / len(frame), use_colnames=True)
    return patterns.association_rules(itemsets, min_threshold=0.3)


_PYFIM_RULES = _pyfim(pyfim_rules)
_ECLAT = _pyfim(fim.eclat, supp=-COUNT, report="a")  # alone on the long tail, where rusket runs out of memory
_MINERS = peer("pyfim or rusket", Fastest(_ECLAT.timed, on(lambda shop: matrix(shop).astype(bool), _rusket)))
_SIMILARIPY = peer("similaripy", on(by_item, similaripy.cosine, k=50, verbose=False))
_PLAIN_RULES = ours("association_rules", **RULES)
_ONE_MINING = floor("the plain rules", _PLAIN_RULES)
ALL_PAIRS = floor("SciPy counts all pairs", on(matrix, lambda baskets: baskets.T @ baskets))

CASES = [
    Case("itemsets", ours("frequent_itemsets", min_count=COUNT), _MINERS),
    Case("itemsets-long-tail", ours("frequent_itemsets", min_count=COUNT), _ECLAT, "bazaar"),
    Case("itemsets-long-baskets", ours("frequent_itemsets", min_count=COUNT), _MINERS, "club"),
    *map(_kind, ("closed", "maximal", "generators")),
    Case("rules", _PLAIN_RULES, _PYFIM_RULES),
    Case(
        "rules-long-tail",
        ours("association_rules", **RULES | {"min_count": TAIL_COUNT}),
        _pyfim(pyfim_rules, supp=-TAIL_COUNT),
        "bazaar",
    ),
    Case("rules-for-one-item", Call(_leading_to_one), peer("pyfim", Call(_pyfim_leading_to_one))),
    Case("rules-all-measures", ours("association_rules", measures="all", **RULES), _ONE_MINING),
    Case(
        "rules-significant",
        ours("association_rules", fdr=0.01, drop_redundant=True, fold_mirrored=True, **RULES),
        _ONE_MINING,
    ),
    Case("rules-top-k", ours("association_rules", top_k=1000), _ONE_MINING),
    Case("rules-no-threshold", ours("association_rules"), _ONE_MINING),
    Case("utility", Call(_utility), peer("rusket", Call(_rusket_utility))),
    Case("utility-no-threshold", ours("high_utility_itemsets"), _ONE_MINING),
    Case("profile", ours("support_profile"), _ONE_MINING),
    Case("remeasure", Call(_remeasure), _ONE_MINING),
    Case(
        "mlxtend-drop-in",
        on(_one_hot, _mlxtend_script),
        peer("mlxtend", on(_one_hot, _mlxtend_script, frequent_patterns)),
        "kiosk",
    ),
    Case("similar-items", ours("similar_items", min_count=1), _SIMILARIPY),
    Case("similar-items-long-tail", ours("similar_items", min_count=1), _SIMILARIPY, "bazaar"),
    Case(
        "similar-items-by-customer",
        ours("similar_items", per="customer", min_count=1),
        peer("similaripy", on(_by_item_and_customer, similaripy.cosine, k=50, verbose=False)),
    ),
    Case("similar-items-llr", ours("similar_items", score="llr", min_count=1), ALL_PAIRS),
    Case("significant-terms", Call(_terms), floor("SciPy counts them", on(matrix, _terms_in_scipy))),
]

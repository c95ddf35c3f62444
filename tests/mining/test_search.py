from dataclasses import replace
from itertools import pairwise

import numpy as np
import polars as pl
import pytest

import basket
from basket.mining.constraints import source_of
from basket.mining.expansion import itemset_frame
from basket.mining.search import SearchQuery, search, trail


@pytest.mark.parametrize("wide", [False, True])
@pytest.mark.parametrize("kind", [trail.ALL, trail.CLOSED, trail.MAXIMAL])
def test_shares_of_the_members_add_up_to_the_whole_search(kind, wide):
    holds = np.random.default_rng(1).random((700, 12)) < np.linspace(0.6, 0.01, 12)
    baskets = basket.read([np.flatnonzero(row).tolist() for row in holds])
    source = replace(source_of(baskets, np.ones(12, bool)), wide=wide)

    def mine(shard):
        found = search(replace(source, shard=shard), SearchQuery(20, 10_000, kind))
        return itemset_frame(found, baskets.ids, len(baskets))

    shards = [mine(range(*ends)) for ends in pairwise([0, 3, 3, 8, 12])]
    assert len(shards[2]) > 20
    assert pl.concat(shards).equals(mine(None))


@pytest.mark.parametrize("as_id", [int, "sku-{}".format])
def test_results_large_enough_for_several_threads_are_those_of_one(monkeypatch, as_id):
    holds = np.random.default_rng(2).random((1500, 16)) < 0.75
    baskets = basket.read([list(map(as_id, np.flatnonzero(row).tolist())) for row in holds])

    def mine(threads):
        monkeypatch.setenv("BASKET_THREADS", threads)
        itemsets = basket.frequent_itemsets(baskets, min_count=100)
        return itemsets, basket.association_rules(baskets, min_count=100, min_confidence=0.7)

    (itemsets, rules), alone = mine("3"), mine("1")
    assert min(len(itemsets), len(rules)) > 40_000
    assert itemsets.equals(alone[0])
    assert rules.equals(alone[1])

    column = {as_id(item): item for item in range(16)}

    def count(items):
        return holds[:, [column[item] for item in items]].all(1).sum()

    assert all(count(items) == found for items, found, _ in itemsets.gather_every(97).iter_rows())
    for left, right, both, _, confidence, _ in rules.gather_every(997).iter_rows():
        assert (both, confidence) == (count(left + right), both / count(left))

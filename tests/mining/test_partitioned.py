"""Partitioned baskets give the very table of one machine, in the same order."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import basket
from basket.data.shards import ItemRows, by_item
from basket.errors import TooManyRowsError
from basket.mining.covers import Covers
from tests import orders
from tests.mining import naive
from tests.partitions import partitioned

KINDS = ["all", "closed", "maximal", "generators"]
small_shops = st.lists(st.lists(st.integers(0, 8), max_size=8), min_size=1, max_size=25).filter(any)


def assert_alike(mine, baskets, count=3, **options):
    whole = mine(baskets, **options)
    assert_frame_equal(mine(partitioned(baskets, count), **options), whole, check_exact=True)
    return whole


@pytest.mark.parametrize("shape", naive.SHAPES)
def test_every_path_of_the_search(shape):
    lists, min_count = naive.shop(shape, seed=1)
    baskets = basket.read(lists)
    for kind in KINDS:
        assert assert_alike(basket.frequent_itemsets, baskets, 5, min_count=min_count, kind=kind).height
    assert assert_alike(basket.association_rules, baskets, min_count=2 * min_count, min_confidence=0.3).height


@given(small_shops, st.integers(1, 12), st.sampled_from(KINDS), st.integers(1, 3), st.data())
def test_itemsets_under_constraints(lists, count, kind, min_count, data):
    baskets = basket.read(lists)
    items = data.draw(st.permutations(baskets.ids.to_list()))
    held, barred = (data.draw(st.integers(0, 2)) for _ in range(2))
    constraints = {"containing": items[:held], "without": items[held : held + barred]}
    max_len = data.draw(st.sampled_from([None, 2, 3]))
    options = {"min_count": min_count, "kind": kind, "max_len": max_len}
    assert_alike(basket.frequent_itemsets, baskets, count, **options, **constraints)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"top_k": 20},
        {"min_count": 5, "fdr": 0.05, "drop_redundant": True, "fold_mirrored": True},
        {"min_count": 5, "measures": "all"},
        {"min_count": 3, "consequent": 0, "without": 1},
        {"min_count": 3, "containing": 2},
    ],
    ids=str,
)
def test_rules_with_each_kind_of_option(options):
    baskets = orders.shop()
    baskets = replace(baskets, values={"revenue": np.arange(len(baskets.codes), dtype=np.float32) % 9})
    named = {
        key: baskets.ids[options[key]] for key in options.keys() & {"consequent", "without", "containing"}
    }
    assert assert_alike(basket.association_rules, baskets, **options | named).height


def test_the_limit_is_on_all_shares_together():
    baskets = basket.read(naive.shop("sparse", seed=1)[0])
    rows = basket.frequent_itemsets(baskets, min_count=2).height
    assert assert_alike(basket.frequent_itemsets, baskets, min_count=2, max_rows=rows).height == rows
    with pytest.raises(TooManyRowsError, match="use min_count 3"):
        basket.frequent_itemsets(partitioned(baskets), min_count=2, max_rows=rows - 1)


@given(small_shops, st.integers(1, 5), st.booleans())
def test_a_shard_has_the_rows_of_its_items_and_no_others(lists, count, prefixes):
    baskets = basket.read(lists)
    parts = partitioned(baskets, count).partitions.map(
        lambda part: ItemRows(part.offsets, part.codes, part.n_items)
    )
    shards = by_item(parts, baskets.counts, prefixes).gather(lambda shard: shard)
    assert [code for shard in shards for code in shard.items] == list(range(baskets.n_items))
    rows = [row.tolist() for row in np.split(baskets.codes, baskets.offsets[1:-1])]
    for items, own in shards if count > 1 else ():
        wanted = [row for row in rows if set(row) & set(items)]
        wanted = [[code for code in row if code < items.stop or not prefixes] for row in wanted]
        assert sorted(own.codes[a:b].tolist() for a, b in pairwise(own.offsets)) == sorted(wanted)


def test_sets_are_counted_in_an_outsize_basket_too():
    lists = [list(range(0, 5000, 2)), [0, 2, 3], [2, 4998], [1, 3]]
    baskets = basket.read(lists)
    sets = [[0, 2], [2, 0], [2, 4998], [0, 3], [3, 4998], [0, 2, 4998], [1], [2]]
    coded = pl.Series([[baskets.code_of[str(item)] for item in each] for each in sets])
    assert Covers(baskets).count(coded).tolist() == [sum(set(s) <= set(b) for b in lists) for s in sets]

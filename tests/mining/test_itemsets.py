import datetime
import gzip
from functools import cache

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import basket
from basket.errors import TooManyRowsError
from basket.mining import search
from basket.mining.search import worker
from tests.mining import naive
from tests.mining.naive import as_itemsets

KINDS = ["all", "closed", "maximal", "generators"]
LECTURE = [
    ["Bread", "Milk"],
    ["Bread", "Diaper", "Beer", "Eggs"],
    ["Milk", "Diaper", "Beer", "Coke"],
    ["Bread", "Milk", "Diaper", "Beer"],
    ["Bread", "Milk", "Diaper", "Coke"],
]
small_shops = st.lists(st.lists(st.integers(0, 8), max_size=8), min_size=1, max_size=25).filter(any)


def mine(lists, **options):
    return basket.frequent_itemsets(basket.read(lists), **options)


def test_the_lectures_itemsets():
    pairs = [("Bread", "Milk"), ("Bread", "Diaper"), ("Milk", "Diaper"), ("Beer", "Diaper")]
    singles = {"Bread": 4, "Milk": 4, "Diaper": 4, "Beer": 3}
    expected = {frozenset([item]): n for item, n in singles.items()} | {frozenset(pair): 3 for pair in pairs}
    table = mine(LECTURE, min_support=3 / 5)
    assert as_itemsets(table) == expected
    assert table["support"].to_list() == [count / 5 for count in table["count"]]


def test_the_lectures_join_and_prune():
    found = as_itemsets(mine([list("abcd"), list("ace")], min_count=1))
    assert {"".join(sorted(s)) for s in found if len(s) >= 3} == {"abc", "abd", "acd", "ace", "bcd", "abcd"}


@pytest.mark.parametrize(
    ("support", "count", "total"), [(0.07, 7, 100), (0.28, 7, 25), (5 / 6, 5, 6), (1, 3, 3)]
)
@pytest.mark.parametrize("number", [float, np.float64])
def test_support_is_inclusive(support, count, total, number):
    lists = [["on", "under"]] * (count - 1) + [["on"]] + [[]] * (total - count)
    assert as_itemsets(mine(lists, min_support=number(support))) == {frozenset(["on"]): count}


@pytest.mark.parametrize("shape", naive.SHAPES)
@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_equals_the_definition(shape, kind):
    lists, min_count = naive.shop(shape, seed=len(kind))
    min_count *= 2 if shape == "deep rows" else 1
    assert as_itemsets(mine(lists, min_count=min_count, kind=kind)) == naive.itemsets(lists, min_count, kind)


@given(small_shops, st.integers(1, 4), st.sampled_from(KINDS), st.data())
def test_constraints_equal_filtering_afterwards(lists, min_count, kind, data):
    check_constraints(lists, min_count, kind, naive.itemsets(lists, min_count, kind), data)


@pytest.mark.parametrize("kind", KINDS)
@given(data=st.data())
def test_constraints_on_sparse_baskets(kind, data):
    check_constraints(*_sparse(kind), data)


@cache
def _sparse(kind):
    lists, min_count = naive.shop("sparse", seed=3)
    return lists, min_count, kind, naive.itemsets(lists, min_count, kind)


def check_constraints(lists, min_count, kind, everything, data):
    items = data.draw(st.permutations(sorted({item for row in lists[:12] for item in row})))
    cut = data.draw(st.integers(0, 2))
    containing, without = set(items[:cut]), set(items[cut : cut + data.draw(st.integers(0, 3))])
    min_len = data.draw(st.integers(1, 3))
    max_len = data.draw(st.none() | st.integers(max(min_len, cut), 6))
    expected = {
        items: count
        for items, count in everything.items()
        if containing <= items and not without & items and min_len <= len(items) <= (max_len or 99)
    }
    options = {"containing": containing, "without": without, "min_len": min_len, "max_len": max_len}
    assert as_itemsets(mine(lists, min_count=min_count, kind=kind, **options)) == expected


@given(small_shops, st.integers(1, 40), st.sampled_from(["all", "closed", "generators"]))
def test_top_k_is_the_head_of_everything_ranked(lists, k, kind):
    everything = naive.itemsets(lists, 1, kind)
    ranked = sorted(everything, key=lambda items: (-everything[items], len(items), sorted(items)))
    assert mine(lists, top_k=k, kind=kind)["items"].to_list() == [sorted(items) for items in ranked[:k]]


@pytest.mark.parametrize(
    "ids",
    [
        pl.Series([f"00{n}" for n in range(14)]),
        pl.Series(range(-7, 7), dtype=pl.Int8),
        pl.Series(range(300, 314), dtype=pl.UInt16),
        pl.Series(range(70_000, 70_014), dtype=pl.Int32),
        pl.Series(range(2**63, 2**63 + 14), dtype=pl.UInt64),
        pl.Series([datetime.date(2025, 1, n + 1) for n in range(14)]),
    ],
    ids=lambda ids: str(ids.dtype),
)
def test_ids_come_back_as_given_in_long_runs_of_perfect_extensions(ids):
    lists = [list(range(14)), list(range(13)), [0, 13]]
    orders = [order for order, items in enumerate(lists) for _ in items]
    frame = pl.DataFrame({"o": orders, "i": ids.gather([item for items in lists for item in items])})
    table = basket.frequent_itemsets(basket.read(frame, order="o", item="i"), min_count=1)
    assert as_itemsets(table) == naive.itemsets([ids.gather(items).to_list() for items in lists], 1)
    assert table["items"].dtype.inner == (pl.Enum if ids.dtype == pl.String else ids.dtype)


def test_results_with_text_ids_do_not_share_memory():
    baskets = basket.read(LECTURE)
    first = basket.frequent_itemsets(baskets, min_count=1)
    before = first.rows()
    basket.frequent_itemsets(baskets, min_count=2)
    assert first.rows() == before
    assert first["items"].explode().sort().to_list() == sorted(item for row in before for item in row[0])
    assert sorted(baskets.ids) == ["Beer", "Bread", "Coke", "Diaper", "Eggs", "Milk"]


@pytest.mark.parametrize("shape", ["merged", "deep rows"])
def test_order_is_the_same_for_any_threads_and_any_first_memory(shape, monkeypatch):
    lists, _ = naive.shop(shape, seed=1)
    baskets, options = basket.read(lists * 12), {"min_count": 36, "min_confidence": 0.9, "max_len": 6}
    expected = (
        basket.frequent_itemsets(baskets, min_count=24),
        basket.association_rules(baskets, **options),
    )
    monkeypatch.setattr(worker, "_FIRST_BYTES", 256)
    monkeypatch.setattr(search, "_CELLS_TO_SEARCH", 1)
    monkeypatch.setattr(search, "_CELLS_TO_INDEX", 1)
    for threads in ("1", "3", "7"):
        monkeypatch.setenv("BASKET_THREADS", threads)
        assert basket.frequent_itemsets(baskets, min_count=24).equals(expected[0])
        assert basket.association_rules(baskets, **options).equals(expected[1])


@pytest.mark.parametrize("kind", KINDS)
def test_a_subset_of_the_baskets_keeps_codes_that_are_no_longer_in_order(kind):
    lists, min_count = naive.shop("sparse", seed=2)
    best = basket.read(lists).catalogue["item"][0]
    rows = np.array([row for row, items in enumerate(lists) if best not in items])
    table = basket.frequent_itemsets(basket.read(lists).take(rows), min_count=min_count, kind=kind)
    assert as_itemsets(table) == naive.itemsets([lists[row] for row in rows], min_count, kind)


def test_condensed_kinds_work_where_all_itemsets_would_never_fit():
    lists = [list(range(3000)), list(range(2000)), list(range(1000, 3001))]
    closed = mine(lists, min_count=1, kind="closed")
    assert sorted(closed["items"].list.len()) == [1000, 2000, 2000, 2001, 3000]
    assert sorted(mine(lists, min_count=1, kind="maximal")["items"].list.len()) == [2001, 3000]


def test_a_least_length_prunes_the_search():
    assert mine([list(range(200))], min_count=1, min_len=199).height == 201


def test_an_empty_result_has_its_columns():
    table = mine(LECTURE, min_count=6)
    assert table.is_empty()
    assert table.schema == mine(LECTURE, min_count=1).schema


def test_too_many_rows_are_refused_with_a_threshold_that_fits():
    lists = [list(range(200))] * 2 + [[1, 2, 3]] * 3
    with pytest.raises(TooManyRowsError, match="use min_count 3 ") as refusal:
        mine(lists, min_count=1)
    assert mine(lists, min_count=refusal.value.min_count).height == 7
    assert mine(lists, min_count=3, max_rows=7).height == 7
    with pytest.raises(TooManyRowsError, match="as does any other"):
        mine(lists, min_count=3, max_rows=6)


def test_a_chosen_threshold_is_never_above_the_number_of_baskets():
    assert mine([list(range(15))] * 4).height == 2**15 - 1
    assert mine([["a"]]).height == 1
    assert mine([["a"]], min_count=10**30).is_empty()


def test_the_top_maximal_itemsets_are_those_of_the_given_threshold():
    assert mine(LECTURE, min_count=1, kind="maximal", top_k=1).rows() == [
        (["Beer", "Bread", "Diaper", "Eggs"], 1, 0.2)
    ]
    with pytest.raises(TooManyRowsError):
        mine(LECTURE, min_count=1, kind="maximal", top_k=1, max_rows=3)


def test_a_threshold_is_chosen_and_reported(caplog):
    lists, _ = naive.shop("merged", seed=0)
    table = mine(lists)
    chosen = int(caplog.text.split("min_count ")[1].split()[0].replace(",", ""))
    assert 5_000 < table.height <= 10_000
    assert table.equals(mine(lists, min_count=chosen))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_support": 0}, "above 0"),
        ({"min_support": 5}, "0.01 for 1%"),
        ({"min_support": float("nan")}, "above 0"),
        ({"min_count": 0}, "1 or more"),
        ({"min_count": 0.5}, "min_count"),
        ({"min_count": 2, "min_support": 0.5}, "one of them"),
        ({"min_cuont": 2}, "did you mean 'min_count'"),
        ({"kind": "closd"}, "did you mean 'closed'"),
        ({"containing": "bred"}, "did you mean 'Bread'"),
        ({"containing": "Milk", "without": ["Milk"]}, "'Milk' is in both"),
        ({"containing": ["Milk", "Beer"], "max_len": 1}, "raise max_len"),
        ({"min_len": 3, "max_len": 2}, "above max_len"),
    ],
)
def test_a_wrong_argument_is_named(options, message):
    with pytest.raises(basket.BasketError, match=message):
        mine(LECTURE, **options)


@pytest.mark.parametrize("name", ["T10I4D100K", "chess", "connect", "mushroom", "retail"])
def test_counts_on_the_fimi_sets(shared, name):
    with gzip.open(shared / "data/fimi" / f"{name}.dat.gz", "rt") as lines:
        baskets = basket.read([line.split() for line in lines])
    answers = pl.read_csv(shared / "data/fimi/counts.tsv", separator="\t").filter(dataset=name)
    assert answers.height >= 2
    for _, min_count, frequent, sum_of_counts, closed, maximal, rules in answers.iter_rows():
        table = basket.frequent_itemsets(baskets, min_count=min_count)
        assert (table.height, table["count"].sum()) == (frequent, sum_of_counts)
        assert basket.frequent_itemsets(baskets, min_count=min_count, kind="closed").height == closed
        assert basket.frequent_itemsets(baskets, min_count=min_count, kind="maximal").height == maximal
        if rules < 5_000_000:
            options = {"min_count": min_count, "min_confidence": 0.5, "max_consequent": 1}
            assert basket.association_rules(baskets, **options).height == rules

import numpy as np
import polars as pl
import pytest

import basket
from basket.errors import TooManyRowsError
from basket.mining.search import worker
from basket.mining.sequences import search
from tests.mining import naive_sequences as naive
from tests.mining.naive_sequences import as_baskets, as_dict, random_histories

GAPS = [{}, {"max_gap": 4}, {"consecutive": True}]
# Customers, items, most events, most items in one, and how uneven the items are.
SHAPES = [(12, 3, 8), (30, 10, 7), (15, 4, 4, 3), (25, 12, 4, 3), (40, 100, 6, 2)]


@pytest.mark.parametrize("gaps", GAPS)
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("seed", range(2))
def test_equals_the_definition(seed, shape, gaps):
    histories = random_histories(seed, *shape)
    baskets, expected = as_baskets(histories), naive.patterns(histories, 2 + seed, **gaps)
    table = basket.frequent_sequences(baskets, min_count=2 + seed, **gaps)
    assert as_dict(table) == expected
    assert table["support"].to_list() == [count / len(histories) for count in table["count"]]
    closed = basket.frequent_sequences(baskets, min_count=2 + seed, kind="closed", **gaps)
    assert as_dict(closed) == naive.closed(expected) != {}


@pytest.mark.parametrize("step", [1, 2])
def test_wide_classes_in_tight_memory_on_any_threads(step, monkeypatch):
    """The first item has over 64 frequent followers, in over 255 customers."""
    histories = [[(0, frozenset([0])), *rest] for rest in random_histories(0, 300, 150, 5, step, 0.2)]
    baskets, tables = as_baskets(histories), []
    monkeypatch.setattr(worker, "_FIRST_BYTES", 64)
    for threads in "13":
        monkeypatch.setenv("BASKET_THREADS", threads)
        tables.append(basket.frequent_sequences(baskets, min_count=3))
    assert as_dict(tables[0]) == naive.patterns(histories, 3)
    assert tables[0].equals(tables[1])


@pytest.mark.parametrize("kind", ["all", "closed"])
def test_limits_equal_filtering(kind):
    histories = random_histories(2, 25, 6, 5, 2)
    baskets, everything = as_baskets(histories), naive.patterns(histories, 3)
    everything = naive.closed(everything) if kind == "closed" else everything
    for options, keeps in (
        ({"min_len": 3, "max_len": 4}, lambda pattern: 3 <= naive.length(pattern) <= 4),
        ({"max_len": 1}, lambda pattern: naive.length(pattern) == 1),
        ({"min_steps": 3}, lambda pattern: len(pattern) >= 3),
        ({"repeats": False}, lambda pattern: len(set().union(*pattern)) == naive.length(pattern)),
        ({"containing": [1, 3]}, lambda pattern: {1, 3} <= set().union(*pattern)),
    ):
        table = basket.frequent_sequences(baskets, min_count=3, kind=kind, **options)
        assert as_dict(table) == {pattern: count for pattern, count in everything.items() if keeps(pattern)}
    top = basket.frequent_sequences(baskets, top_k=7, kind=kind)
    assert top["count"].to_list() == sorted(everything.values(), reverse=True)[:7]
    rest = naive.patterns([[(day, items - {0}) for day, items in history] for history in histories], 3)
    table = basket.frequent_sequences(baskets, 3 / 25, kind=kind, without=0)
    assert as_dict(table) == (naive.closed(rest) if kind == "closed" else rest)


def test_orders_at_one_time_are_one_step_and_guests_are_left_out():
    lines = {"order": range(6), "item": list("abcabc"), "customer": [1, 1, 1, None, None, 2]}
    days = [f"2025-01-0{day}" for day in (1, 1, 2, 1, 2, 1)]
    baskets = basket.read(pl.DataFrame(lines | {"date": days}), order="order", item="item")
    table = basket.frequent_sequences(baskets, min_count=1, kind="closed")
    assert sorted(table.rows()) == [([["a", "b"], ["c"]], 1, 0.5), ([["c"]], 2, 1.0)]
    assert basket.frequent_sequences(baskets, min_count=3).schema == table.schema


def test_closed_patterns_of_long_twins_do_not_go_through_all_the_others():
    twin = [(day, frozenset(range(40 * day, 40 * day + (40 if day < 2 else 1)))) for day in range(150)]
    baskets = as_baskets([twin, twin])
    table = basket.frequent_sequences(baskets, min_count=2, kind="closed")
    assert as_dict(table) == {tuple(items for _, items in twin): 2}
    with pytest.raises(TooManyRowsError, match="as does any other; set max_len or max_gap"):
        basket.frequent_sequences(baskets, min_count=2, max_rows=1000)


def test_a_runaway_is_refused_with_a_threshold_that_fits_and_none_is_needed(caplog):
    baskets = as_baskets(random_histories(0, 50, 5, 60))
    with pytest.raises(TooManyRowsError, match="more than 5,000 sequences") as refusal:
        basket.frequent_sequences(baskets, min_count=2, max_rows=5000)
    assert 500 < basket.frequent_sequences(baskets, min_count=refusal.value.min_count).height <= 5000
    chosen = basket.frequent_sequences(baskets)
    assert 1000 < chosen.height <= 10_000
    assert chosen["sequence"].list.len().min() == 2
    assert "Chose min_count" in caplog.text


def test_samples_refuse_what_is_far_too_large_and_nothing_that_fits(monkeypatch):
    baskets = as_baskets(random_histories(0, 200, 8, 14, 2))
    whole = basket.frequent_sequences(baskets, min_count=8)
    monkeypatch.setattr(search, "_QUICK_ROWS", 100)
    assert basket.frequent_sequences(baskets, min_count=8, max_rows=whole.height).equals(whole)
    assert whole.height > 5000
    with pytest.raises(
        TooManyRowsError, match="more than 1,000,000,000 sequences, by an estimate"
    ) as refusal:
        basket.frequent_sequences(as_baskets(random_histories(0, 50, 5, 90)), min_count=2, max_rows=10**9)
    assert 2 < refusal.value.min_count <= 50


def test_a_search_that_filters_would_never_end_is_refused():
    baskets = as_baskets([[(day, frozenset([day])) for day in range(60)]] * 2)
    with pytest.raises(TooManyRowsError, match="sequences to search through"):
        basket.frequent_sequences(baskets, min_count=2, min_len=61, max_rows=10)


@pytest.mark.parametrize("suffix", ["csv", "json", "parquet"])
def test_a_table_comes_back_from_a_file(suffix, tmp_path):
    from basket.exports import read_table

    names = np.array(["007", "a,b", "=c"])
    histories = [
        [(d, frozenset(names[list(s)].tolist())) for d, s in h] for h in random_histories(0, 9, 3, 3, 2)
    ]
    table = basket.frequent_sequences(as_baskets(histories), min_count=2)
    basket.write_table(table, tmp_path / f"table.{suffix}")
    back = read_table(tmp_path / f"table.{suffix}")
    assert (back.rows(), back["sequence"].dtype) == (table.rows(), pl.List(pl.List(pl.String)))


@pytest.mark.parametrize("shape", [(60, 4, 9), (200, 90, 12)])
def test_equals_rusket(shape):
    rusket = pytest.importorskip("rusket")
    lists = [[min(items) for _, items in history] for history in random_histories(3, *shape)]
    theirs = rusket.PrefixSpan(lists, 4).mine()
    table = basket.frequent_sequences(basket.read(lists, shape="sequences"), min_count=4)
    patterns = (naive.as_pattern([item] for item in items) for items in theirs["sequence"])
    assert as_dict(table) == dict(zip(patterns, theirs["support"], strict=True))
    assert table.height > 100

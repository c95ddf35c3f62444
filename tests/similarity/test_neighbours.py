from collections import Counter
from datetime import date
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import basket
from basket.errors import SettingError, TooManyRowsError
from basket.measures import scores
from basket.similarity import outsize
from basket.similarity.variants import merge_variants
from tests.orders import baskets_of, shop
from tests.partitions import partitioned


def naive(groups, formula, k, min_count):
    single = Counter(item for group in groups for item in set(group))
    rows = {}
    for (item, other), both in Counter(
        pair for group in groups for pair in permutations(set(group), 2)
    ).items():
        counts = tuple(map(float, (both, single[item], single[other], len(groups))))
        wanted = formula not in scores.TWO_SIDED or scores.above_chance(*counts)
        if both >= min_count and wanted and formula(*counts) > 0:
            rows.setdefault(item, []).append((-round(formula(*counts), 11), other, both))
    return {item: [(other, both) for _, other, both in sorted(row)[:k]] for item, row in rows.items()}


def lists_in(table):
    found = {}
    for item, neighbour, _, count in table.iter_rows():
        found.setdefault(item, []).append((neighbour, count))
    return found


orders = st.lists(st.lists(st.integers(0, 9), min_size=1, max_size=6), min_size=1, max_size=25)


@pytest.mark.parametrize("formula", scores.BUILT_IN)
@given(lists=orders, min_count=st.integers(1, 3))
def test_every_score_equals_a_naive_count(formula, lists, min_count):
    table = basket.similar_items(baskets_of(lists), formula.__name__, min_count=min_count)
    expected = naive(lists, formula, 50, min_count)
    assert {i: set(row) for i, row in lists_in(table).items()} == {i: set(row) for i, row in expected.items()}
    single = Counter(item for items in lists for item in set(items))
    for item, other, score, both in table.iter_rows():
        assert score == pytest.approx(formula(*map(float, (both, single[item], single[other], len(lists)))))


@pytest.mark.parametrize("k", [1, 7, 50, 200, 10**12])
@pytest.mark.parametrize("formula", [scores.commonality, scores.terms])
def test_long_rows_are_cut_best_first_with_ties_by_id(formula, k):
    random = np.random.default_rng(0)
    lists = [[f"i{n}" for n in random.integers(400, size=random.integers(1, 60))] for _ in range(60)]
    table = basket.similar_items(baskets_of(lists), formula.__name__, k, min_count=1)
    assert lists_in(table) == naive(lists, formula, k, 1)


def test_a_task_with_more_pairs_than_a_block_hands_out_several(monkeypatch):
    whole = basket.similar_items(shop(), min_count=1)
    monkeypatch.setattr("basket.similarity.pairs._BLOCK", 2)
    monkeypatch.setattr("basket.similarity.pairs._TASKS", 3)
    assert basket.similar_items(shop(), min_count=1).equals(whole)


def test_the_thread_count_changes_nothing(monkeypatch):
    baskets = baskets_of(np.random.default_rng(0).integers(3000, size=(2000, 30)).tolist())
    tables = []
    for threads in ("1", "5"):
        monkeypatch.setenv("BASKET_THREADS", threads)
        tables.append(basket.similar_items(baskets, min_count=1))
    assert tables[0].equals(tables[1])
    assert tables[0]["item"].n_unique() == 3000


@pytest.mark.parametrize(
    "options",
    [{}, {"per": "customer"}, {"days": 40, "background": {"since": "2026-03-01"}}, {"merge_variants": True}],
)
def test_parts_give_the_same_table(options):
    table = basket.similar_items(shop(), **options)
    assert table.height > 100
    assert basket.similar_items(partitioned(shop()), **options).equals(table)


@pytest.mark.parametrize(
    ("min_count", "large"), [(1, 1), (2, 1), (3, 1), (1, 2), (3, 2), (3, 3), (2, 5), (3, 12)]
)
def test_outsize_groups_are_counted_exactly(monkeypatch, min_count, large):
    random = np.random.default_rng(0)
    lists = (200 * random.random((300, 3)) ** 2).astype(int).tolist()
    lists += random.integers(260, size=(large, 400)).tolist()
    baskets = baskets_of(lists, range(len(lists)))
    asked = [{"score": formula.__name__} for formula in scores.BUILT_IN]
    asked += [{"per": "customer"}, {"score": "llr", "negatives": True}, {"k": 10**12}]

    def tables():
        return [basket.similar_items(baskets, min_count=min_count, **{"k": 5} | each) for each in asked]

    walked = tables()
    monkeypatch.setattr(outsize, "LARGE", 10)
    assert outsize.outliers(baskets.sizes, at_most=large).sum() == large
    for options, table, expected in zip(asked, tables(), walked, strict=True):
        assert table.equals(expected), options


def test_per_customer_a_repeat_counts_once_and_a_guest_stands_alone():
    baskets = baskets_of([["a"], ["b"], ["a", "b"], ["a"], ["b"]], ["ann", "ann", "ann", None, None])
    assert basket.similar_items(baskets, min_count=1, per="customer").row(0) == ("a", "b", 0.5, 1)


def test_a_window_keeps_its_last_day():
    baskets = baskets_of([["a", "b"], ["a", "c"], ["a", "d"]], days=[0.5, 10.5, 20.5])

    def neighbours(**window):
        return [other for other, _ in lists_in(basket.similar_items(baskets, min_count=1, **window))["a"]]

    assert neighbours(days=15) == neighbours(since=date(2026, 1, 11)) == ["c", "d"]
    assert neighbours(until="2026-01-11") == ["b", "c"]
    assert neighbours(until="2026-01-11", days=2) == ["c"]
    assert neighbours(until="2026-01") == neighbours(since="2026") == ["b", "c", "d"]
    assert neighbours(since="last 2 weeks") == ["c", "d"]


def test_a_background_gives_the_usual_rates():
    baskets = baskets_of([["b"], ["c"], ["c"], ["c"], ["a", "b"]], days=range(5))

    def lift(**options):
        return lists_and_scores(basket.similar_items(baskets, "lift", min_count=1, days=1, **options))["a"]

    def lists_and_scores(table):
        return dict(table.select("item", "score").iter_rows())

    assert (lift(), lift(background={}), lift(background={"days": 3})) == (1, 2.5, 3)
    assert lift(background={}, background_total=50) == 25


def test_variants_count_as_their_product():
    lists = [["red", "tie"], ["blue", "tie"], ["red", "blue", "tie"]]
    baskets = baskets_of(lists, parent={"red": "shirt", "blue": "shirt"}.get)
    assert lists_in(basket.similar_items(baskets, merge_variants=True)) == {
        "shirt": [("tie", 3)],
        "tie": [("shirt", 3)],
    }


def test_a_registered_score_works_in_tables_and_models():
    @basket.register_score
    def cosine(both, left, right, total):
        return np.sqrt(both**2 / (left * right))

    assert basket.similar_items(shop(), "cosine").equals(basket.similar_items(shop()))
    model = basket.build(shop(400), scores="cosine", tune=False)
    assert model.also_bought("a0/0", using="cosine") == model.also_bought("a0/0")


def test_an_empty_table_has_its_columns():
    table = basket.similar_items(baskets_of([["a", "b"]]))
    assert (table.columns, table.height) == (["item", "neighbour", "score", "count"], 0)
    assert basket.similar_items(shop(), since="2040-01-01", per="customer").is_empty()


def test_too_large_a_table_is_refused_with_a_k_that_fits():
    with pytest.raises(TooManyRowsError, match="k=3"):
        basket.similar_items(shop(), max_rows=300)
    assert basket.similar_items(shop(), k=3, max_rows=300).height <= 300


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": 0}, "k is 0"),
        ({"per": "customer"}, "no customers"),
        ({"days": 3}, "no dates"),
        ({"score": "jhl"}, "jlh"),
        ({"segment": {"land": "x"}}, "segment column"),
        ({"background": {"day": 3}}, "days"),
        ({"background_total": 1}, "below the 2"),
        ({"merge_variants": True}, "parent"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(SettingError, match=message):
        basket.similar_items(baskets_of([["a", "b"], ["a"]]), **options)


def test_a_merged_product_is_published_if_any_of_its_variants_is():
    facts = {"parent": lambda item: item[0], "published": lambda item: item == "a2"}
    merged = merge_variants(baskets_of([["a1", "b1"], ["a1", "a2"]], **facts))
    assert dict(merged.catalogue.select("item", "published").rows()) == {"a": True, "b": False}

from dataclasses import replace
from itertools import combinations

import numpy as np
import polars as pl
import pytest

import basket
from basket.analysis.categories import category_rules, levels, roll_up
from tests.analysis.shops import by_rule, independent, rule, shop

# i05 makes this no strict tree: its category lies in two departments. i07 has no category.
CATEGORY = {f"i0{n}": name for n, name in enumerate([*"aabbccd", None])}
DEPARTMENT = {f"i0{n}": name for n, name in enumerate("xxxxyxyy")}


def categorised(seed, orders=60, **options):
    baskets = shop(independent(seed, orders, items=8, **options))
    item = pl.col("item")
    tree = {"category": item.replace_strict(CATEGORY), "category_2": item.replace_strict(DEPARTMENT)}
    return replace(baskets, catalogue=baskets.catalogue.with_columns(**tree))


def entries(item):
    category = {f"category={CATEGORY[item]}"} if CATEGORY[item] else set()
    return {item, f"category_2={DEPARTMENT[item]}"} | category


@pytest.mark.parametrize("seed", range(3))
def test_one_level_equals_mining_the_renamed_lists(seed):
    baskets = categorised(seed)
    renamed = basket.read([[CATEGORY[item] for item in row if CATEGORY[item]] for row in baskets.to_lists()])
    columns = "count", "support", "confidence", "lift"
    expected = by_rule(basket.association_rules(renamed, min_count=2), *columns)
    assert expected
    assert by_rule(category_rules(baskets, min_count=2), *columns) == expected


@pytest.mark.parametrize("options", [{}, {"min_confidence": 0.5, "consequent": "category=a"}])
@pytest.mark.parametrize("seed", range(3))
def test_all_levels_equal_mining_everything_then_dropping_the_trivial(seed, options):
    baskets = categorised(seed)
    extended = basket.read([list(set().union(*map(entries, row))) for row in baskets.to_lists()])
    related = {frozenset(pair) for item in CATEGORY for pair in combinations(entries(item), 2)}
    everything = by_rule(basket.association_rules(extended, min_count=3, **options), "count", "lift")
    expected = {
        (left, right): figures
        for (left, right), figures in everything.items()
        if not any(frozenset(pair) in related for pair in combinations(left | right, 2))
    }
    assert 0 < len(expected) < len(everything)
    found = category_rules(baskets, "all", min_count=3, max_rows=len(expected), **options)
    assert by_rule(found, "count", "lift") == expected


def test_trivial_rules_are_no_discoveries_and_a_planted_one_is():
    assert category_rules(categorised(0, 3000, mixed=True), "all", min_count=20, fdr=0.01).is_empty()
    lists = categorised(0, 3000).to_lists()
    planted = basket.read(
        [[*row, "i02", "i03"][: len(row) + 1 + n % 2] if "i06" in row else row for n, row in enumerate(lists)]
    )
    planted = replace(
        planted, catalogue=planted.catalogue.with_columns(category=pl.col("item").replace_strict(CATEGORY))
    )
    found = category_rules(planted, ["item", "category"], min_count=20, fdr=0.01, max_len=2)
    assert rule("i06", "category=b") in by_rule(found)


def test_rolling_up_sums_the_money():
    lines = pl.DataFrame({"o": [1, 1, 1, 2], "sku": list("pqrp"), "total": [1.5, 2.0, 4.0, 1.0]})
    catalogue = pl.DataFrame({"sku": list("pqrs"), "category": ["tea", "tea", "cups", "unsold"]})
    rolled = roll_up(basket.read(lines, order="o", item="sku", total="total", catalogue=catalogue))
    assert rolled.catalogue.select("item", "count", "revenue").rows() == [("tea", 2, 4.5), ("cups", 1, 4.0)]
    assert basket.frequent_itemsets(rolled, min_count=1, min_len=2, measures="revenue")["revenue"][0] == 7.5


def test_levels_run_from_fine_to_broad():
    baskets = categorised(0)
    catalogue = baskets.catalogue.with_columns(subcategory=pl.lit("s"), category_3=pl.lit(None, pl.String))
    assert levels(replace(baskets, catalogue=catalogue)) == ["subcategory", "category", "category_2"]


def test_mistakes_are_named():
    with pytest.raises(basket.BasketError, match="did you mean 'category'"):
        category_rules(categorised(0), "catgory")
    with pytest.raises(basket.BasketError, match="no categories"):
        category_rules(shop(np.ones((2, 2))))
    with pytest.raises(basket.BasketError, match="one level"):
        roll_up(categorised(0), "all")
    with pytest.raises(basket.BasketError, match=r"basket\.read"):
        roll_up([["a"]])


def test_affinity_is_neutral_where_large_orders_give_every_pair_a_lift():
    cells = independent(0, 6000, mixed=True)
    cells[:, 11] |= cells[:, 10] & (np.arange(len(cells)) % 2 == 0)
    table = basket.category_rules(shop(cells), "item", min_count=20, max_len=3)
    found = by_rule(table, "lift", "affinity")
    assert found[rule("i10", "i11")][1] > 1.5 and found[rule("i00 i01", "i02")][1] is None
    assert found[rule("i02", "i03")][0] > 1.3 and found[rule("i02", "i03")][1] == pytest.approx(1, abs=0.12)

"""Each figure that claims an effect claims none in a shop that has none, and finds one that is planted.

Every shop here has an item in 40% of the orders, customers of one order to hundreds, favourites of their own,
and baskets of very different sizes.
"""

from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl
import pytest

import basket
from tests.analysis.shops import by_rule, regulars, rule, shop

PAIRS = {"min_count": 10, "max_len": 2}
PARTNERS = {frozenset({f"i0{n}", f"i2{n}"}) for n in (5, 6, 7)}


def as_shop(cells, customer, day):
    """Each customer keeps to one of three stores, and each item is a category of its own."""
    baskets = shop(cells, customer=customer, day=day, store=[f"s{each % 3}" for each in customer])
    return replace(baskets, catalogue=baskets.catalogue.with_columns(category=pl.col("item")))


@cache
def plain(seed, items=25):
    return as_shop(*regulars(seed, items=items, habits=True, mixed=True))


@pytest.fixture(scope="module")
def planted():
    """i25 goes with i05; i26 with i06, more so in one store; i27 with i07, less so in the later half; i28 is
    never bought with i01; and i29 takes off in the last two weeks."""
    cells, customer, day = regulars(0, habits=True, mixed=True)
    lots = np.random.default_rng(0).random((5, len(day)))
    chances = [
        np.where(cells[:, 5], 0.6, 0.02),
        np.where(cells[:, 6], np.where(customer % 3 == 1, 0.8, 0.3), 0.02),
        np.where(cells[:, 7], np.where(day < 180, 0.7, 0.3), 0.02),
        np.where(cells[:, 1], 0, 0.1),
        np.where(day > 346, 0.12, 0.02),
    ]
    return as_shop(np.column_stack([cells, *(lots < chances)]), customer, day)


def built(baskets):
    return basket.build(baskets, tune=False)


def test_lift_is_one_and_its_interval_says_so():
    cells, customer, day = regulars(0)
    table = basket.association_rules(
        as_shop(cells, customer, day), **PAIRS, measures=["lift_low", "lift_high"]
    )
    assert table["lift"].median() == pytest.approx(1, abs=0.02)
    assert ((table["lift_low"] < 1) & (table["lift_high"] > 1)).mean() == pytest.approx(0.95, abs=0.04)


@pytest.mark.parametrize("seed", range(4))
def test_no_question_finds_anything(seed):
    baskets = plain(seed)
    assert basket.association_rules(baskets, min_count=10, max_len=3, fdr=0.01).is_empty()
    assert basket.category_rules(baskets, **PAIRS, fdr=0.01).is_empty()
    assert not basket.segment_rules(baskets, "store", **PAIRS)["differs"].count()
    assert set(basket.rule_changes(baskets, **PAIRS)["change"]) == {"held"}
    assert basket.substitutes(baskets).is_empty()


def test_each_question_finds_what_was_planted(planted):
    found = by_rule(basket.association_rules(planted, **PAIRS, fdr=0.01, fold_mirrored=True))
    assert {left | right for left, right in found} == PARTNERS
    in_store = basket.segment_rules(planted, "store", **PAIRS).filter(segment="s1")
    assert by_rule(in_store, "differs")[rule("i06", "i26")] == ("higher",)
    assert by_rule(basket.rule_changes(planted, **PAIRS), "change")[rule("i07", "i27")] == ("fell",)
    assert basket.substitutes(planted).select("item", "substitute").rows() == [("i01", "i28")]


@pytest.mark.parametrize(("seed", "items"), [(0, 25), (1, 60)])
def test_the_report_claims_nothing(seed, items, tmp_path):
    report = basket.report(built(plain(seed, items)), tmp_path / "report.html")
    assert not report.tables.keys() & {"findings", "rules", "change", "segment_rules"}
    assert report.tables["categories"]["affinity"].median() == pytest.approx(1, abs=0.03)
    assert "times as many as expected" not in (tmp_path / "report.html").read_text()


def test_the_report_finds_what_was_planted(planted, tmp_path):
    model = built(planted)
    tables = basket.report(model, tmp_path / "report.html").tables
    assert tables["findings"].height == 3
    assert {frozenset(row[:2]) for row in tables["categories"].head(3).rows()} == PARTNERS
    assert "times as many as expected" in (tmp_path / "report.html").read_text()
    assert [each.item for each in model.trending(backfill=False)] == ["i29"]
    assert [each.item for each in model.bought_together("i05")] == ["i25"]


def test_in_a_wide_range_nothing_trends_and_hardly_anything_has_a_bundle():
    cells, customer, day = regulars(0, 6000, 600, habits=True, mixed=True)
    cells[:, 1:] &= np.random.default_rng(0).random(cells[:, 1:].shape) < 0.1
    burst = (day > 346) & (customer < 3)
    model = built(shop(np.column_stack([cells, burst]), customer=customer, day=day))
    assert model.trending(backfill=False) == []
    assert model.version.tables["bundles"].height <= 0.05 * 600


def test_large_baskets_give_three_categories_lift_but_no_affinity(tmp_path):
    report = basket.report(built(plain(0, 3)), tmp_path / "report.html")
    assert report.tables["categories"]["lift"].min() > 1.2
    assert report.tables["categories"]["affinity"].to_list() == pytest.approx([1] * 3, abs=0.15)
    assert "times as many as expected" not in (tmp_path / "report.html").read_text()

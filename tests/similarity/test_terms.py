import json
from dataclasses import replace

import polars as pl
import pytest

import basket
from basket.errors import SettingError
from tests.orders import baskets_of, shop


@pytest.mark.parametrize("score", ["jlh", "mutual_information", "chi_square", "gnd", "percentage", "terms"])
def test_scores_and_lists_equal_opensearchs(shared, score):
    folder = shared / "data/groceries"
    lines = (folder / "groceries.csv").read_text().splitlines()
    baskets = baskets_of([[item.strip() for item in line.split(",")] for line in lines])
    tables = basket.similar_items(baskets, score, k=19)
    for seed, answers in json.loads((folder / "opensearch_answers.json").read_text())["results"].items():
        buckets = [bucket for bucket in answers[score]["buckets"] if bucket["key"] != seed][:19]
        expected = [bucket.get("score", bucket["doc_count"]) for bucket in buckets]
        for table in (
            tables.filter(item=seed).select("neighbour", "score", "count"),
            basket.significant_terms(baskets, seed, score=score, k=19).select("item", "score", "count"),
        ):
            assert table["score"].to_list() == pytest.approx(expected, rel=1e-10)
            # The engine leaves ties in any order, and may cut through the last one.
            clear = {
                (b["key"], b["doc_count"]) for b, s in zip(buckets, expected, strict=True) if s > expected[-1]
            }
            assert clear <= {(item, count) for item, _, count in table.iter_rows()}


def test_a_period_shows_what_is_new():
    top = basket.significant_terms(shop(), days=10).row(0, named=True)
    assert top["item"] == "new"
    assert (top["count"], top["background_size"]) == (top["background_count"], 2400)


def test_a_list_of_customers_is_a_foreground():
    assert basket.significant_terms(shop(), customers=["c0"])["item"][0] == "secret"


def test_all_or_any_of_several_items():
    baskets = baskets_of([["a", "b", "x"], ["a", "y"], ["b", "y"], ["z"]], ["ann", "bob", "bob", "cy"])

    def terms(**options):
        table = basket.significant_terms(baskets, ["a", "b"], score="terms", min_count=1, **options)
        return table.select("item", "count", "foreground_size").rows()

    assert terms() == [("x", 1, 1)]
    assert terms(match="any") == [("y", 2, 3), ("x", 1, 3)]
    assert terms(per="customer") == [("x", 1, 2), ("y", 1, 2)]


def test_a_background_includes_its_foreground():
    baskets = baskets_of([["wine"]] * 3 + [["beer"]] * 5 + [["wine"]] * 9)
    land = pl.Series(["FR"] * 3 + ["DE"] * 5 + ["IT"] * 9)
    baskets = replace(baskets, orders=baskets.orders.with_columns(land=land))
    table = basket.significant_terms(baskets, segment={"land": "FR"}, background={"segment": {"land": "DE"}})
    assert table.drop("score").rows() == [("wine", 3, 3, 3, 8)]


def test_negative_associations_only_when_asked_for():
    baskets = baskets_of([["a", "b"]] * 10 + [["a"]] * 190 + [["b"]] * 310 + [["c"]] * 490)
    assert basket.significant_terms(baskets, "a", score="chi_square").is_empty()
    table = basket.significant_terms(baskets, "a", score="chi_square", negatives=True)
    assert table["score"].to_list() == pytest.approx([83.75], abs=0.01)


def test_mistakes_are_named():
    with pytest.raises(SettingError, match="did you mean 'secret'"):
        basket.significant_terms(shop(), "secert")
    with pytest.raises(SettingError, match="every order"):
        basket.significant_terms(shop())
    with pytest.raises(SettingError, match="no clear date"):
        basket.significant_terms(shop(), since="March")

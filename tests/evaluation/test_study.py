"""The study, and evaluation on ratings."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

import basket
from basket.errors import InputError
from basket.evaluation.ratings import judge_lists
from basket.evaluation.tasks import Case
from basket.methods.fitting.splits import split_likes, split_ratings
from basket.reporting.study_page import study_page
from tests.orders import shop
from tests.ratings import ratings, read

OPTIONS = {"min_count": 4, "depth": 5, "min_counts": [3], "scores": ["llr"], "neighbours": [5], "methods": []}


@pytest.fixture(scope="module")
def tables():
    return basket.study(read(), **OPTIONS)


def pairs(frame):
    return set(frame.select("customer", "code").rows())


def test_held_out_ratings_reach_no_training():
    whole = read()
    train, test = split_ratings(whole, 0.2, np.random.default_rng(0))
    assert pairs(train.ratings) == pairs(whole.ratings) - pairs(test)
    in_baskets = zip(
        train.orders["customer"].to_numpy().repeat(train.sizes), train.codes.tolist(), strict=True
    )
    assert set(in_baskets) == pairs(train.ratings.filter("liked"))
    assert train.counts.sum() == len(train.codes)
    sizes = dict(whole.ratings["customer"].value_counts().rows())
    assert dict(test["customer"].value_counts().rows()) == {who: round(n / 5) for who, n in sizes.items()}


def test_all_but_twenty():
    train, test = split_likes(read(), 20, np.random.default_rng(0))
    likes = ratings().filter(pl.col("rating") >= 4)["customer"].value_counts().filter(pl.col("count") > 20)
    assert dict(test["customer"].value_counts().rows()) == dict.fromkeys(likes["customer"], 20)
    assert set(train.ratings["customer"]) == set(likes["customer"])
    assert test["liked"].all() and not pairs(test) & pairs(train.ratings)


def test_the_measures_of_one_list():
    test = pl.DataFrame({"customer": "u", "code": range(6), "liked": [True] * 5 + [False]})
    case = Case("u", list("yz"), set("abcde"))
    row = judge_lists([list("abfg")], [case], test, pl.Series(list("abcdefghijyz")), k=4).row(0, named=True)
    shares = {"precision": 2 / 4, "recall": 2 / 5, "disliked": 1 / 4, "known": 3 / 4}
    assert row == {"customer": "u", **shares, "corrected_precision": 2 / 4, "false_positive_rate": 2 / 5}


def test_a_row_of_the_study_is_that_of_a_real_build(tables):
    train, test = split_ratings(read(), 0.2, np.random.default_rng(0))
    model = basket.build(train, min_customers=4, depth=5, tune=False, max_len=2)
    wanted = test.filter("liked").group_by("customer").agg("code").rows()
    hits = [
        sum(each.code in codes for each in model.for_customer(who, 20, "jlh", backfill=False))
        for who, codes in wanted
    ]
    row = tables["summary"].filter(protocol="80-20", experiment="methods", method="jlh")
    assert row["precision"].item() == pytest.approx(np.mean(hits) / 20)


def test_the_study_is_whole(tables):
    summary, keys = tables["summary"], ["protocol", "experiment", "method"]
    assert summary.select("protocol", "experiment").n_unique() == 2 * 4
    in_bins = (
        tables["histograms"].group_by(*keys, "measure").agg(binned=pl.sum("customers")).join(summary, keys)
    )
    assert in_bins.height == 6 * summary.height and (in_bins["binned"] == in_bins["customers"]).all()
    errors = dict(tables["rmse"].select("method", "rmse").rows())
    assert errors["item_pearson"] < errors["baseline"] < ratings()["rating"].std()
    assert study_page(tables).count("<svg") == 6 * summary.height


def test_overlap(tables):
    jlh, terms = (
        {item: set(each) for item, each in table.group_by("item").agg("neighbour").rows() if len(each) == 5}
        for table in (basket.similar_items(read(), score, k=5, min_count=4) for score in ("jlh", "terms"))
    )
    expected = np.mean([len(jlh[item] & terms[item]) / 5 for item in jlh.keys() & terms.keys()])
    assert tables["overlap"].filter(liked="as read", method="jlh", other="terms")[
        "overlap"
    ].item() == pytest.approx(expected)


def test_evaluate_holds_out_ratings():
    results = basket.evaluate(read(), scores="jlh", methods="als", max_cases=40, max_len=2)
    recall = dict(results.filter(task="liked").select("method", "recall").rows())
    assert recall.keys() >= {"als", "user_llr", "content", "segment", "jlh_without_disliked"}
    assert recall["blend"] > recall["best_sellers"]
    assert results.filter(task="rating")["rmse"].is_between(0.4, 1.5).sum() == 8


def test_the_study_needs_ratings():
    with pytest.raises(InputError, match="needs ratings"):
        basket.study(shop())


def test_the_job_file_runs_the_study(tmp_path, monkeypatch):
    ratings().write_csv(tmp_path / "ratings.csv")
    monkeypatch.setenv("RATINGS", str(tmp_path / "ratings.csv"))
    monkeypatch.setenv("STUDY", str(tmp_path / "study"))
    basket.run_job(Path(__file__).parents[2] / "pipelines/study.toml")
    summary = pl.read_csv(tmp_path / "study/summary.csv").filter(protocol="80-20", experiment="methods")
    precision = dict(summary.select("method", "precision").rows())
    assert precision["default"] > precision["best_sellers"] > 0
    assert "user_llr by rating, 5 neighbours" in (tmp_path / "study/study.html").read_text()

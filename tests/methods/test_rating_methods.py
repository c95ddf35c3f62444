"""Each method for ratings against a direct computation on dictionaries and dense matrices."""

import math
from collections import Counter, defaultdict
from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chi2_contingency

import basket
from basket.errors import SettingError
from basket.model import Model
from basket.model.customers import without_customers
from basket.model.privacy import protected
from tests.orders import shop_model
from tests.ratings import METHODS, SETTINGS, ratings, ratings_model, read

BY_CUSTOMER, BY_ITEM = defaultdict(dict), defaultdict(dict)
for who, what, stars in ratings().iter_rows():
    BY_CUSTOMER[who][what] = BY_ITEM[what][who] = stars
LIKED = {who: {item for item, stars in rated.items() if stars >= 4} for who, rated in BY_CUSTOMER.items()}
MEAN = ratings()["rating"].mean()
ITEM_BIAS = {item: sum(r - MEAN for r in by.values()) / (len(by) + 5) for item, by in BY_ITEM.items()}
MEASURES = ("cosine", "pearson", "llr")
WHO = "v007"


@cache
def baseline(customer, item):
    own = BY_CUSTOMER.get(customer, {})
    return (
        MEAN + ITEM_BIAS.get(item, 0) + sum(r - MEAN - ITEM_BIAS[i] for i, r in own.items()) / (len(own) + 5)
    )


@cache
def similarity(measure, one, other):
    side, total = (BY_CUSTOMER, len(BY_ITEM)) if one in BY_CUSTOMER else (BY_ITEM, len(BY_CUSTOMER))
    a, b = side[one], side[other]
    x, y = ([each[key] for key in a if key in b] for each in (a, b))
    n = len(x)
    if n < 3 or one == other:
        return 0
    if measure == "cosine":
        value = np.dot(x, y) / math.hypot(*a.values()) / math.hypot(*b.values())
    elif measure == "pearson":
        value = np.std(x) * np.std(y) and np.corrcoef(x, y)[0, 1] * n / (n + SETTINGS["shrinkage"])
    else:
        table = [[n, len(a) - n], [len(b) - n, total - len(a) - len(b) + n]]
        ratio = n * total > len(a) * len(b) and chi2_contingency(table, False, "log-likelihood").statistic
        value = 1 - 1 / (1 + ratio)
    return round(value, 12)


def best(scores, k):
    return dict(
        sorted(((key, s) for key, s in scores.items() if s > 0), key=lambda pair: (-pair[1], pair[0]))[:k]
    )


def scores(answer):
    return {each.item: each.score for each in answer if not each.fallback}


def new_to(customer, totals):
    return {item: total for item, total in totals.items() if total > 0 and item not in BY_CUSTOMER[customer]}


def with_settings(**changes):
    version = ratings_model().version
    return Model(replace(version, info=version.info | {"settings": version.info["settings"] | changes}))


def in_proportion(found, expected):
    """Sources are scaled by one factor for each customer."""
    factor = max(found.values()) / max(expected.values())
    return found == pytest.approx(
        {item: factor * score for item, score in expected.items()}, abs=1e-6 * max(found.values())
    )


def terms_of(item, score):
    fans = [liked for liked in LIKED.values() if item in liked]
    everyone, found = [liked for liked in LIKED.values() if liked], {}
    for other, both in Counter(other for liked in fans for other in liked - {item}).items():
        p, q = both / len(fans), sum(other in liked for liked in everyone) / len(everyone)
        found[other] = (both >= 3) * (both if score == "terms" else (p - q) * (p / q))
    return best(found, SETTINGS["depth"])


@pytest.mark.parametrize("score", ["terms", "jlh"])
def test_terms_of_liked_items_add_up(score):
    totals = sum((Counter(terms_of(item, score)) for item in LIKED[WHO]), Counter())
    assert in_proportion(scores(ratings_model().for_customer(WHO, 99, score)), new_to(WHO, totals))

    shunned = {term for item in BY_CUSTOMER[WHO].keys() - LIKED[WHO] for term in terms_of(item, score)}
    answer = ratings_model().for_customer(WHO, 99, f"{score}_without_disliked")
    assert shunned & new_to(WHO, totals).keys() and not shunned & {each.item for each in answer}
    assert scores(answer).keys() == new_to(WHO, totals).keys() - shunned


@pytest.mark.parametrize("measure", MEASURES)
def test_item_item_lists(measure):
    expected = best({other: similarity(measure, "f05", other) for other in BY_ITEM}, SETTINGS["depth"])
    answer = ratings_model().also_bought("f05", 99, f"item_{measure}")
    assert scores(answer) == pytest.approx(expected)
    both = BY_ITEM["f05"].keys() & BY_ITEM[answer[0].item].keys()
    assert answer[0].reason.startswith(
        f"rated by {len(both)} of the {len(BY_ITEM['f05'])} customers who rated"
    )


@pytest.mark.parametrize("measure", MEASURES)
def test_user_user_lists(measure):
    nearest = best({other: similarity(measure, WHO, other) for other in BY_CUSTOMER}, SETTINGS["neighbours"])
    votes, means = {}, {}
    for item, by in BY_ITEM.items():
        if len(fans := [s for other, s in nearest.items() if item in LIKED[other]]) >= 3:
            votes[item] = sum(fans) / sum(nearest.values())
        if len(raters := [other for other in nearest if other in by]) >= 3:
            means[item] = np.average(
                [by[other] for other in raters], weights=[nearest[other] for other in raters]
            )
    assert scores(ratings_model().for_customer(WHO, 99, f"user_{measure}")) == pytest.approx(
        new_to(WHO, votes)
    )
    by_rating = with_settings(rank_by="rating", estimate="weighted").for_customer(WHO, 99, f"user_{measure}")
    assert by_rating[0].kind == "taste" and scores(by_rating) == pytest.approx(new_to(WHO, means))


@pytest.mark.parametrize("estimate", ["baseline", "weighted", "mean"])
@pytest.mark.parametrize("using", [f"{side}_{measure}" for side in ("user", "item") for measure in MEASURES])
def test_predicted_ratings(using, estimate):
    side, measure = using.split("_")
    pairs = [(customer, item) for customer in ("v001", WHO) for item in ("f00", "f33", "f79")]
    expected = []
    for customer, item in pairs:
        if side == "user":
            known = [
                (similarity(measure, customer, v), r, baseline(v, item))
                for v, r in sorted(BY_ITEM[item].items())
            ]
        else:
            own = sorted(BY_CUSTOMER[customer], key=ratings_model().resolve)
            known = [
                (similarity(measure, item, j), BY_CUSTOMER[customer][j], baseline(customer, j)) for j in own
            ]
        known = [each for each in known if each[0] > 0 or (each[0] and estimate == "baseline")]
        known = sorted(known, key=lambda each: -each[0])[: SETTINGS["neighbours"]]
        value = baseline(customer, item)
        if known and estimate == "baseline":
            value += sum(s * (r - b) for s, r, b in known) / sum(abs(s) for s, _, _ in known)
        elif known:
            value = np.average(
                [r for _, r, _ in known], weights=[s if estimate == "weighted" else 1 for s, _, _ in known]
            )
        expected.append(min(max(value, 1), 5))
    found = with_settings(estimate=estimate).predict_ratings(*zip(*pairs, strict=True), using)
    assert found.select("customer", "item").rows() == pairs
    assert found["rating"].to_list() == pytest.approx(expected)


def test_what_is_unknown_gets_the_baseline():
    pairs = [("nobody", "f01"), (WHO, "nothing"), (WHO, "f83"), ("v123", "f01")]
    for using in ratings_model().predictors:
        found = ratings_model().predict_ratings(*zip(*pairs, strict=True), using)
        assert found["rating"].to_list() == pytest.approx([baseline(*pair) for pair in pairs])


def test_latent_factors():
    model = ratings_model()
    ids, about = model.catalogue["item"].to_list(), model.version.info["als"]
    factors = model.version.tables["factors"]["value"].to_numpy().reshape(len(ids), -1).astype(float)
    liked = np.array([item in LIKED[WHO] for item in ids])
    weighted = factors.T * np.where(liked, about["confidence"], 1)
    profile = np.linalg.solve(weighted @ factors + about["ridge"] * np.eye(6), weighted @ liked)
    expected = new_to(WHO, dict(zip(ids, factors @ profile, strict=True)))
    assert scores(model.for_customer(WHO, 99, "als")) == pytest.approx(expected, abs=1e-5)
    firsts = [(who, model.for_customer(who, 1, "als")[0].item) for who in BY_CUSTOMER]
    assert np.mean([int(who[1:]) % 4 == int(item[1:]) % 4 for who, item in firsts]) > 0.7  # their own genre

    own = factors[[ids.index(item) for item in BY_CUSTOMER[WHO]]]
    deviations = [stars - baseline(WHO, item) for item, stars in BY_CUSTOMER[WHO].items()]
    ridge = np.eye(6) * (10 * (own**2).sum(axis=1).mean()) ** 0.5
    profile = np.linalg.lstsq(np.vstack([own, ridge]), [*deviations, *[0] * 6])[0]
    expected = np.clip([baseline(WHO, item) for item in ids] + factors @ profile, 1, 5)
    assert model.predict_ratings(WHO, ids, "als")["rating"].to_numpy() == pytest.approx(expected, abs=1e-5)


def test_the_blend_is_ease_over_liked_and_disliked_items():
    model, ids = basket.build(read(), tune=False, max_len=2), sorted(BY_ITEM)
    stars = np.array([[BY_CUSTOMER[who].get(item, 0) for item in ids] for who in sorted(BY_CUSTOMER)])
    rated = np.select([stars >= 4, stars > 0], [1, 0.4])
    scaled = rated * rated.sum(axis=1, keepdims=True) ** -0.15
    scaled *= np.linalg.norm(rated) / np.linalg.norm(scaled)
    inverse = np.linalg.inv(scaled.T @ scaled + 6 * len(stars) ** 0.5 * np.eye(len(ids)))
    weights, counts = (
        np.eye(len(ids)) - inverse / inverse.diagonal(),
        (stars > 0).T.astype(int) @ (stars >= 4),
    )
    weights[(counts < 3) & (weights > 0)] = 0
    answer = model.for_customer(WHO, 99, backfill=False)
    assert in_proportion(scores(answer), new_to(WHO, dict(zip(ids, rated[7] @ weights, strict=True))))
    for each in answer:
        both = counts[ids.index(each.because), ids.index(each.item)]
        assert both >= 3 and each.reason.startswith(f"liked by {both} of the {len(BY_ITEM[each.because])} ")


def test_items_beyond_the_matrix_are_sources_too(monkeypatch):
    monkeypatch.setattr("basket.methods.ease.fit._ITEMS", 2)
    answer = basket.build(read(), tune=False, max_len=2).for_customer(WHO, 10)
    assert all(each.kind == "similar" and each.because in BY_CUSTOMER[WHO] for each in answer)


def test_no_method_offers_what_a_customer_rated():
    model = ratings_model()
    for using in model.methods["for_customer"]:
        assert not BY_CUSTOMER[WHO].keys() & {each.item for each in model.for_customer(WHO, 99, using)}
    for using in model.methods["complete_cart"]:
        offered = {each.item for each in model.complete_cart(["f00"], 99, WHO, using)}
        assert offered & BY_CUSTOMER[WHO].keys() <= LIKED[WHO]


def test_an_erased_customer_leaves_no_rating():
    model = Model(without_customers(ratings_model().version, ["v000"])[0])
    assert model.version.tables["ratings"].height == ratings().filter(pl.col("customer") != "v000").height
    assert model.for_customer(WHO, using="segment") == ratings_model().for_customer(WHO, using="segment")


@pytest.mark.parametrize(
    ("using", "fix"),
    [
        ("user_pearson", "needs ratings"),
        ("jlh_without_disliked", "needs ratings"),
        ("user_llr", "methods=user_llr"),
        ("als", "methods=als"),
        ("segment", "needs segments"),
        ("community", "list them in community"),
        ("gnd", "add gnd"),
    ],
)
def test_a_method_says_what_it_lacks(using, fix):
    with pytest.raises(SettingError, match=fix):
        shop_model().for_customer("c7", using=using)


@pytest.mark.parametrize(
    ("method", "fix"), [("item_pearson", "ratings"), ("user_llr", "customers"), ("content", "catalogue")]
)
def test_so_does_a_build(method, fix):
    with pytest.raises(SettingError, match=fix):
        basket.build([["a", "b"]] * 3, methods=method)


def test_predictions_need_ratings():
    with pytest.raises(SettingError, match="no ratings"):
        shop_model().predict_ratings("c7", "a0/0")


def test_a_model_without_histories_still_answers():
    model = Model(protected(ratings_model().version, "none"))
    assert model.version.tables["ratings"].is_empty()
    for using in model.methods["for_customer"]:
        assert len(model.for_customer(WHO, using=using, bought=["f01"])) == 10
    with pytest.raises(SettingError, match="keeps no customer's ratings"):
        model.predict_ratings(WHO, "f01")


def test_a_customers_method_is_refused_elsewhere():
    with pytest.raises(SettingError, match="use it with for_customer"):
        ratings_model().also_bought("f01", using="segment")


@settings(max_examples=12)
@given(st.dictionaries(st.tuples(st.integers(0, 5), st.integers(0, 5)), st.integers(1, 5), max_size=30))
def test_any_ratings_give_a_model_that_answers(stars):
    rows = [(*pair, rating) for pair, rating in (stars | {(0, 0): 5}).items()]
    frame = pl.DataFrame(rows, ["who", "what", "stars"], orient="row")
    model = basket.build(frame, customer="who", item="what", rating="stars", methods=METHODS, factors=2)
    for customer in range(7):
        rated = {item for who, item, _ in rows if who == customer}
        for using in model.methods["for_customer"]:
            assert all(
                each.reason and each.item not in rated for each in model.for_customer(customer, using=using)
            )
        for using in model.predictors:
            assert model.predict_ratings(customer, range(7), using)["rating"].is_between(1, 5).all()


def test_merged_variants_keep_their_ratings():
    rows = [(who, item, 5) for who in "abc" for item in ("belt", "red")] + [
        ("d", "belt", 5),
        ("d", "blue", 1),
    ]
    products = pl.DataFrame({"item": ["belt", "blue", "red"], "parent": [None, "shirt", "shirt"]})
    frame = pl.DataFrame(rows, ["who", "what", "stars"], orient="row")
    model = basket.build(
        frame, customer="who", item="what", rating="stars", catalogue=products, merge_variants=True
    )
    assert model.also_bought("belt")[0].item == "shirt" and model.for_customer("d") == []

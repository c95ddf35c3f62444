"""Content, segments, communities and constraints, against direct computations."""

import math
from collections import Counter
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import basket
from basket.errors import SettingError
from basket.methods.content.fit import words_of
from tests.orders import baskets_of
from tests.ratings import catalogue, customers, ratings, ratings_model

WORDS = {
    item: Counter(f"{name} {tags}".lower().replace("|", " ").split())
    for item, name, tags, _ in catalogue().rows()
}
HOLDERS = Counter(word for words in WORDS.values() for word in words)
LIKED = {
    who: set(items)
    for who, items in ratings().filter(pl.col("rating") >= 4).group_by("customer").agg("item").rows()
}
RATED = set(ratings().filter(customer="v007")["item"])


def unit(vector):
    return {word: weight / math.hypot(*vector.values()) for word, weight in vector.items()}


def vector(item):
    words = WORDS[item]
    return unit({w: f / max(words.values()) * math.log(len(WORDS) / HOLDERS[w]) for w, f in words.items()})


def cosines(sources):
    profile = unit(sum((Counter(vector(item)) for item in sources), Counter()))
    return {item: sum(profile.get(w, 0) * x for w, x in vector(item).items()) for item in WORDS}


def jlh(both, size, holders, total):
    return (both / size - holders / total) * (both / size) / (holders / total)


def scores(answer):
    return {each.item: each.score for each in answer if not each.fallback}


def above_zero(totals, without):
    return pytest.approx({item: total for item, total in totals.items() if total > 0 and item not in without})


def test_tfidf_for_an_item_and_for_a_customer():
    model = ratings_model()
    assert scores(model.also_bought("f03", 99, "tfidf")) == above_zero(cosines(["f03"]), {"f03"})
    answer = model.for_customer("v007", 99, "tfidf")
    assert scores(answer) == above_zero(cosines(LIKED["v007"]), RATED)
    closest = max(cosines([answer[0].item])[item] for item in LIKED["v007"])
    assert cosines([answer[0].item])[answer[0].because] == pytest.approx(closest)


def test_a_new_product_borrows_from_its_lookalikes_by_default():
    model, alike = ratings_model(), cosines(["f83"])
    lists = {item: scores(model.also_bought(item, 99)) for item in set().union(*LIKED.values())}
    fans = Counter(item for items in LIKED.values() for item in items)
    proven = (item for item in lists if fans[item] >= 10)
    lenders = sorted(proven, key=lambda item: (-round(alike[item], 12), item))[:10]
    totals, closest = Counter(alike), sorted(alike.values())[-11:-1]
    for lender in lenders:
        for item, score in lists[lender].items():
            totals[item] += 3 * score * alike[lender] ** 4 / sum(cosine**4 for cosine in closest)
    answer = model.also_bought("f83", 99)
    assert scores(answer) == above_zero(totals, {"f83"})
    assert answer == model.also_bought("f83", 99, "content") == model.complete_cart(["f83"], 99)
    table = model.item_table(k=5).filter(item="f83")
    assert table["recommendation"].to_list() == [each.item for each in answer[:5]]


def test_new_products_can_be_recommended():
    unsold = WORDS.keys() - set().union(*LIKED.values())
    expected = {item: cosine for item, cosine in cosines(["f03"]).items() if item in unsold}
    found = scores(ratings_model().also_bought("f03", 99, "new_products"))
    assert "f83" in found and found == above_zero(expected, ())


def test_significant_words():
    liked = LIKED["v007"]
    counts = Counter(word for item in liked for word in WORDS[item])
    words = {w: jlh(n, len(liked), HOLDERS[w], len(WORDS)) for w, n in counts.items() if n >= 2}
    totals = {item: sum(max(words.get(word, 0), 0) for word in WORDS[item]) for item in WORDS}
    answer = ratings_model().for_customer("v007", 99, "significant_words")
    assert scores(answer) == above_zero(totals, RATED)
    assert answer[0].reason == 'also described as "comedy"'


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("Ｔea-POT, 2 l", ["tea", "pot", "2", "l"]),
        ("Зелёный ЧАЙ", ["зелёный", "чай"]),
        ("हरी चाय", ["हरी", "चाय"]),
        ("绿茶杯XL 茶", ["xl", "绿茶", "茶杯", "茶"]),
        ("コーヒー", ["コー", "ーヒ", "ヒー"]),
        (None, []),
    ],
)
def test_words_in_any_script(name, words):
    assert words_of(pl.DataFrame({"name": [name]}, {"name": pl.String}))["text"].to_list() == words


def standing_out(group):
    group = [LIKED[who] for who in group if who in LIKED]
    everyone = Counter(item for items in LIKED.values() for item in items)
    inside = Counter(item for items in group for item in items)
    return {item: jlh(n, len(group), everyone[item], len(LIKED)) for item, n in inside.items() if n >= 3}


def test_a_new_customer_starts_from_their_segment():
    model, club = ratings_model(), standing_out(customers().filter(club="comedy")["customer"])
    expected = dict(sorted(club.items(), key=lambda pair: (-pair[1], pair[0]))[:12])
    answer = model.for_customer("nobody", 99, segment={"Club": "Comedy"})
    assert scores(answer) == above_zero(expected, ())
    assert answer[0].kind == "segment" and answer[0].reason.endswith("customers with club comedy")
    assert answer == model.for_customer("v123", 99) == model.for_customer("v122", 99, segment="club=comedy")
    assert scores(model.for_customer("v007", 99, "segment")) == above_zero(expected, RATED)
    assert model.customer_table(k=1).filter(customer="v123")["recommendation"].item() == answer[0].item


def test_a_segment_that_buys_like_everyone_gets_the_best_sellers():
    random = np.random.default_rng(0)
    shares = 1 / np.arange(1, 201) / (1 / np.arange(1, 201)).sum()
    lists = [[f"p{n}" for n in random.choice(200, 4, replace=False, p=shares)] for _ in range(900)]
    baskets = baskets_of([[*items, *["bread"] * (n % 60 == 0)] for n, items in enumerate(lists)], range(900))
    clubs = baskets.orders.with_columns(club=pl.col("customer") % 30)
    model = basket.build(replace(baskets, orders=clubs), tune=False)
    first = {club: model.for_customer(None, segment={"club": club})[0].item for club in range(30)}
    assert first == dict.fromkeys(range(30), "p0") | {0: "bread"}
    assert model.for_customer(None, using="segment", segment={"club": 1})[0].kind == "segment"


def test_an_unknown_segment_is_named():
    answer = ratings_model().for_customer(None, segment="club=opera")
    assert answer.unknown == ["club=opera"] and all(each.fallback for each in answer)
    for segment, problem in (("clubs=opera", "did you mean 'club'"), ("opera", "names no column")):
        with pytest.raises(SettingError, match=problem):
            ratings_model().for_customer(None, segment=segment)


def test_a_community():
    friends = [f"v{n:03}" for n in range(10, 30)]
    answer = ratings_model().for_customer("v007", 99, community=[*friends, "v010", "stranger"])
    assert scores(answer) == above_zero(standing_out(friends), RATED)
    assert not scores(ratings_model().for_customer("v007", community=friends[:2]))


@pytest.mark.parametrize(
    ("where", "meets"),
    [
        (["tags=Horror"], lambda film: film % 4 == 2),
        (["tags!=horror|western", "price<=3"], lambda film: film % 2 and film % 10 <= 2),
        (["item=f1*"], lambda film: 10 <= film < 20),
    ],
)
def test_constraints_on_catalogue_fields(where, meets):
    everything = [each.item for each in ratings_model().for_customer("v007", 99)]
    answer = ratings_model().for_customer("v007", 4, where=where)
    assert [each.item for each in answer] == [item for item in everything if meets(int(item[1:]))][:4]
    assert answer and answer.advice is None


def test_an_empty_list_says_what_to_relax():
    model = ratings_model()
    answer = model.best_sellers(where="tags=horror", min_price=50)
    passing = len(model.best_sellers(99, where="tags=horror"))
    assert (answer, answer.advice) == (
        [],
        f"No product passes; relax min_price, without which {passing} would pass.",
    )
    assert "several of" in model.best_sellers(where="tags=opera", min_price=50).advice
    with pytest.raises(SettingError, match="no catalogue field 'colour'"):
        model.best_sellers(where="colour=red")


def test_diversity_is_greedy_by_discounted_score():
    left, picked = scores(ratings_model().for_customer("v007", 99)), {}
    for _ in range(8):
        discounted = {
            i: s * (1 - 0.8 * max((cosines([i])[p] for p in picked), default=0)) for i, s in left.items()
        }
        item = max(discounted, key=discounted.get)
        picked[item] = discounted[item]
        del left[item]
    answer = scores(ratings_model().for_customer("v007", 8, diversity=0.8))
    assert list(answer) == list(picked) != list(scores(ratings_model().for_customer("v007", 8)))
    assert answer == pytest.approx(picked)


def test_a_diverse_list_is_not_all_colours_of_one_product():
    shirts = ["red", "blue", "green"]
    products = pl.DataFrame({"item": [*shirts, "belt", "jeans"], "parent": ["shirt"] * 3 + [None] * 2})
    model = basket.build([["jeans", *shirts]] * 5 + [["jeans", "belt"]] * 3, catalogue=products)
    assert [each.item for each in model.also_bought("jeans", 2)] == ["blue", "green"]
    assert [each.item for each in model.also_bought("jeans", 2, diversity=0.5)] == ["blue", "belt"]

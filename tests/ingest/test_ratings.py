"""What counts as liked, and which ratings count at all."""

import polars as pl
import pytest

import basket
from basket.errors import SettingError


def read(rows, **options):
    frame = pl.DataFrame(rows, ["who", "what", "stars", "when"][: len(rows[0])], orient="row")
    return basket.read(frame, customer="who", item="what", rating="stars", **options)


def liked(baskets):
    return {
        (who, item)
        for who, items in zip(baskets.orders["customer"], baskets.to_lists(), strict=True)
        for item in items
    }


def rated(baskets):
    ids = baskets.catalogue["item"]
    return {(who, ids[code]): rating for who, code, rating, _ in baskets.ratings.iter_rows()}


ROWS = [
    ("u", "a", 5),
    ("u", "b", 4),
    ("u", "c", 5),
    ("v", "a", 1),
    ("v", "b", 2),
    ("w", "b", 3),
    ("w", "c", 3),
]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, "ua ub uc"),
        ({"liked": 3}, "ua ub uc wb wc"),
        ({"liked": "customer_mean"}, "ua uc vb"),
        ({"liked": "item_mean"}, "ua ub uc"),
        ({"scale": (0, 6)}, "ua uc"),
    ],
)
def test_what_is_liked(options, expected):
    baskets = read(ROWS, **options)
    assert liked(baskets) == {tuple(pair) for pair in expected.split()}
    assert rated(baskets) == {(who, item): stars for who, item, stars in ROWS}
    assert baskets.ratings["liked"].sum() == len(expected.split())


@pytest.mark.parametrize("options", [{}, {"liked": "customer_mean"}, {"scale": (1, 5), "liked": 4}])
def test_ratings_off_the_scale_are_counted_and_spoil_nothing(options):
    usual = [(f"u{n}", item, stars) for n in range(30) for item, stars in (("a", 5), ("b", 2))]
    baskets = read([*usual, ("u0", "a", 99), ("u1", "c", -1)], **options)
    assert baskets.report.dropped["rated off the scale"] == 2
    assert rated(baskets) == {(who, item): stars for who, item, stars in usual}
    assert liked(baskets) == {(f"u{n}", "a") for n in range(30)}


def test_the_latest_rating_stands():
    rows = [("u", "a", 2, "2026-03-02"), ("u", "a", 5, "2026-03-01"), ("u", "b", 4, "2026-03-01")]
    baskets = read(rows, time="when")
    assert rated(baskets) == {("u", "a"): 2, ("u", "b"): 4}
    assert baskets.report.dropped["rated again later"] == 1


def test_a_scale_runs_upwards():
    with pytest.raises(SettingError, match="lowest rating and then"):
        read(ROWS, scale=(5, 1))

"""Small invented ratings, with a catalogue and a file of customers."""

from functools import cache

import numpy as np
import polars as pl

import basket

GENRES = ("western", "musical", "horror", "comedy")
WORDS = ("night", "river", "gold", "city", "last", "summer", "red", "king", "dream")
SETTINGS = {"neighbours": 8, "shrinkage": 4, "factors": 6, "depth": 12}
METHODS = ["item_cosine", "item_pearson", "item_llr", "als"]


@cache
def ratings():
    """Each of 120 viewers rates 10 to 40 of 80 films, and more of their own genre, which they like better."""
    random, rows = np.random.default_rng(0), []
    quality = random.normal(0, 0.5, 80)
    for viewer in range(120):
        own = np.arange(80) % 4 == viewer % 4
        odds = (1 + 4 * own) / np.arange(10, 90)
        films = random.choice(80, random.integers(10, 41), replace=False, p=odds / odds.sum())
        stars = (
            3.1
            + 1.2 * own[films]
            + quality[films]
            + random.normal(0, 0.4)
            + random.normal(0, 0.7, len(films))
        )
        rows += [
            (f"v{viewer:03}", f"f{film:02}", each)
            for film, each in zip(films, stars.round().clip(1, 5), strict=True)
        ]
    return pl.DataFrame(rows, ["customer", "item", "rating"], orient="row")


@cache
def catalogue():
    """The last four films are new: nobody has rated them."""
    random = np.random.default_rng(1)
    return pl.DataFrame(
        {
            "item": f"f{film:02}",
            "name": " ".join(random.choice(WORDS, 3)).title(),
            "tags": f"{GENRES[film % 4]}|{'short' if film % 3 else 'long'}",
            "price": 1.0 + film % 10,
        }
        for film in range(84)
    )


@cache
def customers():
    """The last four have rated nothing."""
    return pl.DataFrame({"customer": f"v{n:03}", "club": GENRES[n % 4]} for n in range(124))


def read(frame=None):
    roles = {"customer": "customer", "item": "item", "rating": "rating"}
    return basket.read(
        ratings() if frame is None else frame, **roles, catalogue=catalogue(), customers=customers()
    )


@cache
def ratings_model():
    return basket.build(read(), methods=METHODS, max_len=2, **SETTINGS)

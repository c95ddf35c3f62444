"""Ratings and content: `python -m benchmarks.ratings quality`, `speed` or `content`."""

import sys
import time
from dataclasses import replace
from itertools import product

import numpy as np
import polars as pl
from scipy import sparse
from threadpoolctl import threadpool_limits

import basket
from basket.data import Baskets
from basket.data.csr import CSR
from basket.methods.fitting.splits import split_ratings
from benchmarks.shops import SHARED

K = 20
ALS_GRID = list(product((32, 64, 128), (3, 10, 30), (1, 4)))  # factors, regularisation, confidence


def quality() -> None:
    """Precision@20 on MovieLens, 80-20, beside implicit's ALS, which is tuned inside the training part."""
    whole = basket.read(SHARED / "data/movielens-small/ratings.csv")
    for seed in range(3):
        random = np.random.default_rng(seed)
        train, test = split_ratings(whole, 0.2, random)
        inner = split_ratings(train, 0.2, random)
        chosen = max(ALS_GRID, key=lambda settings, inner=inner: _als(*inner, *settings))
        default = _ours(basket.build(train), test, "blend")
        als = _als(train, test, *chosen)
        thesis = _ours(basket.build(train, min_customers=10, depth=20, tune=False), test, "jlh")
        print(f"seed {seed}: default {default:.4f}, ALS {chosen} {als:.4f}, jlh {thesis:.4f}")


def speed() -> None:
    """A million invented ratings, in the shape of MovieLens-1M."""
    ratings = _invented(customers=6040, items=3700, total=1_000_000)
    started = time.perf_counter()
    model = basket.build(ratings, customer="customer", item="item", rating="rating")
    built = time.perf_counter()
    model.customer_table(k=K)
    scoring = time.perf_counter() - built
    print(f"{ratings.height:,} ratings: built in {built - started:.1f} s, scored in {scoring:.1f} s")
    for using in ("blend", "jlh", "user_llr", "user_pearson", "weighted(blend, jlh)"):
        model.for_customer(0, K, using)
        started = time.perf_counter()
        for customer in range(100):
            model.for_customer(customer, K, using)
        print(f"{using}: {(time.perf_counter() - started) * 10:.1f} ms")


def content() -> None:
    """Hide a tenth of Online Retail's products. How much of its true top ten does each one get?"""
    whole = basket.read(SHARED / "data/online_retail.parquet")
    true = dict(basket.similar_items(whole, k=10).group_by("item").agg("neighbour").rows())
    for seed in range(3):
        hidden = np.random.default_rng(seed).random(whole.n_items) < 0.1
        kept = CSR.of(whole).keeping(~hidden[whole.codes])
        catalogue = whole.catalogue.with_columns(count=kept.counts)
        train = replace(whole, offsets=kept.offsets, codes=kept.codes, catalogue=catalogue, values={})
        model = basket.build(train, tune=False)
        judged = catalogue["item"].filter(hidden & (whole.counts >= 20))
        for using, inactive in product(("commonality", "tfidf", "best_sellers"), (False, True)):
            lists = {item: model.also_bought(item, 10, using, include_inactive=inactive) for item in judged}
            share = np.mean([sum(each.item in true[item] for each in lists[item]) / 10 for item in judged])
            print(f"seed {seed}, {len(judged)} products, {using}, include_inactive={inactive}: {share:.1%}")


def _precision(lists: pl.DataFrame, test: pl.DataFrame) -> float:
    """Over the customers who liked a held-out item."""
    liked = test.filter("liked")
    return lists.join(liked, ["customer", "code"]).height / liked["customer"].n_unique() / K


def _ours(model: basket.Model, test: pl.DataFrame, using: str) -> float:
    lists = model.customer_table(k=K, using=using)
    code = pl.col("recommendation").replace_strict(model.catalogue["item"], range(model.catalogue.height))
    return _precision(lists.select("customer", code=code.cast(pl.Int32)), test)


def _als(train: Baskets, test: pl.DataFrame, factors: int, ridge: float, confidence: float) -> float:
    """Learns from the liked items, and leaves out all that a customer rated."""
    from implicit.cpu.als import AlternatingLeastSquares

    customers = train.ratings["customer"].unique().sort()
    row, code = (
        customers.search_sorted(train.ratings["customer"]).to_numpy(),
        train.ratings["code"].to_numpy(),
    )
    liked = train.ratings["liked"].to_numpy()
    matrix = sparse.csr_matrix(
        (np.ones(liked.sum()), (row[liked], code[liked])), (len(customers), train.n_items)
    )
    with threadpool_limits(1, "blas"):
        als = AlternatingLeastSquares(factors, ridge, confidence, random_state=0)
        als.fit(matrix, show_progress=False)
    scores = als.user_factors @ als.item_factors.T
    scores[row, code] = -np.inf
    best = np.argpartition(-scores, K)[:, :K].astype(np.int32)
    return _precision(pl.DataFrame({"customer": customers.to_numpy().repeat(K), "code": best.ravel()}), test)


def _invented(customers: int, items: int, total: int) -> pl.DataFrame:
    random = np.random.default_rng(0)
    sizes = random.lognormal(0, 1, customers).clip(0.2, 20)
    sizes = np.ceil(sizes * total / sizes.sum()).astype(int)
    affinity = random.normal(size=(customers, 8)) @ random.normal(size=(8, items)) / 3
    ranked = np.argsort(1.5 * np.log(np.arange(items) + 150) - affinity - random.gumbel(size=affinity.shape))
    customer, place = np.nonzero(np.arange(items) < sizes[:, None])
    item = ranked[customer, place]
    rating = (3.2 + affinity[customer, item] / 2 + random.normal(size=len(item))).round().clip(1, 5)
    return pl.DataFrame({"customer": customer, "item": item, "rating": rating})


if __name__ == "__main__":
    for name in sys.argv[1:] or ("quality", "speed", "content"):
        {"quality": quality, "speed": speed, "content": content}[name]()

"""Judge lists and predicted ratings against each customer's held-out ratings."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from basket.data import Baskets
from basket.errors import InputError
from basket.evaluation.tasks import Case, Task, new_item_methods, sample
from basket.methods.fitting.splits import split_ratings
from basket.settings.evaluation import EvaluationSettings

if TYPE_CHECKING:
    from basket.model import Model

MEASURES = ("precision", "recall", "false_positive_rate", "disliked", "known", "corrected_precision")


def compare_on_ratings(
    baskets: Baskets, fit: Callable[[Baskets], "Model"], settings: EvaluationSettings
) -> pl.DataFrame:
    """As `compare`, with the tasks `liked` and `rating`."""
    random = np.random.default_rng(settings.seed)
    train, test = split_ratings(baskets, settings.test_share, random)
    cases = liked_cases(train, test, settings.max_cases, random)
    model, task = fit(train), Task("liked", cases, np.arange(len(cases)))
    lists = pl.DataFrame(
        {"task": task.name, "method": name, **task.measure(method, model, settings.k)}
        for name, method in new_item_methods(model, settings.k).items()
    )
    errors = rating_errors(model, test, settings.max_cases, random).with_columns(task=pl.lit("rating"))
    return pl.concat([lists, errors], how="diagonal")


def liked_cases(train: Baskets, test: pl.DataFrame, limit: int, random: np.random.Generator) -> list[Case]:
    """One for each customer who liked a held-out item."""
    assert train.ratings is not None
    ids = train.catalogue["item"]
    wanted, known = _items_by_customer(test.filter("liked"), ids), _items_by_customer(train.ratings, ids)
    if not wanted or not len(train.codes):
        raise InputError("Too few liked items are left to learn from, or to test on; give more ratings.")
    customers = list(wanted)
    chosen = (customers[row] for row in sample(np.arange(len(customers)), limit, random))
    return [Case(customer, known[customer], set(wanted[customer])) for customer in chosen]


def judge_lists(
    lists: list[list[object]], cases: list[Case], test: pl.DataFrame, ids: pl.Series, k: int
) -> pl.DataFrame:
    """Each customer's `MEASURES`. Shares of a list are of `k` places, whether it fills them or not."""
    low = _items_by_customer(test.filter(~pl.col("liked")), ids)
    counts = pl.DataFrame(
        {
            "customer": case.customer,
            "listed": len(items),
            "hits": len(case.wanted.intersection(items)),
            "misses": len(set(low.get(case.customer, ())).intersection(items)),
            "liked": len(case.wanted),
            "negatives": max(len(ids) - len(case.known) - len(case.wanted), 1),
        }
        for case, items in zip(cases, lists, strict=True)
    )
    hits, misses, liked = pl.col("hits"), pl.col("misses"), pl.col("liked")
    return counts.select(
        "customer",
        precision=hits / k,
        recall=hits / liked,
        false_positive_rate=(pl.col("listed") - hits) / pl.col("negatives"),
        disliked=misses / k,
        known=(hits + misses) / k,
        corrected_precision=hits / liked.clip(upper_bound=k),
    )


def rating_errors(
    model: "Model", test: pl.DataFrame, limit: int, random: np.random.Generator
) -> pl.DataFrame:
    """The root mean squared error of each predictor."""
    test = test[sample(np.arange(test.height), limit, random)]
    pairs = test["customer"].to_list(), model.catalogue["item"].gather(test["code"]).to_list()

    def rmse(using: str) -> float:
        errors = (model.predict_ratings(*pairs, using)["rating"] - test["rating"]).to_numpy()
        return float(np.sqrt(np.mean(errors**2)))

    return pl.DataFrame(
        {"method": name, "cases": test.height, "rmse": rmse(name)} for name in model.predictors
    )


def _items_by_customer(ratings: pl.DataFrame, ids: pl.Series) -> dict[object, list[object]]:
    named = ratings.select("customer", item=ids.gather(ratings["code"]))
    return dict(named.group_by("customer", maintain_order=True).agg("item").iter_rows())

"""The questions that held-out orders put to a model. The answers come from its public lookups."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basket.data import Baskets
from basket.errors import InputError
from basket.evaluation.metrics import summarise
from basket.methods.fitting.sample import sample
from basket.methods.fitting.splits import Carts, first_orders, on_their_own, split
from basket.ranking import Recommendation
from basket.settings.evaluation import EvaluationSettings
from basket.settings.methods import DEFAULT_METHOD

if TYPE_CHECKING:
    from basket.model import Model


@dataclass(frozen=True)
class Case:
    customer: Any
    known: list[Any]
    """The cart, or all that the customer had bought."""
    wanted: set[Any]


Lookup = Callable[[Case], Sequence[Recommendation]]


@dataclass(frozen=True)
class Task:
    name: str
    cases: list[Case]
    clusters: NDArray[np.int64]
    """Case -> its customer's number."""

    def hit_rate(self, method: Lookup) -> float:
        """The share of the cases whose list has a wanted item."""
        hits = sum(any(each.item in case.wanted for each in method(case)) for case in self.cases)
        return hits / len(self.cases)

    def measure(self, method: Lookup, model: "Model", k: int) -> dict[str, float]:
        lists, filled = [], 0
        for case in self.cases:
            answer = method(case)
            lists.append([each.item for each in answer])
            filled += sum(each.fallback for each in answer)
        shares = model.catalogue["count"] / model.version.info["orders"]
        popularity = dict(zip(model.catalogue["item"].to_list(), shares.to_list(), strict=True))
        summary = summarise(lists, [case.wanted for case in self.cases], self.clusters, popularity, k)
        return {"cases": len(lists), **summary, "fallback": filled / max(sum(map(len, lists)), 1)}


def compare(
    baskets: Baskets, fit: Callable[[Baskets], "Model"], settings: EvaluationSettings
) -> pl.DataFrame:
    """One row for each task and method. `fit` is handed the training orders, and nothing of the others."""
    from basket.evaluation.product_pages import compare_pages  # which builds on this module

    train, test = split(baskets, settings.test_share)
    random, k = np.random.default_rng(settings.seed), settings.k
    carts = cart_task(test, settings.max_cases, random)
    next_basket, new_items = customer_tasks(train, test, settings.max_cases, random)
    if not len(train.codes) or not (carts.cases or next_basket.cases):
        raise InputError(
            f"The {len(test):,} held-out orders have no cart of two items and no returning customer to test "
            "on, or nothing is left to learn from; give more orders."
        )
    model = fit(on_their_own(train))
    contests = (
        (carts, cart_methods(model, k)),
        (next_basket, _next_basket_methods(model, k)),
        (new_items, new_item_methods(model, k)),
    )
    rows = [
        {"task": task.name, "method": name, **task.measure(method, model, k)}
        for task, methods in contests
        if task.cases
        for name, method in methods.items()
    ]
    rows += compare_pages(model, train, test, k, settings.max_cases, random)
    return pl.DataFrame(rows, infer_schema_length=None)


def cart_task(test: Baskets, limit: int, random: np.random.Generator) -> Task:
    """Find one hidden item of a basket, given the rest."""
    rows = sample(np.flatnonzero(test.sizes > 1), limit, random)
    carts, ids = Carts.of(test, rows, random), test.catalogue["item"]
    shown = _lists(ids, carts.shown.offsets, carts.shown.codes)
    cases = map(Case, carts.customers.to_list(), shown, ({item} for item in ids.gather(carts.hidden)))
    return Task("cart", list(cases), test.owners[rows])


def customer_tasks(
    train: Baskets, test: Baskets, limit: int, random: np.random.Generator
) -> tuple[Task, Task]:
    """Name the items of a returning customer's next order: all of them, and those that are new to them."""
    orders = test.take(sample(first_orders(test, train.orders["customer"]), limit, random))
    owned: dict[Any, set[Any]] = {customer: set() for customer in orders.orders["customer"]}
    theirs = train.orders["customer"].is_in(orders.orders["customer"].implode()).fill_null(False)
    past = train.take(np.flatnonzero(theirs.to_numpy()))
    for customer, items in zip(past.orders["customer"], past.to_lists(), strict=True):
        owned[customer].update(items)
    cases = [Case(c, list(owned[c]), set(items)) for c, items in zip(owned, orders.to_lists(), strict=True)]
    new = [
        Case(case.customer, case.known, wanted) for case in cases if (wanted := case.wanted - {*case.known})
    ]
    return Task("next_basket", cases, np.arange(len(cases))), Task("new_items", new, np.arange(len(new)))


def cart_methods(model: "Model", k: int) -> dict[str, Lookup]:
    def complete(case: Case, using: str) -> Sequence[Recommendation]:
        return model.complete_cart(case.known, k, using=using)

    methods: dict[str, Lookup] = {}
    if model.version.info["customers"]:
        methods[f"{DEFAULT_METHOD}+history"] = lambda case: model.complete_cart(case.known, k, case.customer)
    methods |= {using: partial(complete, using=using) for using in model.methods["complete_cart"]}
    return methods | {"best_sellers": lambda case: model.best_sellers(k, exclude=case.known)}


def _next_basket_methods(model: "Model", k: int) -> dict[str, Lookup]:
    return {
        "buy_again": lambda case: model.buy_again(case.customer, k),
        "best_sellers": lambda case: model.best_sellers(k),
        "trending": lambda case: model.trending(k),
    }


def new_item_methods(model: "Model", k: int) -> dict[str, Lookup]:
    def suggest(case: Case, using: str) -> Sequence[Recommendation]:
        return model.for_customer(case.customer, k, using)

    methods: dict[str, Lookup] = {
        using: partial(suggest, using=using) for using in model.methods["for_customer"]
    }
    return methods | {"best_sellers": lambda case: model.best_sellers(k, exclude=case.known)}


def _lists(ids: pl.Series, offsets: NDArray[np.int64], codes: NDArray[np.int32]) -> Iterator[list[Any]]:
    items = ids.gather(codes).to_list()
    return (items[start:end] for start, end in pairwise(offsets.tolist()))

"""A build with no options beside plain commonality: `python -m benchmarks.quality [SHOP...]`.

Each shop is built on its first 80% of orders, and judged on all later ones. `--speed` instead times a build
on all orders, and lookups in it; `--methods` compares all methods.
"""

import argparse
import resource
import time
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

import basket
from basket.data import Baskets
from basket.evaluation.tasks import Task, cart_methods, cart_task, customer_tasks
from basket.methods.fitting.splits import on_their_own, split
from benchmarks import shops


def plain_commonality(train: Baskets, carts: Task) -> float:
    """Recall@10 of the classic method: top 50, per basket, no minimum count, summed."""
    table = basket.similar_items(train, k=50, min_count=1).group_by("item").agg("neighbour", "score")
    rows = {item: list(zip(others, scores, strict=True)) for item, others, scores in table.iter_rows()}
    hits = 0
    for case in carts.cases:
        totals: Counter[Any] = Counter()
        for item in case.known:
            for other, score in rows.get(item, ()):
                totals[other] += score
        for item in case.known:
            del totals[item]
        hits += any(item in case.wanted for item, _ in totals.most_common(10))
    return hits / len(carts.cases)


def quality(baskets: Baskets) -> None:
    train, test = split(baskets, 0.2)
    train, random = on_their_own(train), np.random.default_rng(0)
    model, carts = basket.build(train), cart_task(test, len(test), random)
    plain, methods = plain_commonality(train, carts), cart_methods(model, 10)
    print(f"  Recall@10 in {len(carts.cases):,} carts: plain commonality {plain:.3f}")
    for name in ("best_sellers", "blend", "blend+history"):
        if name in methods:
            recall = carts.hit_rate(methods[name])
            print(f"    {name} {recall:.3f} ({recall / plain:.2f}x)")
    next_basket, _ = customer_tasks(train, test, len(test), random)
    if next_basket.cases:
        ndcg = next_basket.measure(lambda case: model.buy_again(case.customer), model, 10)["ndcg"]
        print(f"  NDCG@10 in {len(next_basket.cases):,} next baskets: buy_again {ndcg:.3f}")


def every_method(baskets: Baskets) -> None:
    results = basket.evaluate(baskets, scores=["jlh", "chi_square", "terms"])
    for task, method, *figures in results.select("task", "method", "recall", "ndcg", "coverage").iter_rows():
        print("  {} {}: recall {:.3f}, NDCG {:.3f}, coverage {:.1%}".format(task, method, *figures))


def speed(baskets: Baskets) -> None:
    start = time.perf_counter()
    model = basket.build(baskets).warm()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"  build {time.perf_counter() - start:.1f} s; the process's peak so far {peak:.2f} GB")
    rows = np.random.default_rng(0).permutation(np.flatnonzero(baskets.sizes >= 10))[:1000]
    orders = baskets.take(rows)
    cases = list(zip(orders.to_lists(), orders.orders["customer"], strict=True))
    lookups: dict[str, Callable[[list[Any], Any], Any]] = {
        "also_bought": lambda cart, _: model.also_bought(cart[0]),
        "bought_together": lambda cart, _: model.bought_together(cart[0]),
        "complements": lambda cart, _: model.complements(cart[0]),
        "alternatives": lambda cart, _: model.alternatives(cart[0]),
        "cart of 5": lambda cart, _: model.complete_cart(cart[:5]),
        "cart of 5, with reasons": lambda cart, _: [each.reason for each in model.complete_cart(cart[:5])],
        "cart of 10": lambda cart, _: model.complete_cart(cart[:10]),
        "cart of 10, with history": lambda cart, customer: model.complete_cart(cart[:10], customer=customer),
        "cart of 10, by rules": lambda cart, _: model.complete_cart(cart[:10], using="rules"),
        "for_customer": lambda _, customer: model.for_customer(customer),
        "buy_again": lambda _, customer: model.buy_again(customer),
    }
    for name, lookup in lookups.items():
        start = time.perf_counter()
        for case in cases:
            lookup(*case)
        print(f"  {name}: {(time.perf_counter() - start) / len(cases) * 1e6:.0f} µs")
    for table in (model.item_table, *[model.customer_table] * bool(model.version.info["customers"])):
        start = time.perf_counter()
        print(f"  {table.__name__}: {table().height:,} rows in {time.perf_counter() - start:.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shop", nargs="*", help=f"by default all of: {', '.join(shops.SHOPS)}")
    parser.add_argument("--speed", dest="run", action="store_const", const=speed, default=quality)
    parser.add_argument("--methods", dest="run", action="store_const", const=every_method, default=quality)
    arguments = parser.parse_args()
    for shop in arguments.shop or shops.SHOPS:
        print(shop, flush=True)
        arguments.run(shops.load(shop))

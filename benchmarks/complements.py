"""Complements, alternatives and types in the blend, through the public lookups.

`python -m benchmarks.complements [groceries] [gifts] [speed]`: the first is Complete Journey with its
catalogue, built on the first 80% of orders; the second is Online Retail, whose types are inferred.
"""

import argparse
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

import basket
from basket.data import Baskets
from basket.evaluation.product_pages import excesses, switch_task
from basket.evaluation.tasks import cart_methods, cart_task
from basket.methods.alternatives.serve import Alternatives
from basket.methods.base import Fitted
from basket.methods.complements.serve import Complements
from basket.methods.fitting.splits import split
from basket.methods.fitting.training_set import TrainingSet
from basket.model import Model
from basket.settings.building import BuildSettings
from benchmarks import shops

FAMILIES = ("JUMBO BAG", "LUNCH BAG", "HAND WARMER", "HOT WATER BOTTLE")
OTHER_FAMILIES = ("DOORMAT", "ALARM CLOCK", "CAKE CASES", "BUNTING", "METAL SIGN", "CHARLOTTE BAG", "MUG")
OTHER_FAMILIES += ("LIGHT HOLDER", "CHAIN KIT", "CUSHION COVER", "UMBRELLA", "APRON", "DRAWER KNOB", "NAPKIN")
OTHER_FAMILIES += ("TEA TOWEL", "LUNCH BOX", "PHOTO FRAME", "WALL CLOCK", "NOTEBOOK", "EARRINGS", "DOORSTOP")
OTHER_FAMILIES += ("PASSPORT COVER", "MONEY BANK", "CAKESTAND", "COAT RACK", "TISSUES")


def groceries() -> None:
    train, test = split(shops.complete_journey(catalogue=True), 0.2)
    judge(basket.build(train), train, test)


def judge(model: Model, train: Baskets, test: Baskets) -> None:
    random, ids = np.random.default_rng(0), train.catalogue["item"].to_list()
    types = dict(model.catalogue["item", "type"].iter_rows())

    def filtered_also_bought(item: Any) -> list[Any]:
        found = model.also_bought(item, 100, across="type")
        return list({types[each.item]: each for each in found[::-1]}.values())[::-1][:5]

    sales = train.counts * (test.counts > 0)
    drawn = {
        "drawn by sales": random.choice(len(ids), 5000, p=sales / sales.sum()),
        "sold ten times or fewer": np.flatnonzero((sales > 0) & (sales <= 10)),
    }
    for name, codes in drawn.items():
        for label, lookup in (("complements", model.complements), ("also_bought", filtered_also_bought)):
            lists = [[each.code for each in lookup(ids[code])] for code in codes]
            print(f"  excess, items {name}: {label} {excesses(test, codes, lists).mean():.1f}")
    for backfill in (True, False):
        full = np.mean([len(model.complements(item, backfill=backfill)) == 5 for item in ids])
        print(f"  products with five, {'with' if backfill else 'without'} the fallback: {full:.1%}")

    switches = switch_task(train, test, len(test.codes), random)
    recent = pl.Series(model.version.tables["sales"]["recent"])
    leaders = dict(
        model.catalogue.sort(recent, descending=True).group_by("type").agg(pl.col("item").head(6)).rows()
    )
    best = [
        [each for each in leaders[types[case.known[0]]] if each != case.known[0]][:5]
        for case in switches.cases
    ]
    usual = np.mean(
        [bool(case.wanted.intersection(five)) for case, five in zip(switches.cases, best, strict=True)]
    )
    found = switches.hit_rate(lambda case: model.alternatives(case.known, 5))
    print(f"  switches within a type: alternatives {found:.2%}, the type's best sellers {usual:.1%}")

    carts, methods = cart_task(test, len(test), random), cart_methods(model, 10)
    for name in ("blend", "blend+history"):
        print(f"  cart Recall@10: {name} {carts.hit_rate(methods[name]):.3f}")


def gifts() -> None:
    families(basket.build(shops.SHARED / "data/online_retail.parquet"))


def families(model: Model) -> None:
    for family in FAMILIES + OTHER_FAMILIES:
        members = model.catalogue.filter(pl.col("name").str.contains(family))["item"]
        shares = [
            np.mean([family in each.name for item in members for each in lookup(item, 5)])
            for lookup in (model.complements, model.alternatives)
        ]
        print(
            "  {}: {:.0%} of complements and {:.0%} of alternatives are of the family".format(family, *shares)
        )


def speed() -> None:
    baskets = shops.complete_journey(catalogue=True)
    start = time.process_time()
    model = basket.build(baskets)
    whole, settings = time.process_time() - start, BuildSettings.of({})
    training, earlier = TrainingSet(baskets, settings.min_customers), Fitted(model.version.tables)
    for method in (Complements, Alternatives):
        start = time.process_time()
        method.fit(training, settings, earlier)
        print(f"  {method.name}: {time.process_time() - start:.2f} of the build's {whole:.1f} CPU seconds")
    model.warm()
    items = baskets.catalogue["item"].gather(np.random.default_rng(0).choice(baskets.codes, 5000)).to_list()
    lookups: list[Callable[..., Any]] = [model.also_bought, model.complements, model.alternatives]
    for lookup in lookups:
        start = time.perf_counter()
        for item in items:
            lookup(item, 5)
        print(f"  {lookup.__name__}: {(time.perf_counter() - start) / len(items) * 1e6:.0f} µs")


if __name__ == "__main__":
    runs = {run.__name__: run for run in (groceries, gifts, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", nargs="*", help=f"by default all of: {', '.join(runs)}")
    for name in parser.parse_args().run or runs:
        print(name, flush=True)
        runs[name]()

"""Fit the default recommender: tune it on the latest orders, measure it, then learn from all."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from basket.baskets import Baskets
from basket.evaluation.splits import split
from basket.evaluation.tasks import Task, cart_methods, cart_task
from basket.jit.threads import side_by_side
from basket.measures.scores import commonality
from basket.model import Model
from basket.model.store import Version
from basket.settings.building import BuildSettings
from basket.training.description import about, wording
from basket.training.discovery import discovery_table
from basket.training.histories import history_tables, joined
from basket.training.neighbour_tables import counted_unit, largest_counted, neighbour_tables
from basket.training.pair_signals import PairSignals
from basket.training.purchases import Purchases
from basket.training.sales import Sales, sales
from basket.training.sample import on_sample, sample_share
from basket.training.tuning import Blend, Tuner, usual_recipe
from basket.training.whole_shop import WholeShop

_HELD_OUT = 0.2
_MIN_ORDERS = 300  # fewer leave too little to tune or measure on
_SIDE_BY_SIDE_LINES = 2_000_000  # with more, each table keeps the cores busy, and memory would add up
_MIN_CHECKS, _MAX_CHECKS = 20, 3000


@dataclass(frozen=True)
class Tuned:
    blend: Blend
    carts: int = 0
    """How many held-out carts it was tuned on."""
    expected: dict[str, Any] | None = None
    """Hit rates in a list of ten, on other held-out carts."""
    share: float = 1.0
    """Of the customers, those that it was tuned and measured on."""

    def info(self) -> dict[str, Any]:
        recipe = self.blend.recipe
        half_life = round(recipe.half_life, 1) if np.isfinite(recipe.half_life) else None
        fitted = [name for name in ("pairs", "in_cart", "again") if getattr(self.blend, name).fitted]
        return {
            "half_life": half_life,
            "ridge": round(recipe.ridge, 1),
            "discovery_ridge": self.blend.discovery_ridge,
            "carts": self.carts,
            "fitted": fitted,
        }

    def sentences(self) -> list[str]:
        info, expected = self.info(), self.expected
        half_life = info["half_life"]
        decay = f"an order counts half after {half_life:g} days" if half_life else "old orders count in full"
        how = f"tuned on {self.carts:,} held-out carts" if info["fitted"] else "with its usual weights"
        sentences = [f"Cart suggestions: the blend, {how}; {decay}; ridge {info['ridge']:g}."]
        if expected is None:
            return [*sentences, "Its hit rate was not measured: that takes tuning, and a few hundred orders."]
        known = (
            ""
            if expected["customers"] is None
            else f", {expected['customers']:.1%} with customers' histories"
        )
        rates = f"{expected['guests']:.1%} for guests{known}; best sellers get {expected['best_sellers']:.1%}"
        cases = f"{expected['carts']:,} other held-out carts"
        if self.share < 1:
            cases += f", learning from {self.share:.1%} of the customers"
        return [*sentences, f"Expected hit rate (a cart's missing item is among ten): {rates} ({cases})."]


def tune(shop: WholeShop, settings: BuildSettings) -> Tuned:
    """A large shop is tuned on a sample of its customers."""
    tuned = on_sample(shop.baskets, partial(_tuned, settings)) if settings.tune else None
    if tuned is None:
        return Tuned(Blend(usual_recipe(shop.calendar, settings.half_life)))
    return replace(tuned, share=sample_share(shop.baskets))


def blend_tables(shop: WholeShop, blend: Blend, histories: bool = True) -> dict[str, pl.DataFrame]:
    """Without `histories`, their tables are empty."""
    facts, nobody = shop.item_facts, np.arange(0)

    def of_part(part: Purchases) -> dict[str, pl.DataFrame]:
        return history_tables(part if histories else part.take(nobody), facts, blend.in_cart, blend.again)

    def for_carts() -> dict[str, pl.DataFrame]:
        return PairSignals(shop, blend.recipe).table(blend.pairs)

    def for_customers() -> dict[str, pl.DataFrame]:
        discovery = discovery_table(shop, blend.discovery_ridge) if shop.n_customers else {}
        return discovery | joined(shop.parts.gather(of_part))

    in_turn = shop.baskets.counts.sum() > _SIDE_BY_SIDE_LINES
    carts, customers = side_by_side(for_carts, for_customers, in_turn=in_turn)
    return carts | customers


def _tuned(settings: BuildSettings, baskets: Baskets) -> Tuned | None:
    """Of the held-out orders, two in three tune the blend and the third measures it."""
    if len(baskets) < _MIN_ORDERS:
        return None
    earlier, later = split(replace(baskets.only(), ratings=None, newcomers=None), _HELD_OUT)
    checks = np.arange(len(later)) % 3 == 2
    past = WholeShop(earlier, settings.min_customers)
    selling = sales(past, settings.inactive_days)
    tuner = Tuner(past, later.take(np.flatnonzero(~checks)), selling.active)

    def for_carts() -> tuple[Blend, PairSignals]:
        recipe = tuner.choose_recipe(settings.half_life)
        pairs = PairSignals(past, recipe)
        adjusted = tuner.fit_pairs(pairs)
        return Blend(recipe, adjusted, tuner.fit_in_cart(pairs, adjusted)), pairs

    def for_customers() -> dict[str, Any]:
        return {"again": tuner.fit_again(), "discovery_ridge": tuner.choose_discovery_ridge()}

    (blend, pairs), rest = side_by_side(for_carts, for_customers)
    blend = replace(blend, **rest)
    task = cart_task(later.take(np.flatnonzero(checks)), _MAX_CHECKS, np.random.default_rng(0))
    if len(task.cases) < _MIN_CHECKS:
        return Tuned(blend, len(tuner.carts))
    purchases = past.purchases
    asking = purchases.numbers_of(
        pl.Series([each.customer for each in task.cases], dtype=purchases.customers.dtype)
    )
    theirs = purchases.take(np.unique(asking[asking >= 0]))
    tables = pairs.table(blend.pairs) | history_tables(theirs, past.item_facts, blend.in_cart, blend.again)
    return Tuned(blend, len(tuner.carts), _hit_rates(_trial_model(past, selling, tables, settings), task))


def _trial_model(
    past: WholeShop, selling: Sales, blend: dict[str, pl.DataFrame], settings: BuildSettings
) -> Model:
    """The tables of the blend, with commonality and best sellers to set it against."""
    per, largest = counted_unit(past, settings.per), largest_counted(past, settings.max_order_size)
    tables = {"catalogue": past.baskets.catalogue} | selling.tables | blend
    tables |= neighbour_tables(
        past, {"neighbours.commonality": commonality}, per, settings.depth, max_order_size=largest
    )
    info = about(past) | wording((), per, rated=False, further={}) | {"periods": selling.periods}
    return Model(Version(tables, info))


def _hit_rates(model: Model, task: Task) -> dict[str, Any]:
    rates = {name: task.hit_rate(method) for name, method in cart_methods(model, 10).items()}
    return {
        "guests": rates["blend"],
        "customers": rates.get("blend+history"),
        "best_sellers": rates["best_sellers"],
        "carts": len(task.cases),
        "methods": rates,
    }

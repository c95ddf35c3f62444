"""Fit the default recommender: tune it on the latest orders, measure it, then learn from all."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from basket.baskets import Baskets
from basket.evaluation.splits import split
from basket.evaluation.tasks import cart_methods, cart_task
from basket.measures.scores import commonality
from basket.model import Model
from basket.model.store import Version
from basket.native.threads import side_by_side
from basket.settings.building import BuildSettings
from basket.training.discovery import discovery_table
from basket.training.history_signals import history_signals
from basket.training.neighbour_tables import WORDING, counted_unit, neighbour_tables
from basket.training.pair_signals import PairSignals, pair_signals
from basket.training.purchases import Purchases
from basket.training.sales import sales
from basket.training.tuning import Blend, Tuner, usual_recipe

_HELD_OUT = 0.2
_MIN_ORDERS = 300  # fewer leave too little to tune or measure on
_MIN_CHECKS, _MAX_CHECKS = 20, 3000


@dataclass(frozen=True)
class Tuned:
    blend: Blend
    carts: int = 0
    """How many held-out carts it was tuned on."""
    expected: dict[str, Any] | None = None
    """Hit rates in a list of ten, on other held-out carts."""

    def info(self) -> dict[str, Any]:
        recipe = self.blend.recipe
        half_life = round(recipe.half_life, 1) if np.isfinite(recipe.half_life) else None
        fitted = [
            name for name in ("pairs", "in_cart", "again") if getattr(self.blend, name).slopes is not None
        ]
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
        return [*sentences, f"Expected hit rate (a cart's missing item is among ten): {rates} ({cases})."]


def tune(purchases: Purchases, baskets: Baskets, settings: BuildSettings) -> Tuned:
    """Of the held-out orders, two in three tune the blend and the third measures it."""
    untuned = Tuned(Blend(usual_recipe(purchases, settings.half_life)))
    if not settings.tune or len(baskets) < _MIN_ORDERS:
        return untuned
    earlier, later = split(replace(baskets, ratings=None, newcomers=None), _HELD_OUT)
    checks = np.arange(len(later)) % 3 == 2
    past = Purchases(earlier, purchases.min_customers)
    selling = sales(past, settings.inactive_days)
    tuner = Tuner(past, later.take(np.flatnonzero(~checks)), selling.active)
    histories = history_signals(past)

    def for_carts() -> tuple[Blend, PairSignals]:
        recipe = tuner.choose_recipe(settings.half_life)
        pairs = pair_signals(past, recipe)
        adjusted = tuner.fit_pairs(pairs)
        return Blend(recipe, adjusted, tuner.fit_in_cart(pairs, adjusted, histories)), pairs

    def for_customers() -> dict[str, Any]:
        return {
            "again": tuner.fit_again(histories),
            "discovery_ridge": tuner.choose_discovery_ridge(histories),
        }

    (blend, pairs), rest = side_by_side(for_carts, for_customers)
    blend = replace(blend, **rest)
    tables = {"catalogue": earlier.catalogue} | selling.tables
    tables |= pairs.table(past, blend.pairs) | histories.table(blend.in_cart, blend.again, earlier)
    info = {"orders": len(earlier), "customers": len(past.customers), "periods": selling.periods}
    per = counted_unit(past, settings.per)
    tables |= neighbour_tables(past, {"neighbours.commonality": commonality}, per, settings.depth)
    wording = {"commonality": WORDING[per], "blend": WORDING["basket"]}
    trial = Model(Version(tables, info | {"neighbours": wording}))
    return Tuned(blend, len(tuner.carts), _hit_rates(trial, later.take(np.flatnonzero(checks))))


def blend_tables(purchases: Purchases, blend: Blend) -> dict[str, pl.DataFrame]:
    def for_carts() -> dict[str, pl.DataFrame]:
        return pair_signals(purchases, blend.recipe).table(purchases, blend.pairs)

    def for_customers() -> dict[str, pl.DataFrame]:
        histories = history_signals(purchases)
        tables = histories.table(blend.in_cart, blend.again, purchases.baskets)
        if len(histories.customers):
            tables |= discovery_table(purchases, histories, blend.discovery_ridge)
        return tables

    carts, customers = side_by_side(for_carts, for_customers)
    return carts | customers


def _hit_rates(model: Model, orders: Baskets) -> dict[str, Any] | None:
    task = cart_task(orders, _MAX_CHECKS, np.random.default_rng(0))
    if len(task.cases) < _MIN_CHECKS:
        return None
    rates = {name: task.hit_rate(method) for name, method in cart_methods(model, 10).items()}
    return {
        "guests": rates["blend"],
        "customers": rates.get("blend+history"),
        "best_sellers": rates["best_sellers"],
        "carts": len(task.cases),
        "methods": rates,
    }

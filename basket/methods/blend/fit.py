"""Fit the default recommender: tune it on the latest orders, measure it, then learn from all."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import filterfalse, islice
from typing import Any

import numpy as np
import polars as pl

from basket.data import Baskets
from basket.jit.threads import side_by_side
from basket.methods.artifacts import Artifacts
from basket.methods.base import Fitted
from basket.methods.blend.adjustment import Adjustment
from basket.methods.blend.history_tables import history_tables, joined
from basket.methods.blend.pair_signals import PairSignals, Recipe
from basket.methods.blend.tuning import Parameters, Tuner, usual_recipe
from basket.methods.cooccurrence import fit as cooccurrence
from basket.methods.ease.on_histories import history_ease
from basket.methods.fitting.pair_lists import FROM_HISTORIES, Cooccurrences, PairTable
from basket.methods.fitting.purchases import Purchases
from basket.methods.fitting.sample import on_sample, sample, sample_share
from basket.methods.fitting.splits import Carts, split
from basket.methods.fitting.training_set import TrainingSet
from basket.methods.popularity import fit as popularity
from basket.methods.recommender import Recommender
from basket.ranking.info import WORDING, HitRates, Info
from basket.ranking.merchandising import Merchandising
from basket.settings.building import BuildSettings
from basket.settings.lookup import Filters
from basket.settings.methods import DEFAULT_METHOD, DEFAULT_SCORE

_HELD_OUT = 0.2
_MIN_ORDERS = 300  # fewer leave too little to tune or measure on
_TUNING_LINES = 2_500_000  # more would teach its few dozen parameters nothing new
_SIDE_BY_SIDE_ORDERS = 5_000_000  # with more, each table keeps the cores busy, and memory would add up
_MIN_CHECKS, _MAX_CHECKS = 20, 3000


@dataclass(frozen=True)
class Tuned:
    blend: Parameters
    carts: int = 0
    """How many held-out carts it was tuned on."""
    expected: HitRates | None = None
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
            "discovery_ridge": self.blend.history_ridge,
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
            cases += f", learning from {self.share:.1%} of the customers; the model learns from all"
        return [*sentences, f"Expected hit rate (a cart's missing item is among ten): {rates} ({cases})."]


def prepare(training: TrainingSet, settings: BuildSettings) -> Fitted:
    """Tune, so that the pairs in histories can be counted once, for this method and for co-occurrence."""
    tuned = _tune(training, settings)
    wanted = [history_ease(training, tuned.blend.history_ridge)] if training.n_customers else []
    return Fitted(passed_on={"tuned": tuned, FROM_HISTORIES: wanted})


def fit(training: TrainingSet, settings: BuildSettings, earlier: Fitted) -> Fitted:
    tuned: Tuned = earlier.passed_on["tuned"]
    info: Info = {
        "neighbours": {DEFAULT_METHOD: WORDING["basket"]},
        "discovery": WORDING["customer" if training.ratings is None else "fan"],
        "blend": tuned.info(),
        "expected": tuned.expected,
    }
    tables = _tables(training, tuned.blend, settings.histories != "none", earlier.passed_on[FROM_HISTORIES])
    return Fitted(tables, info, tuned.sentences())


def _tune(training: TrainingSet, settings: BuildSettings) -> Tuned:
    """A large shop is tuned on a sample of its customers."""
    tuned = on_sample(training.baskets, partial(_tuned, settings), _TUNING_LINES) if settings.tune else None
    if tuned is None:
        return Tuned(Parameters(usual_recipe(training.calendar, settings.half_life)))
    return replace(tuned, share=sample_share(training.baskets, _TUNING_LINES))


def _tables(
    training: TrainingSet, blend: Parameters, histories: bool, wanted: list[PairTable]
) -> dict[str, pl.DataFrame]:
    """Without `histories`, their tables are empty."""
    facts, nobody = training.item_facts, np.arange(0)

    def of_part(part: Purchases) -> dict[str, pl.DataFrame]:
        return history_tables(part if histories else part.take(nobody), facts, blend.in_cart, blend.again)

    def for_carts() -> dict[str, pl.DataFrame]:
        pairs = PairSignals(training, blend.recipe)
        return pairs.table(pairs.weights(blend.pairs))

    def for_customers() -> dict[str, pl.DataFrame]:
        ease = Cooccurrences(training, "customer").tables(wanted) if wanted else {}
        return ease | joined(training.partitions.gather(of_part))

    carts, customers = side_by_side(
        for_carts, for_customers, in_turn=len(training.baskets) > _SIDE_BY_SIDE_ORDERS
    )
    return carts | customers


def _tuned(settings: BuildSettings, baskets: Baskets) -> Tuned | None:
    """Of the held-out orders, two in three tune the blend and the third measures it."""
    if len(baskets) < _MIN_ORDERS:
        return None
    earlier, later = split(replace(baskets.only(), ratings=None, newcomers=None), _HELD_OUT)
    checks = np.arange(len(later)) % 3 == 2
    past = TrainingSet(earlier, settings.min_customers)
    selling = popularity.fit(past, settings, Fitted())
    tuner = Tuner(past, later.take(np.flatnonzero(~checks)), selling.tables["sales"]["active"].to_numpy())

    def for_carts() -> tuple[Recipe, PairSignals, Adjustment]:
        recipe = tuner.choose_recipe(settings.half_life)
        pairs = PairSignals(past, recipe)
        return recipe, pairs, tuner.fit_pairs(pairs)

    def for_customers() -> tuple[Adjustment, float, Fitted]:
        plain = cooccurrence.fit(past, replace(settings, scores=(), neighbour_days=None), Fitted())
        return tuner.fit_again(), tuner.choose_history_ridge(), plain

    (recipe, pairs, adjusted), (again, history_ridge, plain) = side_by_side(for_carts, for_customers)
    weights = pairs.weights(adjusted)
    blend = Parameters(recipe, adjusted, tuner.fit_in_cart(pairs, weights), again, history_ridge)
    carts = _check_carts(later.take(np.flatnonzero(checks)))
    if len(carts) < _MIN_CHECKS:
        return Tuned(blend, len(tuner.carts))
    asking = past.purchases.numbers_of(carts.customers)
    theirs = past.purchases.take(np.unique(asking[asking >= 0]))
    tables = pairs.table(weights) | history_tables(theirs, past.item_facts, blend.in_cart, blend.again)
    trial = Fitted(
        {"catalogue": earlier.catalogue} | tables, {"neighbours": {DEFAULT_METHOD: WORDING["basket"]}}
    )
    trial |= selling | plain
    recommender = Recommender.of(Artifacts(trial.tables, trial.info), Merchandising())
    return Tuned(blend, len(tuner.carts), _hit_rates(recommender, carts, past.n_customers > 0))


def _check_carts(orders: Baskets) -> Carts:
    random = np.random.default_rng(0)
    return Carts.of(orders, sample(np.flatnonzero(orders.sizes > 1), _MAX_CHECKS, random), random)


def _hit_rates(recommender: Recommender, carts: Carts, has_customers: bool) -> HitRates:
    """Of the blend, and of commonality and best sellers to set it against."""
    shown = [codes.tolist() for codes in np.split(carts.shown.codes, carts.shown.offsets[1:-1])]
    cases, filters = list(zip(shown, carts.hidden.tolist(), strict=True)), Filters()

    def finds(using: str, cart: list[int], hidden: int, customer: int | None = None) -> bool:
        ranking = recommender.complete_cart(
            dict.fromkeys(cart, 1.0), 10, filters, using, customer, {}, (), False
        )
        return any(hidden in run.codes for run in ranking.runs)

    runs = recommender.best_sellers(10 + max(map(len, shown)), filters).runs
    leaders = [code for run in runs for code in run.codes]
    hits = {using: [finds(using, *case) for case in cases] for using in (DEFAULT_METHOD, DEFAULT_SCORE)}
    hits["best_sellers"] = [
        hidden in islice(filterfalse(cart.__contains__, leaders), 10) for cart, hidden in cases
    ]
    if has_customers:
        rows = map(recommender.artifacts.histories.find, carts.customers.to_list())
        known = [
            as_guest if row is None else finds(DEFAULT_METHOD, *case, row)
            for case, row, as_guest in zip(cases, rows, hits[DEFAULT_METHOD], strict=True)
        ]
        hits = {f"{DEFAULT_METHOD}+history": known} | hits
    rates = {name: sum(each) / len(carts) for name, each in hits.items()}
    return {
        "guests": rates[DEFAULT_METHOD],
        "customers": rates.get(f"{DEFAULT_METHOD}+history"),
        "best_sellers": rates["best_sellers"],
        "carts": len(carts),
        "methods": rates,
    }

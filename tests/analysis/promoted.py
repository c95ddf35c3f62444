"""A chain whose promotions have known effects, among season, swings in footfall and weekly noise."""

from datetime import date, timedelta

import numpy as np
import polars as pl

import basket

FIRST_DAY = date(2025, 1, 6)
PLANTED = {(0, 0): 1.0, (1, 1): 0.6, (2, 2): 1.5, (0, 6): 0.5, (2, 1): -0.35, (1, 7): -0.35}
"""(promoted, affected) -> uplift. Items 0 to 5 are promoted."""


def chain(seed, planted=PLANTED, stores=1, weeks=52, orders=800, items=12, noise=0.08, changeover=0):
    """Its order lines, and its promotions: runs of one to three weeks, at 20% off a price of 5.

    Item 3 is mostly promoted with item 0, and item 4 in item 8's season. The first store promotes more
    than the others, and has tastes of its own. A week's shock lingers into the next.
    """
    rng = np.random.default_rng(seed)
    season = 0.35 * np.sin(2 * np.pi * (np.arange(weeks)[:, None] / 52 + rng.random(items)))
    chance = np.full((stores, weeks, items), 0.1) * (np.arange(items) < 6)
    chance[0] *= 1.5
    chance[:, :, 4] *= 1 + season[:, 8] / 0.35
    begins = rng.random(chance.shape) < chance
    begins[:, :, 3] = np.where(rng.random((stores, weeks)) < 0.6, begins[:, :, 0], begins[:, :, 3])
    on = np.zeros_like(begins)
    for store, week, item in np.argwhere(begins):
        on[store, week : week + 1 + week % 3, item] = True

    shocks = rng.normal(0, noise, (weeks + 1, items))
    rate = np.exp(season + 0.9 * shocks[1:] + 0.45 * shocks[:-1]) * rng.lognormal(
        -2.8, 0.3, (stores, 1, items)
    )
    for (item, affected), uplift in planted.items():
        rate[:, :, affected] *= 1 + uplift * on[:, :, item]
    footfall = rng.lognormal(0, 0.25, (stores, weeks)) * (1 + 0.4 * on[:, :, 0]) * orders / stores
    store, week = np.divmod(np.arange(stores * weeks).repeat(rng.poisson(footfall).ravel()), weeks)
    day = 7 * week + rng.integers(7, size=len(week)) + changeover
    holds = rng.random((len(week), items)) < rate[store, week]
    order, item = np.nonzero(np.column_stack([holds, np.ones(len(week), bool)]))  # all take a bag
    is_cut = np.pad(on, ((0, 0), (0, 0), (0, 1)))[store[order], week[order], item]
    lines = pl.DataFrame({"order": order, "item": item, "store": store[order]}).with_columns(
        date=np.datetime64(FIRST_DAY) + day[order], unit_price=5.0 - is_cut, unit_cost=3.0, quantity=1
    )
    spells = [
        (item, store, start := FIRST_DAY + timedelta(7 * week + changeover), start + timedelta(6))
        for store, week, item in np.argwhere(on).tolist()
    ]
    return lines, pl.DataFrame(spells, ["item", "store", "start", "end"], orient="row")


def judged(seeds, planted=PLANTED, from_prices=False, **shop):
    """Every pair tested in these chains, beside its `truth`, and whether the interval `holds` that."""
    tables = []
    for seed in seeds:
        lines, promotions = chain(seed, planted, **shop)
        table = basket.promotion_effects(basket.read(lines), None if from_prices else promotions, alpha=1)
        pairs = table.select("item", "affected").rows()
        tables.append(table.with_columns(truth=pl.Series([planted.get(pair, 0.0) for pair in pairs])))
    holds = pl.col("truth").is_between("uplift_low", "uplift_high")
    return pl.concat(tables).with_columns(holds=holds, clear=pl.col("q_value") <= 0.01)

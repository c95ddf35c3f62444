"""Simulated shoppers, who take a demo's model through an experiment in a few seconds.

Each looks at one product, and one in four orders as a past customer did. Some who are shown a list add a
product of it to their order. Others click on a product and buy no more than they would have.
"""

from pathlib import Path

import numpy as np
import polars as pl

from basket.demo.shop import DemoShop
from basket.experiments import lifecycle
from basket.experiments.events import Event, EventRows
from basket.experiments.state import DAY, Experiment, now
from basket.experiments.store import EventStore
from basket.model import Model
from basket.model.store_files import destination

DAYS, _VISITORS_A_DAY = 28, 2500
_BUYS = 0.25
# Slot -> its lookup, the chance of a click, and the chance that a buyer adds a product.
_SLOTS = {"bundle": ("bought_together", 0.14, 0.45), "also-bought": ("also_bought", 0.21, 0.35)}


def run_experiment(shop: DemoShop, model: Model, folder: Path, export: Path, seed: int) -> float:
    """Report the shoppers' events as a page would, with no money, and write the shop's order export.

    Returns the true lift: what the added products came to, against the rest of their arm's orders.
    """
    rng, started = np.random.default_rng(seed), now() - DAYS * DAY
    state = lifecycle.start(folder, Experiment(started=started, holdout=0.5, simulated=True))
    sold = shop.lines.filter(pl.col("status") == "completed", pl.col("sku") != "POSTAGE")
    past = sold.group_by("order_id", maintain_order=True).agg("sku", "unit_price", "quantity").rows()
    lists = {
        (slot, item): getattr(model, lookup)(item)
        for slot, (lookup, *_) in _SLOTS.items()
        for item in shop.products["sku"]
    }
    visitors, rows, lines = DAYS * _VISITORS_A_DAY, EventRows(), []
    added_money = usual_money = 0.0
    times = np.sort(rng.integers(started, started + DAYS * DAY, visitors)).tolist()
    draws = zip(
        times, rng.integers(len(past), size=visitors), rng.random((visitors, 5)).tolist(), strict=True
    )
    for number, (time, model_order, (buying, *chances)) in enumerate(draws):
        visitor, order = f"simulated-{started}-{number}", f"{len(state.experiments)}{number:06}"
        cart, events = list(zip(*past[model_order][1:], strict=True)), []
        offered = {slot: found for slot in _SLOTS if (found := lists[slot, cart[0][0]])}
        if offered:
            rows.add_exposure(state, visitor, time)
        if offered and not state.assign(visitor)[2]:
            usual_money += (buying < _BUYS) * sum(price * quantity for _, price, quantity in cart)
            for (slot, found), clicking, adding in zip(
                offered.items(), chances[:2], chances[2:], strict=False
            ):
                events.append(Event("shown", visitor, slot=slot))
                if clicking < _SLOTS[slot][1]:
                    events.append(Event("click", visitor, slot=slot, item=found[0].item))
                if buying < _BUYS and adding < _SLOTS[slot][2]:
                    events.append(Event("add", visitor, slot=slot, item=found[-1].item))
                    cart.append((found[-1].item, found[-1].price, 1))
                    added_money += found[-1].price
        if buying < _BUYS:
            events.append(Event("purchase", visitor, order=order))
            lines += [(order, time, *line) for line in cart]
        rows.add_events(state, events, time, keyed=False)
    with EventStore(folder, state.url) as store:
        store.write(rows)
    lifecycle.stop(folder)
    table = pl.DataFrame(lines, ["order_id", "order_date", "sku", "unit_price", "quantity"], orient="row")
    with destination(export) as file:
        table.cast({"order_date": pl.Datetime("us")}).write_csv(file, datetime_format="%Y-%m-%d %H:%M:%S")
    return added_money / usual_money

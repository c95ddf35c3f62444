"""Which held-out purchases count as a switch from one product to another."""

import numpy as np
import polars as pl

import basket
from basket.evaluation.product_pages import switch_task
from basket.methods.fitting.splits import split


def test_a_switch_is_a_new_product_in_the_same_customers_next_order_of_its_type():
    earlier = [
        ("bob", ["oolong"]),
        ("ann", ["assam"]),
        ("ann", ["sencha"]),  # a switch, but not a held-out one
        ("bob", ["honey"]),
        ("cat", ["honey"]),
        (None, ["assam"]),
    ]
    held_out = [
        ("bob", ["oolong", "assam"]),  # his last order of tea is not his last order
        ("ann", ["oolong", "jam"]),  # her first spread
        ("cat", ["honey"]),  # the same again
        ("dan", ["jam"]),  # his first order
        (None, ["sencha"]),  # guests are not one customer
        ("dan", ["honey"]),
    ]
    lines = [
        (f"o{day}", customer, f"2025-03-{day:02}", item)
        for day, (customer, items) in enumerate(earlier + held_out, 1)
        for item in items
    ]
    baskets = basket.read(
        pl.DataFrame(lines, ["order", "customer", "date", "item"], orient="row"),
        catalogue=pl.DataFrame(
            {"item": ["assam", "oolong", "sencha", "honey", "jam"], "type": ["tea"] * 3 + ["spread"] * 2}
        ),
    )

    task = switch_task(*split(baskets, 0.5), 100, np.random.default_rng(0))

    assert [(case.customer, case.known, case.wanted) for case in task.cases] == [
        ("bob", ["oolong"], {"assam"}),
        ("ann", ["sencha"], {"oolong"}),
        ("dan", ["jam"], {"honey"}),
    ]

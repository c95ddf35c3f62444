from collections import defaultdict
from itertools import combinations

import numpy as np
import polars as pl
import pytest

import basket


def frame(orders):
    """From a dict of item -> cents for each order."""
    lines = [
        (number, item, cents / 100) for number, order in enumerate(orders) for item, cents in order.items()
    ]
    return pl.DataFrame(lines, ["order", "item", "total"], orient="row")


def read(orders):
    return basket.read(frame(orders), order="order", item="item", total="total")


def random_orders(seed):
    """Sparse or dense, with few distinct amounts, so that there are ties. Two seeds in three have losses."""
    random = np.random.default_rng(seed)
    items, density = [(9, 0.75), (14, 0.3), (90, 0.04), (7, 0.95)][seed % 4]
    amounts = [[10, 20, 30, 1999], [-250, -10, 0, 10, 20, 330], [-900, -30, 10, 70]][seed % 3]
    holds = random.random((random.integers(1, 60), items)) < density
    holds[:, :3] |= ~holds.any(1, keepdims=True) | (np.arange(len(holds)) == 0)[:, None]
    return [{int(item): int(random.choice(amounts)) for item in np.flatnonzero(row)} for row in holds]


def naive(orders, min_count=1, min_len=1, max_len=99, containing=(), without=()):
    """Every itemset -> its count and its utility in cents."""
    sums = defaultdict(lambda: (0, 0))
    for order in orders:
        for length in range(min_len, min(max_len, len(order)) + 1):
            for items in combinations(sorted(order.keys() - set(without)), length):
                sums[items] = sums[items][0] + 1, sums[items][1] + sum(order[item] for item in items)
    return {
        items: own for items, own in sums.items() if own[0] >= min_count and set(containing) <= set(items)
    }


def rows(table):
    return [(tuple(sorted(items)), count, utility) for items, count, utility in table.iter_rows()]


def ranked(sums):
    found = [(items, count, cents / 100) for items, (count, cents) in sums.items()]
    return sorted(found, key=lambda row: (-row[2], -row[1], len(row[0]), row[0]))


CONSTRAINTS = [
    {},
    {"max_len": 1},
    {"max_len": 3},
    {"min_len": 3},
    {"min_len": 2, "max_len": 4, "min_count": 3},
    {"containing": [1], "without": [0]},
    {"containing": [0, 2], "max_len": 2},
    {"containing": [2], "min_len": 3, "max_len": 5},
]


@pytest.mark.parametrize("seed", range(12))
def test_thresholds_and_top_k_give_what_a_naive_miner_does(seed):
    orders = random_orders(seed)
    baskets = read(orders)
    for constraints in CONSTRAINTS:
        every = ranked(naive(orders, **constraints))
        for place in {0, len(every) // 20, len(every) // 2, len(every) - 1} if every else ():
            least = every[place][2]  # some set sits on the threshold
            table = basket.high_utility_itemsets(baskets, least, **constraints)
            assert sorted(rows(table)) == sorted(row for row in every if row[2] >= least)
            assert table["utility"].is_sorted(descending=True)
        for k in (1, 25):
            assert rows(basket.high_utility_itemsets(baskets, top_k=k, **constraints)) == every[:k]

from collections import defaultdict
from decimal import Decimal
from itertools import combinations

import numpy as np
import polars as pl
import pytest

import basket
from basket.errors import SettingError, TooManyRowsError
from basket.mining.search import worker
from basket.mining.utility import itemsets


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


def test_small_arenas_and_any_number_of_threads_give_the_same_rows(monkeypatch):
    random = np.random.default_rng(0)
    holds = random.random((1500, 200)) < 2 / np.arange(2, 202)
    baskets = read(
        [{int(item): int(random.integers(-200, 999)) for item in np.flatnonzero(row)} for row in holds]
    )
    monkeypatch.setenv("BASKET_THREADS", "1")
    alone = basket.high_utility_itemsets(baskets, 120)
    monkeypatch.setenv("BASKET_THREADS", "3")
    monkeypatch.setattr(worker, "_FIRST_BYTES", 256)
    monkeypatch.setattr(itemsets, "_UNCOUNTED_ROWS", 100)
    assert len(alone) > 5000
    assert basket.high_utility_itemsets(baskets, 120).equals(alone)


def test_money_adds_up_as_it_was_written():
    baskets = read([{1: 10, 2: 123_456}] * 3001 + [{3: 0.1}])  # in floats, these sums drift
    assert rows(basket.high_utility_itemsets(baskets, 0.001)) == [
        ((1, 2), 3001, 3_705_214.66),
        ((2,), 3001, 3_704_914.56),
        ((1,), 3001, 300.1),
        ((3,), 1, 0.001),
    ]
    assert len(basket.high_utility_itemsets(baskets, Decimal("300.10"))) == 3
    assert len(basket.high_utility_itemsets(baskets, 300.1000001)) == 2
    assert basket.high_utility_itemsets(baskets, 1e30).is_empty()


def test_margin_and_quantity(caplog):
    lines = pl.DataFrame(
        [
            ("a", "printer", 1, 50.0, 70.0),
            ("a", "ink", 2, 30.0, 5.0),
            ("b", "ink", 1, 30.0, 5.0),
            ("b", "paper", 5, 4.0, None),
        ],
        ["order", "item", "quantity", "price", "cost"],
        orient="row",
    )
    baskets = basket.read(lines, **{name: name for name in lines.columns})
    assert rows(basket.high_utility_itemsets(baskets, -100, utility="margin")) == [
        (("ink",), 2, 75),
        (("ink", "printer"), 1, 30),
        (("printer",), 1, -20),
    ]
    assert "Left out 1 item with no cost" in caplog.text
    best = basket.high_utility_itemsets(baskets, top_k=1, utility="quantity", measures="revenue")
    assert best.rows() == [(["ink", "paper"], 1, 6, 50)]
    assert basket.high_utility_itemsets(baskets, 999, measures="all").is_empty()
    with pytest.raises(SettingError, match="'paper' has no cost"):
        basket.high_utility_itemsets(baskets, 1, utility="margin", containing="paper")


HUGE_ORDER = [{item: 1000 + item for item in range(200)}] + [{0: 500, 1: 700}] * 20


def test_with_no_threshold_one_huge_order_does_not_decide(caplog):
    table = basket.high_utility_itemsets(read(HUGE_ORDER))
    assert rows(table) == [((0, 1), 21, 260.01), ((1,), 21, 150.01), ((0,), 21, 110)]
    assert "min_count 2 and max_len 3" in caplog.text


def test_the_top_of_a_huge_order_is_found():
    table = basket.high_utility_itemsets(read(HUGE_ORDER), top_k=2, max_rows=500)
    assert rows(table) == [(tuple(range(200)), 1, 2199), (tuple(range(1, 200)), 1, 2189)]


@pytest.mark.parametrize(
    ("orders", "limit", "problem"),
    [
        (HUGE_ORDER, {"max_rows": 50_000}, "gives more than 50,000 itemsets"),
        (random_orders(0), {"max_rows": 40}, "gives more than 40 itemsets"),
        (random_orders(0), {"max_steps": 30_000}, "takes too long a search"),
    ],
)
def test_a_runaway_is_refused_with_a_threshold_that_fits(orders, limit, problem):
    baskets = read(orders)
    with pytest.raises(TooManyRowsError, match=problem) as refusal:
        basket.high_utility_itemsets(baskets, 0.5, **limit)
    table = basket.high_utility_itemsets(baskets, refusal.value.min_utility, **limit)
    assert f"({len(table):,} itemset" in str(refusal.value)


def test_ties_for_the_top_count_against_the_limit():
    baskets = read([dict.fromkeys(range(20), 100)])
    assert len(basket.high_utility_itemsets(baskets, top_k=5, max_rows=21)) == 5
    with pytest.raises(TooManyRowsError, match=r"contend for the top 5; use min_utility \S+ \(1 itemset\)"):
        basket.high_utility_itemsets(baskets, top_k=5, max_rows=20)


def test_what_cannot_be_answered_says_why():
    with pytest.raises(SettingError, match="no money to add up"):
        basket.high_utility_itemsets(basket.read([[1, 2]]), 5)
    for options, problem in [
        ({"utility": "margin"}, "needs costs"),
        ({"min_utility": float("nan")}, "give an amount"),
        ({"kind": "closed"}, "no setting 'kind'"),
    ]:
        with pytest.raises(SettingError, match=problem):
            basket.high_utility_itemsets(read(HUGE_ORDER), **options)


@pytest.mark.parametrize("seed", [0, 3, 6, 9])
def test_rusket_finds_the_same(seed):
    from rusket import HUPM

    orders = random_orders(seed)  # with no losses, which rusket's bounds do not allow for
    least = ranked(naive(orders))[30][2]
    table = basket.high_utility_itemsets(read(orders), least)
    amounts = [list(map(float, order.values())) for order in orders]
    theirs = HUPM(list(map(list, orders)), amounts, round(100 * least)).mine()
    found = zip(theirs["itemset"], theirs["utility"], strict=True)
    assert {row[0]: row[2] for row in rows(table)} == {tuple(items): cents / 100 for items, cents in found}

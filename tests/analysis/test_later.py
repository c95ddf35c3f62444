from collections import defaultdict

import numpy as np
import pytest

import basket
from basket.analysis.later import bought_later
from tests.analysis.shops import independent, shop


def random_shop(seed):
    """With guests, and several orders of one customer at one time."""
    rng = np.random.default_rng(seed)
    customer = [f"c{number}" if number else None for number in rng.integers(25, size=120)]
    day = rng.integers(30, size=120)
    return shop(independent(seed, 120, 7), customer=customer, day=day), customer, day


def naive(lists, customer, day, within=np.inf, next_order=False, first_time=False, repeats=False):
    """(item, later) -> count, support, confidence, lift, days."""
    visits = defaultdict(lambda: defaultdict(set))
    for items, who, when in zip(lists, customer, day, strict=True):
        if who:
            visits[who][when] |= set(items)
    waits, left, followed = defaultdict(dict), defaultdict(set), defaultdict(set)
    for who, bought in visits.items():
        days = sorted(bought)
        for place, first in enumerate(days):
            for second in days[place + 1 :]:
                old = set().union(*(bought[each] for each in days if each < second and first_time))
                counts = second - first <= within and (not next_order or second == days[place + 1])
                for item in bought[first]:
                    left[item].add(who)
                for later in bought[second] - old:
                    for item in bought[first] if counts else ():
                        followed[later].add((who, item))
                        if repeats or item != later:
                            waits[item, later].setdefault(who, second - first)
    total = sum(len(bought) > 1 for bought in visits.values())
    usual = {later: len(cases) / sum(map(len, left.values())) for later, cases in followed.items()}
    return {
        (a, b): (n, n / total, n / len(left[a]), n / len(left[a]) / usual[b], np.mean([*wait.values()]))
        for (a, b), wait in waits.items()
        if (n := len(wait))
    }


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"within": 4},
        {"next_order": True},
        {"first_time": True},
        {"repeats": True, "next_order": True, "within": 6},
    ],
)
@pytest.mark.parametrize("seed", range(3))
def test_equals_walking_each_history(seed, options):
    baskets, customer, day = random_shop(seed)
    expected = {
        pair: row for pair, row in naive(baskets.to_lists(), customer, day, **options).items() if row[0] > 1
    }
    found = {row[:2]: row[2:] for row in bought_later(baskets, min_count=2, **options).iter_rows()}
    assert found.keys() == expected.keys() != set()
    assert all(found[pair] == pytest.approx(expected[pair]) for pair in found)


@pytest.mark.parametrize("within", [None, 10])
def test_lift_shows_a_planted_sequel_and_not_who_orders_often(within):
    rng = np.random.default_rng(0)
    customer, day = (3000 * rng.random(8000) ** 2.5).astype(int), rng.integers(300, size=8000)
    cells = rng.random((8000, 40)) < 0.05
    printers = np.flatnonzero(cells[:, 0])
    cells = np.vstack([cells, np.tile(np.arange(40) == 1, (len(printers), 1))])
    baskets = shop(
        cells, customer=np.append(customer, customer[printers]), day=np.append(day, day[printers] + 5)
    )
    table = bought_later(baskets, min_count=1, within=within)
    assert table.row(0)[:2] == ("i00", "i01")
    assert table["lift"].median() == pytest.approx(1, abs=0.1)


def test_constraints_and_thresholds_equal_filtering():
    baskets = random_shop(0)[0]
    everything = bought_later(baskets, min_count=1)
    asked = bought_later(baskets, min_count=1, antecedent="i01", consequent=["i00", "i02"])
    assert asked.equals(everything.filter(everything["later"].is_in(["i00", "i02"]), item="i01"))
    confident = bought_later(baskets, min_support=0.1, min_confidence=0.5)
    assert confident.equals(everything.filter(everything["support"] >= 0.1, everything["confidence"] >= 0.5))
    assert (
        bought_later(baskets, top_k=5)["count"].to_list()
        == everything["count"].sort(descending=True)[:5].to_list()
    )
    assert bought_later(baskets, min_count=99).schema == everything.schema
    with pytest.raises(basket.BasketError, match="set within, or raise max_rows") as refusal:
        bought_later(baskets, min_count=1, max_rows=10)
    assert bought_later(baskets, min_count=refusal.value.min_count).height <= 10


def test_what_is_missing_is_named():
    with pytest.raises(basket.BasketError, match="no customers"):
        bought_later(shop(np.ones((2, 2)), day=[0, 1]))
    with pytest.raises(basket.BasketError, match="no dates"):
        bought_later(shop(np.ones((2, 2)), customer=[1, 1]))
    with pytest.raises(basket.BasketError, match="two different times"):
        bought_later(shop(np.ones((2, 2)), customer=[1, 2], day=[0, 1]))

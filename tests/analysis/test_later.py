from collections import defaultdict

import numpy as np
import pytest

import basket
from basket.analysis.later import bought_later
from tests.analysis.shops import independent, regulars, shop


def random_shop(seed):
    """With guests, and several orders of one customer at one time."""
    rng = np.random.default_rng(seed)
    customer = [f"c{number}" if number else None for number in rng.integers(25, size=120)]
    day = rng.integers(30, size=120)
    return shop(independent(seed, 120, 7), customer=customer, day=day), customer, day


def naive(
    lists, customer, day, within=np.inf, next_order=False, first_time=False, repeats=False, from_first=False
):
    """(item, later) -> count, support, confidence, days."""
    visits = defaultdict(lambda: defaultdict(set))
    for items, who, when in zip(lists, customer, day, strict=True):
        if who:
            visits[who][when] |= set(items)
    waits, left = defaultdict(dict), defaultdict(set)
    for who, bought in visits.items():
        days = sorted(bought)
        for place, first in enumerate(days):
            for second in days[place + 1 :]:
                old = set().union(*(bought[each] for each in days if each < second and first_time))
                counts = second - first <= within and (not next_order or second == days[place + 1])
                starts = bought[first].difference(*(bought[each] for each in days[:place] if from_first))
                for item in starts:
                    left[item].add(who)
                for later in bought[second] - old:
                    for item in starts if counts else ():
                        if repeats or item != later:
                            waits[item, later].setdefault(who, second - first)
    total = sum(len(bought) > 1 for bought in visits.values())
    return {
        (a, b): (n, n / total, n / len(left[a]), np.mean([*wait.values()]))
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
        {"from_first": True, "within": 4},
        {"repeats": True, "next_order": True, "within": 6},
    ],
)
@pytest.mark.parametrize("seed", range(3))
def test_equals_walking_each_history(seed, options):
    baskets, customer, day = random_shop(seed)
    expected = {
        pair: row for pair, row in naive(baskets.to_lists(), customer, day, **options).items() if row[0] > 1
    }
    table = bought_later(baskets, min_count=2, **options).drop("lift", "q_value")
    found = {row[:2]: row[2:] for row in table.iter_rows()}
    assert found.keys() == expected.keys() != set()
    assert all(found[pair] == pytest.approx(expected[pair]) for pair in found)


MODES = [{}, {"within": 30, "first_time": True}, {"next_order": True}, {"first_time": True}, {"within": 30}]


@pytest.mark.parametrize("options", MODES)
@pytest.mark.parametrize("people", [{}, {"mixed": True}, {"habits": True, "mixed": True}])
def test_independent_items_have_a_lift_of_one_and_no_clear_pair(options, people):
    cells, customer, day = regulars(0, **people)
    table = bought_later(shop(cells, customer=customer, day=day), min_count=1, **options)
    for pairs in (table, table.filter(item="i00"), table.filter(later="i00")):
        assert pairs["lift"].median() == pytest.approx(1, abs=0.1)
    assert not table["q_value"].count()


@pytest.mark.parametrize("options", MODES)
@pytest.mark.parametrize("first", [0, 12])
def test_a_planted_sequel_is_clear_and_comes_first(options, first):
    cells, customer, day = regulars(1, habits=True, mixed=True)
    rng = np.random.default_rng(1)
    order = np.lexsort((day, customer))
    cells, customer, day = cells[order], customer[order], day[order]
    follows = np.append(False, cells[:-1, first] & (np.diff(customer) == 0))
    ink = rng.random(len(day)) < np.where(follows, 0.5, 0.01)
    table = bought_later(shop(np.column_stack([cells, ink]), customer=customer, day=day), **options)
    planted = f"i{first:02}", "i25"
    assert table.row(0)[:2] == planted
    # Those who favour the item buy it after the ink too.
    assert {planted} <= set(table.drop_nulls().select("item", "later").rows()) <= {planted, planted[::-1]}
    assert table["lift"][0] > 1.2


def test_lift_is_the_planted_one():
    """A quarter of the first orders hold the printer. Ink follows 60% of them, and 30% of all."""
    printer, lot = np.arange(4000) % 4 == 0, np.random.default_rng(0).random(4000)
    ink = lot < np.where(printer, 0.6, 0.2)
    cells = np.eye(4)[np.append(np.where(printer, 0, 1), np.where(ink, 2, 3))]
    baskets = shop(cells, customer=np.tile(np.arange(4000), 2), day=np.repeat([0, 1], 4000))
    assert bought_later(baskets).filter(item="i00", later="i02")["lift"][0] == pytest.approx(2, abs=0.1)


@pytest.mark.parametrize("options", MODES)
def test_seasons_and_launches_make_no_clear_pair(options):
    cells, customer, day = regulars(2)
    cells[:, 1] &= day < 180
    cells[:, 2] &= day > 180
    cells[:, 3] &= day > 300
    cells[:, 4] &= day > 270
    assert not bought_later(shop(cells, customer=customer, day=day), **options)["q_value"].count()


def test_three_standing_orders_make_no_clear_pair():
    cells, customer, day = regulars(3)
    own = np.column_stack([np.isin(customer, (0, 1, 2))] * 2)
    table = bought_later(
        shop(np.hstack([cells, own]), customer=customer, day=day), min_count=3, next_order=True
    )
    assert table.filter(item="i25", later="i26")["q_value"].to_list() == [None]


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

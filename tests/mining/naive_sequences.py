"""Sequences by their definitions. A history is a list of (day, set of items); a pattern, a tuple of sets."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import polars as pl

import basket


def random_histories(seed, customers, items, events, step=1, skew=1.0):
    """Up to so many events of up to `step` items. Every fifth customer copies another, with a change."""
    rng, histories = np.random.default_rng(seed), []
    appeal = np.arange(1, items + 1) ** -skew
    for customer in range(customers):
        days = np.cumsum(rng.integers(1, 5, rng.integers(1, events + 1))).tolist()
        sets = [rng.choice(items, rng.integers(1, step + 1), p=appeal / appeal.sum()).tolist() for _ in days]
        history = list(zip(days, map(frozenset, sets), strict=True))
        histories.append([*histories[-1][1:], (999, history[0][1])] if customer % 5 == 4 else history)
    return histories


def as_baskets(histories):
    """The orders stand in a random order."""
    orders = [(f"c{who}", *event) for who, history in enumerate(histories) for event in history]
    who, day, items = zip(
        *(orders[row] for row in np.random.default_rng(0).permutation(len(orders))), strict=True
    )
    time = pl.Series(day).cast(pl.Date).cast(pl.Datetime)
    return replace(basket.read(list(map(list, items))), orders=pl.DataFrame({"customer": who, "time": time}))


def followers(history, place, max_gap=np.inf, consecutive=False):
    later = range(place + 1, len(history))[: 1 if consecutive else None]
    return [other for other in later if history[other][0] - history[place][0] <= max_gap]


def ends(history, pattern, **gaps):
    """The places in the history at which the pattern can end."""
    places = range(len(history))
    for number, step in enumerate(pattern):
        if number:
            places = {other for place in places for other in followers(history, place, **gaps)}
        places = [place for place in places if step <= history[place][1]]
    return sorted(places)


def length(pattern):
    return sum(map(len, pattern))


def patterns(histories, min_count, max_len=np.inf, **gaps):
    """Pattern -> count. A pattern has no more customers than it has without its last step."""
    found, level = {}, {(): histories}
    while level:
        longer = {}
        for prefix, holders in level.items():
            for history in holders:
                places = {
                    other
                    for end in ends(history, prefix, **gaps)
                    for other in followers(history, end, **gaps)
                }
                sets = [history[place][1] for place in (places if prefix else range(len(history)))]
                steps = {
                    frozenset(some) for s in sets for n in range(len(s)) for some in combinations(s, n + 1)
                }
                for step in steps:
                    longer.setdefault((*prefix, step), []).append(history)
        level = {
            p: holders for p, holders in longer.items() if len(holders) >= min_count and length(p) <= max_len
        }
        found |= {pattern: len(holders) for pattern, holders in level.items()}
    return found


def closed(found):
    by_count = {}
    for pattern in sorted(found, key=length, reverse=True):
        longer = by_count.setdefault(found[pattern], [])
        if not any(ends(list(enumerate(other)), pattern) for other in longer):
            longer.append(pattern)
    return {pattern: count for count, kept in by_count.items() for pattern in kept}


def as_pattern(steps):
    return tuple(map(frozenset, steps))


def as_dict(table):
    found = {as_pattern(steps): count for steps, count in table.select("sequence", "count").iter_rows()}
    assert len(found) == table.height
    return found

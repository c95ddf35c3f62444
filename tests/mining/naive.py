"""The definitions, written as plainly as possible: what the miner is held against."""

from collections import Counter
from fractions import Fraction
from itertools import combinations

import numpy as np


def subsets(items, longest=None):
    sizes = range(1, min(len(items), longest or len(items)) + 1)
    return (frozenset(subset) for size in sizes for subset in combinations(items, size))


def itemsets(lists, min_count, kind="all"):
    holders = {}
    for row, items in enumerate(lists):
        for item in items:
            holders[item] = holders.get(item, 0) | 1 << row
    found, level = {}, {(): (1 << len(lists)) - 1}
    while level:
        level = {
            (*known, item): both
            for known, rows in level.items()
            for item in holders
            if (not known or item > known[-1]) and (both := rows & holders[item]).bit_count() >= min_count
        }
        found |= {frozenset(items): rows.bit_count() for items, rows in level.items()}
    beaten = Counter()
    for items, count in found.items():
        for item in items:
            same = found.get(items - {item}, len(lists)) == count
            beaten[items - {item}] += kind == "maximal" or (kind == "closed" and same)
            beaten[items] += kind == "generators" and same
    return {items: count for items, count in found.items() if not beaten[items]}


def rules(lists, min_count, min_confidence="0"):
    """(antecedent, consequent) -> (both, left, right)"""
    counts = itemsets(lists, min_count)
    return {
        (items - right, right): (both, counts[items - right], counts[right])
        for items, both in counts.items()
        for right in subsets(items)
        if right != items and Fraction(both, counts[items - right]) >= Fraction(min_confidence)
    }


def as_itemsets(table):
    found = {frozenset(items): count for items, count in table.select("items", "count").iter_rows()}
    assert len(found) == table.height
    assert sum(map(len, found)) == table["items"].list.len().sum()
    return found


def as_rules(table, *columns):
    rows = table.select("antecedent", "consequent", *(columns or ["count"])).iter_rows()
    found = {(frozenset(a), frozenset(c)): tuple(rest) if columns else rest[0] for a, c, *rest in rows}
    assert len(found) == table.height
    return found


SHAPES = {
    # baskets, items, mean size, skew, min_count. Between them they take every path of the search.
    "tiny": (12, 7, 3, 0.0, 1),
    "few items": (300, 12, 5, 0.7, 4),
    "merged": (1200, 14, 11, 0.4, 60),
    "sparse": (1500, 160, 4, 0.9, 2),
    "deep rows": (3000, 400, 6, 0.8, 3),
    "wide and dense": (700, 70, 16, 0.5, 22),
}


def shop(shape, seed):
    """Seeded baskets with repeats, an empty one, and items that always come with another."""
    baskets, items, size, skew, min_count = SHAPES[shape]
    random = np.random.default_rng(seed)
    appeal = 1 / np.arange(1, items + 1) ** skew
    held = random.random((baskets, items)) < appeal * size / appeal.sum()
    for leader, follower in random.integers(items, size=(3, 2)):
        held[:, follower] |= held[:, leader]
    held[random.integers(baskets, size=baskets // 20)] = held[random.integers(baskets, size=baskets // 20)]
    held[0] = False
    names = random.permutation(items)
    return [names[row].tolist() for row in held], min_count

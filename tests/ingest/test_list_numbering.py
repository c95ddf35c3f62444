"""Lists are numbered from their MessagePack, in which each kind and length of value looks different."""

from datetime import datetime
from enum import Enum

import numpy as np
import pytest

import basket
from basket.ingest import list_numbering
from basket.ingest.list_numbering import number_lists

NUMBERS = [
    sign * 2**power + step for sign in (1, -1) for power in (0, 5, 7, 8, 16, 32, 62) for step in (-1, 0)
]
TEXTS = [
    start + "a" * size + end for size in (0, 6, 7, 14, 30, 254, 300) for start in "xy" for end in ("", "é")
]


def lists_of(values, sizes):
    random = np.random.default_rng(0)
    return [[values[n] for n in random.integers(len(values), size=size)] for size in sizes]


@pytest.mark.parametrize("values", [NUMBERS, TEXTS, [*NUMBERS, *TEXTS, "", None, 1.5, 2**64 - 1]])
def test_equal_items_share_a_number_in_the_order_of_appearance(values, monkeypatch):
    monkeypatch.setattr(list_numbering, "_CHUNK", 50)
    lists = lists_of(values, [0, 1, 15, 16, 3, 0, 70_000, *[2] * 300, 0])
    sizes, numbers, items = number_lists(lists)
    flat = [item for row in lists for item in row]
    assert sizes.tolist() == list(map(len, lists))
    assert items == list(dict.fromkeys(flat))
    assert [items[number] for number in numbers] == flat


def test_more_lists_than_two_bytes_count():
    assert number_lists([[]] * 70_000 + [["a"]]).items == ["a"]


def test_items_that_are_written_alike_stay_apart():
    fruit, leek = Enum("Fruit", "apple"), Enum("Vegetable", "leek")
    assert basket.read([[fruit.apple, leek.leek]]).to_lists() == [["Fruit.apple", "Vegetable.leek"]]


@pytest.mark.parametrize(
    ("lists", "expected"),
    [
        ([{"a"}, frozenset("a"), ("b",)], [["a"], ["a"], ["b"]]),
        ([[1], iter([2]), np.array([1]), []], [[1], [2], [1], []]),
        ([[np.int64(3), 3.0], [True]], [[3], [1]]),
        ([[1, "1"], [2**70]], [["1"], [str(2**70)]]),
        ([[datetime(2025, 1, 2)]], [["2025-01-02 00:00:00"]]),
    ],
)
def test_other_kinds_of_list_and_item(lists, expected):
    assert basket.read(lists).to_lists() == expected

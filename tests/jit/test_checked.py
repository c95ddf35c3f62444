"""The mode that checks raw addresses holds for a whole process, so these tests start one."""

import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

import basket
from basket.jit.decorators import kernel
from basket.jit.machine import copy, int32s
from basket.jit.memory import address
from basket.mining.search import worker


@kernel
def increment(start: int, index: int) -> None:
    int32s(start)[index] += 1


@kernel
def copy_four_bytes(start: int, roomy: bool) -> None:
    copy(start, start + 4, 4, roomy)


def strays():
    """The size of each access that is reported. The arena lies within a larger block, so none does harm."""
    arena = np.frombuffer(bytearray(256), np.int32, count=8, offset=64)
    start, sizes = address(arena), []
    calls = [(increment, index) for index in (0, 7, 8, -1)] + [
        (copy_four_bytes, False),
        (copy_four_bytes, True),
    ]
    for function, argument in calls:
        try:
            function(start, argument)
        except IndexError as error:
            sizes.append(int(str(error).split()[2]))
    return sizes


def mine():
    """The sizes of results that take every route: rows and bitsets, merged baskets, and ids of each width."""
    random, sizes = np.random.default_rng(0), []
    for count, shares, min_count, as_id in (
        (1500, np.linspace(0.8, 0.5, 16), 60, int),
        (3000, 0.5 / np.arange(1, 300), 3, "sku-{}".format),
        (40, np.linspace(1, 0.05, 14), 1, "sku-{}".format),
    ):
        holds = random.random((count, len(shares))) < shares
        baskets = basket.read([list(map(as_id, np.flatnonzero(row).tolist())) for row in holds])
        for kind in ("all", "generators", "closed", "maximal"):
            sizes.append(len(basket.frequent_itemsets(baskets, min_count=min_count, kind=kind)))
        for options in ({}, {"drop_redundant": True}, {"consequent": [as_id(1)]}):
            sizes.append(len(basket.association_rules(baskets, min_count=2 * min_count, **options)))
        money = random.integers(-3, 9, len(baskets.codes)).astype(np.float32)
        sizes.append(
            len(basket.high_utility_itemsets(replace(baskets, values={"revenue": money}), top_k=300))
        )
    return sizes


def mine_in_tight_arenas():
    worker._FIRST_BYTES = 64  # they then grow only as far as the kernels ask
    return mine()


def checked(function):
    script = f"from tests.jit.test_checked import *; print({function.__name__}())"
    done = subprocess.run(
        [sys.executable, "-c", script],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"BASKET_CHECK_ADDRESSES": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_an_access_outside_every_arena_is_an_error():
    assert checked(strays) == "[4, 4, 32]"


def test_the_miner_stays_within_its_arenas():
    sizes = mine()
    assert min(sizes) > 0
    assert checked(mine_in_tight_arenas) == str(sizes)

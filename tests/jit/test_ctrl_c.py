"""Each piece of work here would take minutes or more. The process that runs it sends itself Ctrl-C."""

import subprocess
import sys
from textwrap import dedent

import pytest

PRELUDE = """
import os, signal, threading, time
import numpy as np, basket

def dense(baskets, items, share):
    holds = np.random.default_rng(0).random((baskets, items)) < share
    return basket.read([np.flatnonzero(row).tolist() for row in holds])

def interrupted(work, after=0.4):
    threading.Timer(after, os.kill, [os.getpid(), signal.SIGINT]).start()
    try:
        work()
    except KeyboardInterrupt:
        return "stopped"

basket.association_rules(dense(700, 70, 0.1), min_count=5)  # compiles
"""


@pytest.mark.skipif(sys.platform == "win32", reason="a process cannot send itself Ctrl-C here")
@pytest.mark.parametrize("threads", ["1", "2"])
def test_mining_stops_and_can_start_again(monkeypatch, threads):
    monkeypatch.setenv("BASKET_THREADS", threads)
    script = """
        baskets = dense(3000, 120, 0.6)
        for kind in ("all", "closed", "maximal"):
            print(interrupted(lambda: basket.frequent_itemsets(baskets, min_count=30, min_len=14, kind=kind)))
        alike = basket.read([list(range(20))] * 3)
        options = {"min_count": 1, "drop_redundant": True, "max_consequent": 20}
        print(interrupted(lambda: basket.association_rules(alike, **options), after=1))
        print(len(basket.frequent_itemsets(baskets, min_count=1500)))
    """
    command = [sys.executable, "-c", PRELUDE + dedent(script)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=90)
    assert done.stdout.split() == ["stopped"] * 4 + ["120"], done.stderr

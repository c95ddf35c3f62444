"""A library leaves its host process alone."""

import subprocess
import sys
from pathlib import Path

SCRIPT = """
import gc, os, sys
import numba, polars, threadpoolctl  # what these do on import is their own affair

def state():
    return dict(os.environ), gc.isenabled(), gc.get_threshold(), gc.get_freeze_count()

os.environ["BASKET_THREADS"] = "2"
gc.disable()
before, young = state(), []

import basket
from basket.compat import mlxtend

baskets = basket.read(sys.argv[1])
basket.association_rules(baskets, min_count=20)
mlxtend.association_rules(mlxtend.fpgrowth(basket.to_one_hot(baskets, "pandas"), 0.01))
basket.run_job(sys.argv[2], dry_run=True)
assert state() == before, (state()[1:], os.environ.items() ^ before[0].items())
assert any(each is young for each in gc.get_objects(generation=0)), "the host's objects were made old"
"""


def test_calls_leave_the_environment_and_the_collector_as_they_were(tmp_path):
    orders = Path(__file__).parents[2] / "data" / "synthetic-orders.csv"
    job = tmp_path / "job.toml"
    job.write_text(f"model = 'model'\nthreads = 1\n[source]\nfiles = ['{orders}']\n")
    done = subprocess.run([sys.executable, "-c", SCRIPT, orders, job], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr

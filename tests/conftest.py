"""Fixtures for all tests. Outside data lives beside the checkout, in `../shared`."""

import logging
import os
import subprocess
import sys
import warnings
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

from basket.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    folder = Path(os.environ.get("BASKET_SHARED", Path(__file__).parents[2] / "shared"))
    if not (folder / "data").is_dir():
        pytest.skip("the public data sets are not in ../shared")
    return folder


@pytest.fixture(scope="session")
def cli():
    """Run the real command, and return the finished process."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "basket", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, timeout=300, **options)

    return run


@pytest.fixture
def run(capsys, monkeypatch):
    """The command in this process, which saves a second of imports each time."""
    log = logging.getLogger("basket")
    level = log.level
    warnings.filterwarnings("ignore", "Cyclopts application invoked without tokens")
    monkeypatch.setattr(log, "propagate", log.propagate)

    def run(*arguments, status=0):
        monkeypatch.setattr(log, "handlers", [])
        monkeypatch.setattr(sys, "argv", ["basket", *map(str, arguments)])
        try:
            code = main()
        except SystemExit as ended:
            code = ended.code
        out, err = capsys.readouterr()
        assert (code or 0) == status, err
        return SimpleNamespace(out=out, err=err)

    yield run
    log.setLevel(level)


def pytest_sessionfinish(session):
    """With BASKET_NO_SKIPS set, as in CI, a skipped test fails the run."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("BASKET_NO_SKIPS") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED

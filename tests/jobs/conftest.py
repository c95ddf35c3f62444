import logging
import sys
import warnings
from pathlib import Path
from shutil import copytree
from types import SimpleNamespace

import pytest

import basket
from basket.cli import main

SAMPLE = Path(__file__).parents[2] / "data" / "synthetic-orders.csv"
JOB = """
model = "model"
[source]
files = "orders.csv"
[[export]]
output = "tables"
tables = "rules"
[[export]]
output = "sqlite:///shop.db"
tables = ["rules", "also-bought"]
"""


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


@pytest.fixture(scope="session")
def first_night(tmp_path_factory):
    """A folder in which `JOB` has run once. Tests change a copy of it, `shop`."""
    folder = tmp_path_factory.mktemp("first-night")
    (folder / "orders.csv").write_bytes(SAMPLE.read_bytes())
    (folder / "job.toml").write_text(JOB)
    basket.run_job(folder / "job.toml")
    return folder


@pytest.fixture
def shop(first_night, tmp_path, monkeypatch):
    monkeypatch.chdir(copytree(first_night, tmp_path / "shop"))
    return Path.cwd()


@pytest.fixture
def contents(shop):
    """Every file of the shop that others read."""

    def read():
        files = [path for path in shop.rglob("*") if path.is_file() and path.parent.name != "runs"]
        return {path: path.read_bytes() for path in files if path.suffix != ".lock"}

    return read

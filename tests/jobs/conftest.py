from pathlib import Path
from shutil import copytree

import pytest

import basket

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

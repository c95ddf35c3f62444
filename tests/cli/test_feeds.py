import pytest

import basket
from basket.model import store
from basket.model.state import read_merchandising
from tests.jobs.conftest import SAMPLE


@pytest.fixture(scope="module")
def version():
    return basket.build(SAMPLE, tune=False).version


@pytest.fixture
def folder(version, tmp_path):
    return store.publish(tmp_path / "model", version.tables, version.info).folder


@pytest.mark.parametrize(
    ("header", "cells"),
    [("stock", ["3"] * 50 + ["0"] * 50), ("stock", ["0"] * 100), ("price", ["2.50"] * 100)],
)
def test_a_feed_that_is_cut_at_a_rows_end_replaces_nothing(run, folder, tmp_path, header, cells):
    lines = [f"id,{header}\n", *(f"P{n},{cell}\n" for n, cell in enumerate(cells))]

    def feed(rows, *flags, status=0):
        (tmp_path / "feed.csv").write_text("".join(lines[: 1 + rows]))
        return run("merchandise", "feed", folder, tmp_path / "feed.csv", "--replace", *flags, status=status)

    feed(100)
    feed(98)  # two products have left the range
    before = read_merchandising(folder)
    assert "looks cut short" in feed(50, status=2).err
    assert read_merchandising(folder) == before
    feed(50, "--force")
    assert read_merchandising(folder) != before


def test_a_piped_feed_is_checked_too(cli, folder):
    done = cli("merchandise", "feed", folder, "-", input="id,price\nCOF-1001,4.50\nCOF-1002,6")
    assert (done.returncode, read_merchandising(folder).prices) == (2, {})
    assert "middle of its last row" in done.stderr

"""The three users' jobs, with no tool but pytest. `.ci/platforms` runs them elsewhere too."""

import json
import re
import sqlite3
import subprocess
import sys
import time
import zipfile
from contextlib import closing, suppress
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import polars as pl
import pytest

import basket
from basket.exports import read_table

SAMPLE = Path(__file__).parents[2] / "data/synthetic-orders.csv"


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    printed = subprocess.check_output([sys.executable, "-m", "basket", "demo", "--orders=3000", "-o", folder])
    assert b"found 10 of the 10 bundles" in printed
    return folder


def test_rules_have_the_counts_that_sets_give():
    baskets = basket.read(SAMPLE)
    holders = {}
    for number, items in enumerate(baskets.to_lists()):
        for item in items:
            holders.setdefault(item, set()).add(number)
    pairs = {(a, b): len(holders[a] & holders[b]) for a in holders for b in holders if a != b}
    rules = basket.association_rules(baskets, min_count=5, min_confidence=0)
    found = {(*left, *right): n for left, right, n in rules["antecedent", "consequent", "count"].rows()}
    frequent = {pair: count for pair, count in pairs.items() if count >= 5}
    assert frequent and {items: count for items, count in found.items() if len(items) == 2} == frequent


def test_reports(demo, run):
    assert "Dripper" in (demo / "report.html").read_text("utf-8")
    run("report", demo / "model", "-o", demo / "report.xlsx")
    with zipfile.ZipFile(demo / "report.xlsx") as workbook:
        assert any(b"Dripper" in workbook.read(name) for name in workbook.namelist())


def test_exports_replace_earlier_ones(demo, run):
    rules = basket.load(demo / "model").rules.height
    for target in [demo / "rules.csv", demo / "rules.parquet", f"sqlite:///{demo / 'shop.db'}"] * 2:
        run("export", demo / "model", "rules", "-o", target)
    with closing(sqlite3.connect(demo / "shop.db")) as database:
        (stored,) = database.execute("SELECT count(*) FROM basket_rules").fetchone()
    assert (
        read_table(demo / "rules.csv").height == read_table(demo / "rules.parquet").height == stored == rules
    )


def test_workbooks_and_legacy_encodings_are_read(tmp_path):
    lines = pl.DataFrame({"order": [1, 1, 2], "item": ["Crème brûlée", "Käse", "Thé glacé"]})
    lines.write_excel(tmp_path / "orders.xlsx")
    (tmp_path / "orders.csv").write_text(lines.write_csv(), "cp1252")
    for name in ("orders.xlsx", "orders.csv"):
        assert set(basket.read(tmp_path / name).catalogue["item"]) == set(lines["item"])


def test_the_service_answers_and_follows_an_erasure(demo, run):
    model, opener = basket.load(demo / "model"), build_opener(ProxyHandler({}))
    command = [sys.executable, "-m", "basket", "serve", demo / "model", "--port=0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as service:
        try:
            url = next(found[1] for line in service.stderr if (found := re.search(rb"at (http\S+)", line)))

            def reply_with(text, path):
                for _ in range(600):
                    with suppress(OSError), opener.open(url.decode() + path, timeout=60) as reply:
                        if text in (body := reply.read().decode()):
                            return body
                    time.sleep(0.1)
                pytest.fail(f"{path} never had {text}")

            reply = json.loads(reply_with("recommendations", "/v1/also-bought?item=COF-1008"))
            served = [each["id"] for each in reply["recommendations"]]
            assert served == [each.item for each in model.also_bought("COF-1008")]
            run("erase", demo / "model", model.version.tables["histories.rows"]["text"][0])
            erased = basket.load(demo / "model").version.id
            assert erased != model.version.id
            reply_with(erased, "/metrics")
        finally:
            service.terminate()

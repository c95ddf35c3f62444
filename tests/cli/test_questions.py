"""The commands for a shop's questions print what the functions return."""

import json
from xml.etree import ElementTree

import polars as pl
import pytest

import basket
from basket.demo import generate_shop


@pytest.fixture(scope="module")
def orders(tmp_path_factory):
    path = tmp_path_factory.mktemp("shop") / "orders.csv"
    lines = generate_shop(orders=4000).lines
    lines.with_columns(Shift=pl.col("order_date").dt.hour() // 12).write_csv(path)
    return path


@pytest.fixture(scope="module")
def baskets(orders):
    return basket.read(orders, segments="Shift")


@pytest.mark.parametrize(
    ("words", "ask"),
    [
        (
            "categories --level item,category --min-count 150",
            lambda b: basket.category_rules(b, ["item", "category"], min_count=150),
        ),
        ("segments --by Shift --top-k 5", lambda b: basket.segment_rules(b, "Shift", top_k=5)),
        (
            "changes --split 2025-09 --min-count 40",
            lambda b: basket.rule_changes(b, split="2025-09", min_count=40),
        ),
        ("substitutes --max-ratio 0.8", lambda b: basket.substitutes(b, max_ratio=0.8)),
        ("later --level category --within 30", lambda b: basket.bought_later(basket.roll_up(b), within=30)),
        ("offers --discount 0.05 --uptake 0.2", lambda b: basket.offers(b, 0.05, uptake=0.2)),
        ("delisting --basket-loss 0.3", lambda b: basket.delisting(b, basket_loss=0.3)),
        ("segment-items --by Shift --level category", lambda b: basket.segment_items(b, "Shift", "category")),
    ],
    ids=lambda words: words.split()[0] if isinstance(words, str) else "",
)
def test_json_is_the_functions_table(run, orders, baskets, words, ask):
    done = run(*words.split(), orders, "--json")
    assert json.loads(done.out) == ask(baskets).to_dicts() != []


def test_saved_rules_are_compared_between_two_files(run, orders, baskets, tmp_path):
    basket.write_table(basket.association_rules(baskets, top_k=4), tmp_path / "rules.csv")
    done = run("changes", orders, "--later", orders, "--rules", tmp_path / "rules.csv")
    assert done.err.endswith("0 new, 0 rose, 4 held, 0 fell, 0 gone.\n")
    assert any(name in done.out for name in baskets.catalogue["name"])


def test_a_mistake_is_one_sentence(run, orders):
    done = run("segments", orders, "--by", "Shifd", status=2)
    assert done.out == ""
    assert "did you mean 'Shift'" in done.err.splitlines()[-1]


def test_one_hot_file(run, orders, baskets, tmp_path):
    run("matrix", orders, "-o", tmp_path / "m.parquet")
    assert pl.read_parquet(tmp_path / "m.parquet").equals(
        baskets.orders.select("order").hstack(basket.to_one_hot(baskets))
    )
    assert "among the files to read" in run("matrix", orders, "-o", orders, status=2).err


def test_rules_as_pmml(run, orders, tmp_path):
    run("rules", orders, "--top-k", 6, "-o", tmp_path / "rules.pmml")
    assert len(ElementTree.parse(tmp_path / "rules.pmml").findall(".//{*}AssociationRule")) == 6

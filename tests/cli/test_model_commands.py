"""demo, build, recommend, export and merchandise, through the command's own entry point."""

import json
import shlex
import shutil
from pathlib import Path

import polars as pl
import pytest

import basket
from basket.exports import read_table
from basket.model.state import Merchandising, read_merchandising

SAMPLE = Path(__file__).parents[2] / "data" / "synthetic-orders.csv"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return basket.build(SAMPLE, tmp_path_factory.mktemp("built") / "model").version.folder


@pytest.fixture
def folder(built, tmp_path):
    return shutil.copytree(built, tmp_path / "model")


def recommended(run, folder, *flags):
    return [row["item"] for row in json.loads(run("recommend", folder, "--json", *flags).out)]


def test_the_demo_finds_its_bundles_and_names_commands_that_work(cli, run, tmp_path):
    demo = cli("demo", "--orders", 3000, "-o", tmp_path / "my demo")
    assert demo.returncode == 0, demo.stderr
    assert "found 10 of the 10 bundles" in demo.stdout
    commands = [shlex.split(line)[3:] for line in demo.stdout.partition("Next, try:\n")[2].splitlines()]
    tried = [run(*command) for command in commands if command[0] in ("recommend", "rules", "export")]
    assert len(tried) == 3
    assert "Dripper" in (tmp_path / "my demo" / "report.html").read_text("utf-8")
    assert "Gooseneck Kettle" in tried[0].out


def test_build_takes_reading_and_building_flags(run, tmp_path):
    done = run(
        "build", SAMPLE, "-o", tmp_path / "m", "--exclude-items", "COF-1009", "--scores", "llr", "--json"
    )
    model = basket.load(tmp_path / "m")
    assert json.loads(done.out)["model"] == model.version.id
    assert model.resolve("COF-1009") is None
    assert "llr" in model.methods["also_bought"]
    assert "order_id" in done.err


def test_build_refuses_a_used_folder_before_it_reads(run, tmp_path):
    (tmp_path / "notes.txt").touch()
    assert "notes.txt" in run("build", "no-such-file.csv", "-o", tmp_path, status=2).err


def test_recommend_prints_names_reasons_and_the_total(run, built):
    printed = run("recommend", built, "--item", "COF-1008").out
    for text in ("Frequently bought together", "Alder Paper Filters (COF-1009)", "All 3 together", "of the"):
        assert text in printed


@pytest.mark.parametrize(
    ("flags", "lookup"),
    [
        ("--item COF-1008 --using jlh -k 3", lambda m: m.also_bought("COF-1008", 3, "jlh")),
        ("--item COF-1008 --item TEA-1011", lambda m: m.complete_cart(["COF-1008", "TEA-1011"])),
        ("--item COF-1008 --customer C10001", lambda m: m.complete_cart(["COF-1008"], customer="C10001")),
        ("--customer C10009", lambda m: m.for_customer("C10009") + m.buy_again("C10009")),
        ("--viewed COF-1008", lambda m: m.complete_cart([], viewed=["COF-1008"])),
        ("--category Tea --max-price 10", lambda m: m.best_sellers(category="Tea", max_price=10)),
    ],
)
def test_recommend_answers_as_the_model_does(run, built, flags, lookup):
    assert recommended(run, built, *flags.split()) == [each.item for each in lookup(basket.load(built))] != []


@pytest.mark.parametrize("typed", ["COF1008", "cof-1008", "dripper"])
def test_an_unknown_item_gets_the_fallback_and_close_matches(run, built, typed):
    done = run("recommend", built, "--item", typed)
    assert "(fallback)" in done.out
    assert "Alder Pour-Over Dripper (COF-1008)" in done.err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("recommend {} --lookup buy-again", "needs --customer"),
        ("recommend {} --lookup trending --item X", "no use for --item"),
        ("recommend {}/nowhere", "no model"),
        ("export {} ruls -o out", "did you mean 'rules'"),
        ("export {} rules itemsets -o out.csv", "give a folder"),
        ("export {} -o out.doc", "tells no format"),
        ("export {} rules -o out --format elasticsearch", "export rules in another"),
        ("export {} rules -o out --category Tea", "filters are for recommendations"),
        ("export {0} -o {0}/tables", "inside the model folder"),
        ("merchandise unblock {} COF-1008", "no such block"),
        ("merchandise pin {}", "ITEMS is missing"),
    ],
)
def test_a_mistake_is_one_sentence(run, built, arguments, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (sentence,) = run(*[part.format(built) for part in arguments.split()], status=2).err.splitlines()
    assert cause in sentence
    assert not list(tmp_path.iterdir())


def test_export_writes_the_usual_tables_and_no_customers(run, built, tmp_path):
    run("export", built, "-o", tmp_path)
    names = {path.stem for path in tmp_path.iterdir()}
    assert names == {"rules", "itemsets", "catalogue", "also-bought", "bought-together"}
    model = basket.load(built)
    assert read_table(tmp_path / "rules.csv").to_dicts() == model.rules.to_dicts()
    lists = read_table(tmp_path / "also-bought.csv").filter(item="COF-1008")
    assert lists.select("recommendation", "name").rows() == [
        (r.item, r.name) for r in model.also_bought("COF-1008")
    ]


def test_export_takes_the_table_from_the_files_name(run, built, tmp_path):
    run("export", built, "-o", tmp_path / "buy_again.parquet", "-k", 2, "--reasons")
    table = pl.read_parquet(tmp_path / "buy_again.parquet")
    assert {"customer", "reason"} <= set(table.columns)
    assert table["rank"].max() == 2


def test_export_as_pmml_writes_the_tables_that_it_can_hold(run, built, tmp_path):
    run("export", built, "-o", tmp_path, "--format", "pmml")
    assert {path.name for path in tmp_path.iterdir()} == {"rules.pmml", "itemsets.pmml"}
    assert "<AssociationRule " in (tmp_path / "rules.pmml").read_text()


def test_export_for_elasticsearch_has_a_document_for_every_item(run, built, tmp_path):
    run("export", built, "-o", tmp_path, "--format", "elasticsearch")
    lines = [json.loads(line) for line in (tmp_path / "bought-together.ndjson").read_text().splitlines()]
    documents = {
        action["index"]["_id"]: document for action, document in zip(lines[::2], lines[1::2], strict=True)
    }
    assert len(documents) == 100
    assert {each["recommendation"] for each in documents["COF-1008"]["recommendations"]} == {
        "COF-1009",
        "COF-1010",
    }


@pytest.mark.parametrize(
    "hide", ["block {} COF-1009", "stock {} --out COF-1009", "block {} COF-1009 --for COF-1008"]
)
def test_merchandising_holds_in_recommend_and_export(run, folder, tmp_path, hide):
    def exported(*flags):
        run("export", folder, "-o", tmp_path / "out", *flags)
        rules, itemsets, *lists = (
            read_table(tmp_path / "out" / f"{name}.csv")
            for name in ("rules", "itemsets", "also-bought", "bought-together")
        )
        offers = [
            rules.filter(pl.col("antecedent").list.contains("COF-1008"))["consequent"].explode(),
            itemsets.filter(pl.col("items").list.contains("COF-1008"))["items"].explode(),
            *(each.filter(item="COF-1008")["recommendation"] for each in lists),
        ]
        assert all("COF-1010" in each for each in offers[1:])
        return {"COF-1009" in each for each in offers}

    run("merchandise", *[part.format(folder) for part in hide.split()])
    assert "COF-1009" not in recommended(run, folder, "--item", "COF-1008")
    assert exported() == {False}
    assert exported("--no-merchandising") == {True}


def test_each_change_shows_and_can_be_undone(run, folder):
    def merchandise(*commands):
        return [run("merchandise", name, folder, *rest) for name, *rest in map(str.split, commands)][-1]

    merchandise("pin BAR-1061 --for COF-1008", "pin BAT-1081", "price BAR-1061 1.5", "stock --out TEA-1011")
    assert "'NEW-1'" in merchandise("block NEW-1").err
    assert recommended(run, folder, "--item", "COF-1008", "--lookup", "also-bought")[:2] == [
        "BAR-1061",
        "BAT-1081",
    ]
    assert len(merchandise("show").out.splitlines()) == 6
    merchandise("unpin BAR-1061 --for COF-1008", "unpin BAT-1081", "price BAR-1061", "stock --in TEA-1011")
    merchandise("unblock NEW-1")
    assert read_merchandising(folder) == Merchandising(in_stock=frozenset({"TEA-1011"}))


def test_a_feed_adds_to_earlier_ones_or_replaces_them(run, folder, tmp_path):
    for item, flags, expected in [("a", [], "a"), ("b", [], "ab"), ("c", ["--replace"], "c")]:
        (tmp_path / "feed.csv").write_text(f"id,stock,price\n{item},0,2.50\n")
        run("merchandise", "feed", folder, tmp_path / "feed.csv", *flags)
        state = read_merchandising(folder)
        assert state.out_of_stock == state.prices.keys() == set(expected)


def test_an_export_replaces_its_own_catalogue_but_not_the_shops(run, built, tmp_path):
    own = tmp_path / "catalogue.csv"
    own.write_text("sku,name\n1,Tea\n")
    assert "not an earlier export" in run("export", built, "-o", tmp_path, status=2).err
    assert [(path, path.read_text()) for path in tmp_path.iterdir()] == [(own, "sku,name\n1,Tea\n")]
    own.unlink()
    for _ in range(2):
        run("export", built, "-o", tmp_path)
    assert "COF-1001" in own.read_text()

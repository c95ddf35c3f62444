"""One customer is marked in every field that a shop has, and every output is searched for the mark."""

import io
import json
import re
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest

import basket
from basket.data.partitions import Partitions
from basket.jobs import engines
from basket.jobs.job_file import read_job
from basket.model import building, store
from basket.model.erasures import erasures_file, without_erased
from basket.settings.building import BuildSettings
from tests.service.conftest import running

SAMPLE = Path(__file__).parents[2] / "data" / "synthetic-orders.csv"
MARK = re.compile("zqmark", re.IGNORECASE)
JANE, ONE_OFF = "Jane.Zqmark@example.invalid", "Custom order for Jane Zqmark, 12 Elm St"
READ = {
    "where": ["customer_id!=left.zqmark@example.invalid", "recipient!=Bo Zqmark"],
    "exclude_customers": ["ZQMARK-77"],
    "exclude_items": ["Sample for Al Zqmark"],
    "segments": ["recipient"],
}
JOB = """
model = "model"
[source]
files = "orders.csv"
[read]
{read}
[build]
histories = "{histories}"
tune = false
[report]
output = ["out/report.html", "out/report.xlsx", "out/report.graphml"]
[[export]]
output = "out/csv"
[[export]]
output = "out/parquet"
format = "parquet"
[[export]]
output = "out/json"
format = "json"
[[export]]
output = "out/rules.pmml"
[[export]]
output = "out/bulk.ndjson"
tables = "also-bought"
format = "elasticsearch"
[[export]]
output = "sqlite:///out/shop.db"
"""


def marked_orders():
    """Jane orders her own item each week, often enough for rules. The other marks are on dropped lines."""
    orders = pl.read_csv(SAMPLE, infer_schema=False).with_columns(recipient=pl.lit("A shopper"))
    usual = orders.row(-1, named=True) | {"status": "completed", "quantity": "1"}
    text = {"sku": None, "category": "For Zqmark"}
    lines = [
        {"order_id": f"9000{week:02}", "customer_id": JANE, **line}
        for week in range(20)
        for line in ({}, text | {"product_name": ONE_OFF})
    ]
    lines += [
        {"order_id": "910001", "customer_id": "left.zqmark@example.invalid"},
        {"order_id": "910002", "recipient": "Bo Zqmark"},
        {"order_id": "910003", "product_name": "Sample for Al Zqmark", **text},
        {
            "order_id": "910004",
            "product_name": "Card to cy.zqmark@example.invalid",
            "status": "cancelled",
            **text,
        },
        {"order_id": "910005", "order_date": "ask Zqmark"},
        *({"order_id": f"92000{n}", "customer_id": None, "recipient": "Di Zqmark"} for n in range(5)),
    ]
    return pl.concat([orders, pl.DataFrame([usual | line for line in lines], orders.schema)])


def text_of(path):
    """Whatever a file holds, unpacked."""
    if path.suffix == ".parquet":
        table = pl.read_parquet(path)
        enums = [c.explode().dtype for c in table if c.dtype == pl.List] + table.dtypes
        names = [str(kind.categories.to_list()) for kind in enums if kind == pl.Enum]
        return table.write_json() + "".join(names)
    if path.suffix == ".xlsx":
        with zipfile.ZipFile(path) as book:
            return "".join(book.read(name).decode(errors="replace") for name in book.namelist())
    return path.read_bytes().decode(errors="replace")


def marked(*folders):
    files = [path for folder in folders for path in Path(folder).rglob("*") if path.is_file()]
    assert files
    return sorted({path.name for path in files if MARK.search(text_of(path))})


def write_job(histories, read=READ):
    options = "\n".join(f"{name} = {json.dumps(value)}" for name, value in read.items())
    Path("job.toml").write_text(JOB.format(read=options, histories=histories))


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("BASKET_CUSTOMER_KEY", "a key for the tests alone")
    marked_orders().write_csv("orders.csv")
    Path("out").mkdir()
    return tmp_path


@pytest.fixture
def stored_by_0_2(shop):
    """A model as it was stored before there was a gate, with the record of a failed run."""
    version = building.fit(basket.read("orders.csv", **READ), BuildSettings(tune=False), to_publish=True)
    read = READ | {"exclude_customers": 1, "keep_customers": 0, "keep_items": []}
    query = f"SELECT * FROM lines WHERE email <> '{JANE}' -- Zqmark asked"
    record = {"settings": {"read": read, "queries": {"orders": query}}, "failed_gates": []}
    store.publish("model", version.tables, {**version.info, "run": record | {"newest_order": None}})
    error = "No line is left (9 outside --where recipient!=Bo Zqmark); recipient holds 'Di Zqmark'."
    Path("model/runs").mkdir()
    Path("model/runs/20260101T000000Z-0.json").write_text(
        json.dumps(record | {"status": "failed", "error": error})
    )
    assert {"info.json", "catalogue.parquet", "rules.parquet", "20260101T000000Z-0.json"} < {*marked("model")}


def shown_by_commands(run):
    asked = [
        ("recommend", "model", "-k", 500, "--include-inactive"),
        ("recommend", "model", "--lookup", "trending", "-k", 500),
        ("recommend", "model", "--item", "COF-1001", "-k", 500),
        ("recommend", "model", "--item", "COF-1001", "-k", 500, "--using", "content"),
        ("recommend", "model", "--item", "Custom order"),
        ("recommend", "model", "--item", "Custom order for Jane Z, 12 Elm Str."),
        ("merchandise", "block", "model", "Custom order for"),
        ("versions", "list", "model"),
    ]
    return "".join(each.out + each.err for each in (run(*command) for command in asked))


def shown_without_a_key(folder):
    with running(folder, key=None) as server:
        paths = [
            "search?k=100",
            "search?q=custom",
            "search?q=elm",
            "best-sellers?k=100",
            "trending?k=100",
            "model",
        ]
        paths += [
            f"{route}?item=COF-1001&k=100" for route in ("also-bought", "bought-together", "cart", "rules")
        ]
        replies = [server.public.get(f"/v1/{path}").raise_for_status() for path in paths]
        replies.append(server.public.get("/metrics"))
    assert "COF-1001" in replies[0].text
    return "".join(reply.text for reply in replies) + server.log.read_text()


@pytest.mark.parametrize("histories", ["none", "hashed"])
def test_no_output_of_a_job_holds_the_mark(run, shop, histories):
    write_job(histories)
    done = run("run", "job.toml", "--json")
    assert not MARK.search(done.out + done.err + shown_by_commands(run))
    assert marked("model", "out") == []
    assert "withheld, as such text may name a person: 1." in done.err
    with closing(sqlite3.connect("out/shop.db")) as database:
        assert "(withheld" not in "".join(database.iterdump())


def test_a_failed_job_keeps_the_mark_out_of_its_log_and_record(run, shop):
    write_job("none", {"where": ["recipient=Nobody Zqmark"]})
    failed = run("run", "job.toml", status=2).err
    assert "--where recipient=..." in failed
    assert not MARK.search(failed + run("versions", "runs", "model").out)
    assert marked("model") == []


def test_by_default_only_the_histories_name_a_customer(run, shop):
    write_job("plain")
    assert not MARK.search(run("run", "job.toml").err)
    assert marked("model", "out") == ["histories.rows.parquet"]
    assert ONE_OFF not in str(basket.load("model").buy_again(JANE.lower()))
    assert not MARK.search(shown_without_a_key(shop / "model"))


def test_an_erased_customer_stays_away(run, shop, monkeypatch):
    write_job("plain")
    Path("job.toml").write_text(Path("job.toml").read_text() + '[[export]]\noutput = "out/for-customer.csv"')
    run("run", "job.toml")
    before = basket.load("model")
    assert "for-customer.csv" in marked("out")
    monkeypatch.setattr(
        "sys.stdin", io.TextIOWrapper(io.BytesIO(f"{JANE}\n\n{JANE.upper()}\nnobody\n".encode()))
    )
    assert "Found 1 of 2 ids." in run("erase", "model", "-").out
    assert marked("model") == []

    assert "Orders of erased customers are left out: 20." in run("run", "job.toml").err
    assert marked("model", "out") == []
    after = basket.load("model")
    assert after.version.info["orders"] == before.version.info["orders"] - 20
    lost = before.catalogue["revenue"].sum() - after.catalogue["revenue"].sum()
    assert lost == pytest.approx(40 * float(marked_orders()["unit_price"][-1]))
    assert not basket.build("orders.csv", "model", tune=False).knows_customer(JANE.lower())


def test_an_erasure_holds_for_orders_in_parts_and_during_a_build(run, shop, monkeypatch):
    fit = building._fit
    basket.build("orders.csv", "model", tune=False, histories="none")
    monkeypatch.setattr(building, "_fit", lambda *a, **k: (run("erase", "model", JANE), fit(*a, **k))[1])
    assert not basket.build("orders.csv", "model", tune=False).knows_customer(JANE.lower())

    write_job("plain", {})
    split = engines.read_spread(read_job("job.toml"), Partitions)
    assert len(without_erased(split, erasures_file("model").read())) == len(split) - 20


def test_an_erased_customer_leaves_the_ratings_and_the_customers_file(run, shop):
    rows = [
        (who, f"film {n}", (n + len(who)) % 5 + 1) for who in ("a", "bb", "ccc", "zqmark") for n in range(9)
    ]
    ratings = pl.DataFrame(rows, ["customer", "item", "rating"], orient="row")
    people = pl.DataFrame({"customer": ["a", "bb", "ccc", "zqmark", "new zqmark"], "country": "Peru"})
    assert basket.build(ratings, "model", customers=people).knows_customer("new zqmark")
    assert "Found 2 of 2 ids." in run("erase", "model", "zqmark", "new zqmark").out
    assert basket.build(ratings, "model", customers=people).knows_customer("a")
    assert marked("model") == []


def test_a_model_of_an_earlier_release_opens_whole_and_shows_no_mark(run, shop, stored_by_0_2):
    assert ONE_OFF in basket.load("model").catalogue["item"]
    run("report", "model", "-o", "out/report.html", "-o", "out/report.xlsx")
    for kind in ("csv", "parquet"):
        run("export", "model", "-o", f"out/{kind}", "--format", kind, "--no-merchandising")
    run("export", "model", "also-bought", "--format", "elasticsearch", "-o", "out/bulk.ndjson")
    assert marked("out") == []
    assert not MARK.search(shown_by_commands(run) + shown_without_a_key(shop / "model"))


def test_erasing_cleans_what_an_earlier_release_stored(run, stored_by_0_2):
    answers = basket.load("model").also_bought("COF-1008", using="content")
    assert "Found 1 of 1 id." in run("erase", "model", JANE).out
    assert marked("model") == []
    assert str(basket.load("model").also_bought("COF-1008", using="content")) == str(answers)


@pytest.mark.parametrize("histories", ["none", "hashed"])
def test_earlier_versions_follow_a_build_without_plain_histories(run, shop, stored_by_0_2, histories):
    basket.build("orders.csv", "model", histories=histories, tune=False)
    assert marked("model") == []
    run("versions", "rollback", "model")
    assert basket.load("model").knows_customer("C10001") == (histories == "hashed")

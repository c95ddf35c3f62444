import json
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

import polars as pl
import pytest

import basket
from basket.exports import read_table
from basket.jobs.records import read_runs
from basket.model import store
from basket.model.store_locks import running


def edit(file, change):
    Path(file).write_text(change(Path(file).read_text()))


def edit_orders(change):
    change(pl.read_csv("orders.csv", infer_schema=False)).write_csv("orders.csv")


def query(sql):
    with closing(sqlite3.connect("shop.db")) as connection:
        return connection.execute(sql).fetchall()


def test_a_run_publishes_the_model_and_its_tables_and_keeps_a_record(shop):
    model, (record,) = basket.load("model"), read_runs("model")
    assert read_table("tables/rules.csv").height == model.rules.height == record.rows["rules"]
    assert query("SELECT recommendation FROM basket_also_bought WHERE item = 'COF-1008' ORDER BY rank") == [
        (each.item,) for each in model.also_bought("COF-1008")
    ]
    assert json.loads(query("SELECT antecedent FROM basket_rules")[0][0]) == model.rules.row(0)[0]
    assert (record.status, record.version, record.rows["orders"]) == ("published", model.version.id, 980)
    assert record.inputs[0]["bytes"] == Path("orders.csv").stat().st_size
    assert record.quality["guests"] > record.quality["best_sellers"]
    assert {"read", "build", "publish"} <= record.seconds.keys()
    assert model.version.info["run"]["id"] == record.id


def shuffled(orders):
    """The same orders and products, but nothing goes with anything."""
    product = pl.struct("sku", "product_name", "category", "unit_price").shuffle(seed=1)
    return orders.with_columns(product.struct.unnest())


@pytest.mark.parametrize(
    ("change", "gates", "reason"),
    [
        (lambda orders: orders.head(2500), "", "Orders fell from 980 to"),
        (lambda orders: orders.head(4700), "", "The orders end on 2025-12-"),
        (lambda orders: orders.drop("status"), "", "status was 'status', now 'none'"),
        (lambda orders: orders.with_columns(customer_id=None), "", "Customers fell from 193 to 0"),
        (lambda orders: orders.tail(4250).reverse(), "", "months later"),
        (lambda orders: orders.with_columns(pl.col("quantity").cast(int) * 2), "", "Revenue per order rose"),
        (
            lambda orders: pl.concat([orders, orders.with_columns(pl.col("order_id") + "0")]),
            "",
            "The orders of 2025-02 to 2025-11 rose",
        ),
        (shuffled, "", "hit rate fell"),
        (lambda orders: orders, "min_orders = 1000", "There are 980 orders"),
    ],
)
def test_a_failed_gate_replaces_nothing(run, contents, change, gates, reason):
    edit_orders(change)
    edit("job.toml", lambda job: f"{job}[gates]\n{gates}")
    before = contents()
    assert reason in run("run", "job.toml", status=3).err
    assert contents() == before
    assert reason in run("versions", "runs", "model").out
    assert read_runs("model")[0].status == "refused"


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda new: new, None),
        (
            lambda new: new.with_columns(pl.col("unit_price").str.replace(".", "", literal=True)),
            "a typical line",
        ),
        (lambda new: new.with_columns(customer_id=None), "0% of them name a customer"),
        (lambda new: new.with_columns(pl.col("sku") + "-x"), "100% of their lines are of products"),
    ],
)
def test_new_orders_must_look_like_the_earlier_ones(run, shop, change, reason):
    orders = pl.read_csv("orders.csv", infer_schema=False)
    january = orders.filter(pl.col("order_date") >= "2025-12").with_columns(
        pl.col("order_id") + "9", pl.col("order_date").str.replace("2025-12", "2026-01")
    )
    pl.concat([orders, change(january)]).write_csv("orders.csv", include_bom=True)
    assert (reason or "checked") in run("run", "job.toml", "--dry-run", status=3 if reason else 0).err


def test_a_lost_month_is_refused_but_a_moving_period_is_not(run, shop):
    edit_orders(lambda orders: orders.filter(pl.col("order_date") >= "2025-01-20"))
    edit("orders.csv", lambda text: text + "7,2019-01-01 12:00:00,completed,,COF-1001,Beans,Coffee,9.95,1\n")
    run("run", "job.toml", "--dry-run")
    edit_orders(lambda orders: orders.filter(~pl.col("order_date").str.starts_with("2025-06")))
    assert "The orders of 2025-06 fell from" in run("run", "job.toml", "--dry-run", status=3).err


def test_a_file_that_is_newly_passed_over_is_refused_and_an_empty_one_named(run, shop):
    (folder := shop / "in").mkdir()
    text = Path("orders.csv").rename(folder / "2025.csv").read_text()
    edit("job.toml", lambda job: job.replace("orders.csv", "in") + '[read]\ncustomer = "customer_id"')
    (folder / "2026.csv").touch()
    assert re.search(r"WARNING \S+2026.csv is empty", run("run", "job.toml", "--dry-run").err)
    (folder / "2026.csv").write_text(text.replace("customer_id", "buyer"))
    assert "No orders can be read from" in run("run", "job.toml", "--dry-run", status=3).err


def test_an_export_that_is_cut_short_is_refused_even_on_the_first_night(run, shop):
    edit("orders.csv", lambda text: text[: text.rindex(",completed", 0, len(text) - 200)])
    assert "stops in the middle of a row" in run("run", "job.toml", status=3).err
    shutil.rmtree("model")
    run("run", "job.toml", status=3)


def test_a_file_that_has_lost_its_orders_is_refused(run, shop):
    (folder := shop / "in").mkdir()
    orders = pl.read_csv("orders.csv", infer_schema=False)
    for name, rows in orders.group_by(pl.col("order_id").str.ends_with("77")):
        rows.write_csv(folder / f"{name[0]}.csv")
    edit("job.toml", lambda job: job.replace("orders.csv", "in") + "[build]\ntune = false")
    run("run", "job.toml")
    (folder / "True.csv").write_text("")
    assert "held orders before" in run("run", "job.toml", status=3).err


def test_the_age_of_an_export_is_that_of_its_newest_order_in_the_past(run, shop):
    def add_order(number, days):
        day = datetime.now() + timedelta(days)
        line = f"{number},{day:%Y-%m-%d %H:%M:%S},completed,,COF-1001,Beans,Coffee,9.95,1\n"
        edit("orders.csv", lambda orders: orders + line)

    edit("job.toml", lambda job: job + "[gates]\nmax_age_days = 3")
    add_order(900001, days=400)
    assert "max_age_days is 3" in run("run", "job.toml", "--dry-run", status=3).err
    add_order(900002, days=-2)
    run("run", "job.toml", "--dry-run")


def test_force_is_on_the_record_and_a_rollback_undoes_it(run, shop):
    good, rules = store.current_id("model"), Path("tables/rules.csv").read_bytes()
    edit_orders(lambda orders: orders.head(1000))
    log = run("run", "job.toml", "--force").err
    assert all(re.match(r"\d{4}-\S+Z (INFO|WARNING) ", line) for line in log.splitlines())
    record = basket.load("model").version.info["run"]
    assert record["forced"]
    assert "Orders fell" in record["failed_gates"][0]
    assert re.search(r"orders +980 +\d{3}\n", run("versions", "compare", "model").out)

    run("versions", "rollback", "model")
    run("run", "job.toml", "--no-build")
    assert store.current_id("model") == good
    assert query("SELECT DISTINCT model FROM basket_tables") == [(good,)]
    assert Path("tables/rules.csv").read_bytes() == rules


def test_a_dry_run_writes_nothing(run, shop, contents):
    before = contents()
    run("run", "job.toml", "--dry-run")
    assert contents() == before
    for name in ("model", "tables"):
        shutil.rmtree(name)
    Path("shop.db").unlink()
    run("run", "job.toml", "--dry-run")
    assert sorted(path.name for path in shop.iterdir()) == ["job.toml", "orders.csv"]


@pytest.mark.parametrize(
    ("addition", "status", "message"),
    [
        ('[[export]]\noutput = "orders.csv"', 2, "among what the job reads"),
        ('[[export]]\noutput = "tables/rules.csv"', 2, "Two exports"),
        ('[report]\noutput = "model/report.html"', 2, "inside the model folder"),
        ('[[export]]\noutput = "more"\nusing = "jhl"', 2, "jlh"),
        ('[[export]]\noutput = "sqlite:///model/shop.db"', 2, "inside the model folder"),
        ('[build]\nhistories = "hashed"', 2, "BASKET_CUSTOMER_KEY"),
        ('[read]\nitem = "skew"', 2, "no column 'skew'"),
        ('[report]\noutput = "job.toml/report.html"', 5, "is a file"),
    ],
)
def test_a_dry_run_finds_mistakes(run, shop, addition, status, message):
    edit("job.toml", lambda job: job + addition)
    assert message in run("run", "job.toml", "--dry-run", status=status).err


def test_a_dry_run_meets_what_a_database_would_refuse(run, shop, contents):
    query("CREATE TRIGGER picky BEFORE INSERT ON basket_rules BEGIN SELECT raise(ABORT, 'not these'); END")
    before = contents()
    assert "not these" in run("run", "job.toml", "--dry-run", status=5).err
    assert contents() == before


def test_a_second_job_or_an_erasure_does_not_start(run, shop):
    with running(shop / "model"):
        assert "Another job" in run("run", "job.toml", status=4).err
        run("erase", "model", "anyone", status=4)


def test_the_threads_setting_reaches_polars_and_the_kernels(shop):
    edit("job.toml", lambda job: "threads = 3" + job)
    script = """if True:
        import basket, logging
        class Probe(logging.Handler):
            def emit(self, record):
                import polars, basket.jit.threads as own
                print(polars.thread_pool_size(), own.thread_count())
        logging.basicConfig(level="INFO", handlers=[Probe()])
        basket.run_job("job.toml", dry_run=True, build=False)
    """
    assert set(subprocess.check_output([sys.executable, "-c", script], text=True).split()) == {"3"}


# What others see changes only by a commit or a rename. The published model stands in for the learning.
KILLED_BEFORE_A_STEP = """
import os, signal, sys
import basket, basket.model.building
from adbc_driver_manager.dbapi import Connection

def step():
    global left
    if (left := left - 1) < 0:
        os.kill(os.getpid(), signal.SIGKILL)

def renaming(event, arguments):
    if event != "os.rename" or arguments[0] == arguments[1]:  # a file is tried by renaming it to itself
        return
    if "/runs/" not in str(arguments[1]) and "/tables/." not in str(arguments[1]):
        step()

left, commit = int(sys.argv[1]), Connection.commit
Connection.commit = lambda self: (step(), commit(self))
basket.model.building.build = lambda *_, **__: basket.load("model")
sys.addaudithook(renaming)
basket.run_job("job.toml")
"""


def test_a_job_killed_at_each_step_of_publishing_leaves_whole_tables_and_a_whole_model(shop):
    edit("job.toml", lambda job: "keep = 1" + job)
    rules, seen = basket.load("model").rules.height, []
    for steps in range(10):
        before = store.current_id("model"), query("SELECT DISTINCT model FROM basket_tables")
        job = subprocess.run([sys.executable, "-c", KILLED_BEFORE_A_STEP, str(steps)])
        if job.returncode != -signal.SIGKILL:
            break
        model, tables = basket.load("model"), query("SELECT DISTINCT model FROM basket_tables")
        assert model.also_bought("COF-1008")
        assert len(tables) == 1
        assert query("SELECT count(*) FROM basket_rules") == [(rules,)]
        assert read_table("tables/rules.csv").height == rules
        assert read_runs("model")[0].status == "unfinished"
        seen.append((tables != before[1], model.version.id != before[0]))
        if all(seen[-1]):
            break
    # Before the commit; before the file, the version and CURRENT are renamed; and while pruning.
    assert seen == [(False, False), *[(True, False)] * 3, (True, True)]
    assert basket.run_job("job.toml").version == store.version_ids("model")[0]
    assert len(store.version_ids("model")) == 1
    assert [path.name for path in Path("tables").iterdir()] == ["rules.csv"]

"""No command, call or job writes over an input, or into a model folder."""

import shutil
from pathlib import Path

import polars as pl
import pytest

import basket
from basket import guard
from basket.exports.drafts import drafted
from basket.jobs.job_file import read_job
from basket.jobs.outputs import Outputs
from basket.model import store
from tests.jobs.conftest import SAMPLE

SOURCE = "among the files to read"
INSIDE = "inside the model folder"


@pytest.fixture(autouse=True)
def new_process(first_night, monkeypatch):
    """Call it to forget what was read so far."""
    monkeypatch.setattr(guard, "_inputs", set())
    return guard._inputs.clear


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("export model -o orders.csv", SOURCE),
        ("export model -o link.csv", SOURCE),
        ("export model also-bought --format elasticsearch -o orders.csv", SOURCE),
        ("recommend model --item COF-1008 -o orders.csv", SOURCE),
        ("merchandise show model -o orders.csv", SOURCE),
        ("versions list model -o orders.csv", SOURCE),
        ("versions runs model -o orders.csv", SOURCE),
        ("remeasure tables/rules.csv orders.csv -o tables/rules.csv", SOURCE),
        ("rules orders.csv -o model/rules.csv", INSIDE),
        ("recommend model -o model/versions/best.csv", INSIDE),
        ("report model -o model/report.html", INSIDE),
        ("matrix orders.csv -o model/baskets.npz", INSIDE),
        ("export model -o sqlite:///model/shop.db", INSIDE),
        ("build orders.csv -o model/another", INSIDE),
        ("inspect orders.csv --job model/job.toml", INSIDE),
        ("demo -o model", INSIDE),
        ("demo -o .", "no demo's"),
    ],
)
def test_a_command_is_refused_and_changes_nothing(run, shop, contents, command, cause):
    """The shop is a copy, so the model must find its orders where they are now."""
    Path("link.csv").symlink_to("orders.csv")
    before, names = contents(), set(shop.rglob("*"))
    assert cause in run(*command.split(), status=2).err
    assert (contents(), set(shop.rglob("*"))) == (before, names)


def test_python_keeps_side_files_from_any_working_directory(shop, new_process, monkeypatch):
    pl.DataFrame({"sku": ["COF-1008"], "name": ["Dripper"]}).write_excel("products.xlsx")
    baskets = basket.read("orders.csv", catalogue="products.xlsx")
    with pytest.raises(basket.BasketError, match=SOURCE):
        basket.write_table(baskets.catalogue, "orders.csv")
    basket.build(baskets, "models/new", tune=False)
    new_process()
    monkeypatch.chdir("tables")
    model = basket.load(shutil.move("../models/new", "moved"))
    with pytest.raises(basket.BasketError, match=SOURCE):
        basket.report(model).save("../products.xlsx")
    with pytest.raises(basket.BasketError, match=SOURCE):
        basket.export(model, "../orders.csv")
    with pytest.raises(basket.BasketError, match=INSIDE):
        basket.write_table(model.rules, "moved/rules.csv")


def test_an_earlier_export_beside_the_orders_is_no_source(shop):
    Path("shop.db").unlink()
    Path("tables/rules.csv").write_text("a note\n")
    model = basket.build(shop, tune=False)
    assert basket.export(model, "tables", "rules") == {str(Path("tables/rules.csv")): model.rules.height}


def test_a_job_does_not_write_among_the_objects_that_it_reads(shop):
    job = 'model = "m"\n[source]\nfiles = "s3://shop/orders/"\n[[export]]\noutput = "s3://shop/orders/out"\n'
    Path("job.toml").write_text(job)
    with pytest.raises(basket.BasketError, match=SOURCE):
        Outputs(read_job("job.toml"))


def test_a_model_of_release_0_2_keeps_the_orders_that_it_names(run, tmp_path):
    version = basket.build(SAMPLE, tune=False).version
    report = {**version.info["report"], "sources": ["orders.csv"]}
    del report["files"]
    store.publish(tmp_path / "model", version.tables, {**version.info, "report": report})
    orders = shutil.copy(SAMPLE, tmp_path / "orders.csv")
    assert SOURCE in run("export", tmp_path / "model", "-o", orders, status=2).err


def test_a_demo_replaces_a_demo_but_no_other_report(run, tmp_path):
    (tmp_path / "report.html").write_text("mine")
    assert "no demo's" in run("demo", "-o", tmp_path, status=2).err
    for orders in (300, 400):
        run("demo", "-o", tmp_path / "demo", "--orders", orders, "--items", 100)
    assert len(store.version_ids(tmp_path / "demo/model")) == 2


def test_two_writers_of_one_file_keep_their_drafts_apart(tmp_path):
    file = tmp_path / "rules.csv"
    with drafted({file: lambda draft: draft.write_text("slow")}):
        with drafted({file: lambda draft: draft.write_text("quick")}):
            pass
        assert file.read_text() == "quick"
    assert [(path, path.read_text()) for path in tmp_path.iterdir()] == [(file, "slow")]

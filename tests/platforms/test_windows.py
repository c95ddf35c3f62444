"""What differs on Windows. Elsewhere, its encodings and refusals are imitated."""

import errno
import io
import json
import os
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import polars as pl
import pytest

import basket
from basket import cli, errors
from basket.exports.drafts import drafted
from basket.jobs.job_file import read_job
from basket.model import store, store_files, versions
from basket.settings.urls import scheme_of

ROOT = Path(__file__).parents[2]
BASKET = [sys.executable, "-m", "basket"]
WINDOWS = SimpleNamespace(platform="win32")
ORDERS = "order,item,Łódź\n1,tea,x\n1,pot,y\n2,tea,z\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("orders.csv").write_text(ORDERS, "utf-8")
    shutil.copytree(ROOT / "tests/model/format_1/model", "model", copy_function=shutil.copyfile)


@pytest.fixture
def held(monkeypatch):
    """Keeps a file open. Until it is closed, neither it nor its folder can be moved or replaced."""
    files = []

    def refusing(move):
        def call(source, target):
            places = {Path(source).absolute(), Path(target).absolute()}
            if any(places & {Path(f.name), Path(f.name).parent} for f in files if not f.closed):
                raise PermissionError(errno.EACCES, "Access is denied")
            move(source, target)

        return call

    if sys.platform != "win32":
        monkeypatch.setattr(store_files, "sys", WINDOWS)
        monkeypatch.setattr(os, "rename", refusing(os.rename))
        monkeypatch.setattr(os, "replace", refusing(os.replace))

    @contextmanager
    def hold(path, briefly=False):
        with Path(path).absolute().open("rb") as file, monkeypatch.context() as patch:
            files.append(file)
            if briefly:
                threading.Timer(0.5, file.close).start()
            else:
                patch.setattr(store_files, "_PAUSES", [])
            yield

    return hold


def publish():
    version = store.open_version("model")
    return store.publish("model", version.tables, version.info).id


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_a_pipe_gets_utf_8(flags, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    printed = subprocess.check_output([*BASKET, "inspect", "orders.csv", *flags])
    assert "Łódź" in (str(json.loads(printed)) if flags else printed.decode())


def test_a_closed_pipe_ends_the_command_quietly(monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    with subprocess.Popen([*BASKET, "versions", "prune", "model", "--keep=1"], stdout=-1, stderr=-1) as child:
        child.stdout.close()
        assert (child.stderr.read(), child.wait()) == (b"", 0)


def test_einval_is_a_closed_pipe_only_if_the_pipe_is_closed(monkeypatch):
    reader, writer = os.pipe()
    monkeypatch.setattr(cli, "sys", SimpleNamespace(stdout=SimpleNamespace(fileno=lambda: writer)))
    error = OSError(errno.EINVAL, "Invalid argument")
    assert not cli._is_closed_pipe(error)
    os.close(reader)
    assert cli._is_closed_pipe(error)
    os.close(writer)


def test_erase_reads_utf_8_and_refuses_the_rest(run, monkeypatch):
    def erase(data, status=0):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data), "cp1252"))
        return run("erase", "model", "-", status=status)

    for encoding in ("cp1252", "utf-16"):
        assert "not in UTF-8" in erase("c1-0\r\nJosé\r\n".encode(encoding), status=2).err
    assert "Found 1 of 2" in erase("c1-0\r\nJosé\r\n".encode("utf-8-sig")).out
    assert versions.erasures_file("model").read().among(basket.read([["José"]]).catalogue["item"]) == ["José"]


@pytest.mark.parametrize(
    ("word", "typed"),
    [
        (r"C:\shop\model", r"C:\shop\model"),
        (r"my demo\model", r'"my demo\model"'),
        ("R&D|it's", '"R&D|it\'s"'),
        ('12" pan & calc', "..."),
        ("$(calc)", "..."),
        ("%PATH%", "..."),
    ],
)
def test_suggestions_suit_cmd_and_powershell(word, typed, monkeypatch):
    monkeypatch.setattr(errors, "sys", WINDOWS)
    assert errors.for_shell("--item", word) == f"--item {typed}"


def test_publishing_waits_for_a_reader(held):
    with held("model/CURRENT", briefly=True):
        assert publish() == store.current_id("model")


def test_pruning_passes_over_a_version_that_is_open(held, run):
    oldest, in_use, current = store.current_id("model"), publish(), publish()
    with held(f"model/versions/{in_use}/rules.parquet"):
        done = run("versions", "prune", "model", "--keep", 1)
    assert oldest in done.out and f"{in_use} stays" in done.err
    versions.prune("model", 1)
    assert store.version_ids("model") == [current]


def test_erase_names_a_version_that_is_open_and_cleans_the_others(held, run):
    oldest, in_use = store.current_id("model"), publish()
    with held(f"model/versions/{in_use}/rules.parquet"):
        assert f"{in_use} is unchanged" in run("erase", "model", "c1-0", status=2).err
    assert oldest not in store.version_ids("model")
    run("erase", "model", "c1-0")
    kept = [pl.read_parquet(file)["text"] for file in Path("model").rglob("histories.rows.parquet")]
    assert kept and not any("c1-0" in ids for ids in kept)


def test_no_file_of_an_export_is_replaced_while_one_is_open(held):
    files = [Path(name) for name in ("a.csv", "b.csv", "c.csv")]
    for file in files:
        file.write_text("old")
    writes = dict.fromkeys(files, lambda draft: draft.write_text("new"))
    with held("b.csv"), pytest.raises(basket.BasketError, match=r"b\.csv .*another program"), drafted(writes):
        pass
    assert [file.read_text() for file in files] == ["old"] * 3


def test_a_job_may_lie_on_another_drive_than_its_orders(run, monkeypatch):
    """Under Wine, and on GitHub's Windows machines, the clone and temporary files are on different drives."""

    def no_way(*_):
        raise ValueError("path is on mount 'D:', start on mount 'C:'")

    if sys.platform != "win32":
        monkeypatch.setattr(os.path, "relpath", no_way)
    run("inspect", orders := ROOT / "data/synthetic-orders.csv", "--job", "job.toml")
    assert [Path(file) for file in read_job("job.toml").source.files] == [orders]


def test_a_drive_is_no_url():
    assert (scheme_of("C://shop/orders.csv"), scheme_of("s3://shop/orders.csv")) == (None, "s3")

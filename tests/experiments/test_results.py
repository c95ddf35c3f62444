"""From events to a verdict, in both kinds of store."""

import json
import re
import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import unquote, urlsplit

import numpy as np
import polars as pl
import pytest
from adbc_driver_postgresql import dbapi
from msgspec.structs import replace

import basket
from basket.cli import experiment as command
from basket.cli.demo import demo
from basket.errors import BasketError
from basket.experiments import lifecycle
from basket.experiments.events import Event, EventRows
from basket.experiments.orders import join_export
from basket.experiments.results import results
from basket.experiments.state import DAY, Experiment, experiments_file, now
from basket.experiments.store import EventStore, sqlite_file


class Trial:
    """An experiment that began ten days ago."""

    def __init__(self, folder):
        self.folder, self.design = folder, Experiment(started=now() - 10 * DAY, holdout=0.5)
        experiments_file(folder).change(lambda state: replace(state, secret="fixed"))
        self.state = lifecycle.start(folder, self.design)
        self.store = EventStore(folder, self.state.url)

    def send(self, *events, expose=(), day=1, keyed=True):
        rows, time = EventRows(), self.design.started + int(day * DAY)
        for visitor in expose:
            rows.add_exposure(self.state, visitor, time)
        rows.add_events(self.state, events, time, keyed)
        self.store.write(rows)

    def results(self):
        state = experiments_file(self.folder).read()
        return results(self.store, state, state.experiments[-1])

    def revenue(self):
        return sum(arm.revenue for arm in self.results().arms)


def purchase(visitor, order, revenue=None, **more):
    return Event("purchase", visitor, order=order, revenue=revenue, **more)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    place = tmp_path_factory.mktemp("shop")
    rows = [
        f"{n},2025-03-{n % 30 + 1:02},{item},{3 if item == 'A1' else n % 5 + 4}.50"
        for n in range(300)
        for item in ("A1", f"B{n % 5}")
    ]
    (place / "orders.csv").write_text("\n".join(["order_id,date,sku,price", *rows]))
    return basket.build(place / "orders.csv", place / "model", tune=False).version.folder


@pytest.fixture
def folder(built, tmp_path):
    return shutil.copytree(built, tmp_path / "model")


@pytest.fixture(params=["sqlite", "postgres"])
def trial(request, folder, monkeypatch):
    if request.param == "postgres":
        server = request.getfixturevalue("postgres_server")
        name, parts = f"events_{now()}", urlsplit(server)
        with (
            dbapi.connect(f"{server}/postgres", autocommit=True) as connection,
            connection.cursor() as cursor,
        ):
            cursor.execute(f"CREATE DATABASE {name}")
        monkeypatch.setenv("PGPASSWORD", unquote(parts.password))
        lifecycle.configure(folder, url=f"postgresql://{parts.username}@127.0.0.1:{parts.port}/{name}")
    made = Trial(folder)
    with made.store:
        yield made


def test_a_retry_counts_once_and_only_orders_after_the_exposure_count(trial):
    clicks = [Event("click", "a", id=number, slot="it's 抹茶") for number in (1, 1, 2)]
    trial.send(purchase("a", 1, 1000), day=1)
    for day in (2, 3):
        trial.send(
            *clicks,
            purchase("a", 1, 1000),
            purchase("a", 2, 5),
            purchase("a", "#2", 7),
            expose="aab",
            day=day,
        )
    trial.send(purchase("never exposed", 3, 100), day=4)
    found = trial.results()
    assert (found.visitors, found.orders, trial.revenue()) == (2, 1, 7)
    assert [(slot.slot, slot.clicks) for slot in found.slots] == [("it's 抹茶", 2)]


def test_money_comes_from_the_key_or_the_export(trial):
    claims = [purchase("a", order, 1e6) for order in ("1001", "1002", "made up")]
    trial.send(*claims, expose="ab", day=3, keyed=False)
    trial.send(purchase("b", "1001"), day=4, keyed=False)
    trial.send(purchase("b", "later", 3), day=4)
    trial.send(purchase("a", "after the export"), day=9, keyed=False)
    assert (trial.results().verdict, trial.revenue()) == ("no money", 3)

    def export(*orders):
        times = [
            datetime.fromtimestamp((trial.design.started + day * DAY) / 1e6, UTC) for day in (0, 3, 3, 6)
        ]
        lines = pl.DataFrame({"o": orders, "t": times, "i": "A1", "m": [9.0, 20.0, 100.0, 9.0]})
        return basket.read(lines, order="o", time="t", item="i", total="m")

    assert join_export(trial.store, trial.state, trial.design, export("1", "#1001", "#1002", "2")) == (5, 2)
    found = trial.results()
    assert (found.orders, found.orders_without_money, trial.revenue()) == (3, 1, 123)
    with pytest.raises(BasketError, match="None of the 5 reported orders"):
        join_export(trial.store, trial.state, trial.design, export("1", "2", "3", "4"))
    assert trial.revenue() == 123


def test_erase_reaches_a_visitor_by_either_id(trial):
    events = purchase("a", 1, 1, customer="Jo@example.com"), purchase("b", 2, 10), purchase("c", 3, 100)
    trial.send(*events, *(Event("add", visitor) for visitor in "abc"), expose="abc")
    hashes = [trial.state.assign(visitor)[1].to_bytes(8, "big", signed=True) for visitor in "abc"]
    assert lifecycle.erase(trial.folder, ["jo@example.com", "b", "nobody"]) == 2
    found = trial.results()
    assert (found.visitors, trial.revenue(), sum(slot.adds for slot in found.slots)) == (1, 100, 1)
    if trial.state.url is None:
        stored = b"".join(path.read_bytes() for path in (trial.folder / "state").glob("events.*"))
        assert [each[2:] in stored for each in hashes] == [False, False, True]


def test_events_outlast_a_running_experiment_and_go_together_after_it(trial):
    trial.send(purchase("a", 1, 5), expose="a")
    rows, idle = EventRows(), replace(trial.state, experiments=())
    for age in (1, 3):
        rows.add_events(idle, [Event("click", "z", id=age)], now() - age * DAY, keyed=True)
    trial.store.write(rows)
    lifecycle.configure(trial.folder, retention_days=2)
    assert (trial.revenue(), results(trial.store, idle, None).slots[0].clicks) == (5, 1)
    ended = replace(trial.design, stopped=now() - 3 * DAY)
    trial.store.expire(experiments_file(trial.folder).change(lambda old: replace(old, experiments=(ended,))))
    assert trial.store.purchases(ended.started).is_empty()
    assert (trial.results().verdict, "deleted" in trial.results().summary) == (None, True)


@pytest.mark.parametrize(
    ("factor", "spread", "keeps", "verdict"),
    [
        (1.5, 0.5, 1, "win"),
        (0.6, 0.5, 1, "loss"),
        (1, 1, 1, "too early"),
        (1, 0.05, 1, "no difference"),
        (1.5, 0.5, 0.6, "broken split"),
    ],
)
def test_verdicts(folder, factor, spread, keeps, verdict):
    trial, rng, visitors, events = Trial(folder), np.random.default_rng(0), [], []
    for visitor in map(str, range(3000)):
        is_control = trial.state.assign(visitor)[2]
        if not is_control or rng.random() < keeps:
            visitors.append(visitor)
            events.append(
                purchase(visitor, visitor, rng.lognormal(3, spread) * (1 if is_control else factor))
            )
    trial.send(*events, expose=visitors, day=2.5)
    found = trial.results()
    assert found.verdict == verdict
    assert found.lift_low < factor - 1 < found.lift_high
    assert found.lift == pytest.approx(
        found.arms[0].revenue_per_visitor / found.arms[1].revenue_per_visitor - 1
    )
    assert [look.change for look in found.history[1:3]] == [None, found.lift]
    lifecycle.stop(folder)
    assert trial.results().verdict == verdict.replace("too early", "inconclusive")


def test_the_commands(folder, capsys):
    command.start(folder, dry_run=True)
    assert "days to show" in capsys.readouterr().out
    for call, complaint in [
        (lambda: command.results(folder), "no experiment"),
        (lambda: command.stop(folder), "No experiment is running"),
        (lambda: command.start(folder, holdout=20), "give a share"),
        (lambda: command.start(folder, using="jhl"), "jlh"),
        (lambda: command.store(folder, url="postgresql://me:secret@127.0.0.1/shop"), "PGPASSWORD"),
    ]:
        with pytest.raises(BasketError, match=complaint):
            call()
    command.start(folder)
    with pytest.raises(BasketError, match="is running"):
        command.start(folder)
    command.results(folder)
    assert "Verdict: too early" in capsys.readouterr().out


def test_the_demo_runs_the_whole_loop_and_says_that_it_is_simulated(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("basket.demo.shoppers._VISITORS_A_DAY", 100)
    demo(output=tmp_path, orders=800, items=100, experiment=True)
    printed = capsys.readouterr()
    assert re.search(r"The export has (\d{3}) of the \1 reported orders", printed.err)
    assert re.search(
        r"SIMULATED SHOPPERS.*\nbundle +shown.*Verdict: (win|inconclusive)", printed.out, re.DOTALL
    )


def test_format_1_opens_and_a_later_one_is_refused(folder, capsys):
    shutil.copytree(Path(__file__).with_name("format_1"), folder / "state", dirs_exist_ok=True)
    state = experiments_file(folder).read()
    assert [state.assign(visitor)[2] for visitor in "abcdefgh"] == [
        True,
        True,
        False,
        False,
        True,
        False,
        True,
        False,
    ]
    command.results(folder, json=True)
    found = json.loads(capsys.readouterr().out)
    assert (found["visitors"], found["orders"], sum(slot["clicks"] for slot in found["slots"])) == (8, 8, 8)
    assert sum(arm["revenue"] for arm in found["arms"]) == 80
    assert lifecycle.erase(folder, ["customer a"]) == 1
    with closing(sqlite3.connect(sqlite_file(folder), isolation_level=None)) as connection:
        connection.execute("UPDATE basket_events_format SET version = 2")
    with pytest.raises(BasketError, match="format 2"):
        command.results(folder)

"""The decisions that lead the report, in a grocer's where the right ones are known."""

import random
from datetime import datetime, timedelta

import openpyxl
import polars as pl
import pytest

import basket
from basket.analysis import findings_decisions
from basket.model.privacy import protected
from basket.model.store import Version
from basket.ranking.one_offs import WITHHELD
from tests.partitions import partitioned
from tests.reporting.gift_shop import CHRISTMAS, COUNTRIES

CATALOGUE = pl.DataFrame(
    [
        ("P1", "Pasta", "pasta", 1.0, 0.5),
        ("P2", "Truffle oil", "oil", 20.0, 8.0),
        ("P3", "House coffee", "coffee", 10.0, 3.0),
        ("P4", "Cheddar", "cheese", 10.0, 7.5),
        ("P5", "Plum jam", "jam", 2.0, 1.5),
        ("P6", "Fig jam", "jam", 4.0, 1.5),
        ("P7", "Baby food", "baby", 2.0, 1.0),
        ("P8", "Select beef", "steak", 1.0, 0.5),
        ("P9", "SELECT BEEF", "roast", 90.0, 9.0),
        ("P10", "Pork chop", "pork", 1.0, 0.5),
        ("P11", "Pork loin", "pork", 90.0, 9.0),
        ("P12", "Milk", "milk", 1.0, 0.9),
    ],
    ["sku", "name", "type", "price", "cost"],
    orient="row",
)
FOLLOWERS = {"P1": "P2", "P8": "P9", "P10": "P11"}


@pytest.fixture(scope="module")
def orders():
    """At 20% off, coffee trebles and pays; cheese only doubles, which its margin cannot bear."""
    lots, rows, prices = random.Random(2), [], dict(CATALOGUE["sku", "price"].rows())
    for number in range(6000):
        day, customer = number // 25, lots.randrange(400)
        cut, family = {1: "P3", 3: "P4"}.get(day // 7 % 5), customer % 3 == 0
        rates = dict.fromkeys(FOLLOWERS, 0.12) | {"P5": 0.08, "P6": 0.2, "P7": 0.2 if family else 0.05}
        rates |= {"P3": 0.45 if cut == "P3" else 0.15, "P4": 0.3 if cut == "P4" else 0.15, "P12": 1}
        items = [item for item, rate in rates.items() if lots.random() < rate]
        items += [FOLLOWERS[item] for item in items if item in FOLLOWERS and lots.random() < 0.2]
        items += [item for item in FOLLOWERS.values() if item not in items and lots.random() < 0.005]
        head = number, datetime(2025, 1, 6) + timedelta(day), f"C{customer}", "family" if family else "single"
        rows += [(*head, item, prices[item] * (0.8 if item == cut else 1), "EUR") for item in items]
    columns = ["order", "date", "customer", "life_stage", "sku", "unit_price", "currency"]
    return basket.read(pl.DataFrame(rows, columns, orient="row"), catalogue=CATALOGUE, segments="life_stage")


@pytest.fixture(scope="module")
def stored(orders, tmp_path_factory):
    folder = tmp_path_factory.mktemp("grocer") / "model"
    basket.build(orders, folder, tune=False)
    return folder


@pytest.fixture(scope="module")
def grocer(stored):
    return basket.report(stored)


def test_a_stored_models_report_leads_with_the_planted_decisions(grocer, tmp_path):
    headlines = grocer.tables["decisions"]["headline"].to_list()
    assert headlines == [
        "Try Truffle oil with Pasta at €18.90 for both, 10% off",
        "Promote House coffee again",
        "Rethink the price cuts on Cheddar",
        "Consider delisting Plum jam",
        "Feature Baby food for life stage: family",
    ]
    assert repr(grocer).splitlines()[1].startswith(f"1. {headlines[0]}")
    grocer.save(tmp_path / "report.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "report.xlsx").worksheets[0]
    assert [cell.value for cell in sheet["B"][1:]] == headlines
    assert sheet["D2"].number_format == '"€"#,##0'


def test_the_figures_are_those_of_the_questions_themselves(grocer, orders):
    amounts = grocer.tables["decisions"]["amount"].to_list()
    offer = basket.offers(orders).filter(item="P1", companion="P2").row(0, named=True)
    gains = dict(basket.promotion_effects(orders).filter(effect="own")["item", "net_gain"].rows())
    at_risk = basket.delisting(orders).filter(item="P5")["at_risk"].item()
    assert amounts == [offer["plausible_gain"], gains["P3"], -gains["P4"], at_risk, None]
    assert (
        f"{offer['orders']} orders with Pasta, {offer['count']} had"
        in grocer.tables["decisions"]["evidence"][0]
    )


def test_no_advice_pairs_a_product_with_its_own_name_or_type(grocer):
    assert grocer.tables["rules"].height == 3
    assert grocer.tables["offers"]["companion"].to_list() == ["Truffle oil"]
    assert grocer.tables["findings"]["headline"].to_list() == ["Offer Pasta to buyers of Truffle oil"]


def test_a_product_and_its_replacement_are_not_both_delisted(grocer):
    jams = grocer.tables["delisting"].filter(pl.col("product").str.contains("jam"))
    assert jams["product", "replacement"].rows() == [("Plum jam", "Fig jam")]


def test_delisting_advice_counts_buyers_and_forecasts_nothing(grocer, orders):
    jam = basket.delisting(orders).filter(item="P5").row(0, named=True)
    buyers, evidence = jam["repeat_buyers"], grocer.tables["decisions"]["evidence"][3]
    assert f"Of {buyers} repeat buyers, {buyers - jam['loyal_buyers']} also take others" in evidence
    assert "no forecast" in evidence and "%" not in evidence


def test_the_page_shows_the_decisions_first_and_links_to_their_tables(grocer, visit, tmp_path):
    grocer.save(tmp_path / "report.html")
    page = visit(tmp_path / "report.html", java_script_enabled=False)
    assert page.locator("main h3").all_text_contents()[:5] == grocer.tables["decisions"]["headline"].to_list()
    page.click("#actions >> text=Promotions >> nth=-1")
    assert page.url.endswith("#promotions")
    assert "−€" in page.locator("#promotions tr", has_text="Cheddar").inner_text()


def test_three_orders_in_a_small_cafe_are_no_advice(tmp_path):
    drinks = [[drink] for drink in ("latte", "mocha", "espresso", "juice")] * 10
    report = basket.report([["scone", "tea"]] * 3 + drinks[:37], tmp_path / "cafe.html")
    assert "findings" not in report.tables
    assert set(report.tables["decisions"]["headline"]) == {"No advice"}
    page = (tmp_path / "cafe.html").read_text("utf-8")
    assert "Of 3 orders with" in page
    assert "orders without</p>" not in page


def test_a_missing_input_gets_a_sentence_and_no_number():
    table = basket.report([[1, 2], [2, 3]] * 30).tables["decisions"]
    assert "amount" not in table.columns
    for why, lack in zip(table["evidence"], ("prices", "prices", "customers", "segments"), strict=True):
        assert why.startswith(f"The orders have no {lack}")


def test_orders_in_partitions_say_why_they_have_no_decisions(orders):
    model = basket.build(partitioned(orders.take(pl.arange(300, eager=True).to_numpy())), tune=False)
    assert basket.report(model).tables["decisions"]["evidence"].str.contains("one machine").all()


def test_a_large_shop_says_how_far_its_answers_reach(orders, monkeypatch):
    monkeypatch.setattr(findings_decisions, "_MOST_LINES", 9000)
    monkeypatch.setattr(findings_decisions, "_PROMOTED", 4)
    tables = findings_decisions.decision_tables(orders, None)
    scope = tables["scopes"].filter(question="promotions")["scope"].item()
    assert scope.startswith("Only the latest 4,")
    assert "covers 4 best sellers" in scope
    assert orders.ids.gather(tables["promotions"]["code"]).to_list() == ["P3"]


def test_the_gate_takes_one_off_items_out_of_the_decisions(stored, monkeypatch):
    version = basket.load(stored).version
    oil = version.tables["catalogue"]["name"].index_of("Truffle oil")
    monkeypatch.setattr("basket.model.privacy.one_offs", lambda *_: pl.Series("code", [oil], pl.UInt32))
    ungated = Version(
        {name: table for name, table in version.tables.items() if name != WITHHELD}, version.info
    )
    assert oil in version.tables["findings.offers"]["other"]
    assert oil not in protected(ungated).tables["findings.offers"]["other"]


def test_a_christmas_finding_says_that_it_is_seasonal(gift_report):
    findings = gift_report.tables["findings"]
    seasonal = findings.filter(pl.col("evidence").str.contains("is seasonal, or new: 100% of its orders"))
    assert seasonal.height == 1
    assert CHRISTMAS[0] in seasonal["headline"].item()
    assert "November to December" in seasonal["evidence"].item()


def test_hidden_segments_and_the_limit_on_their_rules_are_mentioned(gift_page):
    page = gift_page.read_text("utf-8")
    assert f"Not shown: {COUNTRIES - 8} of {COUNTRIES} by country" in page
    assert "at most 150" in page

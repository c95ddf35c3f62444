"""What the report says, against direct counts in the order lines."""

import re
from collections import Counter
from itertools import combinations

import networkx as nx
import numpy as np
import polars as pl
import pytest

import basket
from basket.model import Model
from basket.model.store import Version
from basket.reporting import wording

SENTENCE = re.compile(
    r"Of ([\d,]+) orders with (.+), ([\d,]+) also had (.+), ([\d.]+) times the usual rate; "
    r"adding it to the other ([\d,]+) is worth about \$([\d,]+), at its average of \$([\d.]+) an order\."
)


def number(text):
    return float(text.replace(",", ""))


def test_the_numbers_in_the_sentences_are_those_of_the_baskets(report, lines, names, orders_with):
    findings, stakes = report.tables["findings"], []
    assert findings.height == 6
    for sentence in findings["evidence"]:
        total, left, count, right, lift, others, stake, each = SENTENCE.match(sentence).groups()
        left, right = f"P{names.index(left)}", f"P{names.index(right)}"
        with_left, with_right, both = (len(orders_with(*ids)) for ids in ([left], [right], [left, right]))
        sold = lines.filter(sku=right)
        spend = (sold["unit_price"] * sold["quantity"]).sum() / with_right
        assert (number(total), number(count), number(others)) == (with_left, both, with_left - both)
        assert number(lift) == pytest.approx(both / with_left / (with_right / 2400), abs=0.05)
        assert number(each) == pytest.approx(spend, abs=0.006)
        assert number(stake) == float(f"{spend * (with_left - both):.2g}")
        if third := re.search(r"With (.+), all three were in (\d+) orders", sentence):
            assert int(third[2]) == len(orders_with(left, right, f"P{names.index(third[1])}"))
        stakes.append(number(stake))
    assert stakes == sorted(stakes, reverse=True)
    assert findings["evidence"].str.contains("all three").sum() == 4
    assert findings["evidence"].str.contains(r"The share fell from \d+% in earlier orders").sum() == 1


def test_rules_and_bundles_carry_their_counts(report, orders_with):
    for row in report.tables["rules"].iter_rows(named=True):
        assert row["count"] == len(orders_with(row["antecedent_id"], row["consequent_id"]))
        assert row["total"] == len(orders_with(row["antecedent_id"]))
    sets = []
    for row in report.tables["bundles"].iter_rows(named=True):
        assert row["count"] == len(orders_with(row["product_id"], row["companions_id"]))
        assert row["total"] == len(orders_with(row["product_id"]))
        sets.append(frozenset([row["product_id"], *row["companions_id"].split(" + ")]))
        assert row["price"] == sum(2.5 + int(sku[1:]) for sku in sets[-1])
    assert len(set(sets)) == len(sets)
    assert {"P0", "P1", "P2"} in sets


@pytest.mark.parametrize(("method", "using"), [("Commonality", "commonality"), ("Significant terms", "jlh")])
def test_a_products_neighbours_are_those_of_the_lookup(report, folder, method, using):
    listed = report.tables["also_bought"].filter(product_id="P3", method=method)
    found = basket.load(folder).also_bought("P3", 6, using, backfill=False)
    assert listed["neighbour_id"].to_list() == [each.item for each in found]
    assert f"{listed['count'][0]} of the {listed['total'][0]} customers" in found[0].reason


def test_the_rule_that_was_planted_to_fall_is_the_only_one_that_moves(report, orders_with):
    moved = report.tables["change"].filter(pl.col("trend").is_in(["rose", "fell"]))
    assert moved.select("antecedent_id", "consequent_id", "trend").rows() == [("P12", "P13", "fell")]
    earlier = {f"ORD{order}" for order in range(1200)}
    assert moved["earlier"][0] == len(orders_with("P12", "P13") & earlier) / len(orders_with("P12") & earlier)
    assert moved["later"][0] == len(orders_with("P12", "P13") - earlier) / len(orders_with("P12") - earlier)


def test_the_rule_that_was_planted_in_one_store_leads_the_segments(report, lines, orders_with):
    first = report.tables["segment_rules"].row(0, named=True)
    north = set(lines.filter(store="<u>North</u>")["order_id"])
    assert (first["where"], first["antecedent_id"]) == ("store: <u>North</u>", "P14")
    assert first["inside_count"] == len(orders_with("P14", "P15") & north)
    assert first["elsewhere"] == len(orders_with("P14", "P15") - north) / len(orders_with("P14") - north)
    segments = report.tables["segments"]
    assert set(segments["value"]) == {"<u>North</u>", "South", "East"}
    assert segments.filter(value="<u>North</u>")["orders"][0] == len(north)


def test_categories_meet_as_often_as_in_the_orders(report, lines):
    baskets = lines.group_by("order_id").agg(pl.col("category").unique().sort())["category"].to_list()
    met = Counter(pair for categories in baskets for pair in combinations(categories, 2))
    pairs = report.tables["categories"]
    assert {
        tuple(sorted(row[:2])): row[2] for row in pairs.select("category", "other", "count").rows()
    } == met
    for name in set(lines["category"]):  # each is expected to mix just as much as it does
        own = pairs.filter((pl.col("category") == name) | (pl.col("other") == name))
        assert own["expected"].sum() == pytest.approx(own["count"].sum())


def test_sizes_are_those_of_the_orders(report, lines):
    assert dict(report.tables["sizes"]["size", "orders"].rows()) == Counter(
        Counter(lines["order_id"]).values()
    )


def test_each_planted_set_is_a_mission_and_the_graph_survives_graphml(report, names, orders_with, tmp_path):
    report.save(tmp_path / "map.graphml")
    graph = nx.read_graphml(tmp_path / "map.graphml")
    missions = [{graph.nodes[f"P{item}"]["mission"] for item in range(s, s + 3)} for s in (0, 3, 6, 9)]
    assert missions == [{"<i>Tea</i>"}, {"=Coffee"}, {"2024-01-01"}, {"Bath"}]
    assert [graph.nodes[f"P{item}"]["label"] for item in range(12)] == names[:12]
    assert graph["P0"]["P1"]["orders"] == len(orders_with("P0", "P1"))
    assert nx.utils.graphs_equal(nx.Graph(graph.edges), nx.Graph(report.graph.edges))


def test_missions_without_categories_are_named_by_their_words():
    lots = np.random.default_rng(0)
    ranges = [[f"{colour} {kind}" for colour in ("Red", "Blue", "Pink")] for kind in ("Lunch Bag", "Teapot")]
    rows = [(n, name) for n in range(300) for name in ranges[n % 2] if lots.random() < 0.8 and n % 3]
    rows += [(n, f"Thing {lots.integers(30)}") for n in range(300)]
    lines = pl.DataFrame(rows, ["order", "name"], orient="row").with_columns(sku="S-" + pl.col("name"))
    report = basket.report(lines, order="order", item="sku", name="name", tune=False)
    assert set(report.tables["missions"]["mission"]) == {"Lunch bag", "Teapot"}


def test_the_figures_are_plotly_objects(report):
    from plotly.graph_objects import Figure

    assert list(report.figures) == ["rules", "missions", "categories", "change", "sizes", "methods"]
    assert all(isinstance(figure, Figure) for figure in report.figures.values())
    assert sorted(report.figures["rules"].data[0].y) == pytest.approx(
        sorted(report.tables["rules"]["confidence"]), abs=1e-3
    )


def test_a_notebook_shows_the_findings_as_text(report):
    assert report.tables["findings"]["headline"][0] in repr(report)
    assert "&lt;b&gt;Bold" in report._repr_html_()
    assert "<script" not in report._repr_html_()


def test_an_evaluation_replaces_the_builds_comparison(folder, lines):
    evaluation = basket.evaluate(lines, max_cases=50, tune=False)
    methods = basket.report(folder, evaluation=evaluation).tables["methods"]
    assert sorted(methods["hit_rate"]) == sorted(evaluation.filter(task="cart")["recall"])
    with pytest.raises(basket.BasketError, match="not a table from"):
        basket.report(folder, evaluation=lines)


def page_of(source, tmp_path, **options):
    report = basket.report(source, tmp_path / "report.html", **options)
    report.save(tmp_path / "report.xlsx")
    report.save(tmp_path / "report.graphml")
    assert set(report.figures) <= set(report.tables)
    return (tmp_path / "report.html").read_text("utf-8").partition('<script type="application/json"')[0]


def test_a_model_stored_without_findings_says_what_is_missing(folder, tmp_path):
    version = basket.load(folder).version
    tables = {name: table for name, table in version.tables.items() if not name.startswith("findings.")}
    page = page_of(Model(Version(tables, version.info)), tmp_path)
    assert page.count("build it again") == 8
    assert "times the usual rate" in page
    assert "at stake</p>" not in page


def test_bare_baskets_say_what_they_lack(tmp_path):
    page = page_of(
        [[1, 2, 10 + n % 7] if n % 4 == 0 else [20 + n % 5, 10 + n % 7] for n in range(200)], tmp_path
    )
    for lack in ("no prices", "no dates", "no categories", "no segments"):
        assert lack in page


@pytest.mark.parametrize("orders", [[["a"]], [["a", "b"]] * 5, [["a"], [], ["b", "c"]]])
def test_a_shop_with_no_rule_gets_a_report_that_says_so(orders, tmp_path):
    page = page_of(orders, tmp_path)
    assert "No rule stands out from chance" in page
    assert "no firm advice" in page


def test_one_customers_habit_is_no_finding(lines):
    habit = pl.DataFrame({"order_id": [f"H{n // 2}" for n in range(120)], "sku": ["X", "Y"] * 60})
    orders = pl.concat([lines["order_id", "sku", "customer_id"], habit.with_columns(customer_id=pl.lit("C"))])
    model = basket.build(orders, tune=False)
    assert ["X"] not in model.rules["antecedent"].to_list()
    assert "X" not in basket.report(model).tables["rules"]["antecedent"]


@pytest.mark.parametrize(
    ("share", "text"),
    [
        (0, "0%"),
        (0.00004, "<0.01%"),
        (0.0021, "0.21%"),
        (0.046, "4.6%"),
        (0.0996, "10%"),
        (0.999, ">99%"),
        (1, "100%"),
    ],
)
def test_percentages_never_round_to_all_or_nothing(share, text):
    assert wording.percent(share) == text


def test_a_condition_on_a_store_is_shown_and_one_on_customers_is_not(report, lines):
    assert "Dropped: outside a condition on customer_id" in report.tables["reading"]["what"]
    south = basket.report(lines, where="store=South", tune=False)
    assert "Dropped: outside --where store=South" in south.tables["reading"]["what"]


def test_a_rule_whose_right_side_was_launched_has_not_risen(lines):
    early = pl.col("order_id").str.strip_prefix("ORD").cast(int) < 500
    model = basket.build(lines.filter(~(early & (pl.col("sku") == "P13"))), tune=False)
    trends = model.rules.hstack(model.version.tables["findings.rules"])
    to_it = trends.filter(pl.col("consequent").cast(pl.List(pl.String)).list.contains("P13"))
    assert set(to_it["trend"]) == {"new"}

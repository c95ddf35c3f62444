"""The page in a real browser."""

import csv

import networkx as nx
import pytest
from playwright.sync_api import expect

import basket
from basket.reporting.formats import page as page_format


@pytest.fixture(scope="module")
def path(report, tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "report.html"
    report.save(path)
    return path


@pytest.fixture(scope="module")
def opened(visit, path):
    return visit(path)


@pytest.fixture
def page(opened):
    opened.click("#rules-controls [type=reset]")
    return opened


def column(page, title):
    return page.locator(f"#rules-table td[data-title='{title}']").all_text_contents()


def dots(page):
    return page.locator("#rules-chart .scatterlayer .point")


def status(page):
    return page.locator("#rules-pager [role=status]")


def test_product_text_stays_text(page, names):
    for item, name in enumerate(names[:12]):
        page.fill("#product-search", f"P{item}")
        page.press("#product-search", "Enter")
        assert page.text_content("#product-name") == name
        assert name in page.text_content("#findings")
    assert page.text_content("h1") == "<em>Our</em> shop"
    assert page.evaluate("window.hacked") is None
    assert page.locator("main img, main u, h1 em, main script, .chart a").count() == 0
    assert page.evaluate("document.scripts.length") == 3


def test_chart_labels_stay_text(page, names):
    labels = "".join(page.locator("#missions-chart text").all_text_contents()).replace(" ", "")
    assert [name for name in names[:12] if name.replace(" ", "") not in labels] == []
    ticks = page.locator("#heat-map tbody th").all_text_contents()
    assert {"<i>Tea</i>", "=Coffee", "2024-01-01"} < set(ticks)
    page.fill("#rules-controls [name=search]", "bold")
    dots(page).first.hover(force=True)
    expect(page.locator("#rules-chart .hovertext")).to_contain_text(names[1])


def test_right_to_left_names_leave_their_sentence_in_order(page):
    sentence = page.locator(".findings h3 + p", has_text="שמן").first
    assert sentence.locator("bdi", has_text="שמן").evaluate("name => name.matches(':dir(rtl)')")
    assert sentence.evaluate("sentence => sentence.matches(':dir(ltr)')")


def test_search_and_filters_narrow_the_table_and_the_scatter(page, report):
    rules = report.tables["rules"]
    expect(dots(page)).to_have_count(rules.height)
    page.fill("#rules-controls [name=search]", "BRAVE")
    wanted = rules.filter((rules["antecedent"] + rules["consequent"]).str.contains("brave"))
    assert sorted(map(int, column(page, "Together"))) == sorted(wanted["count"])
    expect(dots(page)).to_have_count(wanted.height)
    page.fill("#rules-controls [name=search]", "")
    page.fill("#rules-controls [name=confidence]", "85")
    strong = (rules["confidence"] >= 0.85).sum()
    assert 1 < strong < rules.height
    expect(status(page)).to_contain_text(f"{strong} rules found")
    page.fill("#rules-controls [name=search]", "no such thing")
    expect(status(page)).to_contain_text("No rules match")


def test_a_header_sorts_both_ways_and_the_pager_turns(page, report):
    totals = sorted(report.tables["rules"]["total"])
    header = page.locator("#rules-table").get_by_role("button", name="Out of")
    header.click()
    assert list(map(int, column(page, "Out of"))) == totals[::-1][:10]
    header.click()
    assert list(map(int, column(page, "Out of"))) == totals[:10]
    page.click("#rules-pager >> text=Next")
    assert list(map(int, column(page, "Out of"))) == totals[10:20]


def test_a_dot_or_a_box_picks_its_rules(page, report):
    dot = dots(page).first
    page.evaluate("document.getElementById('rules').scrollIntoView()")
    x, y = (dot.bounding_box()[side] for side in "xy")
    page.mouse.move(x - 5, y - 5)
    page.mouse.down()
    page.mouse.move(x + 25, y + 25, steps=5)
    page.mouse.up()
    expect(status(page)).to_contain_text("picked in the chart")
    assert str(report.tables["rules"]["count"].max()) in column(page, "Together")
    assert len(column(page, "Together")) < 10
    page.click("#rules-controls [type=reset]")
    dots(page).last.click(force=True, delay=100)
    expect(status(page)).to_contain_text("1 rule picked")


def test_the_picker_shows_a_products_bundle_rules_and_neighbours(page, names, orders_with):
    page.fill("#product-search", "brave")
    page.click("#product-matches button")
    together, total = len(orders_with("P0", "P1", "P2")), len(orders_with("P1"))
    expect(page.locator("#product-bundle")).to_contain_text(f"{together} of its {total} orders")
    expect(page.locator("#product-bundle")).to_contain_text("The set costs $10.50.")
    pair = page.locator("#product-rules tbody tr", has_text=names[2]).first.locator("td").all_text_contents()
    assert pair[:4] == [names[1], names[2], str(len(orders_with("P1", "P2"))), str(total)]
    headings = page.locator("#product-neighbours h4").all_text_contents()
    assert headings == ["Popular with its buyers", "Special to its buyers"]
    page.locator("#findings .product", has_text=names[7]).first.click()
    assert page.text_content("#product-name") == names[7]


def test_downloads_hold_every_row_and_no_formula(page, report):
    with page.expect_download() as download:
        page.click("#rules-controls [name=download]")
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert sorted(int(row["Together"]) for row in rows) == sorted(report.tables["rules"]["count"])
    cells = [cell for row in rows for cell in row.values()]
    assert "'=1+1" in cells
    assert '\'@SUM(A1) "quoted", {0} {{ title }}' in cells
    assert not [cell for cell in cells if cell.startswith(tuple("=+-@"))]
    with page.expect_download() as download:
        page.click("#graphml")
    assert set(nx.read_graphml(download.value.path())) == set(report.graph)


def test_print_hides_the_controls_and_fits_the_figures(visit, path):
    page = visit(path)
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 700, "height": 1000})
    expect(page.locator("#rules-controls")).to_be_hidden()
    assert page.evaluate("document.documentElement.scrollWidth") <= 700


def test_a_phone_needs_no_sideways_scrolling_and_can_sort(visit, path, report):
    page = visit(path, viewport={"width": 360, "height": 740}, has_touch=True)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.select_option("#rules-controls [name=sort]", "total")
    assert int(column(page, "Out of")[0]) == report.tables["rules"]["total"].max()


def test_the_findings_need_no_script(visit, path):
    assert visit(path, java_script_enabled=False).locator("#pairs li:visible").count() == 6


def test_a_page_with_no_rule_works_too(visit, tmp_path):
    basket.report([["a", "b"], ["c"]], tmp_path / "empty.html")
    assert visit(tmp_path / "empty.html").text_content("#product-name") == "a"


def test_a_cut_table_says_so(report, tmp_path, monkeypatch):
    monkeypatch.setitem(page_format.MOST_ROWS, "rules", 5)
    report.save(tmp_path / "cut.html")
    assert f"the leading 5 of {report.tables['rules'].height} rules" in (tmp_path / "cut.html").read_text(
        "utf-8"
    )


def test_the_same_model_gives_the_same_page(folder, path, tmp_path, cli):
    assert (
        cli("report", folder, "-o", tmp_path / "again.html", "--title", "<em>Our</em> shop").returncode == 0
    )
    assert (tmp_path / "again.html").read_bytes() == path.read_bytes()

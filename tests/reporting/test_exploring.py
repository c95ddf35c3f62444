"""Searching, following links and going back, on a desk and a phone, in the dark and on paper."""

import csv
import io
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.reporting.gift_shop import BAGS, CHRISTMAS, DROPPED, LUNCH_BAG, TEA

SEARCH, CONFIDENCE = "#rules-controls [name=search]", "#rules-controls [name=confidence]"


@pytest.fixture(scope="module")
def opened(visit, gift_page):
    return visit(gift_page)


@pytest.fixture
def page(opened):
    opened.emulate_media(media="screen", color_scheme="light")
    opened.set_viewport_size({"width": 1280, "height": 800})
    opened.click("#rules-controls [type=reset]")
    opened.select_option("#product-mission", "")
    return opened


@pytest.fixture
def rules_with(gift_report):
    members = pl.concat_str("antecedent", "consequent", separator=" + ").str.split(" + ")
    return lambda *names: gift_report.tables["rules"].filter(*map(members.list.contains, names))


def assert_lists(page, rules):
    assert rules.height
    expect(page.locator("#rules-pager [role=status]")).to_contain_text(f"{rules.height} rule")


def pick(page, name):
    page.fill("#product-search", name)
    page.press("#product-search", "Enter")


@pytest.mark.parametrize(
    ("query", "products"),
    [
        (LUNCH_BAG, [LUNCH_BAG]),
        ("red lunch bags", [LUNCH_BAG]),
        ("teacups", TEA[:1]),
        ("50’s", CHRISTMAS[:1]),
        ("lunch red + skull", [LUNCH_BAG, BAGS[2]]),
    ],
)
def test_the_words_of_a_search_must_fit_one_product(page, rules_with, query, products):
    page.fill(SEARCH, query)
    assert_lists(page, rules_with(*products))


def test_a_products_rules_stay_its_own_under_a_filter_in_a_download_and_in_print(page, rules_with):
    pick(page, LUNCH_BAG)
    page.click("#product-rules >> text=List them all")
    page.fill(CONFIDENCE, "72")
    wanted = rules_with(LUNCH_BAG).filter(pl.col("confidence") >= 0.72)
    assert_lists(page, wanted)
    with page.expect_download() as download:
        page.click("#rules-controls [name=download]")
    rows = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    assert sorted(int(row["Together"]) for row in rows) == sorted(wanted["count"])
    page.emulate_media(media="print")
    printed = page.locator("#rules").inner_text()
    assert f"{LUNCH_BAG}\u2069; Confidence at least 72%" in printed


def test_a_dropped_product_is_never_offered_and_is_marked_where_it_shows(page, gift_model, gift_report):
    pick(page, LUNCH_BAG)
    offered = page.locator("#product-neighbours table").first.locator(".product").all_text_contents()
    assert offered == [each.item for each in gift_model.also_bought(LUNCH_BAG, 6, backfill=False)]
    assert DROPPED not in gift_report.tables["also_bought"]["neighbour"]
    assert DROPPED not in gift_report.graph
    page.fill(SEARCH, DROPPED)
    marks = page.locator("bdi", has_text=DROPPED).evaluate_all(
        "names => names.map(name => getComputedStyle(name, '::after').content)"
    )
    assert set(marks) == {'" (stopped selling)"'}


def test_the_closest_pairs_are_on_the_heat_map_and_a_cell_leads_to_products(page, gift_report):
    closest = gift_report.tables["categories"].head(10)
    assert {*closest["category"], *closest["other"]} <= {*page.locator("#heat-map th").all_text_contents()}
    page.click("#heat-map [data-category=Cups][data-other=Cutlery]")
    assert set(page.locator("#category-pair table .product").all_text_contents()) == set(TEA)


def test_a_missions_products_can_be_listed(page):
    page.locator("#map [data-mission]").first.click()
    assert set(page.locator("#product-matches bdi").all_text_contents()) == set(BAGS) - {DROPPED}


def test_new_and_gone_rules_are_counted_and_listed(page, gift_report, rules_with):
    gone = gift_report.tables["rules"].filter(trend="gone")
    assert gone.equals(rules_with(DROPPED))
    expect(page.locator("#change")).to_contain_text(f"1 new and {gone.height} gone")
    expect(page.locator("#rules-new")).to_contain_text(CHRISTMAS[0])
    page.click("#rules-gone >> text=List them all")
    assert_lists(page, gone)


def test_after_back_the_boxes_show_what_is_applied(page, gift_report):
    def assert_applied():
        least = float(page.input_value(CONFIDENCE) or 0) / 100
        assert_lists(page, gift_report.tables["rules"].filter(pl.col("confidence") >= least))

    page.fill(CONFIDENCE, "72")
    page.click("nav >> text=Map")
    page.fill(CONFIDENCE, "75")
    page.go_back()
    assert_applied()
    page.goto("about:blank")
    page.go_back()
    page.wait_for_selector("body.ready")
    assert_applied()


def test_map_labels_keep_apart(page):
    boxes = page.locator("#missions-chart .textpoint text, #missions-chart .annotation-text").evaluate_all(
        "labels => labels.map(label => label.getBoundingClientRect().toJSON())"
    )
    assert len(boxes) >= 9
    for a, b in combinations(boxes, 2):
        across = min(a["right"], b["right"]) - max(a["left"], b["left"])
        assert across <= 0 or min(a["bottom"], b["bottom"]) <= max(a["top"], b["top"])


@pytest.mark.parametrize("text", ["#findings h2", "#missions-chart .textpoint text", "#heat-map tbody th"])
def test_in_the_dark_text_is_light_on_dark(page, text):
    page.emulate_media(color_scheme="dark")
    greys = np.array(Image.open(io.BytesIO(page.locator(text).first.screenshot())).convert("L"))
    assert np.median(greys) < 70
    assert greys.max() > 160


def test_a_phone_shows_the_whole_menu_and_keeps_the_heat_maps_row_names(page):
    page.set_viewport_size({"width": 360, "height": 740})
    for link in page.locator("nav a").all():
        expect(link).to_be_in_viewport(ratio=1)
    page.locator("#heat-map tbody tr").first.locator("td").last.scroll_into_view_if_needed()
    assert page.locator("#categories .scroller").evaluate("map => map.scrollLeft") > 300
    expect(page.locator("#heat-map tbody th").first).to_be_in_viewport(ratio=0.95)

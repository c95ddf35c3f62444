"""The page's essentials in Firefox."""

import pytest

from tests.reporting.gift_shop import LUNCH_BAG, TEA


@pytest.fixture(scope="module")
def find(firefox, gift_page):
    firefox.navigate(gift_page.as_uri())
    firefox.find_element("css selector", "body.ready")
    return lambda selector: firefox.find_element("css selector", selector)


def test_the_figures_are_drawn_and_follow_a_search(find, gift_report):
    assert find("#missions-chart .textpoint text").is_displayed()
    assert f"of {gift_report.tables['rules'].height} rules" in find("#rules-pager").text
    find("#rules-controls [name=search]").send_keys("teacups")
    assert find("#rules-pager").text == "1 rule found."
    assert TEA[0] in find("#rules-table tbody").text
    assert find("#rules-chart .scatterlayer .point:only-child").is_displayed()


def test_the_picker_and_the_heat_map_lead_to_products(find):
    find("#product-search").send_keys("red lunch bags")
    find("#product-matches button").click()
    assert find("#product-name").text == LUNCH_BAG
    find("#heat-map [data-category=Cups][data-other=Cutlery]").click()
    assert TEA[1] in find("#category-pair table").text

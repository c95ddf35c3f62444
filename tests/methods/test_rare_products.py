"""Purchases take over from a product's description as its buyers grow in number."""

from functools import cache

import polars as pl
import pytest

import basket
from basket.ranking.merchandising import Merchandising
from tests.model.test_batch import one_by_one

SALES = (0, 1, 2, 3, 5, 7, 9, 10, 30)
COLOURS = ("red", "blue", "green", "amber", "ivory", "coral", "olive", "slate", "plum")


def built(lists, names, customers=None):
    lines = pl.DataFrame({"item": lists, "customer": customers or range(len(lists))})
    products = pl.DataFrame({"item": list(names), "name": list(names.values())})
    lines = lines.with_row_index("order").explode("item")
    return basket.build(
        lines, order="order", item="item", customer="customer", catalogue=products, tune=False
    )


@cache
def model():
    """`mug<n>` sold n times, always with its own `spoon<n>`. Bread and butter are the best sellers."""
    lists = [["bread", "butter"]] * 60 + [["tall", "short"]] * 12 + [["lone"]] * 15
    lists += [[f"mug{n}", f"spoon{n}"] for n in SALES for _ in range(n)]
    names = {
        "bread": "Bread",
        "butter": "Butter",
        "tall": "Tall mug",
        "short": "Short mug",
        "lone": "Lone mug",
    }
    names |= {f"mug{n}": f"{colour} mug" for n, colour in zip(SALES, COLOURS, strict=True)}
    names["mug7"] = names["mug5"]
    return built(lists, names | {f"spoon{n}": f"Spoon{n}" for n in SALES})


def for_item(item, k):
    return model().also_bought(item, k)


def for_cart(item, k):
    return model().complete_cart([item], k)


@pytest.mark.parametrize("lookup", [for_item, for_cart])
@pytest.mark.parametrize("item", ["mug0", "mug1", "mug2", "lone"])
def test_a_product_with_no_co_purchases_gets_lookalikes(lookup, item):
    assert all(each.kind == "content" and each.name.endswith("mug") for each in lookup(item, 2))


@pytest.mark.parametrize("lookup", [for_item, for_cart])
def test_evidence_takes_over_gradually(lookup):
    def say_of_text(n):
        found = lookup(f"mug{n}", 50)
        (spoon,) = (each for each in found if each.item == f"spoon{n}")
        assert spoon.kind == "similar" and f" {n} of the {n} " in spoon.reason
        return max((each.score for each in found if each.kind == "content"), default=0) / spoon.score

    assert list(map(say_of_text, SALES[3:])) == pytest.approx([7 / 3, 1, 3 / 7, 1 / 9, 0, 0])


def test_a_customer_of_a_rare_product_gets_lookalikes():
    (found,) = model().for_customer(60 + 12 + 15, 1)
    assert found.kind == "content" and found.because in {"mug1", "tall", "short", "mug10", "mug30"}


def test_a_cart_with_enough_evidence_goes_by_that():
    assert model().complete_cart(["mug1", "bread"])[0].item == "butter"


@pytest.mark.parametrize("using", ["commonality", "blend"])
@pytest.mark.parametrize("options", [{"k": 2}, {"k": 30}, {"k": 4, "exclude": ["tall", "spoon5"]}])
def test_tables_equal_the_single_lookups(using, options):
    shop = model().with_merchandising(Merchandising(pins={"mug3": ("bread",)}, blocked=frozenset({"short"})))
    items, customers = shop.catalogue["item"], shop.version.tables["histories.rows"]["customer"]
    options = options | {"using": using}
    assert shop.item_table(**options).rows() == one_by_one(shop.also_bought, items, **options)
    assert shop.customer_table(**options).rows() == one_by_one(shop.for_customer, customers, **options)


def test_a_new_set_of_cards_gets_cards_and_not_other_sets():
    cases = {f"case{n}": f"Set of 12 {colour} cake cases" for n, colour in enumerate(COLOURS[:6])}
    cards = {f"card{n}": f"Christmas card {colour}" for n, colour in enumerate(COLOURS[6:])}
    others = {f"other{n}": f"Thing{n}" for n in range(40)}
    lists = [list(cases)] * 20 + [[item] for item in cards | others]
    shop = built(lists, cases | cards | others | {"new": "Set of 12 Christmas cards"})
    assert {each.item for each in shop.also_bought("new", 3)} == cards.keys()

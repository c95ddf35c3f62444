"""A model that was stored in format 1 opens and answers in every later release. Never rebuild it.

Its 70 synthetic orders are 10 rounds of the same 7 baskets, two of which are {tea, pot, cup/small}.
"""

from pathlib import Path

import msgspec
import pytest

import basket
from basket.model.state import recommenders_file
from basket.service.named import AnyRecommender

FOLDER = Path(__file__).parent / "format_1" / "model"


@pytest.fixture(scope="module")
def model():
    return basket.load(FOLDER)


def ids(found):
    return [each.item for each in found]


def test_its_tables_open(model):
    assert all(table.width for table in model.version.tables.values())
    counts = {frozenset(items): count for items, count in model.itemsets.select("items", "count").rows()}
    assert counts[frozenset({"tea", "pot"})] == 20
    assert model.rules_for("tea")["confidence"][0] == 1


def test_its_lookups_answer(model):
    bundle = model.bought_together("tea")
    assert set(ids(bundle)) == {"pot", "cup/small"}
    assert "20 of the 20 orders" in bundle[0].reason
    for using in ("blend", "commonality", "jlh", "terms", "rules"):
        assert set(ids(model.also_bought("tea", 2, using))) == {"pot", "cup/small"}
        assert ids(model.complete_cart(["tea", "pot"], 1, using=using)) == ["cup/small"]
    assert set(ids(model.buy_again("c1-0", 3))) == {"007", "mill", "milk"}
    assert ids(model.for_customer("c4-0", 1, category="Coffee")) == ["mill"]
    assert ids(model.best_sellers(1)) == ["007"]


def test_its_state_holds(model):
    offered = {each.item: each.price for each in model.best_sellers()}
    assert "soap" not in offered
    assert offered["pot"] == 18
    assert ids(model.also_bought("mill"))[0] == "cup/small"
    assert "tea" not in ids(model.also_bought("mill"))
    assert msgspec.convert(recommenders_file(FOLDER).read()["similar"], AnyRecommender).params.method == "jlh"

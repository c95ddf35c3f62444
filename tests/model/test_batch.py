from functools import cache

import pytest

import basket
from basket.data import chunking
from basket.errors import SettingError
from basket.model import Model
from basket.model.store import Version
from basket.ranking.merchandising import Merchandising
from tests.orders import shop, shop_model
from tests.ratings import ratings_model

MERCHANDISING = Merchandising(
    out_of_stock=frozenset({"a2/0"}), pins={"a3/0": ("a7/7",)}, prices={"a4/1": 3.5}
)


@cache
def models():
    thin = basket.build(shop(60))  # most items have few neighbours or none
    blocked = MERCHANDISING.with_blocks(pairs=[("a4/0", "a4/1")])
    return (
        shop_model().with_merchandising(blocked),
        thin,
        thin.with_merchandising(Merchandising(pinned_everywhere=("a5/1",))),
    )


@pytest.fixture(autouse=True)
def several_blocks(monkeypatch):
    models(), ratings_model()
    monkeypatch.setattr(chunking, "CHUNK", 3000)


def one_by_one(lookup, keys, reasons=False, **options):
    return [
        (key, rank, each.item, each.score, each.kind, each.price, *[each.reason] * reasons)
        for key in sorted(keys)
        for rank, each in enumerate(lookup(key, **options), 1)
    ]


@pytest.mark.parametrize(
    "options", [{"k": 2}, {"k": 7, "max_price": 6, "exclude": ["a0/1"]}, {"k": 4, "backfill": False}]
)
@pytest.mark.parametrize(
    ("lookup", "method"),
    [
        ("also_bought", {}),
        ("also_bought", {"using": "blend"}),
        ("bought_together", {}),
        ("alternatives", {}),
        ("complements", {}),
    ],
)
def test_an_item_table_equals_the_single_lookups(lookup, method, options):
    for model in models():
        expected = one_by_one(getattr(model, lookup), model.catalogue["item"], **method, **options)
        assert model.item_table(lookup, **method, **options).rows() == expected


@pytest.mark.parametrize("using", ["commonality", "blend"])
@pytest.mark.parametrize("options", [{"k": 3, "where": "price>2"}, {"k": 10**12}])
def test_never_sold_products_are_served_by_their_descriptions(using, options):
    model = ratings_model().with_merchandising(Merchandising(pins={"f83": ("f01",)}))
    table = model.item_table(using=using, **options)
    assert "content" in table["kind"]
    assert table.rows() == one_by_one(model.also_bought, model.catalogue["item"], using=using, **options)


@pytest.mark.parametrize("options", [{"k": 3}, {"k": 30, "max_price": 6}, {"k": 9, "backfill": False}])
@pytest.mark.parametrize(
    ("lookup", "method"), [("for_customer", {}), ("for_customer", {"using": "jlh"}), ("buy_again", {})]
)
def test_a_customer_table_equals_the_single_lookups(lookup, method, options):
    rated = ratings_model().version
    tables = {name: table for name, table in rated.tables.items() if name != "taste"}
    with_newcomers = Model(Version(tables, rated.info))
    for model in (models()[0], models()[2], with_newcomers):
        customers = model.version.tables["histories.rows"]["customer"]
        expected = one_by_one(getattr(model, lookup), customers, **method, **options)
        assert model.customer_table(lookup, **method, **options).rows() == expected


@pytest.mark.parametrize("lookup", ["for_customer", "buy_again"])
def test_a_table_gives_the_reasons_of_the_single_lookups(lookup):
    model, customers = models()[0], shop().orders["customer"].drop_nulls().unique()
    table = model.customer_table(lookup, k=4, reasons=True)
    assert table.columns == ["customer", "rank", "recommendation", "score", "kind", "price", "reason"]
    assert table.rows() == one_by_one(getattr(model, lookup), customers, reasons=True, k=4)


def test_mistakes_are_named():
    model = basket.build([["a", "b"]])
    assert model.item_table("bought_together").columns[:3] == ["item", "rank", "recommendation"]
    with pytest.raises(SettingError, match="no customers"):
        model.customer_table()
    with pytest.raises(SettingError, match="also_bought"):
        model.item_table("also-bought")
    with pytest.raises(SettingError, match="one method"):
        model.item_table("bought_together", using="jlh")

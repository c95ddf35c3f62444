"""A shop with a catalogue of its own: what the build says, and merchandising by the catalogue's ids."""

import shutil

import pytest

import basket
from basket.model.state import Merchandising, read_merchandising

ORDERS = "order,sku,price\n" + "".join(
    f"{order},{sku},2\n" for order in range(60) for sku in (("T1", "T2", "M3"), ("D4", "X5"))[order % 2]
)
CATALOGUE = """product_id,sku,title,price,category,cost,stock,url,Status
101,T1,Green Tea,3,Kitchen > Tea,1,5,/t1,active
102,T2,Black Tea,0,Gifts > Tea,1,0,/t2,
103,M3,Mug,4,Kitchen > Cups,1,5,/m3,active
104,D4,Dish,5,Kitchen > Cups,1,5,/d4,Archived
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    home = tmp_path_factory.mktemp("shop")
    (home / "orders.csv").write_text(ORDERS)
    (home / "products.csv").write_text(CATALOGUE)
    return basket.build(home / "orders.csv", home / "model", catalogue=home / "products.csv", tune=False)


@pytest.fixture
def shop(built, run, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(built.version.folder.parent, tmp_path / "shop"))
    return lambda command, status=0: run(*command.split(), status=status)


def offered(model, **filters):
    return {each.item for each in model.best_sellers(**filters)}


def test_the_catalogue_decides_what_is_offered(built):
    assert offered(built) == {"T1", "T2", "M3", "X5"}
    assert offered(built, where="url=*") == {"T1", "T2", "M3"}
    assert offered(built, category="kitchen > Tea") == {"T1"}
    assert built.total_price(["T1", "T2"]) == 3 + 2


@pytest.mark.parametrize(
    ("header", "values", "published"),
    [
        ("Published", ["1", "-1"], [True, False]),
        ("is_active", ["TRUE", "No"], [True, False]),
        ("post_status", ["publish", "draft"], [True, False]),
        ("status", ["0", "1"], [True, True]),
        ("Published", ["false", "false"], []),
    ],
)
def test_each_platforms_word_for_not_published(tmp_path, header, values, published):
    (tmp_path / "products.csv").write_text(f"sku,{header}\na,{values[0]}\nb,{values[1]}\n")
    catalogue = basket.read([["a", "b"], ["a"]], catalogue=tmp_path / "products.csv").catalogue
    assert catalogue.to_dict(as_series=False).get("published", []) == published


def test_the_build_says_what_it_took_and_what_it_replaces(shop, tmp_path):
    said = shop("build orders.csv --catalogue products.csv -o model --no-tune").err
    for part in (
        "name = title",
        "cost = cost",
        "not used: stock.",
        "merchandise feed",
        "offered: 1.",
        '"url=*"',
    ):
        assert part in said
    assert "rollback" not in said
    shop("merchandise stock model --out 101")
    (tmp_path / "shop" / "few.csv").write_text("\n".join(ORDERS.splitlines()[:26]))
    said = shop("build few.csv -o model --no-tune").err
    assert "a catalogue (this one has none) and 60 orders (this one has 10)" in said
    assert "`basket versions rollback model`" in said
    assert offered(basket.load("model")) == {"T2", "M3", "D4", "X5"}


def test_a_change_is_undone_under_any_id(shop):
    for command in (
        "stock model --out 101,102",
        "price model 101 9",
        "block model 104",
        "block model 101 --for 102",
    ):
        shop(f"merchandise {command}")
    assert "Green Tea" in shop("merchandise show model").out
    assert "No total" in shop("recommend model --item T2 --lookup bought-together").out
    assert "out of stock" in shop("recommend model --item T2").err
    for command in (
        "stock model --in T1,T2",
        "price model T1",
        "unblock model D4",
        "unblock model T2 --for T1",
    ):
        shop(f"merchandise {command}")
    assert read_merchandising("model") == Merchandising(in_stock=frozenset({"T1", "T2"}))


def test_slips_are_named(shop):
    assert "did you mean Green Tea (T1)" in shop("merchandise stock model --out t1").err
    pinned = shop("merchandise pin model D4 M3 --for 101")
    assert "pins 2" in pinned.out
    assert "'D4' will not show" in pinned.err
    assert "give --for T1" in shop("merchandise unpin model 103", 2).err
    assert shop("recommend model --item T1,T2").out == shop("recommend model --item T1 --item T2").out

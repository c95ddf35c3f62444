import json
from itertools import product

import numpy as np
import polars as pl
import pytest

import basket
from basket.data.product_types import STATED_TYPE
from basket.data.type_inference import infer_types

ENGLISH = (
    "{design} {kind}",
    "lunch bag,jumbo bag,mug,alarm clock",
    "red spot,woodland,pink,skull,old rose,owl",
)
SHOPS = {
    "english": ENGLISH,
    "kind first": ("{kind} {design}", *ENGLISH[1:]),
    "french": (
        "{kind} {design}",
        "sac à dos,sac de plage,tasse,réveil",
        "à pois,forêt,rose,pirate,hibou,vert",
    ),
    "russian": ("{kind} {design}", "сумка пляжная,сумка детская,кружка,часы", "лес,сова,роза,пират,море,кот"),
    "japanese": ("{design}{kind}", "ランチバッグ,トートバッグ,湯呑,時計", "水玉,森,桜柄,海賊,猫,星空"),
}


def order_lines(pattern, kinds, designs):
    products = [
        (f"P{number}", pattern.format(kind=kind, design=design), price, kind)
        for number, ((kind, price), design) in enumerate(
            product(zip(kinds.split(","), (1.65, 2.95, 6.0, 14.0), strict=True), designs.split(","))
        )
    ]
    products = pl.DataFrame(products, schema=["sku", "name", "price", "truth"], orient="row")
    rows = np.random.default_rng(0).integers(products.height, size=900)
    return products[rows].with_columns(order=np.arange(900) // 3), dict(products["sku", "truth"].rows())


def read(lines, **options):
    return basket.read(lines.drop("truth"), order="order", item="sku", name="name", price="price", **options)


def types_of(baskets):
    return dict(baskets.catalogue["item", "type"].rows())


@pytest.mark.parametrize("language", SHOPS)
def test_designs_of_one_thing_are_a_type(language):
    lines, truth = order_lines(*SHOPS[language])
    assert types_of(read(lines)) == truth


def test_a_size_is_no_type():
    kinds = {"mug": 1.0, "bowl": 2.0, "plate": 5.0}
    prices = {f"{design} {kind}": kinds[kind] for design in ENGLISH[2].split(",") for kind in kinds}
    prices |= {f"large owl {kind}": price for kind, price in kinds.items()}
    prices |= {f"large {thing}": 9.0 for thing in ("cloche", "chalice", "planter", "platter")}
    prices |= {f"{thing} large": 9.0 for thing in ("lantern", "trellis", "basket")}
    types = infer_types(pl.Series(list(prices)), np.array([*prices.values()]), np.full(len(prices), np.nan))
    assert types.to_list() == [*kinds] * 7 + [None] * 7


def test_mining_does_not_wait_for_types():
    baskets = read(order_lines(*ENGLISH)[0])
    assert basket.association_rules(baskets, min_count=2).height
    assert STATED_TYPE in baskets.untyped_catalogue.columns
    assert STATED_TYPE not in baskets.catalogue.columns


def test_a_catalogue_gives_its_finest_level_and_a_type_column_corrects():
    lines, truth = order_lines(*ENGLISH)
    products = pl.DataFrame({"sku": ["P0", "P1"], "category": ["Bags"] * 2, "subcategory": ["Totes", None]})
    assert types_of(read(lines, catalogue=products)) == truth | {"P0": "Totes", "P1": "Bags"}
    corrected = types_of(read(lines, catalogue=products.with_columns(type=pl.Series(["Mug", None]))))
    assert (corrected["P0"], corrected["P1"], corrected["P12"]) == ("Mug", "Bags", "Mug")
    woocommerce = products.select("sku", Type=pl.Series(["simple", "variation, virtual"]))
    assert types_of(read(lines, catalogue=woocommerce)) == truth


def test_inspect_shows_types_or_says_that_there_are_none(tmp_path, run):
    lines, _ = order_lines(*ENGLISH)
    lines.drop("truth").write_csv(tmp_path / "named.csv")
    lines.select("order", "sku").write_csv(tmp_path / "bare.csv")
    types = json.loads(run("inspect", tmp_path / "named.csv", "--json").out)["types"]
    assert {(each["type"], each["products"]) for each in types} == {(k, 6) for k in ENGLISH[1].split(",")}
    assert "have no types" in run("inspect", tmp_path / "bare.csv").out


@pytest.mark.parametrize("options", [{"min_count": 1}, {"min_count": 1, "containing": "P3"}])
def test_rules_across_types_are_all_those_whose_sides_share_none(options):
    lines, truth = order_lines(*ENGLISH)
    baskets = read(lines)
    every = basket.association_rules(baskets, **options).rows()
    wanted = [row for row in every if not {*map(truth.get, row[0])} & {*map(truth.get, row[1])}]
    assert 0 < len(wanted) < len(every)
    assert basket.association_rules(baskets, across="type", **options).rows() == wanted
    top = basket.association_rules(baskets, across="type", top_k=7, **options)
    assert top["count"].to_list() == sorted((row[2] for row in wanted), reverse=True)[:7]


def test_bare_ids_go_by_item(caplog):
    baskets = basket.read([["A1", "B2"], ["A1", "B2"]])
    assert baskets.catalogue["type"].to_list() == [None, None]
    assert basket.association_rules(baskets, min_count=1, across="type").height == 2
    assert "have no types" in caplog.text
    with pytest.raises(basket.BasketError, match="no brand"):
        basket.association_rules(baskets, across="brand")

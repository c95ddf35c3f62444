"""What is particular to each lookup."""

import gc
import pickle
import shutil
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest

import basket
from basket.errors import SettingError
from basket.model import Model, store_tables
from basket.model.store import Version, publish
from basket.ranking import histories
from basket.ranking.merchandising import Merchandising
from basket.ranking.tables import pack
from tests.orders import baskets_of, shop, shop_model


@pytest.fixture(scope="module")
def model():
    return shop_model()


def ids(answer):
    return [each.item for each in answer]


def owned_by(customer):
    rows = np.flatnonzero(shop().orders["customer"].eq_missing(customer))
    return {item for items in shop().take(rows).to_lists() for item in items}


def test_the_merge_example_of_the_thesis():
    version = basket.build([list("ABCDEXY")]).version
    code = {item: row for row, item in enumerate(version.tables["catalogue"]["item"])}
    entries = {
        "neighbour": [code[item] for item in "ACEDB" + "BDCEA"],
        "weight": [21.0, 15, 13, 11, 1, 20, 14, 4, 3, 1],
        "count": [3] * 10,
    }
    table = pack("neighbours.terms", np.array([0, 0, 0, 0, 0, 5, 5]), entries, total=[9] * 7)
    model = Model(Version({**version.tables, **table}, version.info))
    answer = [
        (each.item, each.score, each.because) for each in model.complete_cart(["X", "Y"], using="terms")
    ]
    assert answer == [("D", 25, "Y"), ("A", 22, "X"), ("B", 21, "Y"), ("C", 19, "X"), ("E", 16, "X")]
    assert ids(model.complete_cart(["X", "Y"], 3, using="terms")) == ["D", "A", "B"]
    assert ids(model.complete_cart({"X": 1, "Y": 10}, 2, using="terms")) == ["B", "D"]


def test_also_bought_is_commonality_over_customers(model):
    expected = (
        basket.similar_items(shop(), per="customer").filter(item="a3/0").filter(pl.col("neighbour") != "old")
    )
    answer = [(each.item, each.score) for each in model.also_bought("a3/0")]
    assert answer == expected.select("neighbour", "score").head(10).rows()


def test_without_customers_it_is_over_baskets():
    model = basket.build([["a", "b"]] * 3 + [["a", "c"]] * 2 + [["d"]] * 4)
    assert [(each.item, each.reason, each.fallback) for each in model.also_bought("a")] == [
        ("b", "in 3 of the 5 orders with a", False),
        ("d", "best seller: in 4 of the 9 orders", True),
        ("c", "best seller: in 2 of the 9 orders", True),
    ]


def test_a_bundle_is_an_itemset_with_its_count(model):
    answer = model.bought_together("a0/0")
    orders = [set(items) for items in shop().to_lists() if "a0/0" in items]
    both = sum({"a0/1", "a0/2"} <= items for items in orders)
    assert set(ids(answer)) == {"a0/1", "a0/2"}
    assert {each.reason for each in answer} == {
        f"together in {both} of the {len(orders)} orders with Product a0/0"
    }
    assert len(model.bought_together("a0/0", k=1)) == 1
    assert (model.bought_together("nothing"), model.bought_together("nothing").unknown) == ([], ["nothing"])


def test_a_bundle_is_offered_whole_or_replaced(model):
    assert "a0/2" in ids(model.bought_together("a0/0", exclude="a0/1"))
    assert "a0/1" not in ids(model.bought_together("a0/0", exclude="a0/1"))
    apart = model.with_merchandising(Merchandising().with_blocks(pairs=[("a0/1", "a0/2")]))
    assert len({"a0/1", "a0/2"} & set(ids(apart.bought_together("a0/0")))) == 1


@pytest.mark.parametrize("per", ["customer", "basket"])
def test_two_customers_are_not_enough_however_often_they_buy(per):
    lists = [["wig", "glue"]] * 300 + [[f"x{n % 40}", f"y{n % 40}"] for n in range(700)]
    customers = ["ann", "bob"] * 150 + [f"c{n}" for n in range(700)]
    baskets = baskets_of(lists, customers, np.random.default_rng(0).random(1000) * 20)
    model = basket.build(baskets, per=per)
    for using in model.methods["also_bought"]:
        assert model.also_bought("wig", using=using, backfill=False) == []
        assert model.for_customer("c1", using=using, bought=["wig"], backfill=False) == []
        assert ids(model.complete_cart(["x1", "wig"], customer="c2", using=using, backfill=False))[0] == "y1"
    assert model.bought_together("wig") == []
    assert model.rules_for("wig").is_empty()
    assert ids(basket.build(baskets, per=per, min_customers=2).also_bought("wig", backfill=False)) == ["glue"]


def test_rules_need_their_whole_antecedent_and_work_both_ways():
    lists = [["a", "b", "c"]] * 60 + [["a", "x"]] * 200 + [["b", "y"]] * 200 + [["z"]] * 900 + [["c"]] * 30
    model = basket.build(lists, fdr=1)

    def confidence(*cart):
        return {each.item: each.score for each in model.complete_cart(cart, using="rules", backfill=False)}

    assert confidence("a", "b")["c"] == 1
    assert confidence("a") == pytest.approx({"x": 200 / 260, "b": 60 / 260, "c": 60 / 260})
    assert confidence("x") == {"a": 1}
    assert model.complete_cart(["b", "a"], using="rules")[0].reason == "in 60 of the 60 orders with a and b"
    assert [row for (row,) in model.rules_for("a", exclude=["c", "b"]).select("consequent").rows()] == [["x"]]


def test_the_fallback_starts_in_the_items_category(model):
    answer = model.also_bought("a3/0", k=20, using="rules")
    assert {item[:2] for item in ids(answer[:11])} == {"a3"}
    assert answer[11].reason.startswith("best seller")
    assert ids(model.also_bought("nothing")) == ids(model.best_sellers())


def test_unknown_ids_are_passed_over_and_named(model):
    answer = model.complete_cart(["a3/0", "nothing", 7], customer="nobody", viewed=["gone"])
    assert answer == model.complete_cart(["a3/0"]) == model.complete_cart("sku-a3/0")
    assert answer.unknown == ["nothing", 7, "gone"]


def test_ids_match_by_their_text_and_come_back_as_given():
    model = basket.build(baskets_of([[1, 20]] * 3 + [[3]], [10, 9, 100, 9]))
    assert ids(model.also_bought("1", 1)) == ids(model.also_bought(np.int64(1), 1)) == [20]
    assert ids(model.for_customer("10")) == ids(model.for_customer(100)) == [3]
    assert model.customer_table("buy_again")["customer"].unique(maintain_order=True).to_list() == [9, 10, 100]


def test_an_items_own_variants_are_never_recommended(model):
    assert model.resolve("shirt") == model.resolve("a1/0")
    for using in model.methods["also_bought"]:
        assert "a1/1" not in ids(model.also_bought("shirt", 200, using))
        assert "a1/1" not in ids(model.complete_cart(["a1/0", "a1/2"], 200, "c1", using))
    assert not {"a1/0", "a1/1"} & set(ids(model.best_sellers(200, exclude="shirt")))


def test_merged_variants_sell_out_together():
    model = basket.build(shop(600), merge_variants=True, tune=False)
    assert model.resolve("a1/1") == model.resolve("sku-a1/0") == model.resolve("shirt")
    for gone, offered in (({"a1/0"}, True), ({"a1/0", "sku-a1/1"}, False), ({"shirt"}, False)):
        stocked = model.with_merchandising(Merchandising(out_of_stock=frozenset(gone)))
        assert ("shirt" in ids(stocked.best_sellers(200))) == offered
    ids_of = model.product_ids
    state = Merchandising().with_stock({"shirt": False}, ids_of).with_stock({"sku-a1/1": True}, ids_of)
    assert state.out_of_stock == {"a1/0"}


def test_a_variant_may_be_changed_after_its_parent(model):
    ids_of = model.product_ids
    old = Merchandising(out_of_stock=frozenset({"shirt"}), prices={"shirt": 9, "sku-a1/1": 5, "a1/1": 7})
    state = old.under(ids_of).with_stock({"sku-a1/1": True}, ids_of)
    assert (state.out_of_stock, state.prices) == ({"a1/0"}, {"a1/0": 9, "a1/1": 7})
    assert state.with_stock({"a1/1": False, "shirt": True}, ids_of).out_of_stock == {"a1/1"}
    state = state.blocking(["shirt"], None, ids_of)
    assert state.blocked == {"shirt", "a1/0", "a1/1"}
    assert state.unblocking(["a1/0"], None, ids_of).blocked == {"a1/1"}
    assert not state.unblocking(["shirt"], None, ids_of).blocked


def test_blocked_pairs_and_pins_follow_their_item(model):
    merchandising = Merchandising(pins={"a3/0": ("old", "a7/7")}).with_blocks(pairs=[("a3/1", "a3/0")])
    changed = model.with_merchandising(merchandising)
    assert (
        ids(changed.complete_cart(["a5/0", "a3/0"]))[:2]
        == ids(changed.bought_together("a3/0"))
        == ["old", "a7/7"]
    )
    assert "a3/1" not in ids(changed.also_bought("a3/0", 200))
    assert "a3/0" not in ids(changed.also_bought("a3/1", 200))
    assert changed.also_bought("a3/2") == model.also_bought("a3/2")


def test_a_customers_habit_shows_in_carts_and_next_orders_but_not_in_news(model):
    habit = "a7/7"
    assert ids(model.buy_again("c7"))[0] == habit
    assert habit in ids(model.complete_cart(["a3/0"], customer="c7"))
    assert habit not in ids(model.complete_cart(["a3/0"]))
    assert not owned_by("c7") & set(ids(model.for_customer("c7", 200)))


def test_a_customers_cart_has_reasons_where_no_habit_shows(model):
    habits = owned_by("c7")
    assert all(each.reason for each in model.complete_cart(["a3/0"], customer="c7", exclude=habits))


def test_gifts_are_ignored(model):
    assert "a7/7" not in ids(model.buy_again("c7", 200, ignore=["a7/7"]))
    assert "a7/7" not in ids(model.complete_cart(["a3/0"], customer="c7", ignore=["a7/7"]))
    everything = owned_by("c7")
    assert model.for_customer("c7", ignore=everything, backfill=False) == []
    assert model.for_customer("new", bought=["a5/0"], ignore=["a5/0"], backfill=False) == []


def test_today_counts_before_the_next_build(model):
    assert model.for_customer("new", bought=["a5/0"])[0].because == "a5/0"
    assert model.for_customer("new", viewed={"a5/0": 0.1, "a6/0": 5})[0].because == "a6/0"
    assert "a5/0" in [each.because for each in model.complete_cart(["a3/11"], 20, wished=["a5/0"])]
    assert [(each.item, each.reason) for each in model.buy_again("new", 1, bought="a5/9")] == [
        ("a5/9", "just bought")
    ]
    with pytest.raises(SettingError, match="weight"):
        model.complete_cart({"a5/0": float("nan")})


def test_an_intersection_keeps_what_every_item_speaks_for():
    model = basket.build([["a", "both"], ["b", "both"], ["a", "one"]] * 4)
    assert ids(model.complete_cart(["a", "b"], using="terms", merge="intersect", backfill=False)) == ["both"]


def test_what_a_customer_disliked_is_never_offered():
    rows = [(who, item, 5) for who in "vwxy" for item in "ab"] + [
        ("z", "a", 5),
        ("z", "b", 1),
        ("grump", "a", 2),
    ]
    model = basket.build(
        pl.DataFrame(rows, ["who", "what", "stars"], orient="row"),
        customer="who",
        item="what",
        rating="stars",
    )
    assert model.for_customer("z") == model.complete_cart(["a"], customer="z") == []
    assert ids(model.for_customer("grump")) == ["b"]
    assert ids(model.buy_again("v", backfill=False)) == ["a", "b"]


def test_alternatives_come_from_views(model):
    assert "unsold" in ids(model.alternatives("a3/0", 20, backfill=False))
    assert "have no types" in basket.build([["a"]]).alternatives("a").advice


def test_trending_finds_the_rising_product(model):
    assert [(each.item, each.kind) for each in model.trending(1)] == [("new", "trending")]


def test_an_unknown_method_names_the_known_ones(model):
    with pytest.raises(SettingError, match="did you mean 'jlh'"):
        model.also_bought("nothing", using="jhl")


def test_threads_may_share_a_model(model):
    carts = shop().to_lists()[:400]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(model.complete_cart, carts)) == list(map(model.complete_cart, carts))


@pytest.mark.parametrize("signposts", [1, 7, 1000])
def test_each_customer_is_found_and_nobody_between_them(model, monkeypatch, signposts):
    monkeypatch.setattr(histories, "_SIGNPOSTS", signposts)
    known = histories.CustomerHistories(model.version.tables)
    ids = known.customers.to_list()
    assert [known.find(each) for each in ids] == list(range(len(ids)))
    assert {known.find(each) for each in ("", "zz", *(f"{each}!" for each in ids))} == {None}


def test_a_lookup_reads_no_table_that_it_does_not_use(model, tmp_path):
    tables = dict(model.version.tables)
    for name in ("histories", "histories.rows", "discovery", "neighbours.jlh", "words", "rules.directed"):
        tables[name] = pl.DataFrame({"nonsense": [0]})
    publish(tmp_path, tables, model.version.info)
    loaded = basket.load(tmp_path)
    assert loaded.also_bought("a3/0") == model.also_bought("a3/0")
    assert loaded.complete_cart(["a3/0", "a5/0"]) == model.complete_cart(["a3/0", "a5/0"])


@pytest.mark.parametrize("large", [1, store_tables.LARGE_BYTES])
def test_a_loaded_model_outlives_its_files(model, tmp_path, monkeypatch, large):
    monkeypatch.setattr(store_tables, "LARGE_BYTES", large)
    publish(tmp_path, model.version.tables, model.version.info)
    loaded = basket.load(tmp_path)
    shutil.rmtree(tmp_path / "versions")
    for using in model.methods["for_customer"]:
        assert loaded.for_customer("c7", using=using) == model.for_customer("c7", using=using)
    assert pickle.loads(pickle.dumps(loaded)).rules.equals(model.rules)


def test_a_dropped_model_is_freed_without_the_collector(model):
    """A service worker freezes the collector, and would keep its first model's files for ever."""
    own = Model(Version(dict(model.version.tables), model.version.info)).warm()
    own.for_customer("c7", using="mixed(blend, content)", max_price=5)
    known = weakref.ref(own._artifacts)
    gc.disable()
    try:
        del own
        assert known() is None
    finally:
        gc.enable()


def test_lookups_load_no_compiler(model, tmp_path):
    publish(tmp_path, model.version.tables, model.version.info)
    script = (
        "import basket, sys; m = basket.load(sys.argv[1]); m.item_table(); m.customer_table();"
        "print(m.complete_cart(['a3/0'], customer='c7'), m.bought_together('a0/0'), m.rules_for('a0/0'));"
        "sys.exit(any(m in ('llvmlite', 'scipy.optimize') or m.endswith('.fit') for m in sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", script, tmp_path], capture_output=True).returncode == 0

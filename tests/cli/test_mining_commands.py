import json

import pytest

from basket.exports import read_table
from tests.mining.naive import as_rules
from tests.mining.test_rules import rule

ORDERS = """order_id,sku,name,quantity,price
1,007,Tea,1,4
1,7,Cup,1,9
2,007,Tea,2,4
2,7,Cup,1,9
3,007,Tea,1,4
3,9,Pot,1,30
4,9,Pot,1,30
"""


@pytest.fixture
def orders(tmp_path):
    (tmp_path / "orders.csv").write_text(ORDERS)
    return tmp_path / "orders.csv"


def test_rules_need_no_threshold_and_show_names(run, orders):
    done = run("rules", orders)
    assert "Chose min_count 2" in done.err
    assert done.out.splitlines()[1].split() == [
        "Cup",
        "(7)",
        "Tea",
        "(007)",
        "2",
        "0.500",
        "1.00",
        "1.33",
        "0.125",
    ]


def test_itemsets_sort_by_a_measure_that_was_not_asked_for(run, orders):
    rows = json.loads(run("itemsets", orders, "--min-count", 1, "--sort", "revenue", "--json").out)
    assert [(row["items"], row["revenue"]) for row in rows[:3]] == [
        (["9"], 60),
        (["007", "9"], 34),
        (["007", "7"], 30),
    ]


def test_saved_rules_are_measured_on_later_orders(run, orders, tmp_path):
    saved, again = tmp_path / "rules.csv", tmp_path / "again.parquet"
    run("rules", orders, "--min-count", 2, "--consequent", "cup", "--measures", "conviction", "-o", saved)
    orders.write_text(ORDERS + "5,007,Tea,1,4\n")
    run("remeasure", saved, orders, "-o", again)
    assert as_rules(read_table(saved), "confidence") == {rule("007", "7"): (2 / 3,)}
    assert as_rules(read_table(again), "confidence") == {rule("007", "7"): (2 / 4,)}


def test_an_empty_result_says_why_and_what_to_try(run, orders):
    done = run("rules", orders, "--min-support", 0.9)
    assert "No rule occurs in 4 of the 4 baskets; the most frequent is in 2. Try --min-count 1." in done.err


def test_the_profile_lists_every_threshold(run, orders):
    rows = json.loads(run("profile", orders, "--json").out)
    assert [(row["min_count"], row["itemsets"]) for row in rows] == [(3, 1), (2, 4), (1, 5)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--min-support", "5"], "0.01 for 1%"),
        (["--min-suport", "1"], "--min-support"),
        (["--sort", "lfit"], "'lift'"),
    ],
)
def test_a_mistake_is_one_sentence_and_status_2(run, orders, arguments, message):
    done = run("rules", orders, *arguments, status=2)
    assert done.out == ""
    assert message in done.err.splitlines()[-1]


@pytest.mark.parametrize(
    "command",
    [
        "rules orders.csv -o orders.csv",
        "evaluate orders.csv -o ./orders.csv",
        "itemsets . -o orders.csv",
        "profile other.csv --catalogue orders.csv -o orders.csv",
    ],
)
def test_a_result_never_replaces_what_is_read(run, orders, command, monkeypatch):
    monkeypatch.chdir(orders.parent)
    done = run(*command.split(), status=2)
    assert orders.read_text() == ORDERS
    assert "among the files to read" in done.err


def test_saved_rules_take_names_and_a_share_may_be_a_percentage(run, orders):
    rows = json.loads(run("rules", orders, "--min-support", "50%", "--names", "--json").out)
    assert [list(row.values())[:5] for row in rows] == [
        [["7"], "Cup", ["007"], "Tea", 2],
        [["007"], "Tea", ["7"], "Cup", 2],
    ]


def test_huge_orders_are_pointed_out_and_left_out_on_request(run, tmp_path):
    baskets = [["tea", "cup"]] * 50 + [["tea", *(f"part{n}" for n in range(30))]] * 2
    lines = (f"{number},{item}" for number, items in enumerate(baskets) for item in items)
    (file := tmp_path / "orders.csv").write_text("\n".join(["order_id,sku", *lines]))
    asked = "rules", file, "--min-count", 2, "--max-len", 2
    done = run(*asked)
    assert "(2 of 52) make 95% of all pairs; --max-order-size 20 leaves them out" in done.err
    assert "part" in done.out
    rows = json.loads(run(*asked, "--max-order-size", 20, "--json").out)
    assert [(row["count"], row["support"]) for row in rows] == [(50, 1.0)] * 2


def test_utility_lists_the_sets_that_bring_the_most(run, orders):
    done = run("utility", orders)
    assert "Chose the top 1,000 with min_count 2 and max_len 3" in done.err
    assert [line.split()[-2:] for line in done.out.splitlines()[1:3]] == [["2", "60.00"], ["2", "30.00"]]
    rare = run("utility", orders, "--min-utility", "17", "--utility", "margin", "--margin", "0.5", "--json")
    assert [(sorted(row["items"]), row["utility"]) for row in json.loads(rare.out)] == [
        (["9"], 30),
        (["007", "9"], 17),
    ]
    assert "No itemset qualifies" in run("utility", orders, "--min-utility", "61").err


def test_utility_says_when_one_large_order_makes_the_top(run, tmp_path):
    lines = [f"{order},{line}" for order in range(100) for line in ("tea,1", "mug,2")]
    lines += [f"100,part-{item},90" for item in range(6)]
    (tmp_path / "orders.csv").write_text("\n".join(["order,item,price", *lines]))
    assert "--min-count 3 shows" in run("utility", tmp_path / "orders.csv", "--top-k", 5).err
    assert "large orders" not in run("utility", tmp_path / "orders.csv", "--top-k", 5, "--min-count", 3).err

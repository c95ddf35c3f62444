import json

import pandas as pd
import polars as pl
import pytest

import basket
from basket.errors import BasketError

VISITS = [["home", "shoes", "shoes", "cart"], ["home", "hats"], ["shoes", "cart", "shipping"]]
STEPS = [[["1", "2"], ["3"]], [["2"], [], ["1", "3"]], [["3"]]]
CLICKS = [(who, place, page) for who, visit in enumerate(VISITS, 7) for place, page in enumerate(visit, 1)]


def histories(baskets):
    """Each customer's steps, by time."""
    orders = baskets.orders.with_columns(step=pl.Series([sorted(step) for step in baskets.to_lists()]))
    return (
        orders.sort("customer", "time")
        .group_by("customer", maintain_order=True)
        .agg("step")["step"]
        .to_list()
    )


def alone(visits):
    return [[[page] for page in visit] for visit in visits]


def written(tmp_path, text, name="log.csv"):
    (tmp_path / name).write_text(text)
    return tmp_path / name


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (VISITS, alone(VISITS)),
        (STEPS, STEPS),
        ([["1", {"2", "3"}], [], iter(["1"])], [[["1"], ["2", "3"]], [[]], [["1"]]]),
        ([["1"], []], [[["1"]], [[]]]),
        (pl.DataFrame({"id": [5, 6, 7], "sequence": STEPS}), STEPS),
        (pd.DataFrame({"pages": VISITS}), alone(VISITS)),
        (pd.Series(VISITS), alone(VISITS)),
    ],
)
def test_lists_of_steps(source, expected):
    baskets = basket.read(source, shape="sequences")
    assert histories(baskets) == expected
    assert (baskets.report.customers, baskets.report.layout["shape"]) == (len(expected), "sequences")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\n".join(map(", ".join, VISITS)) + "\n\n", alone(VISITS)),
        ("1 2 1\n2 1 3\n3 3 1\n", alone(["121", "213", "331"])),
        ("\n".join(map(json.dumps, VISITS)), alone(VISITS)),
        (json.dumps(STEPS), STEPS),
        ("1 2 -1 3 -1\n2 -1 -1 1 3 -1\n3 -1\n", STEPS),
    ],
)
def test_a_sequence_a_line(text, expected, tmp_path):
    assert histories(basket.read(written(tmp_path, text), shape="sequences")) == expected


def test_spmf_needs_no_asking(tmp_path):
    text = "@CONVERTED_FROM_TEXT\r\n@ITEM=1=apple\r\n1 2 -1 3 -1 -2\r\n\r\n2 -1 -1 1 3 -1 -2 \r\n3 -2"
    path = written(tmp_path, text)
    baskets = basket.read(path)
    assert histories(baskets) == STEPS
    assert baskets.catalogue.filter(item="1")["name"].item() == "apple"
    assert histories(basket.read([path, written(tmp_path, "4 -1 -2\n", "more.txt")])) == [*STEPS, [["4"]]]
    whole = basket.read(written(tmp_path, "1 2 -1 3 -1 -2\n2 -1 1 -1 -2\n"), shape="baskets")
    assert list(map(sorted, whole.to_lists())) == [["1", "2", "3"], ["1", "2"]]


def test_spmf_times_are_days(tmp_path):
    baskets = basket.read(written(tmp_path, "<0> 1 -1 <2> 2 -1 -2\n<10> 1 -1 <13> 2 -1 -2\n"))
    counts = [
        basket.frequent_sequences(baskets, min_count=1, min_len=2, max_gap=gap)["count"] for gap in (2, 3)
    ]
    assert [each.item() for each in counts] == [1, 2]


@pytest.mark.parametrize(
    ("header", "row", "order"),
    [
        ("session_id,timestamp,page", "s{0},2025-03-01 10:00:0{1},{2}", -1),
        ("Page;Visitor ID;Date;Time", "{2};{0};01.03.2025;10:0{1}", -1),
        ("session,ts,event,url", "{0},174082320{1}000,view,{2}", -1),
        ("date,session_id,hit_number,page_path", "2025-03-01,{0},{1},{2}", -1),
        ("session ID,order,page", "{0},{1},{2}", -1),
        ("case,event_id,activity", "{0},90000000000{1},{2}", -1),
        ("sequenceID,eventID,thing", "{0},2999{1},{2}", -1),
        ("user_id,session_number,step,screen", "{0},1,{1},{2}", -1),
        ("session_id,date,page", "{0},2025-03-01,{2}", 1),
        ("session_id,page", "{0},{2}", 1),
    ],
)
def test_a_log_of_clicks(header, row, order, tmp_path):
    text = "\n".join([header, *(row.format(*click) for click in CLICKS[::order])])
    assert histories(basket.read(written(tmp_path, text), shape="sequences")) == alone(VISITS)


def test_a_visit_goes_on_in_the_next_file(tmp_path):
    for name, clicks in (("1.csv", CLICKS[:2]), ("2.csv", CLICKS[2:])):
        written(tmp_path, "\n".join(["session_id,page", *(f"{who},{page}" for who, _, page in clicks)]), name)
    assert histories(basket.read(tmp_path, shape="sequences")) == alone(VISITS)


def test_orders_stay_orders():
    lines = {"order_id": [1, 1, 2], "sku": list("abc"), "customer_id": [1, 1, 1]}
    frame = pl.DataFrame(lines | {"date": ["2025-03-01", "2025-03-01", "2025-03-02"]})
    assert histories(basket.read(frame, shape="sequences")) == [[["a", "b"], ["c"]]]


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("1 -1 -2\n2 -1 x -2\n", {}, "Line 2 of .* is no sequence"),
        ("<1> 1 -1 2 -1 -2\n", {}, "Only some steps"),
        ("<0> 1 -1 <999999999999> 2 -1 -2\n", {}, "larger unit"),
        ("s1,home\ns1,cart\ns2,home\ns2,hats\n", {"shape": "sequences"}, "name it with --customer"),
        ("session_id,x,y\n1,a,b\n1,c,d\n", {"shape": "sequences"}, "name it with --item"),
        (STEPS, {}, 'shape="sequences"'),
        ([{1, 2}], {"shape": "sequences"}, "has no order"),
        (["abc", 1], {"shape": "sequences"}, "A sequence is of type"),
        (VISITS, {"shape": "sequences", "since": "2025-01-01"}, "date"),
    ],
)
def test_refusals(source, options, message, tmp_path):
    with pytest.raises(BasketError, match=message):
        basket.read(written(tmp_path, source) if isinstance(source, str) else source, **options)


def test_items_are_left_out_of_steps():
    baskets = basket.read(VISITS, shape="sequences", exclude_items="s*")
    assert histories(baskets) == [[["home"], [], [], ["cart"]], [["home"], ["hats"]], [[], ["cart"], []]]
    assert basket.read([], shape="sequences").orders.is_empty()


def test_a_log_that_is_read_as_orders_says_so(tmp_path):
    rows = (f"{who},2025-03-01 10:0{place},{page}" for who, place, page in CLICKS)
    baskets = basket.read(written(tmp_path, "\n".join(["session_id,timestamp,product", *rows])))
    with pytest.raises(BasketError, match="--shape sequences"):
        basket.frequent_sequences(baskets)

import pytest

from basket import BasketError
from basket.model.state_feed import Feed, read_feed

KNOWN = {"007", "b", "c"}.__contains__


@pytest.mark.parametrize(
    "text",
    [
        "id,stock,price\n007,0,1249.5\nb,3,\n",
        "\ufeffSKU\tIn stock?\tPrice\r\n 007 \tNo\t$1,249.50\r\n\r\nb\tYES\t\r\n",
        "Artikelnummer;Bestand;Preis\n007;-2;1.249,50 €\nb;1;\n",
        "Stock list for May\n\nitem,availability,price\n007,out of stock,1249.50 EUR\nb,in_stock,\n",
        "Handle,Title,Variant SKU,Variant Inventory Qty,Variant Price\nmug,Mug,007,0,1249.50\ntea,Tea,b,9,\n",
        "sku,warehouse,quantity,price\n007,north,0,1300\n007,south,0,1249.5\nb,north,5,\nb,south,0,\n",
        '[{"id": "007", "available": false, "price": 1249.5}, {"id": "b", "available": true}]',
    ],
)
def test_files_as_shops_save_them_say_the_same(tmp_path, text):
    (tmp_path / "feed").write_text(text, "utf-8")
    assert read_feed(tmp_path / "feed", KNOWN) == Feed({"007": False, "b": True}, {"007": 1249.5})


def test_a_price_of_0_is_no_price(tmp_path):
    (tmp_path / "feed.csv").write_text("id,price\nb,0.00\nc,0\nc,4\n")
    assert read_feed(tmp_path / "feed.csv", KNOWN).prices == {"c": 4}


@pytest.mark.parametrize("text", ["id,stock,price\n", "id,price\n,\n", "id,stock,price\nb,,3\n"])
def test_a_failed_export_replaces_nothing(tmp_path, text):
    (tmp_path / "feed.csv").write_text(text)
    with pytest.raises(BasketError, match="would forget"):
        read_feed(tmp_path / "feed.csv", KNOWN, is_whole=True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "whole", ["id,name,stock,price\nb,Thé,0,4.50\nc,Café,3,60.95", 'id;price;stock\nb;4,5;0\nc;"60,95";no']
)
def test_a_feed_that_is_cut_anywhere_in_its_last_row_sets_no_wrong_value(tmp_path, whole, encoding):
    feed = tmp_path / "feed.csv"
    feed.write_text(whole, encoding)
    right = read_feed(feed, KNOWN)
    assert right.prices == {"b": 4.5, "c": 60.95}
    for end in range(whole.rindex("\n") + 2, len(whole)):
        feed.write_text(whole[:end], encoding)
        if whole[:end].endswith(";n"):  # which means no as well
            assert read_feed(feed, KNOWN) == right
            continue
        with pytest.raises(BasketError):
            read_feed(feed, KNOWN)


def test_among_prices_of_all_shapes_a_cut_one_is_told_by_the_price_in_the_orders(tmp_path):
    (feed := tmp_path / "feed.csv").write_text("id,price\n007,12\nb,4.5\nc,6")
    assert read_feed(feed, KNOWN, price_of={"c": 5.5}.get).prices["c"] == 6
    with pytest.raises(BasketError, match="middle of its last row"):
        read_feed(feed, KNOWN, price_of={"c": 54.95}.get)
    feed.write_text(feed.read_text() + "\n")
    assert read_feed(feed, KNOWN, price_of={"c": 54.95}.get).prices["c"] == 6


@pytest.mark.parametrize(
    ("text", "options", "price"),
    [
        ("id;price\nb;1.299\n", {}, 1299),
        ("id,price\nb,1.299\n", {}, 1.299),
        ("id,price\nb,1.299\n", {"price_of": {"b": 1349.0}.get}, 1299),
        ("id;price\nb;1.299\n", {"price_of": {"b": 1.35}.get}, 1.299),
        ("id;price\nb;1.299\n", {"decimal": "."}, 1.299),
        ("id;price\nb;1.299\nc;2.50\n", {}, 1.299),
    ],
)
def test_a_price_that_shows_no_decimal_mark(tmp_path, text, options, price):
    (tmp_path / "feed.csv").write_text(text)
    assert read_feed(tmp_path / "feed.csv", KNOWN, **options).prices["b"] == price


def test_columns_may_be_named_or_switched_off(tmp_path):
    (tmp_path / "feed.csv").write_text("Ref,Left,Price\nb,0,3\n")
    assert read_feed(tmp_path / "feed.csv", KNOWN, item="ref", stock="left", price="none") == Feed(
        {"b": False}, None
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,stock\nb,plenty\n", "'plenty'"),
        ("id,price\nb,on request\n", "'on request'"),
        ("id,colour\nb,red\n", "--stock"),
        ("id,price\n" + "c,1.50\n" * 99 + "b,4,95\n", "more fields"),
        ("", "empty"),
    ],
)
def test_what_cannot_be_understood_is_refused(tmp_path, text, cause):
    (tmp_path / "feed.csv").write_text(text)
    with pytest.raises(BasketError, match=cause):
        read_feed(tmp_path / "feed.csv", KNOWN)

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
        ("", "empty"),
    ],
)
def test_what_cannot_be_understood_is_refused(tmp_path, text, cause):
    (tmp_path / "feed.csv").write_text(text)
    with pytest.raises(BasketError, match=cause):
        read_feed(tmp_path / "feed.csv", KNOWN)

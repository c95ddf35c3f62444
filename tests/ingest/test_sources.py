import bz2
import gzip
import json
import lzma
import os
import random
import zipfile
from datetime import datetime
from uuid import UUID

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse

import basket
from basket.errors import InputError, SettingError

LINES = b"order,sku\n1,A\n1,B\n2,A\n"


def many_lines(count=40_000):
    """More than any sample holds."""
    return "order,sku,name,qty,price,date\n" + "".join(
        f"{n // 2},{n % 50},Thing {n % 50},1,2,01/02/2025\n" for n in range(count)
    )


@pytest.mark.parametrize(
    "pack", [gzip.compress, bz2.compress, lzma.compress, lambda data: pa.compress(data, "zstd", asbytes=True)]
)
def test_compressed_files(read, contents, pack):
    assert contents(read(pack(LINES), "x[1].csv")) == ["A+B", "A"]


def test_a_folder_or_archive_with_other_files(save, tmp_path, contents):
    files = {
        "a.csv": LINES,
        "b.csv": b"SKU;Order\nC;3\nD;3\n",
        "README.txt": b"Our orders, as of March.\nAsk us.\n",
        "products.csv": b"sku,name\nA,Apple\nB,Bread\n",
    }
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
            save(data, f"folder/{name}")
    for source in (tmp_path / "folder", tmp_path / "all.zip"):
        baskets = basket.read(source)
        assert contents(baskets) == ["A+B", "A", "C+D"]
        assert len(basket.read(source, order="order")) == 3
        assert "README.txt" in baskets.report.notes[0] and "products.csv" in baskets.report.notes[0]


def test_partition_folders_tell_stores_apart(save, tmp_path, contents):
    save(LINES, "sales/store=north/part.csv")
    save(LINES, "sales/store=south/part.csv")
    assert basket.read(tmp_path / "sales").orders["store"].to_list() == ["north", "north", "south", "south"]


def test_the_newest_copy_of_an_order_wins(save, contents):
    header = "order,date,status,sku,price\n"
    old = save(
        header
        + "1,2025-01-13,paid,A,1\n1,2025-01-13,paid,B,1\n2,2025-01-14,paid,A,1\n2,2025-01-14,paid,C,1\n",
        "z.csv",
    )
    new = save(
        header
        + "1,2025-01-13,refunded,A,1\n1,2025-01-13,refunded,B,1\n"
        + "2,2025-01-14,paid,A,1\n3,2025-01-15,paid,D,1\n",
        "a.csv",
    )
    os.utime(new, (0, 0))
    for files in ([old, new], [new, old]):
        baskets = basket.read(files)
        assert contents(baskets) == ["A", "D"]
        assert baskets.report.dropped == {"older copies of an order": 4, "refunded": 2}
        assert baskets.report.revenue == 2


def test_without_dates_the_file_written_last_is_newest(save, contents):
    new, old = save("order,sku\n1,A\n1,C\n", "a.csv"), save("order,sku\n1,A\n1,B\n", "b.csv")
    os.utime(old, (0, 0))
    assert contents(basket.read([new, old])) == ["A+C"]


def test_of_two_files_of_even_lists_the_one_written_last_is_newest(save, contents):
    foods = ["milk", "bread", "jam", "tea", "rice", "eggs", "ham", "oil", "salt", "figs"]
    rows = "".join(f"T{n},{','.join(random.Random(n).sample(foods, 4))}\n" for n in range(1, 60))
    new = save(rows + "T60,milk,bread,jam,apple\n", "a.csv")
    old = save(rows + "T60,milk,bread,jam,beer\n", "b.csv")
    os.utime(old, (0, 0))
    for files in ([old, new], [new, old]):
        found = contents(basket.read(files))
        assert "apple+bread+jam+milk" in found
        assert len(found) == 60


def test_an_order_cut_across_files_stays_whole_and_a_later_return_only_takes_money(save, contents):
    header = "order,sku,qty,price\n"
    files = [
        save(header + "1,A,1,5\n1,B,1,5\n2,A,1,5\n", "a.csv"),
        save(header + "2,C,1,5\n1,A,-1,5\n", "b.csv"),
    ]
    baskets = basket.read(files)
    assert contents(baskets) == ["A+B", "A+C"]
    assert baskets.report.revenue == 15


@pytest.mark.parametrize(
    ("encoding", "header", "names"),
    [
        ("cp1252", "Commande;Désignation", ["Crème brûlée", "Pâté de campagne", "Thé à la menthe"]),
        ("cp1252", "order;product", ["Café", "Tea", "Milk"]),
        ("cp1250", "Numer zamówienia;Nazwa produktu", ["Żółty ser", "Masło świeże", "Chleb żytni"]),
        ("cp1251", "Номер заказа;Товар", ["Молоко", "Хлеб ржаной", "Сыр"]),
        ("cp1250", "Numer zamówienia;Artykuł", ["Tea", "Mug"]),
        ("cp1251", "Номер чека;Товар", ["Tea", "Mug"]),
        ("cp932", "注文番号;商品名", ["緑茶", "おにぎり", "味噌汁"]),
        ("gbk", "订单编号;商品名称", ["绿茶", "牛奶", "面包"]),
    ],
)
def test_legacy_encodings(save, encoding, header, names):
    rows = "".join(f"{order};{name}\n" for order in (1, 2) for name in names)
    baskets = basket.read(save(f"{header}\n{rows}", encoding=encoding))
    assert set(baskets.catalogue["item"]) == set(names)
    assert ";".join(baskets.report.columns.values()) == header
    assert "--encoding" in baskets.report.notes[0]


@pytest.mark.parametrize(
    ("line", "item", "name"),
    [
        (b"C9,007,Bond,1,2,01/02/2025", "007", "Bond"),
        ("9x,K,Käse aus Österreich,1,2,01/02/2025".encode("cp1252"), "K", "Käse aus Österreich"),
        (b'9x,T,Tray 12" round,1,2,01/02/2025', "T", 'Tray 12" round'),
        (b'9x,S,"Long spoon,1,2,01/02/2025\n9x,1,Thing 1",1,2,01/02/2025', "S", '"Long spoon'),
        (b'9x,M,"Big" mug,1,2,01/02/2025', "M", '"Big" mug'),
        (b'9x,N,"Two\nlines",1,2,01/02/2025', "N", "Two lines"),
        (b'9x,W,Cheese,"0,5","4,00 EUR",01/02/2025', "W", "Cheese"),
    ],
)
def test_a_late_odd_value(read, line, item, name):
    baskets = read(many_lines().encode() + line + b"\n10x,1,Thing 1,1,2,01/02/2025\n")
    assert baskets.catalogue.filter(item=item).select("name", "revenue").row(0) == (name, 2)
    assert len(baskets) == 20_002


def test_a_late_date_settles_day_and_month(read):
    baskets = read(many_lines() + "9x,1,Thing 1,1,2,01/13/2025\n")
    assert baskets.report.first == datetime(2025, 1, 2)
    assert not baskets.report.notes


def test_a_late_line_with_too_many_fields_is_counted_and_an_early_one_refused(read):
    line = "9x,M,Mug, blue,1,2,01/02/2025\n"
    assert read(many_lines() + line).report.dropped == {"with more fields than the header": 1}
    with pytest.raises(InputError, match=r"Line 6 .* more fields"):
        read(many_lines(4) + line)


def test_a_late_longer_basket(read):
    assert read("a,b\nb,c\nc,a\n" * 2000 + "a,b,c,d\n").sizes[-1] == 4


def test_joined_files_repeat_their_header(read, contents):
    assert contents(read(LINES + b"order,sku\n3,C\n")) == ["A+B", "A", "C"]


def test_a_workbook_with_a_sheet_a_year_and_a_late_text_id(tmp_path, contents):
    import xlsxwriter

    with xlsxwriter.Workbook(tmp_path / "sales.xlsx") as book:
        first = pl.DataFrame({"Invoice": [1, 1], "SKU": [10, 11], "Date": [datetime(2024, 3, 4, 5, 6)] * 2})
        first.write_excel(book, "2024")
        pl.DataFrame({"Invoice": ["C2"], "SKU": ["007"], "Date": [datetime(2025, 1, 2)]}).write_excel(
            book, "2025"
        )
        pl.DataFrame({"SKU": [10, 11], "Name": ["Tea", "Mug"]}).write_excel(book, "Products")
    baskets = basket.read(tmp_path / "sales.xlsx")
    assert contents(baskets) == ["10+11", "007"]
    assert baskets.report.first == datetime(2024, 3, 4, 5, 6)
    assert contents(basket.read(tmp_path / "sales.xlsx", sheet="2025")) == ["007"]
    with pytest.raises(SettingError, match="no sheet '2026'"):
        basket.read(tmp_path / "sales.xlsx", sheet="2026")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b" \n\n", "is empty"),
        (b"order,sku\n", "has no rows"),
        (bytes(range(256)) * 20, "binary file"),
        (b"\x89PNG\r\n\x1a\n" + bytes(500), "binary file"),
        (gzip.compress(LINES * 99)[:40], "cannot be unpacked"),
        (b"PAR1 cut short", "cannot be read"),
        (b"PK\x03\x04 cut short", "cannot be unpacked"),
        (b"<html><body>Please sign in</body></html>", "XML or HTML"),
        (b'{"orders": [{"sku": ', "not valid JSON"),
        (b'// exported\n{"id": 1, "items": ["a"]}\n{"id": 2, "items": []}\n', "not valid JSON"),
        (b"[]", "holds no orders"),
        (b'{"a":' * 50_000 + b"1" + b"}" * 50_000, "nested more than 32"),
        (b"order,sku\n1," + b"x" * (1 << 24), "line of over"),
        (b"order,sku," + b"c," * 100_001 + b"\n1,A\n", "over 100,000 columns"),
        (b"order,sku,status\n1,A,cancelled\n", r"No line .* is left \(1 cancelled\)"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_are_refused_with_the_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_bad_sources_and_options(tmp_path, read):
    for source, message in [
        (tmp_path / "gone.csv", "no file"),
        (tmp_path, "holds no"),
        (7, "int"),
        ([1, 2], "list of items"),
    ]:
        with pytest.raises(InputError, match=message):
            basket.read(source)
    for options, message in [
        ({"item": "skus"}, "did you mean 'sku'"),
        ({"encoding": "klingon"}, "no encoding"),
        ({"oder": "x"}, "'order'"),
    ]:
        with pytest.raises(SettingError, match=message):
            read(LINES, **options)
    with pytest.raises(SettingError, match="read already"):
        basket.read(read(LINES), since="2025")


def test_lists_are_taken_as_they_are():
    baskets = basket.read([["Tip", "tip", "tip", None, " "], [], ["Shipping"]])
    assert baskets.to_lists() == [["Tip", "tip"], [], ["Shipping"]]
    assert basket.read([[2, 1], (np.int32(2), float("nan"))]).catalogue["item"].to_list() == [2, 1]
    assert basket.read([[1]]).catalogue["item"].dtype == pl.Int64
    assert basket.read([[1, "a"]]).to_lists() == [["1", "a"]]
    assert len(basket.read([])) == 0


def test_a_frame_with_named_columns_loses_only_blanks_and_quantities_of_zero_or_less(contents):
    frame = pl.DataFrame(
        {
            "o": [1, 1, 1, 2, 2, None],
            "i": ["Postage", "a|b", "A|B", "x", None, "y"],
            "quantity": [1, 1, 2, -1, 1, 1],
            "status": ["cancelled"] * 6,
            "customer": [0.0, 0.0, 0.0, None, None, None],
        }
    )
    for source in (frame, frame.lazy(), frame.to_pandas(), frame.to_arrow(), frame.to_dict(as_series=False)):
        baskets = basket.read(source, order="o", item="i")
        assert contents(baskets) == ["A|B+Postage+a|b"]
        assert baskets.orders.select("order", "customer").row(0) == (1, 0)
        assert baskets.report.dropped == {"blank": 1, "returns": 1, "without an order": 1}


def test_typed_ids_keep_their_type():
    frame = pd.DataFrame({"order": [1, 1], "sku": np.array([5, 6], np.int16), "customer": [17850.0, np.nan]})
    baskets = basket.read(frame)
    assert baskets.catalogue["item"].dtype == pl.Int16
    assert baskets.orders["customer"].to_list() == [17850]
    mixed = pd.DataFrame({"order": [1, "C2"], "sku": pd.Categorical(["a", "b"])})
    assert basket.read(mixed).orders["order"].to_list() == ["1", "C2"]


def test_matrices_in_memory_count_their_empty_rows():
    cells = np.array([[1, 0, 2], [0, 0, 0], [0, 0, 1]])
    assert basket.read(scipy.sparse.csr_array(cells)).to_lists() == [[2, 0], [], [2]]
    assert basket.read(cells > 0).to_lists() == [[2, 0], [], [2]]
    assert basket.read(pd.DataFrame(cells > 0)).to_lists() == [[2, 0], [], [2]]
    assert basket.read(pd.DataFrame(cells, columns=["a", "b", "c"])).to_lists() == [["c", "a"], [], ["c"]]


def test_json_from_an_api(read, contents):
    def order(number, *skus, **more):
        edges = [{"node": {"id": f"line{number}{sku}", "sku": sku, "quantity": 1}} for sku in skus]
        return {
            "node": {
                "id": number,
                "customer": {"id": 7, "name": "A. Buyer"},
                "lineItems": {"edges": edges},
                **more,
            }
        }

    orders = [order(1, "A", "B"), order(2, "A", cancelledAt="2025-01-02T10:00:00Z"), order(3, "C")]
    baskets = read(json.dumps({"data": {"orders": {"edges": orders}}}))
    assert contents(baskets) == ["A+B", "C"]
    assert baskets.orders.select("order", "customer").rows() == [("1", "7"), ("3", "7")]
    assert contents(read('{"1001": ["a", "b"], "1002": ["b"]}')) == ["a+b", "b"]


def test_a_model_among_the_orders_is_not_read(save, tmp_path, contents):
    save(LINES)
    basket.build(tmp_path, out=tmp_path / "model")
    assert contents(basket.read(tmp_path)) == ["A+B", "A"]
    with pytest.raises(InputError, match="is a model"):
        basket.read(tmp_path / "model")


def test_a_database_is_sent_to_a_job(save):
    for source in (save(b"SQLite format 3\0", "shop.db"), "sqlite:///shop.db", "postgresql://ann:pw@db/shop"):
        with pytest.raises(InputError, match="basket run") as error:
            basket.read(source)
        assert "pw@" not in str(error.value)


def test_uuids_in_pandas_keep_their_text():
    first, second = UUID(int=1), UUID(int=2**127)
    frame = pd.DataFrame({"o": [1, 1, 2, 2], "i": [first, second, first, None]})
    assert basket.read(frame, order="o", item="i").to_lists() == [[str(first), str(second)], [str(first)]]


def test_other_columns_of_a_pandas_frame_may_hold_anything():
    frame = pd.DataFrame({"o": [1, 1, 2], "i": [5, 6, 5], "extra": [{}, 1, "a"], "z": [1j, 2j, 3j]})
    assert basket.read(frame, order="o", item="i").to_lists() == [[5, 6], [5]]
    with pytest.raises(InputError, match="An item is a dict"):
        basket.read(frame, order="o", item="extra")


def test_one_column_is_not_both_order_and_item(save):
    with pytest.raises(SettingError, match="both name the column 'sku'"):
        basket.read(save(LINES), order="sku", item="sku")


@pytest.mark.parametrize(
    "content",
    [LINES.decode(), "A,B\nA\n", '{"order": 1, "items": ["A", "B"]}\n{"order": 2, "items": ["A"]}\n'],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_markdown_code_fence_is_no_part_of_the_data(save, contents, content, encoding):
    baskets = basket.read(save(f"\n```csv\r\n{content}```\n".encode(encoding)))
    assert (contents(baskets), baskets.report.dropped) == (["A+B", "A"], {})


def test_pandas_columns_go_by_their_integer_labels(contents):
    frame = pd.DataFrame([["x", "o1", "A"], ["x", "o1", "B"], ["y", "o2", "A"]])
    assert contents(basket.read(frame, order=1, item=2)) == ["A+B", "A"]
    assert contents(basket.read(frame, order=[0, 1], item=np.int64(2))) == ["A+B", "A"]
    assert contents(basket.read(frame, order="1", item="2")) == ["o1", "o2"]  # counted from 1, as in a file


def test_a_cut_order_with_an_item_on_both_sides_is_no_copy(save, contents):
    header = "order,sku,price\n"
    files = [
        save(header + "1,A,1\n1,B,1\n2,A,1\n2,C,1\n", "a.csv"),
        save(header + "2,A,1\n2,D,1\n3,A,1\n3,B,1\n", "b.csv"),
    ]
    baskets = basket.read(files)
    assert (contents(baskets), baskets.report.revenue) == (["A+B", "A+C+D", "A+B"], 8)
    files[1] = save(header + "2,A,1\n2,C,1\n3,A,1\n3,B,1\n", "b.csv")
    assert basket.read(files).report.dropped == {"older copies of an order": 2}


def test_a_file_that_is_read_twice_leaves_nothing_of_its_first_try(save):
    late = many_lines() + '77777,1,"Long spoon,1,2,01/02/2025\n77778,2,"Big" mug,1,2,01/02/2025\n'
    first = "order,sku,name,qty,price,date\nA,1,Thing 1,1,2,01/02/2025\nA,99,Rare,1,5,01/02/2025\n"
    report = basket.read([save(first, "a.csv"), save(late, "b.csv")]).report
    assert (report.lines_read, report.items, report.revenue) == (40_004, 51, 80_011)


@pytest.mark.parametrize("options", [{}, {"shape": "matrix"}])
def test_a_negative_cell_of_a_pivot_costs_its_column_nothing(contents, options):
    rows = [(1, "Tea", 2), (1, "Mug", 1), (2, "Tea", -2), (2, "Jam", 3), (3, "Tea", 2), (4, "Mug", -3)]
    pivot = pd.DataFrame(rows, columns=["order", "name", "units"]).pivot_table("units", "order", "name")
    assert contents(basket.read(pivot, **options)) == ["Mug+Tea", "Jam", "Tea", ""]

"""Small inputs that would be vast as a rectangle, and values of unusual types."""

import copy
import json
import zipfile

import pandas as pd
import pyarrow as pa
import pytest
import xlsxwriter

import basket
from basket.errors import InputError

COUNT = 3_000
PAIRS = [sorted([f"SKU{n}", f"SKU{n % 7}X"]) for n in range(COUNT)]
RECORDS = {
    "counts": lambda n, pair: {"id": n, "items": dict.fromkeys(pair, 2)},
    "records": lambda n, pair: {"id": n, "cart": {sku: {"qty": 2} for sku in pair}},
    "among the fields": lambda n, pair: {"order": n} | dict.fromkeys(pair, 2),
    "metadata": lambda n, pair: {"id": n, "metadata": {f"k{n}": 1}, "items": dict.fromkeys(pair, 2)},
    "in a line": lambda n, pair: {"id": n, "items": [{"sku": s, "qty": 2, f"k{n}": "x"} for s in pair]},
}  # fmt: skip


@pytest.mark.parametrize("form", RECORDS)
def test_keys_that_are_data(form, save):
    records = [RECORDS[form](n, pair) for n, pair in enumerate(PAIRS)]
    before = copy.deepcopy(records)
    sources = [save("\n".join(map(json.dumps, records))), save(json.dumps(records), "list.json"), records]
    for source in sources + [pd.DataFrame(records)] * (form != "among the fields"):
        baskets = basket.read(source)
        assert list(map(sorted, baskets.to_lists())) == PAIRS
        assert "quantity" in baskets.report.columns
        assert len(baskets.report.unused) < 5
    assert records == before


def test_a_few_products_as_keys(read, contents):
    lines = '{"id": 1, "items": {"MUG": 2, "TEA": 1}}\n{"id": 2, "items": {"TEA": 1, "POT": 0}}\n'
    assert contents(read(lines)) == ["MUG+TEA", "TEA"]
    assert contents(read('{"1001": {"book": 2, "tea": 1}, "1002": {"book": 1}}')) == ["book+tea", "book"]
    items = pa.array([[("MUG", 2), ("TEA", 1)], [("TEA", 1)]], pa.map_(pa.string(), pa.int64()))
    assert contents(basket.read(pa.table({"id": [1, 2], "items": items}))) == ["MUG+TEA", "TEA"]


def test_a_rare_field_with_a_role_stays(read):
    records = [{"id": n, f"k{n}": "x", "items": ["a", "b"]} for n in range(500)]
    records[7]["cancelled_at"] = "2025-03-01"
    assert len(read(json.dumps(records))) == 499


def test_keys_scattered_over_many_levels_are_refused(read):
    records = [{"m": {f"a{n % 90}": {f"b{n // 90}": 1}}, "items": ["a"]} for n in range(8_000)]
    with pytest.raises(InputError, match="other keys in nearly every record"):
        read(json.dumps(records))


def test_a_late_field_of_another_type(read, contents):
    records = [{"id": n, "note": "x" * 400, "items": [{"sku": 7 + n % 2}]} for n in range(3_000)]
    records.append({"id": "last", "note": {"a": 1}, "items": {"sku": "007"}})
    assert contents(read("\n".join(map(json.dumps, records))))[-3:] == ["7", "8", "007"]


def test_json_as_pandas_writes_it(read, contents):
    assert contents(read(pd.DataFrame({"order": [1, 1, 2], "sku": list("ABA")}).to_json())) == ["A+B", "A"]


def workbook(path, strays):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([("order", "sku"), (1, "A"), (1, "B"), (2, "A")]):
            sheet.write_row(number, 0, row)
        for cell in strays:
            sheet.write(cell, "x")
    return path


@pytest.mark.parametrize("strays", [["XFD1048576"], ["Z1048576"], ["XFD1", "A1048576"]])
def test_stray_cells_are_left_out_and_named(strays, tmp_path, contents):
    baskets = basket.read(workbook(tmp_path / "a.xlsx", strays))
    assert contents(baskets) == ["A+B", "A"]
    assert ", ".join(strays) in baskets.report.notes[0]


def test_a_vast_sheet_is_refused_with_its_corner(tmp_path):
    with pytest.raises(InputError, match="XFD1000099"):
        basket.read(workbook(tmp_path / "a.xlsx", [f"XFD{1_000_000 + n}" for n in range(100)]))
    cell = '<table:table-cell office:value-type="float" office:value="1"/>'
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr(
            "content.xml",
            '<table:table xmlns:table="urn:oasis:names:tc:opendocument:xmlns:table:1.0" xmlns:office="o">'
            f"<table:table-row>{cell}</table:table-row>"
            '<table:table-row table:number-rows-repeated="1048574"/>'
            f'<table:table-row><table:table-cell table:number-columns-repeated="16383"/>{cell}'
            "</table:table-row></table:table>",
        )
    with pytest.raises(InputError, match="XFD1048576"):
        basket.read(tmp_path / "a.ods")


BANDS = pd.cut(pd.Series([1, 1, 7]), [0, 5, 10])
MONTHS = pd.Series(pd.PeriodIndex(["2025-03", "2025-03", "2025-04"], freq="M"))


@pytest.mark.parametrize("column", [BANDS, BANDS.astype("interval"), BANDS.astype(object)])
def test_pandas_intervals_are_text(column):
    frame = pd.DataFrame({"order": [1, 1, 2], "sku": list("ABA"), "band": column})
    assert basket.read(frame, segments=["band"]).orders["band"].to_list() == ["(0, 5]", "(5, 10]"]
    assert basket.read(frame, order="sku", item="band").to_lists() == [["(0, 5]", "(5, 10]"], ["(0, 5]"]]


@pytest.mark.parametrize("column", [MONTHS, MONTHS.astype("category"), MONTHS.astype(object)])
def test_pandas_periods_are_times(column):
    frame = pd.DataFrame({"order": [1, 1, 2], "sku": list("ABA"), "date": column})
    assert basket.read(frame).orders["time"].dt.month().to_list() == [3, 4]


@pytest.mark.parametrize(
    "column",
    [
        pd.Series([1j, 2j, 3j]),
        pd.to_timedelta([1, 2, 3], "D").astype("category"),
        pd.cut(pd.to_datetime(["2025-01-01", "2025-02-01", "2025-03-01"]), 2),
        pd.Categorical([1, "a", None]),
        pd.Categorical([1.5, 2.5, None]),
        pd.Categorical([(1, 2), (1, 2), (3, 4)]),
        pd.Series([1, 2, 3], dtype="float16"),
        pd.Series([1, 2, 3], dtype="longdouble"),
        pd.Series([{1}, {2}, None]),
        pd.Series([{"a": 2}, {}, "a"]),
        pd.Series([object(), 1, 2**80]),
    ],
)
def test_any_other_pandas_column_does_no_harm(column, contents):
    frame = pd.DataFrame({"order": [1, 1, 2], "sku": list("ABA"), "extra": column})
    assert contents(basket.read(frame)) == ["A+B", "A"]

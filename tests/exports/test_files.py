import csv
import json
import math

import polars as pl
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from basket import BasketError
from basket.exports import read_table, write_table
from basket.exports.writers.elasticsearch import write_bulk

SUFFIXES = [".csv", ".parquet", ".json", ".jsonl"]
TRAPS = [
    "007",
    "7",
    "=1+1",
    "'=1+1",
    "-3",
    "@a",
    "\t=x",
    '["a"]',
    "a,b",
    'a"b',
    "a\nb",
    "NaN",
    "true",
    "'",
    " ",
]
ids = st.sampled_from(TRAPS) | st.text(min_size=1, max_size=6)
rows = st.lists(st.tuples(ids, st.lists(ids, min_size=1, max_size=3), st.floats()), min_size=1, max_size=5)


@pytest.mark.parametrize("suffix", SUFFIXES)
@given(rows=rows)
@example(rows=[("007", ["7"], math.inf)])
@example(rows=[("NaN", ["NaN"], math.nan)])
@example(rows=[('["a"]', ["]"], -math.inf)])
def test_a_table_comes_back_as_it_was(tmp_path_factory, suffix, rows):
    frame = pl.DataFrame(rows, schema=["item", "items", "conviction"], orient="row")
    path = tmp_path_factory.getbasetemp() / f"table[1]{suffix}"
    write_table(frame, path)
    assert_frame_equal(read_table(path), frame, check_exact=True)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_enums_are_text_and_other_types_stay(tmp_path, suffix):
    plain = pl.DataFrame(
        {"item": ["b", None], "items": [["a", "b"], None], "codes": [[-1, 2], [3]], "ok": [True, False]}
    )
    kind = pl.Enum(["a", "b"])
    write_table(plain.cast({"item": kind, "items": pl.List(kind)}), tmp_path / f"t{suffix}")
    assert_frame_equal(read_table(tmp_path / f"t{suffix}"), plain)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_long_table_is_written_whole(tmp_path, suffix):
    frame = pl.select(item=pl.int_range(200_003))
    write_table(frame, tmp_path / f"t{suffix}")
    assert_frame_equal(read_table(tmp_path / f"t{suffix}"), frame)


def test_no_csv_cell_starts_a_formula(tmp_path):
    write_table(pl.DataFrame({"=name": [*TRAPS, "+1", " =1"]}), tmp_path / "t.csv")
    with (tmp_path / "t.csv").open(newline="") as file:
        cells = [row[0] for row in csv.reader(file)]
    assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))]
    assert {"007", "a,b", "'"} <= set(cells)


def test_json_is_strict(tmp_path):
    write_table(pl.DataFrame({"conviction": [1.5, math.inf, math.nan, None]}), tmp_path / "t.json")
    rows = json.loads((tmp_path / "t.json").read_text(), parse_constant=pytest.fail)
    assert [row["conviction"] for row in rows] == [1.5, "Infinity", "NaN", None]


def test_an_empty_table_keeps_its_header(tmp_path):
    empty = pl.DataFrame(schema={"items": pl.List(pl.String), "count": pl.Int64})
    write_table(empty, tmp_path / "t.csv")
    write_table(empty, tmp_path / "t.json")
    assert read_table(tmp_path / "t.csv").columns == ["items", "count"]
    assert json.loads((tmp_path / "t.json").read_text()) == []


def test_an_unknown_format_names_the_known_ones(tmp_path):
    with pytest.raises(BasketError, match=r"\.parquet"):
        write_table(pl.DataFrame({"a": [1]}), tmp_path / "t.doc")


def test_bulk_has_an_action_and_a_document_for_each_key(tmp_path):
    frame = pl.DataFrame({"item": ["b\n", "b\n", "a"], "id": ["x", "y", "z"], "score": [2.0, 1.0, 3.0]})
    write_bulk(frame, tmp_path / "bulk.ndjson", keys=pl.Series("item", ["b\n", "a", "c"]), index="shop")
    text = (tmp_path / "bulk.ndjson").read_text()
    assert text.endswith("\n")
    assert [json.loads(line) for line in text.splitlines()] == [
        {"index": {"_index": "shop", "_id": "b\n"}},
        {"item": "b\n", "recommendations": [{"id": "x", "score": 2.0}, {"id": "y", "score": 1.0}]},
        {"index": {"_index": "shop", "_id": "a"}},
        {"item": "a", "recommendations": [{"id": "z", "score": 3.0}]},
        {"index": {"_index": "shop", "_id": "c"}},
        {"item": "c", "recommendations": []},
    ]
    with pytest.raises(BasketError, match="index"):
        write_bulk(frame, tmp_path / "bulk.ndjson", keys=frame["item"], index="My Shop")


def test_a_table_of_another_library_or_a_database_file_is_refused(tmp_path):
    table = pl.DataFrame({"item": ["a"]})
    with pytest.raises(BasketError, match="Expected a polars table"):
        write_table(table.to_pandas(), tmp_path / "items.csv")
    with pytest.raises(BasketError, match="-o sqlite:///"):
        write_table(table, tmp_path / "shop.db")
    assert not list(tmp_path.iterdir())

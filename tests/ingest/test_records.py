"""Tables of records: which items their cells become."""

from datetime import date, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import basket
from basket.errors import InputError, SettingError

ROWS = 120


def rows_of(records):
    ids = records.catalogue["item"].to_list()
    bounds = zip(records.offsets[:-1], records.offsets[1:], strict=True)
    return [{ids[code] for code in records.codes[start:stop]} for start, stop in bounds]


def labels(values, **options):
    """Each row's value, or None."""
    table = pl.DataFrame({"x": values, "other": ["a"] * len(values)}, strict=False)
    rows = rows_of(basket.read(table, shape="records", **options))
    return [next((item[2:] for item in row if item.startswith("x=")), None) for row in rows]


@pytest.fixture(scope="module")
def survey():
    random = np.random.default_rng(0)
    return pl.DataFrame(
        {
            "respondent_id": [f"R{number}" for number in range(ROWS)],
            "age": random.integers(18, 80, ROWS),
            "plan": random.choice(["basic", "plus", "premium"], ROWS),
            "bill": random.uniform(10, 110, ROWS).round(2),
            "churn": random.choice(["yes", "no"], ROWS),
            "remark": [f"wrote to us about case {number}" for number in range(ROWS)],
        }
    )


def test_edges_open_their_ranges():
    ages = [18, 29, 30, 39, 40, 77]
    expected = ["under 30", "under 30", "30..39", "30..39", "40 and over", "40 and over"]
    assert labels(ages, bins={"x": [30, 40]}) == expected
    assert labels([29.5, 30.0, 39.9, 40.0], bins={"x": [30, 40]})[1:3] == ["30..<40"] * 2


@pytest.mark.parametrize(("bins", "ranges"), [((), 4), (5, 5), ({"x": 2}, 2), ({"x": 0}, 100)])
def test_quantiles_share_out_the_rows(bins, ranges):
    counts = pl.Series(labels([*range(100)] * 2, bins=bins)).value_counts()["count"]
    assert counts.to_list() == [200 // ranges] * ranges


@given(st.lists(st.integers(-50, 50) | st.floats(-1e6, 1e6), min_size=1, max_size=40), st.integers(1, 6))
def test_every_label_is_true_of_its_value(values, ranges):
    values = [float(value) for value in values]
    for value, label in zip(values, labels(values, bins={"x": ranges}), strict=True):
        if label.startswith("under "):
            assert value < float(label[6:])
        elif label.endswith(" and over"):
            assert value >= float(label[:-9])
        elif "..<" in label:
            assert float(label.split("..<")[0]) <= value < float(label.split("..<")[1])
        elif ".." in label:
            assert float(label.split("..")[0]) <= value <= float(label.split("..")[1])
        else:
            assert label == "any" or value == float(label)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([1, 2, 3, 4, 5] * 2, ["1", "2", "3", "4", "5"] * 2),
        (["red", None, "", "?", "NA", "N/A", "blue"], ["red", None, None, None, None, None, "blue"]),
        (["None", "mild", "severe"], ["None", "mild", "severe"]),
        (["EU", "NA", "APAC"], ["EU", "NA", "APAC"]),
        (["Yes", "yes ", "Y", "Yes", "No"], ["Yes", "Yes", "Yes", "Yes", "No"]),
        (["AA", "Aa", "aa"], ["AA", "Aa", "aa"]),
        ([True, False, None], ["True", "False", None]),
        ([1.0, float("nan"), 1.0], ["1", None, "1"]),
        (["007", "012", "007"], ["007", "012", "007"]),
    ],
)
def test_cells(values, expected):
    assert labels(values) == expected


def test_dates_go_by_the_calendar():
    days = [date(2025, 1, 1) + timedelta(5 * number) for number in range(40)]
    assert labels(days) == labels([f"{day:%d.%m.%Y}" for day in days]) == [f"{day:%Y-%m}" for day in days]


def test_a_table_of_traits_is_taken_unasked_without_its_ids_and_text(survey):
    records = basket.read(survey)
    assert records.are_records and len(records) == ROWS
    assert set(records.catalogue["column"]) == {"age", "plan", "bill", "churn"}
    assert "respondent_id (ids), remark (free text)" in " ".join(records.report.notes)
    assert "remark" in basket.read(survey, shape="records", keep_items="remark").catalogue["column"]


@pytest.mark.parametrize(
    "save",
    [
        lambda table, path: table.write_csv(path),
        lambda table, path: table.write_csv(path, separator=";", decimal_comma=True),
        lambda table, path: table.write_csv(path, separator="\t", include_bom=True, line_terminator="\r\n"),
        lambda table, path: path.write_text(f"Survey of May\n\n{table.write_csv()},,,,,\n\n"),
        lambda table, path: path.write_text(table[:50].write_csv() + table[50:].write_csv()),
    ],
)
def test_a_file_reads_as_its_frame_however_it_was_saved(survey, tmp_path, save):
    save(survey, path := tmp_path / "survey.csv")
    assert rows_of(basket.read(path)) == rows_of(basket.read(survey))


def test_pandas_categories_and_intervals():
    frame = pd.DataFrame(
        {
            "age": pd.cut([25, 35, 90], [0, 30, 40]),
            "grade": pd.Categorical([1, 2, 2]),
            "smoker": [True, False, True],
        }
    )
    assert rows_of(basket.read(frame, shape="records")) == [
        {"age=(0, 30]", "grade=1", "smoker=True"},
        {"age=(30, 40]", "grade=2", "smoker=False"},
        {"grade=2", "smoker=True"},
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bins": {"plan": 3}}, "holds no numbers"),
        ({"bins": {"agee": 3}}, "'age'"),
        ({"bins": "age=thirty"}, "age=30,40"),
        ({"outcome": "remark"}, "holds free text"),
        ({"outcome": "churn", "shape": "lines"}, "are for records"),
        ({"shape": "records", "price": "bill"}, "no use for price"),
    ],
)
def test_a_setting_that_cannot_hold_says_why(survey, options, message):
    with pytest.raises(SettingError, match=message):
        basket.read(survey, **options)


def test_a_build_refuses_records_that_nobody_asked_for(survey):
    with pytest.raises(InputError, match="is a table of records"):
        basket.build(survey)

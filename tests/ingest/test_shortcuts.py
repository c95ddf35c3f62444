"""Lists and bare frames skip steps of the reader. They must give what those steps would."""

from unittest.mock import patch

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import basket
from basket.errors import InputError
from basket.ingest import list_numbering, planning

WHOLE = [0, 1, 2, -1, -33, 127, 128, 65_536, 2**32, 2**63 - 1, -(2**63)]
TEXT = ["a", "A", "a ", "1", "01", "1.0", "é", "e\u0301", "😀", "\0", "a\0", "NULL", "nan", "Shipping", "a,b"]
TEXT += ["", " ", "x" * 7, "x" * 8, "x" * 40 + "a", "x" * 40 + "b"]
FLOATS = [1.0, -0.0, 2.5, 1e20, float("inf"), float("nan")]
OTHERS = [True, False, 2**63, 2**70, np.int64(1), np.float32(2.5), np.str_("a"), np.True_, pd.NA]


def outcome(source, **options):
    try:
        baskets = basket.read(source, **options)
    except InputError as error:
        return str(error)
    tables = ((table.schema, table.rows()) for table in (baskets.catalogue, baskets.orders))
    return baskets.offsets.tolist(), baskets.codes.tolist(), *tables, baskets.report


def the_long_way(source, **options):
    with (
        patch.object(planning, "_given_plan", return_value=None),
        patch.object(list_numbering, "number_lists", return_value=None),
    ):
        return outcome(source, **options)


@given(
    st.sampled_from([WHOLE, TEXT, FLOATS, WHOLE + TEXT + FLOATS, WHOLE + TEXT + FLOATS + OTHERS]).flatmap(
        lambda items: st.lists(st.lists(st.sampled_from([*items, None]), max_size=20), max_size=8)
    ),
    st.sampled_from([list, tuple, set, iter]),
)
def test_lists(lists, kind):
    assert outcome(map(kind, lists)) == the_long_way(map(kind, lists))


COLUMNS = [
    (WHOLE, pl.Int64),
    ([0, 1, 255], pl.UInt8),
    ([1, 2**63, 2**64 - 1], pl.UInt64),
    (FLOATS, pl.Float64),
    ([True, False], pl.Boolean),
    (TEXT, pl.String),
    (TEXT, pl.Categorical),
    (TEXT, pl.Enum(TEXT)),
]


@given(st.data(), st.integers(0, 30), st.permutations(["order", "item", "price", "x"]))
def test_frames(data, lines, names):
    def column(name):
        values, dtype = data.draw(st.sampled_from(COLUMNS))
        cells = st.sampled_from([*values, None] if data.draw(st.booleans()) else values)
        return pl.Series(name, data.draw(st.lists(cells, min_size=lines, max_size=lines)), dtype)

    frame, options = pl.DataFrame([column(name) for name in names[:2]]), {"order": names[0], "item": names[1]}
    assert outcome(frame, **options) == the_long_way(frame.lazy(), **options)


def test_input_that_is_shared_among_threads():
    random = np.random.default_rng(0)
    order, item = np.sort(random.integers(40_000, size=400_000)), random.zipf(1.3, 400_000) % 3000
    frame = pl.DataFrame({"o": order, "i": item})
    lists = frame.group_by("o", maintain_order=True).agg("i")["i"].to_list()
    for baskets in basket.read(frame, order="o", item="i"), basket.read(lists):
        assert list(map(sorted, baskets.to_lists())) == [sorted(set(items)) for items in lists]


def test_numbers_past_64_bits_in_a_pandas_column():
    frame = pd.DataFrame({"o": [1, 1], "i": [2**70, 1]})
    assert basket.read(frame, order="o", item="i").to_lists() == [["1", str(2**70)]]


def test_text_that_was_not_decoded():
    with pytest.raises(InputError, match=r"'caf\\udce9' holds bytes that were not decoded"):
        basket.read([[b"caf\xe9".decode(errors="surrogateescape")]])

import numpy as np
import polars as pl
import pytest

from basket.data import csr, inverted_index
from basket.data.csr import CSR
from basket.data.ids import owners
from tests.orders import baskets_of


@pytest.mark.parametrize("threads", ["1", "3"])
def test_rows_in_many_chunks_agree_with_a_dense_matrix(monkeypatch, threads):
    monkeypatch.setenv("BASKET_THREADS", threads)
    monkeypatch.setattr(csr, "IN_CACHE", 16)
    monkeypatch.setattr(inverted_index, "_ENTRIES_A_THREAD", 16)
    random = np.random.default_rng(0)
    dense = (random.random((60, 9)) < 0.4) & (np.arange(60) % 7 > 0)[:, None]
    rows, labels = CSR.from_entries(*np.nonzero(dense), 60, 9), random.integers(3, size=60)

    def as_dense(some):
        return some.matrix(np.int64(1)).toarray()

    chosen, firsts = random.integers(60, size=80), np.array([0, 1, 5, 30, 31, 60])
    assert (as_dense(rows.take(chosen)) == dense[chosen]).all()
    assert (as_dense(rows.merged(firsts)) == np.logical_or.reduceat(dense, firsts[:-1])).all()
    assert rows.inverted().codes.tolist() == np.nonzero(dense.T)[1].tolist()
    assert (rows.per_item_and_label(labels, 3) == dense.T @ np.eye(3)[labels]).all()
    values = np.where(labels > 0, random.random(60), np.nan)
    held = np.where(dense, values[:, None], np.nan)
    assert np.array_equal(rows.extremes(values), [np.nanmin(held, axis=0), np.nanmax(held, axis=0)])


@pytest.mark.parametrize(
    ("customers", "by_text", "expected"),
    [
        (["b", "b", None, "a", "b", None], False, [1, 1, 2, 0, 1, 3]),
        ([None, "a", "a", "b", None, "c"], False, [3, 0, 0, 1, 4, 2]),
        (["a", None, "a"], False, [0, 1, 0]),
        ([9, 10, None, 9], False, [0, 1, 2, 0]),
        ([9, 10, None, 9], True, [1, 0, 2, 1]),
    ],
)
def test_owners_follow_the_ids_and_then_each_guest(customers, by_text, expected):
    baskets = baskets_of([["tea"]] * len(customers))
    baskets.orders.replace_column(baskets.orders.columns.index("customer"), pl.Series("customer", customers))
    assert owners(baskets, by_text).tolist() == expected

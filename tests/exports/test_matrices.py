import numpy as np
import polars as pl
import pytest
from scipy.io import mmread
from scipy.sparse import load_npz

import basket
from basket.exports import read_table
from basket.exports.matrices import to_one_hot, to_sparse, write_matrix

LISTS = [["007", "milk"], [], ["7", "milk"], ["milk"]]
CELLS = [[True, True, False], [False] * 3, [True, False, True], [True, False, False]]


def priced():
    lines = pl.DataFrame({"o": [5, 5, 5, 6], "sku": list("abab"), "paid": [1.5, 2.0, 1.0, 4.0]})
    return basket.read(lines, order="o", item="sku", total="paid")


def test_the_sparse_matrix_is_a_copy():
    baskets = basket.read(LISTS)
    matrix = to_sparse(baskets)
    assert (matrix.toarray().tolist(), matrix.indices.dtype) == (CELLS, np.int32)
    matrix.indices[:] = 0
    assert to_sparse(baskets).toarray().tolist() == CELLS


@pytest.mark.parametrize("kind", ["polars", "pandas", "sparse"])
def test_one_hot_frames(kind):
    frame = to_one_hot(basket.read(LISTS), kind)
    assert list(frame.columns) == ["milk", "007", "7"]
    assert frame.to_numpy().tolist() == CELLS


def test_a_dense_frame_has_a_limit():
    with pytest.raises(basket.BasketError, match="sparse"):
        to_one_hot(basket.read(LISTS), max_cells=11)
    assert to_one_hot(basket.read(LISTS), "sparse", max_cells=11).shape == (4, 3)


def test_money_needs_prices():
    with pytest.raises(basket.BasketError, match="needs prices"):
        to_sparse(basket.read(LISTS), money=True)


@pytest.mark.parametrize(("suffix", "load"), [(".mtx", mmread), (".npz", load_npz)])
@pytest.mark.parametrize(("money", "cells"), [(False, [[1, 1], [1, 0]]), (True, [[2, 2.5], [4, 0]])])
def test_sparse_files_come_with_their_labels(tmp_path, suffix, load, money, cells):
    matrix, items, orders = write_matrix(priced(), tmp_path / f"m{suffix}", money)
    assert load(matrix).toarray().tolist() == cells
    assert read_table(items)["item"].to_list() == ["b", "a"]
    assert pl.read_csv(orders)["order"].to_list() == [5, 6]


def test_a_one_hot_frame_of_over_a_thousand_items():
    frame = to_one_hot(basket.read([[f"i{n}", "milk"] for n in range(1100)]))
    assert frame.shape == (1100, 1101)
    assert frame["i7"].arg_true().to_list() == [7]


def test_a_one_hot_file_starts_with_the_order(tmp_path):
    [file] = write_matrix(priced(), tmp_path / "m.csv")
    assert read_table(file).rows() == [(5, True, True), (6, True, False)]
    with pytest.raises(basket.BasketError, match=r"\.mtx or \.npz\.$"):
        write_matrix(priced(), tmp_path / "m.csv", money=True)

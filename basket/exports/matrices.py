"""Baskets as a matrix, whose rows follow `baskets.orders` and whose columns follow `baskets.catalogue`."""

from itertools import chain
from pathlib import Path
from typing import Any, Literal

import numpy as np
import polars as pl
from scipy.sparse import csr_array, save_npz

from basket.data import Baskets, check_baskets
from basket.errors import SettingError, unknown
from basket.exports.files import write_table
from basket.guard import check_output
from basket.model.store_files import destination

_SPARSE_FILES, _ONE_HOT_FILES = (".mtx", ".npz"), (".csv", ".parquet")
_KINDS = ("polars", "pandas", "sparse")
_MOST_CELLS = 2_000_000_000
_BLOCK = 1 << 24


def to_sparse(baskets: Baskets, money: bool = False) -> csr_array:
    """A SciPy CSR array of booleans or, with `money`, of what was spent on each item of each basket."""
    check_baskets(baskets)
    if money and baskets.amounts is None:
        raise SettingError("A matrix of money needs prices; read the orders with price= or total=.")
    values = baskets.amounts if money else np.ones(len(baskets.codes), bool)
    # scikit-learn and others take only 32-bit indexes.
    offsets = baskets.offsets.astype(np.int32) if len(baskets.codes) < 2**31 else baskets.offsets
    return csr_array((values, baskets.codes, offsets), shape=(len(baskets), baskets.n_items), copy=True)


def to_one_hot(
    baskets: Baskets, kind: Literal["polars", "pandas", "sparse"] = "polars", max_cells: int = _MOST_CELLS
) -> Any:
    """A frame with a boolean column for each item, named by its id as text.

    kind: "polars", "pandas", or "sparse" for a pandas frame of sparse columns, to which no limit applies.
    """
    if kind not in _KINDS:
        raise unknown("kind", kind, _KINDS)
    matrix, names = to_sparse(baskets).tocsc(), baskets.catalogue["item"].cast(pl.String).to_list()
    if kind != "sparse" and len(baskets) * len(names) > max_cells:
        raise SettingError(
            f"{len(baskets):,} baskets by {len(names):,} items are over {max_cells:,} cells; "
            "ask for a sparse matrix, or for categories in place of items."
        )
    if kind == "polars":  # which keeps a cell in a bit, so the bytes are made a block at a time
        step = max(_BLOCK // max(len(baskets), 1), 1)
        blocks = (matrix[:, start : start + step].toarray().T for start in range(0, len(names), step))
        return pl.DataFrame(list(map(pl.Series, names, chain.from_iterable(blocks))))
    import pandas as pd

    if kind == "sparse":
        return pd.DataFrame.sparse.from_spmatrix(matrix, columns=names)
    return pd.DataFrame(matrix.toarray(), columns=names, copy=False)


def check_matrix_name(path: Path, money: bool = False) -> None:
    allowed = _SPARSE_FILES if money else _SPARSE_FILES + _ONE_HOT_FILES
    if path.suffix.lower() not in allowed:
        raise SettingError(f"The name {path} tells no format for this; end it in {' or '.join(allowed)}.")


def write_matrix(baskets: Baskets, path: Path, money: bool = False) -> list[Path]:
    """Write a sparse matrix or a one-hot table, as the name asks. Returns the files written."""
    check_matrix_name(path, money)
    if path.suffix.lower() in _SPARSE_FILES:
        return _write_sparse(baskets, path, money)
    table = to_one_hot(baskets)
    if "order" in baskets.orders.columns and "order" not in table.columns:
        table = table.insert_column(0, baskets.orders["order"])
    write_table(table, path)
    return [path]


def _write_sparse(baskets: Baskets, path: Path, money: bool) -> list[Path]:
    """Write Matrix Market (.mtx) or SciPy's .npz, and beside it what the columns and rows stand for."""
    from scipy.io import mmwrite

    matrix = to_sparse(baskets, money)
    items, orders = (path.with_name(f"{path.name}.{axis}.csv") for axis in ("columns", "rows"))
    for side_file in (items, orders):
        check_output(side_file)
    with destination(path) as file:
        if path.suffix.lower() == ".npz":
            save_npz(file, matrix)
        else:
            mmwrite(file, matrix, field="real" if money else "pattern", symmetry="general")
    write_table(baskets.catalogue.select("item", "name", "count"), items)
    write_table(baskets.orders.drop("customer").with_row_index("row", offset=1), orders)
    return [path, items, orders]

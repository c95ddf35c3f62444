"""`TransactionEncoder`. It acts as a scikit-learn transformer without importing scikit-learn."""

from collections.abc import Iterable
from itertools import chain
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from basket.data.chunking import chunks
from basket.data.csr import row_numbers, starts
from basket.errors import SettingError, unknown
from basket.ingest.list_numbering import NumberedLists, number_lists, one_by_one
from basket.jit.decorators import kernel
from basket.jit.threads import parallel_map, threads_for

Transactions = Iterable[Iterable[Any]]

_CONTAINERS = ("default", "pandas", "polars")
_WORTH_A_THREAD = 200_000


class NotFittedError(SettingError, AttributeError):
    """The encoder is used before `fit`."""


class TransactionEncoder:
    """Turns lists of items into a boolean matrix, with a column for each item in sorted order."""

    columns_: list[Any]
    columns_mapping_: dict[Any, int]

    def __repr__(self) -> str:
        return "TransactionEncoder()"

    def fit(self, X: Transactions) -> Self:
        self.columns_ = sorted(set(chain.from_iterable(X)))
        self.columns_mapping_ = {item: column for column, item in enumerate(self.columns_)}
        return self

    def transform(self, X: Transactions, sparse: bool = False) -> Any:
        """A NumPy array, or with `sparse` a SciPy CSR matrix. An item new to `fit` is a KeyError."""
        self._check_fitted()
        return self._encoded(_numbered(X), X, sparse)

    def fit_transform(self, X: Transactions, sparse: bool = False) -> Any:
        lists = _numbered(X)
        return self.fit([lists.items])._encoded(lists, X, sparse)

    def inverse_transform(self, array: Any) -> list[list[Any]]:
        self._check_fitted()
        rows = np.asarray(array.toarray() if hasattr(array, "toarray") else array)
        return [[self.columns_[column] for column in np.flatnonzero(row).tolist()] for row in rows]

    def get_feature_names_out(self) -> NDArray[np.object_]:
        self._check_fitted()
        return np.fromiter(self.columns_, object)

    def set_output(self, *, transform: str | None = None) -> Self:
        """Have `transform` give a "pandas" or "polars" frame."""
        if transform is not None:
            if transform not in _CONTAINERS:
                raise unknown("output", transform, _CONTAINERS)
            self._sklearn_output_config = {"transform": transform}  # the name that `sklearn.clone` copies
        return self

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {}

    def set_params(self, **params: Any) -> Self:
        if params:
            raise SettingError(f"The encoder has no parameters; leave out {', '.join(params)}.")
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import Tags, TargetTags, TransformerTags  # type: ignore[import-untyped]

        return Tags(None, TargetTags(required=False), TransformerTags())

    def _encoded(self, lists: NumberedLists, source: Transactions, sparse: bool) -> Any:
        column_of = np.fromiter(map(self.columns_mapping_.__getitem__, lists.items), np.int64)
        shape = len(lists.sizes), len(self.columns_)
        if sparse:
            from scipy.sparse import csr_matrix

            cells = row_numbers(lists.sizes), column_of[lists.numbers]
            return csr_matrix((np.ones(len(lists.numbers), bool), cells), shape=shape)
        matrix = np.zeros(shape, bool, order="F")  # pandas keeps columns together, so it need not transpose
        offsets, flat = starts(lists.sizes), matrix.ravel("F")
        threads = threads_for(len(lists.numbers), _WORTH_A_THREAD)
        parallel_map(
            lambda rows: _mark(offsets, lists.numbers, column_of * shape[0], rows.start, rows.stop, flat),
            chunks(shape[0], shape[0] // threads + 1),
        )
        return self._contained(matrix, source)

    def _check_fitted(self) -> None:
        if not hasattr(self, "columns_"):
            raise NotFittedError("The encoder knows no items yet; call fit first.")

    def _contained(self, matrix: NDArray[np.bool_], source: Transactions) -> Any:
        container = getattr(self, "_sklearn_output_config", {}).get("transform")
        if container == "pandas":
            index = source.index if isinstance(source, pd.Series) else None
            return pd.DataFrame(matrix, index, self.get_feature_names_out(), copy=False)
        if container == "polars":
            import polars as pl

            return pl.DataFrame(matrix, list(map(str, self.columns_)), orient="row")
        return matrix


def _numbered(transactions: Transactions) -> NumberedLists:
    lists = list(transactions)
    return number_lists(lists) or one_by_one(list(map(list, lists)))


@kernel
def _mark(
    offsets: NDArray[np.int64],
    numbers: NDArray[np.int32],
    column_start: NDArray[np.int64],
    first: int,
    last: int,
    cells: NDArray[np.bool_],
) -> None:
    for row in range(first, last):
        for entry in range(offsets[row], offsets[row + 1]):
            cells[np.uint64(column_start[np.uint32(numbers[np.uint64(entry)])] + row)] = True

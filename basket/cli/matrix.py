from pathlib import Path
from typing import Annotated

from basket.cli.flags import (
    OUTPUT,
    Level,
    Orders,
    Reading,
)
from basket.cli.orders import read_orders
from basket.cli.output import progress, say
from basket.errors import SettingError
from basket.settings.reading import ReadSettings

_SPARSE, _ONE_HOT = (".mtx", ".npz"), (".csv", ".parquet")


def matrix(
    *files: Orders,
    output: Annotated[Path, OUTPUT],
    level: Level = "item",
    money: bool = False,
    reading: Reading = ReadSettings(),
) -> None:
    """Write the baskets as a matrix, with a row for each basket and a column for each item.

    Parameters
    ----------
    output
        A .mtx or .npz file for a sparse matrix, or .csv or .parquet for a one-hot table.
    money
        Fill a sparse matrix with the money spent.
    """
    from basket.exports import write_table
    from basket.exports.matrices import to_one_hot, write_sparse

    suffix, allowed = output.suffix.lower(), _SPARSE if money else _SPARSE + _ONE_HOT
    if suffix not in allowed:
        raise SettingError(f"The name {output} tells no format for this; end it in {' or '.join(allowed)}.")
    baskets, written = read_orders(files, reading, output, level), [output]
    with progress("Writing the matrix"):
        if suffix in _SPARSE:
            written = write_sparse(baskets, output, money)
        else:
            table = to_one_hot(baskets)
            if "order" in baskets.orders.columns and "order" not in table.columns:
                table = table.insert_column(0, baskets.orders["order"])
            write_table(table, output)
    say(f"Wrote {len(baskets):,} baskets by {baskets.n_items:,} items to {', '.join(map(str, written))}.")

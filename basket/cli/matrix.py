from pathlib import Path
from typing import Annotated

from basket.cli.flags import Level, Orders, Reading
from basket.cli.orders import read_orders
from basket.cli.output import OUTPUT, progress, say
from basket.settings.reading import ReadSettings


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
    from basket.exports.matrices import check_matrix_name, write_matrix

    check_matrix_name(output, money)
    baskets = read_orders(files, reading, output, level, or_records=True)
    with progress("Writing the matrix"):
        written = write_matrix(baskets, output, money)
    say(f"Wrote {len(baskets):,} baskets by {baskets.n_items:,} items to {', '.join(map(str, written))}.")

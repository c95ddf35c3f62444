from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from basket.cli.asking import Level, read_at
from basket.cli.mined import Reading
from basket.cli.output import Flag, progress, say
from basket.errors import SettingError
from basket.settings.reading import ReadSettings

_SPARSE, _ONE_HOT = (".mtx", ".npz"), (".csv", ".parquet")


def matrix(
    *files: Path,
    output: Annotated[Path, Parameter(name=["--output", "-o"])],
    level: Level = "item",
    money: Flag = False,
    reading: Reading = ReadSettings(),
) -> None:
    """Write the baskets as a matrix, with a row for each basket and a column for each item.

    Parameters
    ----------
    files
        The order exports, or a folder of them.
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
    baskets, written = read_at(level, files, reading, output), [output]
    with progress("Writing the matrix"):
        if suffix in _SPARSE:
            written = write_sparse(baskets, output, money)
        else:
            table = to_one_hot(baskets)
            if "order" in baskets.orders.columns and "order" not in table.columns:
                table = table.insert_column(0, baskets.orders["order"])
            write_table(table, output)
    say(f"Wrote {len(baskets):,} baskets by {baskets.n_items:,} items to {', '.join(map(str, written))}.")

from pathlib import Path

from basket.cli.flags import Orders, Reading
from basket.cli.orders import read_orders, read_saved
from basket.cli.output import Output, Showing, progress
from basket.settings.reading import ReadSettings


def remeasure(
    table: Path,
    /,
    *files: Orders,
    measures: tuple[str, ...] = (),
    output: Showing = Output(),
    reading: Reading = ReadSettings(),
) -> None:
    """Count saved rules or itemsets in other orders, such as later ones. Rows keep their order.

    Parameters
    ----------
    table
        A file that `basket rules`, `basket itemsets` or `basket export` wrote.
    measures
        Further columns, as in `basket rules`.
    """
    from basket.mining import remeasure as measuring

    given = read_saved(table)
    baskets = read_orders(files, reading, output.output, or_records=True)
    with progress("Counting"):
        measured = measuring.remeasure(given, baskets, measures)
    output.show(measured, baskets.catalogue)

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from basket.cli.asking import Level, read_at
from basket.cli.mined import Reading, thresholds
from basket.cli.output import Output, Showing, progress, say
from basket.settings.analysis import LaterSettings
from basket.settings.reading import ReadSettings


def later(
    *files: Path,
    level: Level = "item",
    settings: Annotated[LaterSettings, Parameter(name="*", group=thresholds("Mining"))] = LaterSettings(),
    output: Showing = Output(),
    reading: Reading = ReadSettings(),
) -> None:
    """List what the buyers of an item buy in a later order. Counts are of customers.

    Parameters
    ----------
    files
        The order exports, or a folder of them.
    """
    from basket.analysis.later import bought_later

    baskets = read_at(level, files, reading, output.output)
    with progress("Following customers"):
        table = bought_later(baskets, **settings.options())
    output.show(table, baskets.catalogue)
    if table.is_empty():
        say("No item follows another for enough customers; try --top-k 10, with no threshold.")

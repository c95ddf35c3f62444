from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from basket.cli.asking import Level, read_at
from basket.cli.mined import Reading
from basket.cli.output import Output, Showing, progress, say
from basket.settings.analysis import SubstituteSettings
from basket.settings.reading import ReadSettings


def substitutes(
    *files: Path,
    level: Level = "item",
    settings: Annotated[SubstituteSettings, Parameter(name="*", group="Testing")] = SubstituteSettings(),
    output: Showing = Output(),
    reading: Reading = ReadSettings(),
) -> None:
    """List pairs that meet far less often than chance, given basket sizes and when and where each was sold.

    Parameters
    ----------
    files
        The order exports, or a folder of them.
    """
    from basket.analysis import substitutes

    baskets = read_at(level, files, reading, output.output)
    with progress("Testing pairs"):
        table = substitutes.substitutes(baskets, **settings.options())
    output.show(table, baskets.catalogue)
    if table.is_empty():
        say("No pair meets clearly less often than chance; try --max-ratio 0.8, or --level category.")

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from basket.cli.mined import Reading, read_orders, thresholds
from basket.cli.output import Output, Showing, progress, say
from basket.settings.mining import ProfileSettings
from basket.settings.reading import ReadSettings


def profile(
    *files: Path,
    settings: Annotated[ProfileSettings, Parameter(name="*", group=thresholds("Mining"))] = ProfileSettings(),
    output: Showing = Output(),
    reading: Reading = ReadSettings(),
) -> None:
    """Show how many itemsets and rules each threshold gives.

    Parameters
    ----------
    files
        The order exports, or a folder of them.
    """
    from basket.mining.profile import support_profile

    baskets = read_orders(files, reading, output.output)
    with progress("Counting"):
        table = support_profile(baskets, **settings.options())
    replace(output, top=output.top or table.height or None).show(table)
    say(f"Rules have confidence {settings.min_confidence:g} or more. A blank is over {settings.max_rows:,}.")

from dataclasses import replace
from typing import Annotated

from basket.cli.flags import MINING, Orders, Reading
from basket.cli.orders import read_orders
from basket.cli.output import Output, Showing, progress, say
from basket.settings.mining import ProfileSettings
from basket.settings.reading import ReadSettings


def profile(
    *files: Orders,
    settings: Annotated[ProfileSettings, MINING] = ProfileSettings(),
    output: Showing = Output(),
    reading: Reading = ReadSettings(),
) -> None:
    """Show how many itemsets and rules each threshold gives."""
    from basket.mining.profile import support_profile

    baskets = read_orders(files, reading, output.output, or_records=True)
    with progress("Counting"):
        table = support_profile(baskets, **settings.options())
    replace(output, top=output.top or table.height or None).show(table)
    say(f"Rules have confidence {settings.min_confidence:g} or more. A blank is over {settings.max_rows:,}.")

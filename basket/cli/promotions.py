from pathlib import Path
from typing import Annotated

from basket.cli.flags import DECIDING, Level, Orders, Reading
from basket.cli.orders import read_orders
from basket.cli.output import Output, Showing, progress, say
from basket.guard import protect
from basket.settings.decisions import PromotionSettings
from basket.settings.reading import ReadSettings


def promotions(
    *files: Orders,
    promotions: Path | None = None,
    level: Level = "item",
    settings: Annotated[PromotionSettings, DECIDING] = PromotionSettings(),
    output: Showing = Output(),
    reading: Reading = ReadSettings(),
) -> None:
    """Measure each promotion's own lift, halo and cannibalisation, and its net effect on money.

    Parameters
    ----------
    promotions
        File of item, start and end (or week), and perhaps store. Without it, price cuts are taken.
    """
    from dataclasses import replace

    from basket.analysis.promotions.effects import promotion_effects
    from basket.analysis.promotions.side_file import week_column

    protect([promotions])
    if promotions and (week := week_column(promotions)):
        reading = replace(reading, segments=(*reading.segments, week))
    baskets = read_orders(files, reading, output.output)
    with progress("Measuring promotions"):
        table = promotion_effects(baskets, promotions, level, **settings.options())
    output.show(
        table, baskets.catalogue if level == "item" else None, unprinted=("q_value", "extra_orders", "basis")
    )
    own = table.filter(effect="own")["clear"]
    say(f"{own.sum():,} of {len(own):,} own effects are clear, and {table.height - len(own):,} on others.")

from typing import Annotated

from basket.cli.flags import DECIDING, Level, Orders, Reading
from basket.cli.orders import read_orders
from basket.cli.output import Output, Showing, progress, say
from basket.settings.decisions import DelistingSettings
from basket.settings.reading import ReadSettings


def delisting(
    *files: Orders,
    items: tuple[str, ...] = (),
    level: Level = "item",
    settings: Annotated[DelistingSettings, DECIDING] = DelistingSettings(),
    output: Showing = Output(),
    reading: Reading = ReadSettings(),
) -> None:
    """Show what is at risk if a product is delisted, and what its buyers take instead; the least first.

    Parameters
    ----------
    items
        Delist these together, by id or name, so that none replaces another.
    """
    from basket.analysis import delisting

    baskets = read_orders(files, reading, output.output)
    with progress("Following buyers"):
        table = delisting.delisting(baskets, items, level, **settings.options())
    output.show(table, baskets.catalogue if level == "item" else None, unprinted=("basis",))
    say(
        "transferable scores how readily buyers switch today, and at_risk supposes that this share moves. "
        "Neither is a forecast, so try a cut first."
    )
    if unknown := table["transferable"].null_count():
        say(f"Of {table.height:,} products, {unknown:,} show too little to tell where their sales would go.")

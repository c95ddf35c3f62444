from typing import Annotated

from basket.cli.flags import DECIDING, Level, Orders, Reading
from basket.cli.orders import read_orders
from basket.cli.output import Output, Showing, progress, say
from basket.settings.decisions import OfferSettings
from basket.settings.reading import ReadSettings


def offers(
    *files: Orders,
    discount: float = 0.1,
    level: Level = "item",
    settings: Annotated[OfferSettings, DECIDING] = OfferSettings(),
    output: Showing = Output(),
    reading: Reading = ReadSettings(),
) -> None:
    """List discounts on two products of different types, with what each gives away and must win back.

    Parameters
    ----------
    discount
        Share taken off the price of both.
    """
    from basket.analysis import offers

    baskets = read_orders(files, reading, output.output)
    with progress("Pricing offers"):
        table = offers.offers(baskets, discount, level, **settings.options())
    output.show(
        table, baskets.catalogue if level == "item" else None, unprinted=("customers", "uptake", "basis")
    )
    if table.is_empty():
        say(
            f"No two products of different types are in {settings.min_count:,} orders; try a broader --level."
        )
    else:
        paying, basis = (table["plausible_gain"] > 0).sum(), table["basis"][0]
        say(f"{paying:,} of {table.height:,} offers could plausibly add {basis}.")
        say(f"The column gain takes an uptake of {100 * settings.uptake:g}%.")

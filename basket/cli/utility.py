from typing import Annotated

from basket.cli.flags import MINING, Level, Orders, Reading
from basket.cli.mined import without_outsize
from basket.cli.orders import read_orders
from basket.cli.output import Output, Showing, progress, say
from basket.settings.reading import ReadSettings
from basket.settings.utility import UtilitySettings


def utility(
    *files: Orders,
    level: Level = "item",
    max_order_size: int | None = None,
    settings: Annotated[UtilitySettings, MINING] = UtilitySettings(),
    output: Showing = Output(),
    reading: Reading = ReadSettings(),
) -> None:
    """List the sets of items that bring the most revenue or margin. With no threshold, limits are chosen.

    Parameters
    ----------
    max_order_size
        Leave out orders with more items than this.
    """
    from basket.mining.thresholds import noise_floor
    from basket.mining.utility.itemsets import high_utility_itemsets

    baskets = without_outsize(read_orders(files, reading, output.output, level), max_order_size)
    with progress("Mining itemsets"):
        table = high_utility_itemsets(baskets, **settings.options())
    output.show(table, baskets.catalogue)
    shown, floor = table[: output.wanted], noise_floor(len(baskets))
    sizes = shown["items"].list.len()
    if table.is_empty():
        say("No itemset qualifies; --top-k 10 with no threshold shows the best that there are.")
    elif output.is_printed and (shown["count"] < floor).sum() > len(shown) / 2 and sizes.max() != 1:
        say(f"Most of these come from a few large orders; --min-count {floor} shows the sets that recur.")
    elif output.is_printed and settings.max_len != 1 and (sizes == 1).sum() > len(sizes) / 2:
        say("Most of these are single items; --min-len 2 shows only what is bought together.")

from typing import Annotated, Literal

from basket.cli.flags import MINING, Orders, Reading
from basket.cli.mined import explain_empty, sorted_by, without_outsize
from basket.cli.orders import read_orders
from basket.cli.output import Output, Showing, progress
from basket.settings.mining import ItemsetSettings
from basket.settings.reading import ReadSettings


def itemsets(
    *files: Orders,
    sort: Literal["count", "customers", "revenue", "margin"] = "count",
    max_order_size: int | None = None,
    settings: Annotated[ItemsetSettings, MINING] = ItemsetSettings(),
    output: Showing = Output(),
    reading: Reading = ReadSettings(),
) -> None:
    """List the sets of items that are often bought together. With no threshold, one is chosen.

    Parameters
    ----------
    sort
        What comes first.
    max_order_size
        Leave out orders with more items than this.
    """
    from basket.mining.itemsets import frequent_itemsets
    from basket.mining.ranking import rank_itemsets

    baskets = without_outsize(read_orders(files, reading, output.output, or_records=True), max_order_size)
    with progress("Mining itemsets"):
        table = frequent_itemsets(baskets, **sorted_by(settings, sort).options())
        ranked = rank_itemsets(table, output.wanted, by=sort)
    output.show(ranked, baskets.catalogue, total=table.height)
    if table.is_empty():
        explain_empty(frequent_itemsets, baskets, settings, "itemset")

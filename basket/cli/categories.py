from typing import Annotated

from basket.cli.flags import MINING, Orders, Reading
from basket.cli.mined import explain_empty
from basket.cli.orders import read_orders
from basket.cli.output import Output, Showing, progress
from basket.settings.mining import RuleSettings
from basket.settings.reading import ReadSettings


def categories(
    *files: Orders,
    level: tuple[str, ...] = ("category",),
    settings: Annotated[RuleSettings, MINING] = RuleSettings(),
    output: Showing = Output(),
    reading: Reading = ReadSettings(),
) -> None:
    """List rules between categories, at one level of the tree or across several.

    The orders name the categories, or `--catalogue` does.

    Parameters
    ----------
    level
        Such as category, category_2 or brand; several, as in item,category; or all.
    """
    from functools import partial

    import polars as pl

    from basket.analysis.categories import category_rules, level_names

    baskets = read_orders(files, reading, output.output)
    with progress("Mining rules"):
        table = category_rules(baskets, level, **settings.options())
    has_items = "item" in level_names(baskets, level)
    output.show(table, baskets.catalogue.cast({"item": pl.String}) if has_items else None)
    if table.is_empty():
        explain_empty(partial(category_rules, level=level), baskets, settings, "rule")

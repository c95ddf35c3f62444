from pathlib import Path
from typing import Annotated

from basket.cli.flags import MINING, GivenRules, Level, Orders, Reading
from basket.cli.orders import read_orders, read_saved
from basket.cli.output import Output, Showing, progress, say
from basket.settings.analysis import ChangeSettings
from basket.settings.reading import ReadSettings

_CHANGES = ("new", "rose", "held", "fell", "gone")


def changes(
    *files: Orders,
    later: tuple[Path, ...] = (),
    level: Level = "item",
    rules: GivenRules = None,
    settings: Annotated[ChangeSettings, MINING] = ChangeSettings(),
    output: Showing = Output(),
    reading: Reading = ReadSettings(),
) -> None:
    """Show which rules are new, rose, held, fell or are gone from one period to another.

    Parameters
    ----------
    later
        The later period's export, if the periods are in different files.
    """
    from basket.analysis.changes import rule_changes

    given = read_saved(rules)
    baskets = read_orders(files, reading, output.output, level, or_records=True)
    others = read_orders(later, reading, output.output, level, or_records=True) if later else None
    with progress("Comparing periods"):
        table = rule_changes(baskets, others, given, **settings.options())
    catalogue = baskets.catalogue.select("item", "name")
    if others is not None and others.catalogue["item"].dtype == catalogue["item"].dtype:
        catalogue = catalogue.vstack(others.catalogue.select("item", "name"))
    output.show(table, catalogue, unprinted=("support", "antecedent_count", "lift"))
    if table.is_empty():
        say("Neither period has a rule at these thresholds; try --top-k 100.")
    else:
        say(", ".join(f"{(table['change'] == change).sum():,} {change}" for change in _CHANGES) + ".")

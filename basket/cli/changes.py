from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from basket.cli.asking import GivenRules, Level, narrowed, read_at, read_rules
from basket.cli.mined import Reading, thresholds
from basket.cli.output import Output, Showing, progress, say
from basket.settings.analysis import ChangeSettings
from basket.settings.reading import ReadSettings

_CHANGES = ("new", "rose", "held", "fell", "gone")


def changes(
    *files: Path,
    later: tuple[Path, ...] = (),
    level: Level = "item",
    rules: GivenRules = None,
    settings: Annotated[ChangeSettings, Parameter(name="*", group=thresholds("Mining"))] = ChangeSettings(),
    output: Showing = Output(),
    reading: Reading = ReadSettings(),
) -> None:
    """Show which rules are new, rose, held, fell or are gone from one period to another.

    Parameters
    ----------
    files
        The order exports, or a folder of them.
    later
        The later period's export, if the periods are in different files.
    """
    from basket.analysis.changes import rule_changes

    given, baskets = read_rules(rules), read_at(level, files, reading, output.output)
    others = read_at(level, later, reading, output.output) if later else None
    with progress("Comparing periods"):
        table = rule_changes(baskets, others, given, **settings.options())
    catalogue = baskets.catalogue.select("item", "name")
    if others is not None and others.catalogue["item"].dtype == catalogue["item"].dtype:
        catalogue = catalogue.vstack(others.catalogue.select("item", "name"))
    output.show(narrowed(table, output, "support", "antecedent_count", "lift"), catalogue)
    if table.is_empty():
        say("Neither period has a rule at these thresholds; try --top-k 100.")
    else:
        say(", ".join(f"{(table['change'] == change).sum():,} {change}" for change in _CHANGES) + ".")

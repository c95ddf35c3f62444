from typing import Annotated

from basket.cli.flags import MINING, Orders, Reading
from basket.cli.mined import explain_empty, sorted_by
from basket.cli.orders import read_orders
from basket.cli.output import Output, Showing, progress, say
from basket.settings.mining import RuleSettings
from basket.settings.reading import ReadSettings


def rules(
    *files: Orders,
    sort: str = "lift",
    settings: Annotated[RuleSettings, MINING] = RuleSettings(),
    output: Showing = Output(),
    reading: Reading = ReadSettings(),
) -> None:
    """List association rules. With no threshold, one is chosen.

    For the few that matter, add `--fdr 0.01 --drop-redundant --fold-mirrored`.

    Parameters
    ----------
    sort
        The measure that ranks the rules, such as count, confidence, leverage or at_stake.
    """
    from basket.mining.ranking import rank_rules
    from basket.mining.rules import association_rules

    baskets = read_orders(files, reading, output.output)
    with progress("Mining rules"):
        table = association_rules(baskets, **sorted_by(settings, sort).options())
        ranked = rank_rules(table, output.wanted, by=sort)
    output.show(ranked, baskets.catalogue, total=table.height)
    if table.is_empty():
        explain_empty(association_rules, baskets, settings, "rule")
    elif output.is_printed and ranked.height < table.height and settings.fdr is None:
        say("For the few that matter, add --fdr 0.01 --drop-redundant --fold-mirrored.")

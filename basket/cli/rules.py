from typing import Annotated

from basket.cli.flags import MINING, Orders, Reading
from basket.cli.mined import explain_empty, sorted_by, without_outsize
from basket.cli.orders import read_orders
from basket.cli.output import Output, Showing, progress, say
from basket.settings.mining import RuleSettings
from basket.settings.reading import ReadSettings


def rules(
    *files: Orders,
    sort: str | None = None,
    max_order_size: int | None = None,
    settings: Annotated[RuleSettings, MINING] = RuleSettings(),
    output: Showing = Output(),
    reading: Reading = ReadSettings(),
) -> None:
    """List association rules. With no threshold, one is chosen.

    For the few that matter, add `--fdr 0.01 --drop-redundant --fold-mirrored`.

    Parameters
    ----------
    sort
        The measure that ranks the rules, such as count, confidence or at_stake. By default a printed table
        is ranked by leverage, which puts frequent rules first, and a file or JSON by lift. Rules of
        records are ranked by phi.
    max_order_size
        Leave out orders with more items than this.
    """
    from basket.mining.ranking import rank_rules
    from basket.mining.record_rules import STRENGTH, is_open
    from basket.mining.rules import association_rules

    baskets = without_outsize(read_orders(files, reading, output.output, or_records=True), max_order_size)
    sort = sort or (STRENGTH if baskets.are_records else "leverage" if output.is_printed else "lift")
    with progress("Mining rules"):
        table = association_rules(baskets, **sorted_by(settings, sort).options())
        ranked = rank_rules(table, output.wanted, by=sort)
    output.show(ranked, baskets.catalogue, total=table.height)
    if baskets.are_records and is_open(settings) and settings.fdr != 1:
        return  # the miner has tested them, and has said so
    if table.is_empty():
        explain_empty(association_rules, baskets, settings, "rule")
    elif output.is_printed and ranked.height < table.height and settings.fdr is None:
        say("For the few that matter, add --fdr 0.01 --drop-redundant --fold-mirrored.")

"""What `itemsets`, `rules` and `categories` have in common."""

from __future__ import annotations

import logging
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

from basket.cli.output import say
from basket.errors import SettingError, TooManyRowsError
from basket.settings.mining import MiningSettings

if TYPE_CHECKING:
    import polars as pl

    from basket.data import Baskets

S = TypeVar("S", bound=MiningSettings)


def without_outsize(baskets: Baskets, largest: int | None) -> Baskets:
    """Without a limit, all stay, with a hint where a few huge orders would lead the list."""
    from basket.mining.outsize import outsize_orders

    if largest is not None and largest < 1:
        raise SettingError(f"--max-order-size is {largest}; give 1 or more.")
    if baskets.are_records:
        if largest is not None:
            raise SettingError("--max-order-size is for orders, and these are records; use --max-len.")
        return baskets
    if not (outsize := outsize_orders(baskets, largest)):
        return baskets
    if largest is None:
        say(f"{outsize}; --max-order-size {outsize.largest} leaves them out.")
        return baskets
    say(f"{outsize}, and are left out.")
    return baskets.up_to(largest)


def sorted_by(settings: S, column: str) -> S:
    """Sorting by a measure adds its column."""
    return replace(settings, measures=(*settings.measures, column))


def explain_empty(
    mine: Callable[..., pl.DataFrame], baskets: Baskets, settings: MiningSettings, noun: str
) -> None:
    """Say why nothing qualified, and find a setting that gives something."""
    options = settings.options() | {"min_support": None, "min_count": 1, "top_k": 10, "measures": ()}
    if options.get("kind") == "maximal":
        options["kind"] = "closed"
    if options.get("fdr") not in (None, 1):
        return say(
            f"No rule passes at --fdr {options['fdr']:g}; leave it out to see the rules that may be chance."
        )
    logging.getLogger("basket").setLevel(logging.ERROR)
    try:
        counts = mine(baskets, **options | {"max_rows": 200_000})["count"].to_list()
    except TooManyRowsError:
        counts = [1]
    if counts:
        asked = settings.given_count(len(baskets))
        need = f"in {asked:,} of the {len(baskets):,} {baskets.noun}" if asked else "often enough"
        return say(
            f"No {noun} occurs {need}; the most frequent is in {counts[0]:,}. Try --min-count {counts[-1]}."
        )
    loosen = "fewer"
    if options.get("min_confidence") or options.get("min_lift"):
        loosen = f"--min-{'lift' if options.get('min_lift') else 'confidence'} lower, or fewer"
    return say(f"No {noun} qualifies at any count; try {loosen} constraints, or look at `basket inspect`.")

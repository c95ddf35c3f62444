"""What the commands that mine a file have in common."""

from __future__ import annotations

import logging
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

from cyclopts import ArgumentCollection, Group, Parameter

from basket.cli.output import progress, say
from basket.errors import SettingError
from basket.settings.mining import MiningSettings
from basket.settings.reading import ReadSettings

if TYPE_CHECKING:
    import polars as pl

    from basket.baskets import Baskets

Reading = Annotated[ReadSettings, Parameter(name="*", group="Reading")]
S = TypeVar("S", bound=MiningSettings)


def thresholds(title: str) -> Group:
    """A group of flags in which a count must be whole. cyclopts would round `--min-count 0.6` to 1."""
    return Group(title, validator=_check_whole)


def _check_whole(arguments: ArgumentCollection) -> None:
    for argument in arguments:
        for token in argument.tokens if type(argument.value) is int else ():
            if "." in token.value and float(token.value) != argument.value:
                raise SettingError(f"{argument.name} is {token.value}; give a whole number.")


def read_orders(files: tuple[Path, ...], reading: ReadSettings, output: Path | None) -> Baskets:
    from basket.ingest import read

    if not files:
        raise SettingError("No orders are named; put the file after the command.")
    check_spared(files, reading, output)
    with progress("Reading the orders"):
        return read(list(files), **reading.options())


def check_spared(files: tuple[Path, ...], reading: ReadSettings, output: Path | None) -> None:
    """The result must not replace a file that is read, be it named or in a named folder."""
    if output is None or not output.exists():
        return
    side_files = map(Path, filter(None, [reading.catalogue, reading.customers, reading.orders]))
    if any(output.resolve().is_relative_to(path.resolve()) for path in (*files, *side_files)):
        raise SettingError(f"{output} is among the files to read; give another name for the result.")


def sorted_by(settings: S, column: str) -> S:
    """Sorting by a measure adds its column."""
    return replace(settings, measures=(*settings.measures, column))


def explain_empty(
    mine: Callable[..., pl.DataFrame], baskets: Baskets, settings: MiningSettings, noun: str
) -> None:
    """Say why nothing qualified, and find a setting that gives something."""
    from basket.errors import TooManyRowsError

    options = settings.options() | {"min_support": None, "min_count": 1, "top_k": 10, "measures": ()}
    if options.get("kind") == "maximal":
        options["kind"] = "closed"
    if options.get("fdr") is not None:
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
        need = f"in {asked:,} of the {len(baskets):,} baskets" if asked else "often enough"
        return say(
            f"No {noun} occurs {need}; the most frequent is in {counts[0]:,}. Try --min-count {counts[-1]}."
        )
    loosen = "--min-confidence lower, or fewer" if options.get("min_confidence") else "fewer"
    return say(f"No {noun} qualifies at any count; try {loosen} constraints, or look at `basket inspect`.")

from __future__ import annotations

import time
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from basket.cli.flags import BUILDING, Orders, Reading
from basket.cli.output import OUTPUT, plain, print_json, progress, say
from basket.errors import ModelError, for_shell
from basket.jit.allocator import tune_for_builds
from basket.settings.building import BuildSettings
from basket.settings.reading import ReadSettings

if TYPE_CHECKING:
    import polars as pl

_MANY_TIMES = 3


def build(
    *files: Orders,
    output: Annotated[Path, OUTPUT],
    json: bool = False,
    settings: Annotated[BuildSettings, BUILDING] = BuildSettings(),
    reading: Reading = ReadSettings(),
) -> None:
    """Turn orders into a stored model. Every setting that is left out is chosen from the data.

    Parameters
    ----------
    output
        The model folder: new, empty, or one that holds a model, which stays until the new one is whole.
    json
        Print what was read, chosen and measured as JSON.
    """
    tune_for_builds()
    from basket.model import building

    started = time.perf_counter()
    before = _published(output)
    with progress("Building the model"):
        model = building.build(list(files), output, **reading.options(), **settings.options())
    version, info = model.version, model.version.info
    listed, withheld = info["report"]["catalogue_match"], version.tables["withheld"].height
    if listed is not None and round((1 - listed) * info["report"]["items"]) > withheld:
        say(f"Products that are not in the catalogue are still offered; {_hiding(model.catalogue, listed)}.")
    if before and (lost := _lost(before, info)):
        rollback = for_shell("basket", "versions", "rollback", output)
        say(f"The model that this replaces had {lost}; `{rollback}` brings it back.")
    if json:
        about = {"model": version.id, "rules": model.rules.height, "itemsets": model.itemsets.height, **info}
        print_json(about)
        return
    print(
        plain(f"Published model {version.id} in {output}, after {time.perf_counter() - started:.1f} s: ")
        + f"{info['orders']:,} orders, {info['items']:,} products, {model.rules.height:,} rules."
    )
    for example in model.catalogue["item"].filter(model.available).head(1):
        print(plain("Try: " + for_shell("basket", "recommend", output, "--item", example)))


def _hiding(catalogue: pl.DataFrame, listed: float) -> str:
    """A field that only the listed products have tells them from the rest."""
    sold = catalogue.filter(catalogue["count"] > 0)
    for name in ("url", "category", "image", "brand"):
        if name in sold.columns and sold[name].count() == round(listed * sold.height):
            return (
                f'the filter where="{name}=*" hides them in a lookup, and `basket merchandise block` in all'
            )
    return "`basket merchandise block` hides them"


def _published(folder: Path) -> Mapping[str, Any] | None:
    from basket.model.store import open_version

    try:
        return open_version(folder, quick=True).info
    except ModelError:
        return None


def _lost(before: Mapping[str, Any], now: Mapping[str, Any]) -> str:
    """What suggests a forgotten flag or the wrong file."""
    had, has = ("catalogue" in (info.get("report") or {}).get("layout", ()) for info in (before, now))
    lost = ["a catalogue (this one has none)"] if had and not has else []
    if before.get("orders", 0) >= _MANY_TIMES * now["orders"]:
        lost.append(f"{before['orders']:,} orders (this one has {now['orders']:,})")
    return " and ".join(lost)

import shlex
import time
from pathlib import Path
from typing import Annotated

from basket.cli.flags import BUILDING, Orders, Reading
from basket.cli.output import OUTPUT, plain, print_json, progress
from basket.settings.building import BuildSettings
from basket.settings.reading import ReadSettings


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
    from basket import training

    started = time.perf_counter()
    with progress("Building the model"):
        model = training.build(list(files), output, **reading.options(), **settings.options())
    version, info = model.version, model.version.info
    if json:
        about = {"model": version.id, "rules": model.rules.height, "itemsets": model.itemsets.height, **info}
        print_json(about)
        return
    print(
        plain(f"Published model {version.id} in {output}, after {time.perf_counter() - started:.1f} s: ")
        + f"{info['orders']:,} orders, {info['items']:,} products, {model.rules.height:,} rules."
    )
    example = str(model.catalogue["item"][0])
    print(plain("Try: " + shlex.join(["basket", "recommend", str(output), "--item", example])))

import shlex
import time
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from basket.cli.mined import Reading, thresholds
from basket.cli.output import Flag, plain, progress
from basket.errors import SettingError
from basket.settings.building import BuildSettings
from basket.settings.reading import ReadSettings


def build(
    *files: Path,
    output: Annotated[Path, Parameter(name=["--output", "-o", "--out"])],
    json: Flag = False,
    settings: Annotated[BuildSettings, Parameter(name="*", group=thresholds("Building"))] = BuildSettings(),
    reading: Reading = ReadSettings(),
) -> None:
    """Turn orders into a stored model. Every setting that is left out is chosen from the data.

    Parameters
    ----------
    files
        The order exports, or a folder of them.
    output
        The model folder: new, empty, or one that holds a model, which stays until the new one is whole.
    json
        Print what was read, chosen and measured as JSON.
    """
    import msgspec

    from basket import training

    if not files:
        raise SettingError("No orders are named; write `basket build FILE -o DIR`.")
    started = time.perf_counter()
    with progress("Building the model"):
        model = training.build(list(files), output, **reading.options(), **settings.options())
    version, info = model.version, model.version.info
    if json:
        about = {"model": version.id, "rules": model.rules.height, "itemsets": model.itemsets.height, **info}
        print(msgspec.json.format(msgspec.json.encode(about)).decode())
        return
    print(
        plain(f"Published model {version.id} in {output}, after {time.perf_counter() - started:.1f} s: ")
        + f"{info['orders']:,} orders, {info['items']:,} products, {model.rules.height:,} rules."
    )
    example = str(model.catalogue["item"][0])
    print(plain("Try: " + shlex.join(["basket", "recommend", str(output), "--item", example])))

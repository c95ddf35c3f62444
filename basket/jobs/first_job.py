"""Write what `read` chose as a job file, so that it need not be recognised afresh each night."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from basket.data import Baskets
from basket.errors import BasketError, SettingError
from basket.guard import check_output
from basket.ingest import read
from basket.settings.reading import SIDE_FILES, ReadSettings

_TEMPLATE = """\
# Check it with `basket run {name} --dry-run`. Paths start at this file's folder.
model = "model"

[source]
files = {files}

[read]
{read}

[gates]
# max_age_days = 3  # refuse an export that has stopped being renewed

[[export]]
output = "tables"
"""


def write_job(path: Path, files: Sequence[Path], settings: ReadSettings, baskets: Baskets) -> None:
    """`baskets` is what the files gave under the settings. An existing file is never replaced."""
    if Path("-") in files:
        raise SettingError("A job cannot read standard input; save the export as a file first.")

    check_output(path)

    def relative(file: str | Path) -> str:
        place = Path(file).expanduser().absolute()
        with suppress(ValueError):  # no relative path leads to another drive
            place = Path(os.path.relpath(place, path.parent))
        return place.as_posix()

    given = {name: value for name, value in settings.options().items() if value not in (None, ())}
    chosen = {name: value for name, value in _choices(baskets).items() if name not in given}
    pinned = given | _harmless(chosen, given, files, baskets)
    pinned |= {name: relative(given[name]) for name in SIDE_FILES if name in given}
    lines = [f"{f.name} = {_toml(pinned[f.name])}" for f in fields(ReadSettings) if f.name in pinned]
    if loose := sorted(chosen.keys() - pinned.keys()):
        lines.append(
            f"# Left to be recognised, as setting them reads the export otherwise: {', '.join(loose)}."
        )
    text = _TEMPLATE.format(name=path.name, files=_toml(list(map(relative, files))), read="\n".join(lines))
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise SettingError(f"Cannot write {path} ({error.strerror}); give another name.") from None


def _choices(baskets: Baskets) -> dict[str, str]:
    """Those of the report that a setting can state."""
    report = baskets.report
    found = {name: value for name, value in report.layout.items() if name != "catalogue"} | report.columns
    if "aliases" in found:
        found["item"] += "+" + found["aliases"]
    found["currency"] = report.currency or ""  # the setting names a currency, and the role its column
    if found.get("shape") not in ("lines", "baskets", "matrix", "records"):
        found.pop("shape", None)
    return {f.name: found[f.name] for f in fields(ReadSettings) if found.get(f.name)}


def _harmless(
    chosen: dict[str, str], given: dict[str, Any], files: Sequence[Path], baskets: Baskets
) -> dict[str, str]:
    """The choices that give the same baskets when they are stated. Usually that is all of them."""

    def reads_alike(choices: dict[str, str]) -> bool:
        try:
            again = read(list(files), **given, **choices)
        except BasketError:
            return False
        reports = [replace(each.report, notes=[]) for each in (again, baskets)]
        return reports[0] == reports[1] and again.catalogue.equals(baskets.catalogue)

    if reads_alike(chosen):
        return chosen
    kept: dict[str, str] = {}
    for name, value in chosen.items():
        if reads_alike(kept | {name: value}):
            kept[name] = value
    return kept


def _toml(value: Any) -> str:
    """JSON's text, numbers, booleans and lists are TOML too."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")

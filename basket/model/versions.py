"""Look after the versions of a model folder: list, compare, roll back, prune, and erase a customer."""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl

from basket.errors import ModelError, SettingError, unknown
from basket.model import store
from basket.model.customers import without_customers
from basket.model.store import Folder, Version
from basket.model.store_files import UNFINISHED, discard
from basket.model.store_locks import changing, running
from basket.settings.mining import SIDES
from basket.settings.model_folder import is_model_folder


def listing(folder: Folder) -> pl.DataFrame:
    """A row for each version, newest first. Every file is checked against its checksum."""
    current, rows = store.current_id(folder), []
    for name in store.version_ids(folder):
        try:
            facts = _facts(store.open_version(folder, name))
            shown = {key: facts[key] for key in ("orders", "items", "rules", "last order", "hit rate")}
            rows.append({"version": name, "current": name == current, **shown, "state": "whole"})
        except ModelError as error:
            rows.append({"version": name, "current": name == current, "state": str(error)})
    return pl.DataFrame(rows, infer_schema_length=None).rename(lambda name: name.replace(" ", "_"))


def compare(folder: Folder, before: str | None = None, after: str | None = None) -> pl.DataFrame:
    """By default, the current version with the one before it. Settings show only where they differ."""
    new = store.open_version(folder, _find(folder, after) if after else None)
    old = store.open_version(folder, _find(folder, before) if before else _before(folder, new.id))
    facts = [_facts(old), _facts(new)]
    for kind, members in (("rules", _rules), ("items", _items)):
        first, second = members(old), members(new)
        facts[0][f"{kind} in this one alone"] = len(first - second)
        facts[1][f"{kind} in this one alone"] = len(second - first)
    first_choices, second_choices = _choices(old), _choices(new)
    for name in first_choices | second_choices:
        if first_choices.get(name) != second_choices.get(name):
            facts[0][name], facts[1][name] = first_choices.get(name), second_choices.get(name)
    rows = [(name, *(None if f[name] is None else str(f[name]) for f in facts)) for name in facts[0]]
    return pl.DataFrame(rows, dict.fromkeys(("what", "before", "after"), pl.String), orient="row")


def roll_back(folder: Folder, to: str | None = None) -> str:
    """Make an earlier version current, by default the one before, if it is whole. Returns its id."""
    with _editing(folder) as home:
        version = store.open_version(home, _find(home, to) if to else _before(home, store.current_id(home)))
        store.point_to(home, version.id)
    return version.id


def prune(folder: Folder, keep: int) -> list[str]:
    """Keep that many versions: the current one, and the newest others. Returns the ids of the rest."""
    if keep < 1:
        raise SettingError(f"keep is {keep}; give 1 or more.")
    with _editing(folder) as home:
        current = store.current_id(home)
        surplus = [name for name in store.version_ids(home) if name != current][keep - 1 :]
        for name in surplus:
            discard(home / "versions" / name)
    return surplus


def erase(folder: Folder, customers: Collection[str]) -> int:
    """Take customers out of every version, and return how many versions held any.

    A version never changes, so each such version gives way to a copy under a new id, which is also what
    makes a running service let go of the old one.
    """
    changed, failures = 0, []
    with _editing(folder) as home, running(home):  # a running job would publish the customer again
        for draft in list((home / "versions").glob(UNFINISHED + "*")):
            discard(draft)
        for name in store.version_ids(home):
            try:
                changed += _erase_from(home, name, customers)
            except ModelError as error:
                failures.append(f"Version {name} was not searched: {error}")
    if failures:
        raise ModelError(
            f"Erased from {changed} versions. {' '.join(failures)} "
            "`basket versions prune` removes old versions."
        )
    return changed


def _erase_from(home: Path, name: str, customers: Collection[str]) -> bool:
    version = without_customers(store.open_version(home, name), customers)
    if version is None:
        return False
    with store.drafting(home, version.tables, version.info, version.created) as copy:
        store.shelve(home, copy.id)
    if store.current_id(home) == name:
        store.point_to(home, copy.id)
    discard(home / "versions" / name)
    return True


@contextmanager
def _editing(folder: Folder) -> Iterator[Path]:
    if not is_model_folder(folder):
        store.current_id(folder)  # says that there is no model
    try:
        with changing(Path(folder)):
            yield Path(folder)
    except OSError as error:
        raise ModelError(
            f"Cannot change {os.fspath(folder)} ({error.strerror}); fix that and retry."
        ) from None


def _find(folder: Folder, text: str) -> str:
    """The version that a whole id, or a part of just one, stands for."""
    known = store.version_ids(folder)
    found = [name for name in known if text in name]
    if len(found) > 1:
        raise SettingError(f"{text!r} is part of {len(found)} versions' ids; give more of the id.")
    if not found:
        raise unknown("version", text, known)
    return found[0]


def _before(folder: Folder, version: str) -> str:
    known = store.version_ids(folder)
    older = known[known.index(version) + 1 :] if version in known else known
    if not older:
        raise SettingError(f"No version before {version} is kept; `basket versions list` shows the others.")
    return older[0]


def _facts(version: Version) -> dict[str, Any]:
    info = version.info
    return {
        "version": version.id,
        **{name: info[name] for name in ("orders", "customers", "items")},
        "first order": info["first_order"],
        "last order": info["last_order"],
        "rules": version.tables["rules"].height,
        "hit rate": info["expected"] and round(info["expected"]["guests"], 3),
    }


def _choices(version: Version) -> dict[str, Any]:
    info, report = version.info, version.info["report"]
    parts = {
        "column": report["columns"],
        "layout": report["layout"],
        "setting": info["settings"],
        "threshold": info["thresholds"],
    }
    return {f"{kind}: {name}": value for kind, part in parts.items() for name, value in part.items()}


def _rules(version: Version) -> set[object]:
    """A rule and its mirror image are stored as one, whichever leads."""
    sides = version.tables["rules"].select(SIDES).cast(pl.List(pl.String))
    return {frozenset(map(frozenset, rule)) for rule in sides.iter_rows()}


def _items(version: Version) -> set[object]:
    return set(version.tables["catalogue"]["item"].cast(pl.String))

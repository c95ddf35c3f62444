"""Look after the versions of a model folder: list, compare, roll back, prune, and erase a customer."""

import logging
import os
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import polars as pl

from basket.errors import ModelError, SettingError, unknown
from basket.model import store
from basket.model.customers import without_customers
from basket.model.erasures import erasures_file
from basket.model.privacy import protected
from basket.model.redaction import redacted_record
from basket.model.store import Folder, Version
from basket.model.store_files import UNFINISHED, InUseError, discard, replacing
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
    """Keep that many versions: the current one, and the newest others. Returns the ids of those removed."""
    if keep < 1:
        raise SettingError(f"keep is {keep}; give 1 or more.")
    with _editing(folder) as home:
        current = store.current_id(home)
        surplus = [name for name in store.version_ids(home) if name != current][keep - 1 :]
        removed = []
        for name in surplus:
            try:
                discard(home / "versions" / name)
                removed.append(name)
            except InUseError as error:
                logging.getLogger("basket").warning("Version %s stays for now: %s.", name, error.strerror)
    return removed


class Erased(NamedTuple):
    customers: int
    """Those that any version knew."""
    versions: int
    """Those that knew any of them."""


def erase(folder: Folder, customers: Collection[str]) -> Erased:
    """Take customers out of every version, and keep them out of all later ones.

    Whatever an earlier release stored passes the privacy gate too, as it may quote them.
    """
    found: list[set[str]] = []

    def without_them(version: Version) -> Version:
        version, known = without_customers(protected(version), customers)
        found.append(known)
        return version

    with _editing(folder) as home, running(home):  # a running job would publish the customer again
        erasures_file(home).change(lambda erasures: erasures.adding(customers))
        for draft in list((home / "versions").glob(UNFINISHED + "*")):
            discard(draft)
        failures = _rewrite(home, without_them)
    erased = Erased(len(set().union(*found)), sum(map(bool, found)))
    if failures:
        raise ModelError(f"Erased from {erased.versions} versions. {failures}")
    return erased


def limit_histories(folder: Folder, histories: str) -> None:
    """Let no earlier version hold more of the customers than a build with this setting does."""
    if histories != "plain":
        with _editing(folder) as home:
            if failures := _rewrite(home, lambda version: protected(version, histories)):
                logging.getLogger("basket").warning("Earlier versions may still name customers. %s", failures)


def _rewrite(home: Path, change: Callable[[Version], Version]) -> str:
    """Apply `change` to every version, and redact the records of runs. Says which versions failed, if any.

    A version never changes, so it gives way to a copy under a new id, which is also what makes a running
    service let go of the old one.
    """
    failures = []
    for name in store.version_ids(home):
        try:
            old = store.open_version(home, name, quick=True)
            if (new := change(old)) is not old:
                with store.drafting(home, new.tables, new.info, new.created) as copy:
                    store.shelve(home, copy.id)
                if store.current_id(home) == name:
                    store.point_to(home, copy.id)
                discard(home / "versions" / name)
        except ModelError as error:
            failures.append(f"Version {name} was not searched: {error}")
        except InUseError as error:
            failures.append(f"Version {name} is unchanged ({error.strerror}); close it, and try again.")
    _redact_records(home)
    return " ".join([*failures, "`basket versions prune` removes old versions."]) if failures else ""


def _redact_records(home: Path) -> None:
    for path in (home / "runs").glob("[0-9]*.json"):
        with suppress(msgspec.DecodeError):  # as `basket versions runs` does
            record = msgspec.json.decode(path.read_bytes())
            if (redacted := redacted_record(record)) != record:
                with replacing(path) as file:
                    file.write(store.as_json(redacted))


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

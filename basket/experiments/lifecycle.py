"""Start and stop experiments, configure the event store, and erase people from it."""

import logging
from collections.abc import Collection
from typing import Any
from urllib.parse import parse_qs, urlsplit

from msgspec.structs import replace

from basket.errors import SettingError
from basket.experiments.events import customer_hash
from basket.experiments.state import Experiment, ExperimentState, experiments_file, now
from basket.experiments.store import EventStore, sqlite_file
from basket.model import Model
from basket.model.store import Folder
from basket.settings.lookup import LOOKUPS
from basket.settings.urls import is_database, scheme_of


def check_design(model: Model, experiment: Experiment) -> None:
    if not 0.01 <= experiment.holdout <= 0.99:
        raise SettingError(f"holdout is {experiment.holdout:g}; give a share from 0.01 to 0.99, such as 0.2.")
    if experiment.against and not experiment.using:
        raise SettingError("--against needs the method on trial; name that with --using.")
    if experiment.using is None:
        return
    errors = []
    for lookup in (each for each in LOOKUPS.values() if each.takes_using):
        try:
            for method in filter(None, (experiment.using, experiment.against)):
                model.check_method(method, lookup.method)
            return
        except SettingError as error:
            errors.append(error)
    raise errors[-1]


def start(folder: Folder, experiment: Experiment) -> ExperimentState:
    def add(state: ExperimentState) -> ExperimentState:
        if state.running:
            raise SettingError("An experiment is running; end it with `basket experiment stop` first.")
        with EventStore(folder, state.url) as store:
            store.expire(state)  # which also shows that the store works
        return replace(state.with_secret(), experiments=(*state.experiments, experiment))

    return experiments_file(folder).change(add)


def stop(folder: Folder) -> ExperimentState:
    def end(state: ExperimentState) -> ExperimentState:
        if state.running is None:
            raise SettingError("No experiment is running; `basket experiment results` shows the last one.")
        return replace(state, experiments=(*state.experiments[:-1], replace(state.running, stopped=now())))

    return experiments_file(folder).change(end)


def configure(folder: Folder, **changes: Any) -> ExperimentState:
    """Change `url`, `retention_days` or `max_mb`."""
    for name in ("retention_days", "max_mb"):
        if not 1 <= changes.get(name, 1) <= 10**7:
            raise SettingError(f"{name} is {changes[name]}; give a number from 1 to 10,000,000.")
    if url := changes.get("url"):
        if not is_database(url) or scheme_of(url) == "sqlite":
            raise SettingError("Name the store as postgresql://USER@HOST/NAME, or as sqlite.")
        if ":" in url.partition("://")[2].rpartition("@")[0] or "password" in parse_qs(urlsplit(url).query):
            raise SettingError(
                "The URL is stored in the model folder; put its password in PGPASSWORD instead."
            )

    def apply(old: ExperimentState) -> ExperimentState:
        new = replace(old.with_secret(), **changes)
        if new.url != old.url:
            if old.running:
                raise SettingError("The store cannot move while an experiment runs; stop that first.")
            if old.url or old.experiments:
                logging.getLogger("basket").warning(
                    "Earlier events stay in the former store, which basket no longer reads or expires."
                )
            new = replace(new, experiments=())
        with EventStore(folder, new.url) as store:
            store.expire(new)
        return new

    return experiments_file(folder).change(apply)


def erase(folder: Folder, ids: Collection[str]) -> int:
    """Each id may be a customer's or a visitor's. Returns how many visitors' events were deleted."""
    state, erased = experiments_file(folder).read(), 0
    visitors, customers = (
        [state.hash(b"visitor", each) for each in ids],
        [customer_hash(state, each) for each in ids],
    )
    for url in [None] * sqlite_file(folder).exists() + [state.url] * bool(state.url):
        with EventStore(folder, url) as store:
            erased += store.erase(visitors, customers)
    return erased

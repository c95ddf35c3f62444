"""The steps of a run. Nothing that others read changes before the last one."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import msgspec
import polars as pl

from basket.data import AnyBaskets
from basket.errors import BasketError, ModelError
from basket.evaluation.comparing import evaluate
from basket.jobs import gates
from basket.jobs.engines import Reader, engine
from basket.jobs.order_checks import timeline
from basket.jobs.outputs import Outputs, writing
from basket.jobs.records import Run, describe_input
from basket.jobs.sources import inputs
from basket.model import Model, building, load, store, versions
from basket.model.building import check_settings
from basket.model.erasures import erasures_file, without_erased
from basket.model.redaction import redacted_message, redacted_record
from basket.model.state import read_merchandising
from basket.model.store_locks import running
from basket.ranking.info import Info
from basket.settings.job import Job

_log = logging.getLogger("basket")


def run(job: Job, *, dry_run: bool, force: bool, build: bool) -> Run:
    if build:
        check_settings(job.build)
    steps = _JobSteps(job, force)
    if dry_run:
        steps.check(build)
        return steps.record
    folder = Path(job.model)
    if not build:
        store.current_id(folder)
    with writing():
        (folder / "versions").mkdir(parents=True, exist_ok=True)
    with running(folder), _recorded(steps.record, folder, job.read.where):
        if build:
            steps.build_and_publish()
        else:
            steps.export_again()
    return steps.record


class _JobSteps:
    def __init__(self, job: Job, force: bool) -> None:
        self._job, self._force, self._folder = job, force, Path(job.model)
        self._outputs = Outputs(job)
        self.record = Run.of(job)

    def check(self, build: bool) -> None:
        self._check_access()
        model = self._untuned_model() if build else load(self._folder)
        if model is not None and self._job.export:
            with self.record.step("outputs"):
                self._outputs.rehearse(model)
        self.record.status = "checked"

    def build_and_publish(self) -> None:
        self._check_access()
        published = _published_info(self._folder)
        model, measured = self._learn(published)
        self._prepare(model, measured)
        tables = {**model.version.tables, **({} if measured is None else {"evaluation": measured})}
        info: Info = {**model.version.info, "run": redacted_record(msgspec.structs.asdict(self.record))}
        for outcome in ("status", "version", "error", "outputs"):  # these are yet to come
            del info["run"][outcome]
        with self.record.step("publish"), writing():
            with store.publishing(self._folder, tables, info) as version:
                self.record.outputs = self._outputs.write(Model(version, model.merchandising))
            self.record.status, self.record.version = "published", version.id
        try:
            for name in versions.prune(self._folder, self._job.keep):
                _log.info("Removed the old version %s.", name)
            versions.limit_histories(self._folder, self._job.build.histories)
        except ModelError as error:
            _log.warning("Old versions were not removed: %s", error)

    def export_again(self) -> None:
        self._check_access()
        model = load(self._folder)
        self._prepare(model, model.version.tables.get("evaluation"))
        with self.record.step("publish"), writing():
            self.record.outputs = self._outputs.write(model)
        self.record.status, self.record.version = "exported", model.version.id

    def _check_access(self) -> None:
        with self.record.step("check"), writing():
            self._outputs.check_access()

    def _untuned_model(self) -> Model | None:
        """Its tables have the columns of the real ones. With nothing to export, the orders are only read."""
        with engine(self._job) as read:
            baskets = self._read(_published_info(self._folder), read)
            if not self._job.export:
                return None
            with self.record.step("build"):
                model = building.build(baskets, **replace(self._job.build, tune=False).options())
        return Model(model.version, read_merchandising(self._folder))

    def _learn(self, published: gates.Info) -> tuple[Model, pl.DataFrame | None]:
        """The orders, and a cluster, are let go before the outputs are made."""
        with engine(self._job) as read:
            baskets = without_erased(self._read(published, read), erasures_file(self._folder).read())
            return self._build(baskets, published), self._evaluate(baskets)

    def _read(self, published: gates.Info, read: Reader) -> AnyBaskets:
        record = self.record
        with record.step("read"):
            record.inputs = [describe_input(place) for place in inputs(self._job)]
            baskets = read()
        report, times = baskets.report, timeline(baskets)
        record.rows = {"lines_read": report.lines_read, "lines_kept": report.lines_kept}
        record.rows |= {"orders": len(baskets), "items": report.items, "customers": report.customers}
        record.newest_order, record.months = times
        for name in report.empty_files:
            _log.warning("%s is empty.", name)
        for name in report.passed_over:
            if name not in published.get("report", {}).get("passed_over", ()):
                _log.warning("%s is passed over, as no orders can be read from it.", name)
        self._pass(gates.input_failures(self._job, baskets, times, published))
        return baskets

    def _build(self, baskets: AnyBaskets, published: gates.Info) -> Model:
        with self.record.step("build"):
            model = building.build(baskets, **self._job.build.options())
        self.record.rows |= {"rules": model.rules.height, "itemsets": model.itemsets.height}
        if model.rules.is_empty():
            _log.warning("The model has no rules, as nothing in these orders stands out from chance.")
        self.record.quality = msgspec.to_builtins(model.version.info["expected"])
        self._pass(gates.quality_failures(self._job, self.record.quality, published))
        return Model(model.version, read_merchandising(self._folder))

    def _evaluate(self, baskets: AnyBaskets) -> pl.DataFrame | None:
        if self._job.evaluate is None:
            return None
        with self.record.step("evaluate"):
            return evaluate(baskets, **self._job.evaluate.options())

    def _prepare(self, model: Model, evaluation: pl.DataFrame | None) -> None:
        with self.record.step("outputs"):
            self._outputs.prepare(model, evaluation)

    def _pass(self, failures: Iterable[str]) -> None:
        if not (found := list(failures)):
            return
        self.record.failed_gates += found
        if not self._force:
            raise gates.GateError(
                f"Nothing was replaced. {' '.join(found)} If that is meant, run with --force."
            )
        self.record.forced = True
        for failure in found:
            _log.warning("Forced past a gate: %s", failure)


def _published_info(folder: Path) -> gates.Info:
    """A damaged model must not stop the run that mends it, so the newest whole version stands in."""
    if not (versions := store.version_ids(folder)):
        return {}
    for name in (None, *versions):
        try:
            return store.open_version(folder, name, quick=True).info
        except ModelError as error:
            _log.warning("The gates cannot compare with version %s: %s", name or "CURRENT", error)
    return {}


@contextmanager
def _recorded(record: Run, folder: Path, conditions: tuple[str, ...]) -> Iterator[None]:
    record.save(folder)
    try:
        yield
    except BaseException as error:
        if record.status == "unfinished":
            record.status = "refused" if isinstance(error, gates.GateError) else "failed"
        unforeseen = type(error).__name__ if isinstance(error, Exception) else "Stopped by a signal."
        record.error = (
            redacted_message(str(error), conditions) if isinstance(error, BasketError) else unforeseen
        )
        raise
    finally:
        record.save(folder)

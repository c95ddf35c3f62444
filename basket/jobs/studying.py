"""A job with a `[study]` section: its tables and its page go into one folder."""

import logging
from functools import partial
from pathlib import Path

from basket.errors import SettingError
from basket.evaluation.study import study
from basket.exports import write_table
from basket.exports.drafts import FileWrites, drafted
from basket.jobs.outputs import writing
from basket.jobs.records import Run, describe_input
from basket.jobs.sources import check_apart, inputs, read_orders
from basket.model.store import check_place
from basket.model.store_files import destination
from basket.reporting.study_page import study_page
from basket.settings.job import StudyJob
from basket.settings.urls import scheme_of


def run_study(job: StudyJob, *, dry_run: bool) -> Run:
    if scheme_of(job.output):
        raise SettingError("A study is written to a folder; give its path as the output.")
    record, folder = Run.of(job), Path(job.output)
    check_apart(job, [folder / "summary.csv"])
    with writing():
        check_place(folder, "the study")
    with record.step("read"):
        record.inputs = [describe_input(place) for place in inputs(job)]
        baskets = read_orders(job)
    if dry_run:
        record.status = "checked"
        return record
    with record.step("study"):
        tables = study(baskets, **job.study.options())
    files: FileWrites = {
        folder / "study.html": partial(_write_text, study_page(tables)),
        **{folder / f"{name}.csv": partial(write_table, table) for name, table in tables.items()},
    }
    check_apart(job, list(files))
    with writing(), drafted(files):
        record.status, record.outputs = "studied", dict.fromkeys(map(str, files))
    logging.getLogger("basket").info(f"Wrote {len(tables)} tables and study.html to {folder}.")
    return record


def _write_text(text: str, path: Path) -> None:
    with destination(path) as file:
        file.write(text.encode())

"""Write many tables to many places, so that a failure replaces none of them.

All that may go wrong comes first: files are written under other names, and each database's tables in one
open transaction. Objects are then uploaded, the transactions committed, and the files renamed.
"""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import fields
from typing import Any

from basket.exports import drafts
from basket.exports.planning import plan
from basket.exports.writers import WRITERS
from basket.exports.writers.base import Frames, Target, Writer
from basket.model import Model, load, store
from basket.settings.exporting import Export
from basket.settings.lookup import Filters


def export(
    model: Model | store.Folder, output: str | os.PathLike[str], *tables: str, **options: Any
) -> dict[str, int]:
    """Write the tables of a model or a model folder, as `basket export` does. Returns each place's rows."""
    filters = {field.name: options.pop(field.name) for field in fields(Filters) if field.name in options}
    if isinstance(options.get("fields"), str):
        options["fields"] = [options["fields"]]
    settings = Export.of({**options, "output": output, "tables": tables, "filters": Filters.of(filters)})
    if not isinstance(model, Model):  # it is opened first, which protects the files that it was built from
        model = load(model) if settings.merchandising else Model(store.open_version(model, quick=True))
    return deliver(model, make_tables(model, plan([settings])), {})


def make_tables(model: Model, targets: Sequence[Target]) -> Frames:
    as_built = Model(model.version)
    return {
        target: target.writer.table(model if target.export.merchandising else as_built, target)
        for target in targets
    }


def check_access(targets: Sequence[Target]) -> None:
    for writer, own in _by_writer(targets):
        writer.check_access(own)


def rehearse(model: Model, frames: Frames) -> None:
    """Refuse what `deliver` would, and change nothing."""
    for writer, own in _by_writer(frames):
        writer.rehearse(model, {target: frames[target] for target in own})


def deliver(model: Model, frames: Frames, others: drafts.FileWrites) -> dict[str, int]:
    """Write each target's frame, and the `others`. Returns each target's rows."""
    with ExitStack() as pending:
        pending.enter_context(drafts.drafted(others))
        for writer, own in _by_writer(frames):
            pending.enter_context(writer.staged(model, {target: frames[target] for target in own}))
    for target, frame in frames.items():
        logging.getLogger("basket").info(f"Wrote {frame.height:,} rows of {target.table} to {target}.")
    return {str(target): frame.height for target, frame in frames.items()}


def _by_writer(targets: Iterable[Target]) -> Iterator[tuple[Writer, list[Target]]]:
    for writer in WRITERS:
        if own := [target for target in targets if target.writer is writer]:
            yield writer, own

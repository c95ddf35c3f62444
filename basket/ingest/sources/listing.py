"""The files that paths, patterns and folders stand for."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from basket.errors import InputError
from basket.settings.model_folder import is_model_folder

BY_A_JOB = "read it with `basket run`, from a job whose [source] has a database and a query"

_SUFFIXES = {".csv", ".tsv", ".txt", ".dat", ".json", ".jsonl", ".ndjson", ".parquet", ".arrow", ".feather"}
_SUFFIXES |= {".xlsx", ".xlsm", ".xls", ".ods", ".gz", ".bz2", ".xz", ".zst", ".zip"}
_SUFFIXES |= {".arff", ".tab", ".basket"}


@dataclass(frozen=True)
class File:
    path: Path
    is_member: bool = False
    """Whether it was found in a folder, beside files that may hold no orders."""
    constants: dict[str, str] = field(default_factory=dict)
    """A folder named `store=7` gives its files a column."""
    rows: range | None = None
    """Where only some rows of a Parquet file are meant."""


def list_files(source: Any) -> list[File] | None:
    """None if the source is not made of paths."""
    several = source if isinstance(source, list | tuple) else [source]
    if not several or not all(isinstance(each, str | os.PathLike | File) for each in several):
        return None
    files: list[File] = []
    for each in several:
        if isinstance(each, File):
            files.append(each)
            continue
        for path in _matches(Path(each).expanduser()):
            files += _in_folder(path) if path.is_dir() else [File(path)]
    return list({file.path: file for file in files}.values())


def is_data(steps: tuple[str, ...]) -> bool:
    hidden = any(step.startswith((".", "_", "~$")) for step in steps)
    return not hidden and Path(steps[-1]).suffix.lower() in _SUFFIXES


def no_data(name: str) -> InputError:
    return InputError(f"{name} holds no CSV, Parquet, JSON or Excel file; name the file of orders.")


def _matches(path: Path) -> list[Path]:
    if os.path.exists(path) or str(path) == "-":  # noqa: PTH110 (Path.exists raises on a long name)
        return [path]
    if "*" in path.name and (matches := sorted(path.parent.glob(path.name))):
        return matches
    if str(path).startswith(("sqlite:", "postgres:", "postgresql:")):
        raise InputError(f"The source is a database; {BY_A_JOB}.")
    raise InputError(f"There is no file {str(path)[:300]!r}; check the path.")


def _in_folder(folder: Path) -> list[File]:
    """A model's tables would pass for orders, so a model that is kept among them is left out."""
    paths, files = sorted(folder.rglob("*")), []
    models = {path.parent for path in paths if path.name == "versions" and is_model_folder(path.parent)}
    if folder in models:
        raise InputError(f"{folder} is a model, which keeps no orders; name the file of orders.")
    for path in paths:
        steps = path.relative_to(folder).parts
        if is_data(steps) and models.isdisjoint(path.parents) and path.is_file():
            constants = dict(step.split("=", 1) for step in steps[:-1] if "=" in step)
            files.append(File(path, is_member=True, constants=constants))
    if not any(file.path.stat().st_size for file in files):
        raise no_data(str(folder))
    return files

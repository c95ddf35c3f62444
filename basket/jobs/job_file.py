"""From a TOML file to a `Job`: variables are filled in, paths start at the file, and every key is checked."""

import os
import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import MISSING, fields, replace
from pathlib import Path
from typing import Any, TypeVar, get_origin
from urllib.parse import quote

from basket.errors import SettingError, unknown
from basket.settings.base import Settings
from basket.settings.building import BuildSettings
from basket.settings.evaluation import EvaluationSettings
from basket.settings.exporting import Export
from basket.settings.job import Gates, Job, ReportSettings, Source, StudyJob
from basket.settings.lookup import Filters
from basket.settings.reading import SIDE_FILES, ReadSettings
from basket.settings.spark import SparkSettings
from basket.settings.study import StudySettings
from basket.settings.urls import scheme_of

S = TypeVar("S", bound=Settings)

_SECTIONS: dict[str, type[Settings]] = {
    "source": Source,
    "read": ReadSettings,
    "build": BuildSettings,
    "gates": Gates,
    "evaluate": EvaluationSettings,
    "report": ReportSettings,
    "export": Export,
    "spark": SparkSettings,
    "study": StudySettings,
}
_TOP_KEYS = ("model", "keep", "threads", "engine")
_PLACES = {"model", "files", "database", "output", *SIDE_FILES}
_OPTIONS = ("storage", "config")
"""Tables of another program's options, all of them text."""
_VARIABLE = re.compile(r"\$\{(\w+)\}")


def read_job(path: str | os.PathLike[str]) -> Job | StudyJob:
    path = Path(path)
    try:
        document = tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise SettingError(f"Cannot read the job {path} ({error.strerror}); check the name.") from None
    except ValueError as error:
        raise SettingError(f"{path} is no job file in TOML ({error}); mend it.") from None
    with _within(str(path)):
        return _job(_filled(document, "", path.absolute().parent))


def _job(document: dict[str, Any]) -> Job | StudyJob:
    _check_keys(document, [*_TOP_KEYS, *_SECTIONS])
    if "source" not in document:
        raise SettingError("There is no [source]; `basket inspect FILE --job JOB.toml` writes a first job.")
    if "study" in document:
        return _study_job(document)
    if "model" not in document:
        raise SettingError('No model folder is named; write model = "FOLDER" above the first section.')
    if "spark" in document and "engine" not in document:
        raise SettingError(
            'There is a [spark] but no engine; write engine = "spark" above the first section.'
        )
    exports = document.get("export", [])
    parts: dict[str, Any] = {
        name: _section(name, document[name])
        for name in ("source", "read", "build", "gates", "report", "spark")
        if name in document
    }
    listed = [_section("export", each) for each in (exports if isinstance(exports, list) else [exports])]
    parts["export"] = tuple(replace(each, storage=each.storage or parts["source"].storage) for each in listed)
    if isinstance(evaluate := document.get("evaluate"), dict):  # it measures the job's own build
        parts["evaluation_output"] = evaluate.pop("output", None)
        evaluate = document.get("build", {}) | evaluate
    if evaluate is not None:
        parts["evaluate"] = _section("evaluate", evaluate)
    top = {name: document[name] for name in _TOP_KEYS if name in document}
    return replace(Job.of(top | {"source": parts["source"]}), **parts)


def _study_job(document: dict[str, Any]) -> StudyJob:
    for key in sorted(document.keys() - {"source", "read", "study", "threads"}):
        raise SettingError(f"A job with [study] builds no model; move {key} to a job of its own.")
    if not isinstance(document["study"], dict) or "output" not in document["study"]:
        raise SettingError('[study] names no folder for its results; add output = "FOLDER".')
    top = {"output": document["study"].pop("output"), "threads": document.get("threads")}
    parts = {name: _section(name, document.get(name, {})) for name in ("source", "read", "study")}
    return replace(StudyJob.of(top | {"source": parts["source"]}), **parts)


def _section(name: str, table: Any) -> Any:
    with _within(f"[{name}]"):
        return _settings(_SECTIONS[name], table)


def _settings(kind: type[S], table: Any) -> S:
    """One text stands for a list of one."""
    if not isinstance(table, dict):
        raise SettingError("This must be one section of keys and values.")
    _check_keys(table, [field.name for field in fields(kind)])
    table = dict(table)
    for field in fields(kind):
        value = table.get(field.name)
        if value is None and field.default is MISSING and field.default_factory is MISSING:
            raise SettingError(f"{field.name} is missing; add it.")
        if get_origin(field.type) is tuple and isinstance(value, str):
            table[field.name] = [value]
        elif field.type is Filters and value is not None:
            table[field.name] = _settings(Filters, value)
        elif field.name in _OPTIONS and isinstance(value, dict):
            table[field.name] = dict(_as_options(value))
    return kind.of(table)


def _as_options(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """TOML reads the key spark.executor.memory, unless it is quoted, as tables within tables."""
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _as_options(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value if isinstance(value, str) else str(value).lower()


def _check_keys(table: dict[str, Any], known: list[str]) -> None:
    for key in (key for key in table if key not in known):
        homes = [f"in [{name}]" for name, kind in _SECTIONS.items() if key in {f.name for f in fields(kind)}]
        if key in _TOP_KEYS:
            homes = ["above the first section"]
        if key in {field.name for field in fields(Filters)}:
            homes.append("in an export's filters = { ... }")
        raise SettingError(f"{key} belongs {homes[0]}; move it.") if homes else unknown("key", key, known)


@contextmanager
def _within(place: str) -> Iterator[None]:
    try:
        yield
    except SettingError as error:
        raise SettingError(f"{place}: {error}") from None


def _filled(value: Any, key: str, folder: Path) -> Any:
    """Variables are for places and other programs' options alone, so that none reaches SQL or a model."""
    if isinstance(value, dict):
        return {k: _filled(v, key if key in _OPTIONS else k, folder) for k, v in value.items()}
    if isinstance(value, list):
        return [_filled(each, key, folder) for each in value]
    if not isinstance(value, str):
        return value
    if key in _PLACES:
        return _placed(_VARIABLE.sub(_variable, value), key, folder)
    if key not in (*_OPTIONS, "master") and _VARIABLE.search(value):
        raise SettingError(f"{key} takes no variable; only paths, URLs, and options of storage and Spark do.")
    return _VARIABLE.sub(_variable, value)


def _variable(match: re.Match[str]) -> str:
    if not (value := os.environ.get(match[1])):
        raise SettingError(f"The environment variable {match[1]} is not set; set it for the job.")
    before, after = match.string[: match.start()], match.string[match.end() :]
    is_login = "://" in before and "@" in after
    return quote(value, safe="") if is_login else value


def _placed(place: str, key: str, folder: Path) -> str:
    if scheme_of(place) == "sqlite" and (file := place.partition(":///")[2]):
        return f"sqlite:///{folder / Path(file).expanduser()}"
    if re.search(r"\bpassword\s*=", place) and not scheme_of(place):
        raise SettingError(f"{key} is no path or URL; write a database as postgresql://USER@HOST/NAME.")
    if not place or key == "database" or scheme_of(place):
        return place
    return os.path.normpath(folder / Path(place).expanduser())

"""The one check before any output is written: it replaces no input, and lies in no model folder.

A table does not know where it came from. So the inputs are remembered for the whole process: `read` protects
the files that it reads, and opening a model protects those that it was built from.
"""

import os
from collections.abc import Iterable
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from basket.errors import SettingError
from basket.settings.model_folder import is_model_folder
from basket.settings.urls import scheme_of, shown

Place = str | os.PathLike[str]
"""A path, or a URL in an object store."""

_inputs: set[str] = set()


def absolute(place: Place) -> str:
    """A name that holds in any working directory, and has none of a URL's secrets."""
    text = os.fspath(place)
    return shown(text) if scheme_of(text) else str(Path(text).absolute())


def protect(inputs: Iterable[Place | None]) -> None:
    _inputs.update(map(absolute, filter(None, inputs)))


def check_output(place: Place) -> None:
    """Call it before long work, to refuse early. Whatever writes an output calls it again."""
    output, inputs = absolute(place), _inputs.copy()  # another thread may add to them
    if scheme_of(output):
        is_input = any(_is_under(output, url) for url in inputs if scheme_of(url))
    else:
        check_outside_models(Path(place))
        is_input = os.path.isfile(output) and any(_is_same_file(output, file) for file in inputs)  # noqa: PTH113
    if is_input:
        raise SettingError(
            f"{shown(os.fspath(place))} is among the files to read, or among the orders and side files "
            "of the model; "
            "give another place for the result."
        )


def check_outside_models(path: Path, coming: Path | None = None) -> None:
    """`coming` is a model folder that may not exist yet. A stranger in one would stop its next build."""
    for folder in Path(os.path.realpath(path)).parents:
        with suppress(OSError):  # the write itself says what is wrong with such a path
            if is_model_folder(folder) or (coming and folder == coming.resolve()):
                raise SettingError(
                    f"{path} is inside the model folder {folder}, which holds nothing else; "
                    "give another place."
                )


def _is_same_file(one: str, other: str) -> bool:
    """Through links, and in any letter case where the file system ignores it."""
    try:
        return Path(one).samefile(other)
    except (OSError, ValueError):
        return False


def _is_under(url: str, source: str) -> bool:
    """The source is an object, a prefix or a pattern."""
    return f"{url}/".startswith(source.rstrip("/") + "/") or fnmatchcase(url, source)

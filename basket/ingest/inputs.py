"""The files behind a call to `read`, which no output may replace."""

from typing import Any

from basket.errors import InputError
from basket.guard import absolute
from basket.ingest.sources.listing import list_files
from basket.settings.reading import SIDE_FILES, ReadSettings


def input_files(source: Any, settings: ReadSettings, without: Any = ()) -> list[str]:
    """Those of the source and the side files. `without` names files of a folder that held no orders."""
    orders = files_of(source, without)
    return orders + [file for name in SIDE_FILES for file in files_of(getattr(settings, name))]


def files_of(source: Any, without: Any = ()) -> list[str]:
    try:
        files = [str(file.path) for file in list_files(source) or ()]
    except (InputError, OSError):  # reading it says what is wrong
        return []
    return [absolute(file) for file in files if file != "-" and file not in without]

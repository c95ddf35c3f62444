"""How a model folder is told from a folder of orders. `basket.model.store` describes its layout."""

import os
import re
from pathlib import Path
from typing import Any

VERSION_ID = re.compile(r"\d{8}T\d{6}Z-[0-9a-f]{8}")
RUN_LOCK = ".run.lock"


def is_model_folder(place: Any) -> bool:
    """Whether `place` is a path at which a build or a job has been at work, even one that failed.

    A folder of orders may have a `versions` of its own, so that name alone says nothing.
    """
    if not isinstance(place, str | os.PathLike) or not (versions := Path(place, "versions")).is_dir():
        return False
    marked = any(Path(place, name).is_file() for name in ("CURRENT", RUN_LOCK))
    return marked or any(VERSION_ID.fullmatch(entry.name) for entry in versions.glob("*"))

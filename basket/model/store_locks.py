"""The locks of a model folder. The system frees them when their process dies, and readers need none."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from basket.errors import BasketError, ModelError
from basket.settings.model_folder import RUN_LOCK

_CHANGE_LOCK = ".change.lock"
LOCKS = _CHANGE_LOCK, RUN_LOCK


class BusyError(BasketError):
    """Another job is at work on the model folder."""

    exit_status = 4


@contextmanager
def changing(folder: Path) -> Iterator[None]:
    """Take turns at adding, removing and publishing versions."""
    from filelock import FileLock

    with FileLock(folder / _CHANGE_LOCK):
        yield


@contextmanager
def running(folder: Path) -> Iterator[None]:
    """Be the folder's only job. A second one does not wait, as stuck jobs would pile up night after night."""
    from filelock import FileLock, Timeout

    try:
        held = FileLock(folder / RUN_LOCK).acquire(blocking=False)
    except Timeout:
        raise BusyError(f"Another job is at work on {folder}; try again once it has ended.") from None
    except OSError as error:
        raise ModelError(f"Cannot lock {folder} ({error.strerror}); fix that and try again.") from None
    with held:
        yield

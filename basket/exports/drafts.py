"""Write several files now, and put them in place later."""

import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from basket.errors import BasketError, SettingError
from basket.guard import check_output
from basket.model.store_files import UNFINISHED, patiently, sync_folder

FileWrites = Mapping[Path, Callable[[Path], object]]
"""A file -> what writes it, under the name that it is given."""


@contextmanager
def drafted(files: FileWrites) -> Iterator[None]:
    """Write the files now, and put them in place if the block ends without an error."""
    with ExitStack() as drafts:
        for path, write in files.items():
            drafts.enter_context(_draft(path, write))
        yield


def rehearse(files: FileWrites) -> None:
    """Write the files where nobody sees them, to meet what their formats refuse."""
    for path, write in files.items():
        with tempfile.TemporaryDirectory(prefix="basket-") as scratch:
            _write(write, Path(scratch, path.name), path)


def _write(write: Callable[[Path], object], draft: Path, path: Path) -> None:
    try:
        write(draft)
    except BasketError as error:
        raise SettingError(str(error).replace(str(draft), str(path))) from None


@contextmanager
def _draft(path: Path, write: Callable[[Path], object]) -> Iterator[None]:
    check_output(path)
    final = path.resolve()
    try:
        with _draft_folder(final.parent) as folder:
            _write(write, draft := folder / path.name, path)
            if final.exists():
                shutil.copymode(final, draft)
                patiently(
                    final.replace, final
                )  # a file that is open in Excel stops all, before any is replaced
            yield
            patiently(draft.replace, final)
        sync_folder(final.parent)
    except OSError as error:
        raise SettingError(f"Cannot write {path} ({error.strerror}); give another place.") from None


@contextmanager
def _draft_folder(parent: Path) -> Iterator[Path]:
    """A folder of this writer's own. Its lock tells it from one that a killed writer left, which goes."""
    parent.mkdir(parents=True, exist_ok=True)
    for other in list(parent.glob(f"{UNFINISHED}*/draft")):
        with suppress(OSError):  # such as filelock's Timeout
            FileLock(other.with_name("lock")).acquire(blocking=False).lock.release()
            shutil.rmtree(other.parent)
    with (
        tempfile.TemporaryDirectory(prefix=UNFINISHED, dir=parent, ignore_cleanup_errors=True) as home,
        FileLock(Path(home, "lock")),
    ):
        (folder := Path(home, "draft")).mkdir()  # only now, so that no other writer finds it unlocked
        yield folder

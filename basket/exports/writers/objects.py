"""Tables as Parquet objects in S3, Google Cloud Storage or Azure."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from basket.errors import SettingError
from basket.exports.object_stores import WRITABLE, upload
from basket.exports.writers.base import Frames, Writer
from basket.exports.writers.files import file_names
from basket.guard import check_output
from basket.model import Model
from basket.settings.exporting import Export


class ParquetObjects(Writer):
    schemes = WRITABLE

    def places(self, export: Export, tables: list[str]) -> dict[str, str]:
        parent, _, last = export.output.rstrip("/").rpartition("/")
        is_bucket = parent.endswith("/")  # whose name may end like a file's
        paths = file_names(self, tables, Path("/" if is_bucket else last), "parquet")
        if export.format not in (None, "parquet") or any(p.suffix != ".parquet" for p in paths.values()):
            raise SettingError("An object store is written as Parquet; leave out format, or end in .parquet.")
        base = f"{parent}/{last}" if is_bucket else f"{parent}/"
        urls = {name: base + path.as_posix() for name, path in paths.items()}
        for url in urls.values():
            check_output(url)
        return urls

    @contextmanager
    def staged(self, model: Model, frames: Frames) -> Iterator[None]:
        for target, frame in frames.items():
            upload(frame, target.place, target.export.storage)
        yield

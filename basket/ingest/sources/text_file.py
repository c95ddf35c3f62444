"""A text file in any encoding."""

import codecs
import io
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO

from basket.errors import InputError, SettingError
from basket.ingest.sources.dialect import MAX_LINE

HEAD = 1 << 18
_TAIL = 1 << 16
_FENCE = re.compile(r"(?:`{3,}|~{3,})[\w+ -]*$", re.MULTILINE)
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
_ENCODINGS += ["cp1252", "cp1250", "cp1251", "cp1253", "cp1254"]
_ENCODINGS += ["cp932", "euc-jp", "gb18030", "big5", "cp949"]


class TextFile:
    """`head` is its first lines."""

    def __init__(self, path: Path, name: str, encoding: str | None, scratch: Path) -> None:
        self.path, self.name, self.scratch, self._given = path, name, scratch, encoding
        with path.open("rb") as file:
            start = file.read(HEAD)
        self.encoding = self._detect(start)
        self._read_head()
        if _FENCE.match(self.head.lstrip()):
            self._unwrap()
        if not self.head.strip():
            raise InputError(f"{name} is empty; check the export.")

    def _read_head(self) -> None:
        with self.open() as text:
            self.head = text.read(HEAD)
            while self.head.count("\n") < 20 and len(self.head) <= MAX_LINE and (more := text.read(HEAD * 8)):
                self.head += more
            self.head += text.readline(MAX_LINE + 1)
            self.is_plain = self.encoding in ("utf-8", "utf-8-sig") and text.newlines in (None, "\n", "\r\n")
        self.head = self.head.removeprefix("\ufeff")

    def _unwrap(self) -> None:
        """What is copied from a chat or a README stands in a Markdown code block."""
        self.look_further()
        with self.open() as text, self.scratch_file(self.encoding) as copy:
            next(line for line in text if line.strip("\ufeff \t\n"))
            copy.writelines(line for line in text if not _FENCE.match(line))
        self.path = Path(copy.name)
        self._read_head()

    @contextmanager
    def open(self) -> Iterator[io.TextIOWrapper]:
        try:
            with self.path.open(encoding=self.encoding) as text:
                yield text
        except UnicodeError as error:
            raise InputError(
                f"{self.name} is not all in the encoding {self.encoding}; "
                "save it as UTF-8, or name its encoding with --encoding."
            ) from error

    def look_further(self) -> None:
        """An ASCII start says nothing of the encoding; the first lines with other bytes do."""
        if self.encoding == "utf-8":
            with self.path.open("rb") as file:
                blocks = iter(lambda: file.read(HEAD) + file.readline(), b"")
                lines = (line for block in blocks if not block.isascii() for line in block.splitlines(True))
                self.encoding = self._detect(
                    b"".join(islice((line for line in lines if not line.isascii()), 2000))
                )

    def unended_line(self) -> str:
        """What follows the last line end."""
        with self.path.open("rb") as file:
            file.seek(max(self.path.stat().st_size - _TAIL, 0))
            return file.read().rpartition(b"\n")[2].decode(errors="replace") if self.is_plain else ""

    def whole(self) -> Path:
        """A copy in UTF-8, with one kind of line end."""
        self.look_further()
        with self.open() as text, self.scratch_file() as copy:
            shutil.copyfileobj(text, copy, 1 << 20)
        return Path(copy.name)

    def scratch_file(self, encoding: str = "utf-8") -> IO[str]:
        return tempfile.NamedTemporaryFile("w", encoding=encoding, newline="", dir=self.scratch, delete=False)

    def _detect(self, data: bytes) -> str:
        if self._given is not None:
            try:
                "".encode(self._given)
                return codecs.lookup(self._given).name
            except LookupError:
                raise SettingError(f"There is no encoding {self._given!r}; try utf-8 or cp1252.") from None
        if data.isascii() and b"\0" not in data:
            return "utf-8"
        import chardet

        if not re.search(rb"[\x00-\x08]", data):  # ids and numbers would drown the few words that tell
            data = b" ".join(
                dict.fromkeys(cell for cell in re.split(rb"[\n;,\t]", data) if not cell.isascii())
            )
        encoding = chardet.detect(data, max_bytes=len(data), include_encodings=_ENCODINGS)["encoding"]
        if encoding is None:
            raise InputError(
                f"{self.name} is a binary file; export the orders as CSV, Excel, JSON or Parquet."
            )
        return codecs.lookup(encoding).name

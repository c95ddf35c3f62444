"""Quotes that belong to a value, as in `"Long reach spoon` or `"Big" mug`, in files that do not escape them.

A CSV parser would read on to the next quote, and silently swallow the lines between.
"""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice

_MOST_LINES_OF_A_VALUE = 500


class Quotes:
    def __init__(self, separator: str) -> None:
        self._separator = separator
        mark = re.escape(separator)
        space = "" if separator == " " else " *+"
        opened = f'{space}"(?:[^"]|"")*+'
        field = f'(?:{opened}"{space}|(?!{space}")[^{mark}\n]*+)'
        self._whole = re.compile(f"(?:{field}{mark})*+{field}\n?").fullmatch
        self._unfinished = re.compile(f"(?:{field}{mark})*+{opened}").fullmatch
        self._fields = re.compile(f'{mark}(?:{opened}"{space}(?={mark}|$)|(?P<bare>[^{mark}]*))').finditer

    def mended(self, lines: Iterable[str]) -> Iterator[str]:
        """The same lines, with each value that starts with a stray quote properly quoted."""
        source, ahead, width = iter(lines), deque[str](), 0
        while line := ahead.popleft() if ahead else next(source, ""):
            if '"' not in line or self._whole(line):
                width = width or line.count(self._separator)
                yield line
                continue
            ahead.extend(islice(source, _MOST_LINES_OF_A_VALUE - len(ahead)))
            more = self._lines_to_close(line, ahead, width)
            yield line if more else self._requoted(line)
            yield from [ahead.popleft() for _ in range(more)]

    def _lines_to_close(self, line: str, ahead: deque[str], width: int) -> int:
        """How many more lines a value spans; 0 if it never closes, or if those lines are whole rows."""
        if ahead and 0 < width <= min(line.count(self._separator), ahead[0].count(self._separator)):
            return 0
        for count, following in enumerate(ahead, 1):
            if (count == 1 or '"' in ahead[count - 2]) and not self._unfinished(line):
                break
            line += following
            if '"' in following and self._whole(line):
                return count
        return 0

    def _requoted(self, line: str) -> str:
        fields = (
            field[0].removeprefix(self._separator) if field["bare"] is None else _quoted(field["bare"])
            for field in self._fields(self._separator + line.rstrip("\n"))
        )
        return self._separator.join(fields) + "\n"


def _quoted(value: str) -> str:
    return '"' + value.replace('"', '""') + '"'

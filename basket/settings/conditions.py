"""A condition on a column, such as `Country=France|Spain`. `basket.ingest.meets` applies it."""

import re
from dataclasses import dataclass
from typing import Self

from basket.errors import SettingError

_CONDITION = re.compile(
    r"\s*(.+?)\s*(==|!=|<>|<=|>=|=|<|>|\snot in\s|\sin\s(?=\s*[(\[]))\s*(.*?)\s*", re.DOTALL
)


@dataclass(frozen=True)
class Condition:
    text: str
    column: str
    sign: str
    """One of `=`, `!=`, `<`, `<=`, `>` and `>=`."""
    values: tuple[str, ...]

    @classmethod
    def parse(cls, text: str) -> Self:
        found = _CONDITION.fullmatch(text)
        if found is None or re.search(r"(?i)\s(and|or)\s.*[=<>]", found[3]):
            raise SettingError(
                f"The condition {text!r} is not understood; write one comparison for each --where, "
                'such as "Country=France|Spain" or "Quantity<100".'
            )
        column, sign, value = found[1], found[2].strip(), found[3]
        values = value.strip("()[]").split(",") if sign.endswith("in") else value.split("|")
        sign = {"==": "=", "in": "=", "<>": "!=", "not in": "!="}.get(sign, sign)
        return cls(text, _unquoted(column), sign, tuple(map(_unquoted, values)))


def _unquoted(text: str) -> str:
    text = text.strip()
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"`" else text

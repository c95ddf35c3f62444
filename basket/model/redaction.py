"""Take what could name a customer out of the texts that outlast a run: reading reports, records and logs.

What a reader found in the file is for the person at the terminal, and `basket inspect` prints it.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from basket.settings.conditions import Condition

_GAP = "..."
_ADDRESS = re.compile(r"(?<![\w.+%*-])[\w.+%*-]+@[\w*-]+(?:\.[\w*-]+)+")
_QUOTE = r"""(?:'(?:[^'\\]|\\.)*'|"[^"]*'[^"]*")"""  # as `repr` writes one
_ANY_QUOTE = re.compile(rf"(?<!\w){_QUOTE}")
_EXAMPLES = re.compile(rf"(?:(?<=such as )|(?<=-customers )|(?<=-items )){_QUOTE}(?:, {_QUOTE})*")
_SQL_VALUE = re.compile(r"'(?:[^']|'')*'|\$(\w*)\$.*?\$\1\$|--[^\n]*|/\*.*?\*/|\b\d{2,}\b", re.DOTALL)
_FIGURE = re.compile(r"[\d\s.,:/TZ+-]+")
_IMPERSONAL_ROLES = ("country", "store", "channel", "category", "status", "time", "quantity", "price")
_LISTS = ("exclude_customers", "keep_customers", "exclude_items", "keep_items")


def redacted_message(text: str, conditions: Iterable[str] = ()) -> str:
    """Without e-mail addresses, examples from the file, and the values of these conditions."""
    for condition in sorted(conditions, key=len, reverse=True):
        text = text.replace(condition, _condition(condition))
    return _ADDRESS.sub(_GAP, _EXAMPLES.sub(_emptied, text))


def redacted_note(text: str, conditions: Iterable[str] = ()) -> str:
    """Without anything that it quotes, too."""
    return _ANY_QUOTE.sub(_emptied, redacted_message(text, conditions))


def redacted_report(report: Mapping[str, Any]) -> dict[str, Any]:
    """Of a `Report` as it is stored."""
    dropped: Counter[str] = Counter()
    for reason, lines in report["dropped"].items():
        if (text := reason.partition("--where ")[2]) and not _is_impersonal(text, report["columns"]):
            reason = f"outside a condition on {Condition.parse(text).column}"
        dropped[reason] += lines
    return {
        **report,
        "dropped": dict(dropped),
        "examples": {},
        "unused": list(map(redacted_message, report["unused"])),
        "notes": list(map(redacted_note, report["notes"])),
    }


def redacted_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Of a job. Its lists of customers and items are only counted, and its queries lose their values."""
    read = dict(settings["read"])
    read |= {name: len(read[name]) for name in _LISTS if isinstance(read[name], list | tuple)}
    read["where"] = list(map(_condition, read["where"]))
    queries = {name: query and _SQL_VALUE.sub(_GAP, query) for name, query in settings["queries"].items()}
    return {**settings, "queries": queries, "read": read}


def redacted_record(record: Mapping[str, Any]) -> dict[str, Any]:
    """Of a run, as it is stored. The gates quote only columns and formats."""
    conditions = record["settings"]["read"]["where"]
    changed = {
        "settings": redacted_settings(record["settings"]),
        "failed_gates": [redacted_message(text, conditions) for text in record["failed_gates"]],
    }
    if record.get("error"):
        redacted = redacted_message if record["status"] == "refused" else redacted_note
        changed["error"] = redacted(record["error"], conditions)
    return {**record, **changed}


def _condition(text: str) -> str:
    condition = Condition.parse(text)
    return text if _is_impersonal(text, {}) else f"{condition.column}{condition.sign}{_GAP}"


def _is_impersonal(text: str, columns: Mapping[str, str]) -> bool:
    """Whether a condition is a bound, or is on a column that is known to hold nothing about a person."""
    condition = Condition.parse(text)
    safe = {name.casefold() for role in _IMPERSONAL_ROLES for name in (role, columns.get(role, role))}
    is_bound = condition.sign not in ("=", "!=") and _FIGURE.fullmatch(condition.values[0]) is not None
    return (is_bound or condition.column.casefold() in safe) and "@" not in text


def _emptied(quote: re.Match[str]) -> str:
    """A quoted mark, such as a separator, stays."""
    return f"'{_GAP}'" if re.search(r"\w", quote[0]) else quote[0]

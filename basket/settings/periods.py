"""What `since` and `until` may say: a year, a month, a day, an instant, or "last 12 months"."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime

from basket.errors import SettingError

_RECENT = re.compile(r"(?:last|past)?\s*(\d{1,4})?\s*(day|week|month|quarter|year)s?(?: ago)?")
_UNITS = {"day": "d", "week": "w", "month": "mo", "quarter": "q", "year": "y"}


def period(
    text: str, flag: str, read_date: Callable[[str], datetime | None] = lambda _: None
) -> tuple[datetime, datetime]:
    """The start of a year, month, day or instant, and the start of the next.

    `read_date` is for spellings other than ISO's.
    """
    text = text.strip()
    missing, length = "", "1us" if ":" in text else "1d"
    if re.fullmatch(r"\d{4}", text):
        missing, length = "-01-01", "1y"
    elif re.fullmatch(r"\d{4}-\d\d?", text):
        text, missing, length = text[:5] + text[5:].zfill(2), "-01", "1mo"
    if (start := _iso(text + missing) or read_date(text)) is None:
        raise SettingError(
            f"{text!r} is no clear date for --{flag}; write it as 2025-03-01, or as 'last 12 months'."
        )
    return start, _moved(start, length)


def is_recent(text: str) -> bool:
    return _RECENT.fullmatch(text.strip().lower()) is not None


def recent(text: str, last: datetime) -> datetime | None:
    """The start of `last 12 months`, which end with the day of `last`. None for any other text."""
    found = _RECENT.fullmatch(text.strip().lower())
    if found is None:
        return None
    midnight = datetime(last.year, last.month, last.day)
    return _moved(_moved(midnight, "1d"), f"-{found[1] or 1}{_UNITS[found[2]]}")


def _iso(text: str) -> datetime | None:
    with suppress(ValueError):
        if (time := datetime.fromisoformat(text).replace(tzinfo=None)).year >= 1900:
            return time
    return None


def _moved(time: datetime, by: str) -> datetime:
    import polars as pl

    return pl.Series([time]).dt.offset_by(by).clip(datetime(1900, 1, 1), datetime.max)[0]

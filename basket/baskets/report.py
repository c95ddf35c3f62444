"""What `read` understood of its source."""

import msgspec


class Report(msgspec.Struct, kw_only=True):
    """Every choice made while reading, and the lines dropped by reason."""

    lines_read: int = 0
    lines_kept: int = 0
    columns: dict[str, str] = {}
    """Role -> the column taken for it."""
    dropped: dict[str, int] = {}
    """Reason -> number of lines."""
    notes: list[str] = []

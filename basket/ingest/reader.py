"""`basket.read`."""

import logging
from typing import Any

from basket.baskets import Baskets, Report
from basket.errors import InputError, SettingError
from basket.ingest.assembly import assemble
from basket.ingest.cleaning.reasons import judge
from basket.ingest.cleaning.sales import understand
from basket.ingest.gathering import gather
from basket.settings.reading import ReadSettings


def read(source: Any, **options: Any) -> Baskets:
    """Turn orders into baskets, and log what was chosen and dropped on the way.

    `source` is a path, several paths, a folder, a polars, pandas or Arrow frame, a sparse matrix, or a
    list of lists. `options` are the fields of `ReadSettings`, such as `order=`, `item=` or `since=`.
    """
    settings = ReadSettings.of(options)
    if isinstance(source, Baskets):
        for name, value in settings.options().items():
            if value is not None and not (isinstance(value, tuple) and not value):
                raise SettingError(
                    f"These baskets are read already; pass {name}= to the call that reads them."
                )
        return source
    report = Report()
    lines, clean, keeps_empty, modified = gather(source, settings, report)
    sales = understand(lines, clean, settings, report)
    baskets = assemble(sales, judge(sales, modified), keeps_empty)
    if not report.lines_kept and not keeps_empty:
        reasons = (
            ", ".join(f"{count:,} {reason}" for reason, count in report.dropped.items()) or "it has none"
        )
        raise InputError(
            f"No line of {report.sources[0]} is left ({reasons}); check the export and the options."
        )
    baskets.ids  # noqa: B018 (built now, so that no miner's time includes it)
    for line in report.summary():
        logging.getLogger("basket").info("%s", line)
    return baskets

"""`basket.read`, for any source."""

from functools import wraps
from typing import Any

from basket import ingest
from basket.data import AnyBaskets
from basket.guard import protect
from basket.ingest.inputs import input_files
from basket.settings.reading import ReadSettings
from basket.spark import is_spark_frame


@wraps(ingest.read)
def read(source: Any, **options: Any) -> Any:
    if isinstance(source, AnyBaskets):
        return ingest.read(source, **options)
    settings = ReadSettings.of(options)
    if is_spark_frame(source):
        from basket.spark.frames import read_spark_frame

        baskets: AnyBaskets = read_spark_frame(source, settings)
    else:
        baskets = ingest.read(source, **options)
    baskets.report.files = input_files(source, settings, baskets.report.passed_over)
    protect(baskets.report.files)
    return baskets

"""`basket.read`, for any source."""

from functools import wraps
from typing import Any

from basket import ingest
from basket.distributed import is_spark_frame
from basket.settings.reading import ReadSettings


@wraps(ingest.read)
def read(source: Any, **options: Any) -> Any:
    if not is_spark_frame(source):
        return ingest.read(source, **options)
    from basket.distributed.frames import read_spark_frame

    return read_spark_frame(source, ReadSettings.of(options))

"""The Spark that a job runs on."""

from dataclasses import dataclass, field

from basket.settings.base import Settings


@dataclass(frozen=True, kw_only=True)
class SparkSettings(Settings):
    master: str = "local[*]"
    """The cluster, such as spark://HOST:7077 or yarn. The default is this machine."""
    config: dict[str, str] = field(default_factory=dict, repr=False)
    """Spark's own properties, such as "spark.executor.memory" = "4g"."""

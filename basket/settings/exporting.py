"""Which of a model's tables are written, where, and in what form."""

from dataclasses import dataclass, field

from basket.settings.base import Settings
from basket.settings.lookup import Filters


@dataclass(frozen=True, kw_only=True)
class ExportSettings(Settings):
    format: str | None = None
    """For a folder: csv (the default), parquet, json or jsonl; `pmml` for rules and itemsets; or
    `elasticsearch`, which writes lists as the body of a bulk request."""
    k: int | None = None
    """Recommendations for each item or customer; 10, or 2 for bought-together."""
    using: str | None = None
    """The method of also-bought and for-customer, such as jlh or rules."""
    reasons: bool = False
    """Add each recommendation's reason, which holds sales counts."""
    index: str = "basket-{table}"
    """The Elasticsearch index to fill."""
    prefix: str = "basket_"
    """What the names of tables in a database start with."""
    schema: str | None = None
    """The PostgreSQL schema that holds them."""
    merchandising: bool = True
    """Apply the folder's stock, prices, blocks and pins."""

    def __post_init__(self) -> None:
        self.check_at_least(1, "k")


@dataclass(frozen=True, kw_only=True)
class Export(ExportSettings):
    """One `basket export`, or one `[[export]]` of a job."""

    output: str = field(repr=False)
    """A file, a folder, or the URL of a database or an object store."""
    tables: tuple[str, ...] = ()
    """By default rules, itemsets, catalogue, also-bought and bought-together; or what a file's name says."""
    filters: Filters = field(default_factory=Filters)
    """What the tables of recommendations may offer."""
    storage: dict[str, str] = field(default_factory=dict, repr=False)
    """polars' `storage_options` for an object store."""

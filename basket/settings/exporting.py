"""Which of a model's tables are written, where, and in what form."""

import re
from dataclasses import dataclass, field

from basket.errors import SettingError
from basket.settings.base import Settings
from basket.settings.lookup import Filters


@dataclass(frozen=True, kw_only=True)
class ExportSettings(Settings):
    format: str | None = None
    """For a folder: csv (the default), parquet, json or jsonl; `pmml` for rules and itemsets;
    `elasticsearch`, which writes lists as the body of a bulk request; or `shopify`, `woocommerce` or
    `magento`, for a file of links that the shop imports."""
    k: int | None = None
    """Recommendations for each item or customer; by default as many as the lookup gives, 3 of each kind
    in email, and 4 in a shop's import file."""
    using: str | None = None
    """The method of also-bought and for-customer, such as jlh or rules."""
    reasons: bool = False
    """Add each recommendation's reason, which holds sales counts."""
    fields: tuple[str, ...] = ()
    """Catalogue columns to add to each recommendation, such as url,image. For email, all that it holds."""
    shop_url: str | None = None
    """The shop's address, which completes links and pictures such as /products/mug."""
    catalogue: str | None = None
    """For a shop's import file: its product export; by default the one that the model was built with."""
    replace_links: bool = False
    """In a shop's import file, also replace the links that were set by hand."""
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
        if self.shop_url is not None and not re.match(r"https?://[^/\s]+", self.shop_url):
            raise SettingError("shop_url is no web address; give one such as https://shop.example.")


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

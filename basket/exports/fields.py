"""Catalogue columns beside each recommendation."""

from collections.abc import Iterable
from urllib.parse import urljoin

import polars as pl

from basket.errors import unknown
from basket.model import Model

ADDRESSES = ("url", "image")


def field_names(model: Model, given: Iterable[str]) -> list[str]:
    """ "url,image" is two."""
    parts = (part for text in given for part in ([text] if text in model.fields else text.split(",")))
    names = list(dict.fromkeys(part.strip() for part in parts))
    for name in names:
        if name not in model.fields:
            raise unknown("field", name, model.fields)
    return names


def with_fields(
    lists: pl.DataFrame, model: Model, fields: Iterable[str], shop_url: str | None
) -> pl.DataFrame:
    """A field that the table has already, such as the current price, stays as it is."""
    columns = [
        model.fields[name].alias(name) for name in field_names(model, fields) if name not in lists.columns
    ]
    if not columns:
        return lists
    if shop_url:
        columns = [_completed(each, shop_url) if each.name in ADDRESSES else each for each in columns]
    facts = pl.DataFrame([model.fields["item"].alias("recommendation"), *columns])
    return lists.join(facts, on="recommendation", how="left", maintain_order="left")


def _completed(addresses: pl.Series, shop_url: str) -> pl.Series:
    """A shop may stand in a folder of its site, so even an address with a leading slash stays below it."""
    home = shop_url.rstrip("/") + "/"
    paths = addresses.cast(pl.String).str.replace("^/([^/]|$)", "./$1")
    return pl.Series(addresses.name, [path and urljoin(home, path) for path in paths], pl.String)

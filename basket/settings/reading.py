"""How a source is read, and which of its orders count."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, Literal, Self

from basket.errors import SettingError
from basket.settings.base import Settings
from basket.settings.bins import parse_bins, spell_bins
from basket.settings.ids import id_text
from basket.settings.lookup import several

SIDE_FILES = ("catalogue", "customers", "orders")
COLUMN_ROLES = (
    "order",
    "item",
    "name",
    "customer",
    "time",
    "quantity",
    "price",
    "total",
    "cost",
    "status",
    "rating",
)
_LISTS = ("segments", "where", "exclude_items", "exclude_customers", "keep_items", "keep_customers")


@dataclass(frozen=True, kw_only=True)
class ReadSettings(Settings):
    """Whatever is left unset is recognised from the source. The column name `none` switches a role off."""

    order: str | None = None
    """Column that names the order. Join several with +, as in till+receipt."""
    item: str | None = None
    """Column that identifies the product."""
    name: str | None = None
    """Column with the product's name."""
    customer: str | None = None
    """Column that identifies the customer."""
    time: str | None = None
    """Column with the order's date."""
    quantity: str | None = None
    """Column with the number of units."""
    price: str | None = None
    """Column with the price of one unit."""
    total: str | None = None
    """Column with the money for the whole line."""
    cost: str | None = None
    """Column with what one unit, or the whole line, cost the shop."""
    margin: float | None = None
    """Share of revenue that is margin, such as 0.3, where no cost is known."""
    discount: Literal["share", "percent", "amount", "none"] | None = None
    """How the column of discounts is meant: 0.25, 25, or money off the line."""
    status: str | None = None
    """Column that marks cancelled orders. Join several with +."""
    segments: tuple[str, ...] = ()
    """Further columns to keep with each order."""

    shape: Literal["lines", "baskets", "matrix", "records", "sequences"] | None = None
    """What a row is: an order line, a list of items, a row of a one-hot matrix, a record, or a sequence or
    a click."""
    header: bool | None = None
    """Whether the file names its columns."""
    separator: str | None = None
    """What stands between the fields of a text file."""
    encoding: str | None = None
    """Encoding of a text file, such as cp1252."""
    sheet: str | None = None
    """Worksheet that holds the orders."""
    decimal: Literal[".", ","] | None = None
    """Decimal mark of prices and quantities."""
    dates: Literal["dmy", "mdy", "ymd"] | None = None
    """Order of day, month and year in dates such as 01/02/25."""
    currency: str | None = None
    """Currency in which money is counted; by default the commonest."""

    catalogue: str | None = None
    """File of products: names, categories, prices, links, images, parents."""
    customers: str | None = None
    """File of customers, whose columns become segments."""
    orders: str | None = None
    """File of orders, with their dates and customers."""

    since: str | None = None
    """First day that counts, as 2025-03-01, 2025-03 or "last 12 months"."""
    until: str | None = None
    """Last day that counts."""
    where: tuple[str, ...] = ()
    """Condition that a line must meet, such as "Country=France" or "Quantity<100"."""
    exclude_items: tuple[str, ...] = ()
    """Items to leave out, by id or name; * stands for any text."""
    exclude_customers: tuple[str, ...] = ()
    """Customers to leave out; * stands for any text."""
    keep_items: tuple[str, ...] = ()
    """Items to keep although they look like fees; for records, columns that look like ids."""
    keep_customers: tuple[str, ...] = ()
    """Customers to keep although their id looks like a guest's."""
    clean: bool | None = None
    """Drop fees and cancellations, and merge spellings; by default on, but for lists and named frames."""

    bins: tuple[str, ...] = ()
    """For records, how numbers are cut: a number of ranges, or a column's, as age=5, or its edges, as
    age=30,40."""
    outcome: str | None = None
    """For records, the column to explain. Numbers are cut where that best separates its values."""

    rating: str | None = None
    """Column with a customer's rating of the item."""
    liked: float | Literal["customer_mean", "item_mean"] | None = None
    """Lowest rating that counts as liked, 4 on a scale of 5; or the mean that a liked one is above."""
    scale: tuple[float, float] | None = None
    """Lowest and highest possible rating, such as 1 10."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.scale is not None and not self.scale[0] < self.scale[1]:
            raise SettingError("The scale is the lowest rating and then the highest, such as 1 10.")
        if self.order == self.item and self.item not in (None, "none"):
            raise SettingError(f"order and item both name the column {self.item!r}; give each its own.")
        if self.margin is not None and not 0 < self.margin <= 1:
            raise SettingError("The margin is a share of revenue above 0, such as 0.3 or 30%.")
        parse_bins(self.bins)
        if self.asks_for_records and self.shape not in (None, "records"):
            raise SettingError(f"bins and outcome are for records, not {self.shape}; leave them out.")
        if self.separator == "":
            raise SettingError("The separator is empty; give one such as ';', or 'tab' or 'space'.")

    @property
    def asks_for_records(self) -> bool:
        return self.shape == "records" or bool(self.bins) or self.outcome is not None

    @property
    def given(self) -> list[str]:
        """The names of the options that are set."""
        options = vars(self).items()
        return [
            name for name, value in options if not (value is None or (isinstance(value, tuple) and not value))
        ]

    @property
    def names_labels(self) -> bool:
        """Whether a column is named by an integer label."""
        return any(re.search(r"(^|\+)\[\d+\]($|\+)", getattr(self, role) or "") for role in COLUMN_ROLES)

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Self:
        """From Python, a side file may be a frame, a list may be one value, and `order` may be a list."""
        plain, frames = dict(options), {}
        for name, value in options.items():
            if name in SIDE_FILES and not isinstance(value, str | os.PathLike | None):
                frames[name] = plain.pop(name)
            elif name in _LISTS:
                plain[name] = list(map(id_text, several(value)))
            elif name in ("order", "status") and isinstance(value, list | tuple):
                plain[name] = "+".join(str(label_name(each)) for each in value)
            elif name in COLUMN_ROLES:
                plain[name] = label_name(value)
            elif name == "bins":
                plain[name] = spell_bins(value)
            elif name in ("since", "until", "outcome") and value is not None:
                plain[name] = str(value)
        return replace(super().of(plain), **frames)


def label_name(label: Any) -> Any:
    """pandas' column 1 is `[1]`, since `1` is the first column of a file without a header."""
    return f"[{label}]" if isinstance(label, Integral) and not isinstance(label, bool) else label

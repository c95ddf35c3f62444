"""A model as the report reads it: products under names fit to print, and rules in item codes."""

from calendar import month_name
from datetime import datetime
from functools import cached_property
from typing import Any

import polars as pl

from basket.data.names import FINEST_FIRST, names_of
from basket.data.product_types import STATED_TYPE, with_types
from basket.model import Model
from basket.model.privacy import protected
from basket.reporting.table import by_code
from basket.reporting.wording import Name, Sentence, listed, money, percent
from basket.settings.mining import SIDES

REBUILD = "This model was stored without the figures for it; build it again."

# XML cannot hold most control characters, and a stray change of direction would garble a sentence.
_UNPRINTABLE = r"[\p{Cc}\x{2028}-\x{202E}\x{2066}-\x{2069}\x{FFFE}\x{FFFF}]+"
_LONGEST_NAME = 200


class Shop:
    def __init__(self, model: Model) -> None:
        version = protected(model.version)  # an earlier release may have stored it
        self.model = Model(version)  # the report is about the orders, whatever is pinned or in stock
        self.info, self.tables = version.info, version.tables
        self.orders: int = self.info["orders"]
        self.currency: str | None = self.info["report"].get("currency")
        self.min_customers: int = self.info["thresholds"]["min_customers"]
        self.has_findings = "findings.sizes" in self.tables

    @cached_property
    def products(self) -> pl.DataFrame:
        """Row = code. `id` is text, `label` is what a reader sees, and `kind` the finest category."""
        catalogue = self.tables["catalogue"]
        if "type" not in catalogue.columns:  # an earlier release stored it
            catalogue = with_types(catalogue.with_columns(pl.lit(None, pl.String).alias(STATED_TYPE)))

        def text(*names: str) -> pl.Series:
            values = pl.coalesce(*(pl.col(name) for name in names if name in catalogue.columns), pl.lit(None))
            return printable(catalogue.with_columns(text=values)["text"])

        products = catalogue.select(
            "price",
            "revenue",
            type=text("type"),
            margin="margin" if "margin" in catalogue.columns else pl.lit(None, pl.Float64),
            code=pl.int_range(pl.len(), dtype=pl.Int64),
            id=text("item").fill_null(""),
            name=text("name"),
            label=printable(names_of(catalogue)),
            orders="count",
            category=text("category"),
            kind=text(*FINEST_FIRST),
            parent=text("parent"),
            active=self.tables["sales"]["active"],
        )
        item, label = pl.col("id"), pl.col("label")
        is_shared = ((pl.col("orders") > 0).sum().over(label) > 1) & (label != item)
        distinct = pl.when(is_shared).then(label + " #" + item).otherwise(label)
        named = pl.coalesce("name", label + " #" + item, item)
        return products.with_columns(label=named, plain_name=label.str.to_lowercase()).with_columns(
            label=distinct
        )

    @cached_property
    def rules(self) -> pl.DataFrame:
        """The model's rules that enough customers followed, in its order. `rule` is the row in the model."""
        rules = self.model.rules
        if (more := self.finding("rules")) is not None:
            rules = rules.hstack(more)
        rules = rules.with_columns(
            *(pl.col(side).list.eval(self.code_of(pl.element())) for side in SIDES),
            total=(pl.col("count") / pl.col("confidence")).round().cast(pl.Int64),
        )
        rules = rules.with_columns(rule=pl.int_range(pl.len(), dtype=pl.Int64))
        return rules.filter(pl.col("customers") >= self.min_customers)

    @cached_property
    def pairs(self) -> pl.DataFrame:
        """The rules with one product a side, whose codes are `left` and `right`."""
        single = self.rules.filter(pl.col(side).list.len() == 1 for side in SIDES)
        return single.with_columns(left=pl.col(SIDES[0]).list.first(), right=pl.col(SIDES[1]).list.first())

    def bundles(self, companions: int) -> pl.DataFrame:
        """What `bought_together` answers for each product: `code`, `companions`, `count` and `total`."""
        answers = self.model.item_table("bought_together", companions).select(
            "score", code=self.code_of(pl.col("item")), companions=self.code_of(pl.col("recommendation"))
        )
        bundles = answers.group_by("code", maintain_order=True).agg("companions", pl.col("score").first())
        total = self.fact("orders", "code")
        return bundles.select(
            "code", "companions", count=(pl.col("score") * total).round().cast(pl.Int64), total=total
        )

    def finding(self, name: str) -> pl.DataFrame | None:
        """One of the tables that the build worked out from the orders, if it has it."""
        return self.tables.get(f"findings.{name}")

    def fact(self, name: str, code: str | pl.Expr) -> pl.Expr:
        """A column of `products`, for each code."""
        return by_code(self.products[name], pl.col(code) if isinstance(code, str) else code)

    def on_sale(self, *codes: str) -> pl.Expr:
        return pl.all_horizontal(self.fact("active", code) for code in codes)

    def differ(self, one: str | pl.Expr, other: str | pl.Expr) -> pl.Expr:
        """Whether two products may be advised together: they share no type, name or parent."""
        shared = (self.fact(name, one) == self.fact(name, other) for name in ("type", "plain_name", "parent"))
        return ~pl.any_horizontal(shared).fill_null(False)

    @cached_property
    def seasons(self) -> dict[int, dict[str, Any]]:
        """Code -> the `first_month` and `last_month` of its season, and that one's `share` of its orders."""
        seasons = self.finding("seasons")
        return {} if seasons is None else seasons.rows_by_key("code", named=True, unique=True)

    def season(self, codes: list[int]) -> Sentence:
        """A warning to append, if one of these products has a season."""
        if (code := next((code for code in codes if code in self.seasons), None)) is None:
            return Sentence()
        season = self.seasons[code]
        months = dict.fromkeys(month_name[season[end]] for end in ("first_month", "last_month"))
        return Sentence.of(
            " {product} is seasonal, or new: {share} of its orders came in {months}.",
            product=self.name(code),
            share=percent(season["share"]),
            months=" to ".join(months),
        )

    def code_of(self, item: pl.Expr) -> pl.Expr:
        ids = self.model.catalogue["item"].cast(pl.String)
        return item.cast(pl.String).replace_strict(ids, self.products["code"], return_dtype=pl.Int64)

    def name(self, code: int) -> Name:
        return Name(self.products["label"][code], code)

    def names(self, codes: list[int]) -> Sentence:
        return listed(map(self.name, codes))

    def money(self, amount: float, decimals: int = 0) -> str:
        return money(amount, self.currency, decimals)

    @property
    def dates(self) -> tuple[datetime, datetime] | None:
        first, last = self.info["first_order"], self.info["last_order"]
        return (datetime.fromisoformat(first), datetime.fromisoformat(last)) if first and last else None

    @property
    def reading(self) -> dict[str, Any]:
        """The reader's `Report`, as it was stored."""
        return self.info["report"]


def printable(text: pl.Series) -> pl.Series:
    """The shop's text on one line, and null if nothing is left."""
    lines = text.cast(pl.String).str.replace_all(_UNPRINTABLE, " ").str.strip_chars().replace("", None)
    return lines.zip_with(lines.str.len_chars() <= _LONGEST_NAME, lines.str.head(_LONGEST_NAME - 1) + "…")

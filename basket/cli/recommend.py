from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any, Literal

from basket.cli.flags import (
    Filtering,
    Folder,
    K,
)
from basket.cli.output import Output, Showing, plain, print_table, say
from basket.errors import SettingError, close_matches
from basket.settings.lookup import Filters

if TYPE_CHECKING:
    import polars as pl

    from basket.model import Model
    from basket.recommenders import Recommendations

Lookup = Literal[
    "bought-together",
    "also-bought",
    "cart",
    "for-customer",
    "buy-again",
    "best-sellers",
    "trending",
    "alternatives",
]

# Lookup -> its title, the Model's method, and the flags that it takes; the first of those it needs.
_VISIT = ("using", "bought", "viewed", "wished", "ignore")
_LOOKUPS: dict[str, tuple[str, str, tuple[str, ...]]] = {
    "bought-together": ("Frequently bought together", "bought_together", ("item",)),
    "also-bought": ("Customers also bought", "also_bought", ("item", "using")),
    "cart": ("To complete the cart", "complete_cart", ("item", "customer", *_VISIT)),
    "for-customer": ("New to this customer", "for_customer", ("customer", *_VISIT, "segment", "community")),
    "buy-again": ("To buy again", "buy_again", ("customer", "bought", "ignore")),
    "best-sellers": ("Best sellers", "best_sellers", ()),
    "trending": ("Trending", "trending", ()),
    "alternatives": ("Others also viewed", "alternatives", ("item",)),
}
_ONE_ITEM = ("bought-together", "also-bought")


def recommend(
    folder: Folder,
    /,
    *,
    item: tuple[str, ...] = (),
    customer: str | None = None,
    lookup: Lookup | None = None,
    k: Annotated[int | None, K] = None,
    using: str | None = None,
    bought: tuple[str, ...] = (),
    viewed: tuple[str, ...] = (),
    wished: tuple[str, ...] = (),
    ignore: tuple[str, ...] = (),
    segment: tuple[str, ...] = (),
    community: tuple[str, ...] = (),
    filters: Filtering = Filters(),
    output: Showing = Output(),
) -> None:
    """Look up recommendations, under the folder's stock, prices, blocks and pins.

    Parameters
    ----------
    item
        A product's id. Repeat the flag for a cart.
    customer
        A customer's id.
    lookup
        By default: bought-together and also-bought for one item, cart for several, for-customer and
        buy-again for a customer, and best-sellers for neither.
    k
        The number of results; 10, or 2 for bought-together.
    using
        The method, such as commonality, jlh, rules, blend or content; or a hybrid like
        "mixed(blend, content)".
    bought
        An item bought since the build.
    viewed
        An item just viewed.
    wished
        An item on a wish list.
    ignore
        A past purchase that says nothing of the customer, such as a gift.
    segment
        A new customer's segment, such as country=France.
    community
        A customer of the community whose purchases to go by.
    """
    import polars as pl

    from basket.model import load

    flags = {"item": item, "customer": customer, "using": using, "bought": bought, "viewed": viewed}
    flags |= {"wished": wished, "ignore": ignore, "segment": segment, "community": community}
    flags = {name: value for name, value in flags.items() if value}
    lookups: list[str] = [lookup] if lookup else _usual_lookups(flags)
    _check(lookups, flags)
    model = load(folder)
    name_unknown(model, [*item, *bought, *viewed, *wished, *ignore, *filters.exclude], customer)
    tables, remarks = {}, []
    for name in lookups:
        length = {} if k is None or (name == "bought-together" and not lookup and k > 2) else {"k": k}
        plain_bundle = {"diversity": 0} if name == "bought-together" and not lookup else {}
        found = _ask(model, name, flags, length | filters.options() | plain_bundle)
        tables[name] = _table(model, found)
        remarks += _remarks(found, segment)
    for sentence in dict.fromkeys(remarks):
        say(sentence)
    if output.is_printed:
        _print_lookups(model, {name: table[: output.top] for name, table in tables.items()}, item)
    else:
        output.show(pl.concat(table.with_columns(lookup=pl.lit(name)) for name, table in tables.items()))


def _remarks(found: Recommendations, segments: tuple[str, ...]) -> list[str]:
    remarks = [f"The model does not know the segment {text!r}." for text in segments if text in found.unknown]
    return [*remarks, found.advice] if found.advice else remarks


def _print_lookups(model: Model, tables: dict[str, pl.DataFrame], items: tuple[str, ...]) -> None:
    import polars as pl

    for number, (name, table) in enumerate(tables.items()):
        if number:
            print()
        title = _LOOKUPS[name][0] + (f": {_label(model, items[0])}" if name in _ONE_ITEM else "")
        if table.is_empty():
            print(plain(title))
            unknown = name in _ONE_ITEM and model.resolve(items[0]) is None
            why = (
                "the item is unknown"
                if unknown
                else "too few orders show a pattern, or the filters leave none"
            )
            print(f"Nothing: {why}.")
            continue
        marked = pl.when(pl.col("kind") == "fallback").then(pl.lit("(fallback) ")).otherwise(pl.lit(""))
        shown = table.select("item", "price", reason=marked + pl.col("reason"))
        print_table(shown if table["price"].count() else shown.drop("price"), model.catalogue, title)
        if name == "bought-together":
            _print_total(model, items[0], table)


def _usual_lookups(flags: dict[str, Any]) -> list[str]:
    if flags.keys() <= {"item", "using"} and len(flags.get("item", ())) == 1:
        return ["also-bought"] if "using" in flags else list(_ONE_ITEM)
    if "item" in flags:
        return ["cart"]
    if flags.keys() & {"segment", "community"}:
        return ["for-customer"]
    if "customer" in flags:
        return [name for name in ("for-customer", "buy-again") if flags.keys() <= set(_LOOKUPS[name][2])]
    return ["cart"] if flags else ["best-sellers"]


def _check(lookups: list[str], flags: dict[str, Any]) -> None:
    for name in lookups:
        takes = _LOOKUPS[name][2]
        for_a_guest = name == "cart" or (name == "for-customer" and flags.keys() & {"segment", "community"})
        if takes and takes[0] not in flags and not for_a_guest:
            raise SettingError(f"The lookup {name} needs --{takes[0]}; add it.")
        for flag in sorted(flags.keys() - set(takes)):
            raise SettingError(
                f"The lookup {name} has no use for --{flag}; leave it out, or change --lookup."
            )
        if name in _ONE_ITEM and len(flags["item"]) > 1:
            raise SettingError(f"The lookup {name} takes one --item; for several, use --lookup cart.")


def _ask(model: Model, name: str, flags: dict[str, Any], options: dict[str, Any]) -> Recommendations:
    _, method, takes = _LOOKUPS[name]
    subject = [flags.get(flag, () if flag == "item" else None) for flag in takes[:1]]
    if name in _ONE_ITEM:
        subject = list(flags["item"])
    return getattr(model, method)(
        *subject, **{flag: flags[flag] for flag in takes[1:] if flag in flags}, **options
    )


def _table(model: Model, found: Recommendations) -> pl.DataFrame:
    import polars as pl

    ids, text, number = model.catalogue.schema["item"], pl.String, pl.Float64
    schema: dict[str, Any] = {
        "item": ids,
        "name": text,
        "score": number,
        "price": number,
        "kind": text,
        "reason": text,
    }
    return pl.DataFrame({name: [getattr(each, name) for each in found] for name in schema}, schema=schema)


def _label(model: Model, item: str) -> str:
    row = model.resolve(item)
    name = None if row is None else model.catalogue["name"][row]
    return f"{name} ({item})" if name and name != item else item


def _print_total(model: Model, item: str, companions: pl.DataFrame) -> None:
    row = model.resolve(item)
    own = None if row is None else model.price(row)
    if own is not None and not companions["price"].has_nulls():
        print(f"All {companions.height + 1} together: {own + sum(companions['price']):,.2f}")


def name_unknown(model: Model, items: list[str], customer: str | None) -> None:
    from basket.model.search import search

    for item in model.unknown(items):
        ids = model.catalogue["item"]
        matches = [str(ids[row]) for row in search(model, item, 3)]
        matches = matches or close_matches(item, map(str, ids.head(50_000)))
        hint = f"; did you mean {' or '.join(_label(model, match) for match in matches)}?" if matches else "."
        say(f"The model does not know the item {item!r}{hint}")
    if customer is not None and not model.knows_customer(customer):
        say(f"The model does not know the customer {customer!r}, who therefore counts as a guest.")

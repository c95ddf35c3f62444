from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

from basket.cli.answers import as_table, name_unknown, print_list, print_total
from basket.cli.flags import Filtering, Folder, K
from basket.cli.output import Output, Showing, say
from basket.errors import SettingError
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


class _Call(NamedTuple):
    title: str
    method: str
    """Of `Model`."""
    subject: str | None = None
    """The flag that gives the method's first argument."""
    keywords: tuple[str, ...] = ()
    """The other flags that it takes."""

    def takes(self, flags: Iterable[str]) -> bool:
        return set(flags) <= {self.subject, *self.keywords}


_VISIT = ("using", "bought", "viewed", "wished", "ignore")
_CROWD = ("segment", "community")
_CALLS = {
    "bought-together": _Call("Frequently bought together", "bought_together", "item"),
    "also-bought": _Call("Customers also bought", "also_bought", "item", ("using",)),
    "cart": _Call("To complete the cart", "complete_cart", "item", ("customer", *_VISIT)),
    "for-customer": _Call("New to this customer", "for_customer", "customer", (*_VISIT, *_CROWD)),
    "buy-again": _Call("To buy again", "buy_again", "customer", ("bought", "ignore")),
    "best-sellers": _Call("Best sellers", "best_sellers"),
    "trending": _Call("Trending", "trending"),
    "alternatives": _Call("Others also viewed", "alternatives", "item"),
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
        A product's id or name. Repeat the flag for a cart.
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

    model = load(folder)
    item, bought, viewed, wished, ignore, excluded = (
        tuple(map(model.id_of, model.separated(texts)))
        for texts in (item, bought, viewed, wished, ignore, filters.exclude)
    )
    filters = replace(filters, exclude=excluded)
    flags = {"item": item, "customer": customer, "using": using, "bought": bought, "viewed": viewed}
    flags |= {"wished": wished, "ignore": ignore, "segment": segment, "community": community}
    flags = {name: value for name, value in flags.items() if value}
    lookups: list[str] = [lookup] if lookup else _usual_lookups(flags)
    for name in lookups:
        _check(name, flags)
    name_unknown(model, [*item, *bought, *viewed, *wished, *ignore, *filters.exclude], customer)
    options = filters.options() | ({} if k is None else {"k": k})
    found = {
        name: _ask(model, name, flags, options if lookup else _fitted(name, options)) for name in lookups
    }
    for sentence in dict.fromkeys(remark for each in found.values() for remark in _remarks(each, segment)):
        say(sentence)
    tables = {name: as_table(model, each) for name, each in found.items()}
    if output.is_printed:
        _print(model, {name: table[: output.top] for name, table in tables.items()}, item)
    else:
        output.show(pl.concat(table.with_columns(lookup=pl.lit(name)) for name, table in tables.items()))


def _usual_lookups(flags: dict[str, Any]) -> list[str]:
    if flags.keys() <= {"item", "using"} and len(flags.get("item", ())) == 1:
        return ["also-bought"] if "using" in flags else list(_ONE_ITEM)
    if "item" in flags:
        return ["cart"]
    if flags.keys() & _CROWD:
        return ["for-customer"]
    if "customer" in flags:
        return [name for name in ("for-customer", "buy-again") if _CALLS[name].takes(flags)]
    return ["cart"] if flags else ["best-sellers"]


def _check(name: str, flags: dict[str, Any]) -> None:
    call = _CALLS[name]
    for_a_guest = name == "cart" or (name == "for-customer" and flags.keys() & _CROWD)
    if call.subject and call.subject not in flags and not for_a_guest:
        raise SettingError(f"The lookup {name} needs --{call.subject}; add it.")
    for flag in sorted(flags):
        if not call.takes([flag]):
            raise SettingError(
                f"The lookup {name} has no use for --{flag}; leave it out, or change --lookup."
            )
    if name in _ONE_ITEM and len(flags["item"]) > 1:
        raise SettingError(f"The lookup {name} takes one --item; for several, use --lookup cart.")


def _fitted(name: str, options: dict[str, Any]) -> dict[str, Any]:
    """A bundle that is shown beside the neighbours stays short and plain, whatever is asked of those."""
    if name != "bought-together":
        return options
    return options | {"k": min(options.get("k", 2), 2), "diversity": 0}


def _ask(model: Model, name: str, flags: dict[str, Any], options: dict[str, Any]) -> Recommendations:
    call = _CALLS[name]
    method = getattr(model, call.method)
    options = options | {flag: flags[flag] for flag in call.keywords if flag in flags}
    if call.subject is None:
        return method(**options)
    if call.subject == "customer":
        return method(flags.get("customer"), **options)
    items = flags.get("item", ())
    return method(items[0] if name in _ONE_ITEM else items, **options)


def _remarks(found: Recommendations, segments: tuple[str, ...]) -> list[str]:
    remarks = [f"The model does not know the segment {text!r}." for text in segments if text in found.unknown]
    return [*remarks, found.advice] if found.advice else remarks


def _print(model: Model, tables: dict[str, pl.DataFrame], items: tuple[str, ...]) -> None:
    for number, (name, table) in enumerate(tables.items()):
        if number:
            print()
        print_list(model, table, _CALLS[name].title, items[0] if name in _ONE_ITEM else None)
        if name == "bought-together":
            print_total(model, items[0], table)

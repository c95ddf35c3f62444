from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any, Literal

from basket.cli.answers import as_table, name_unknown, print_list, print_total
from basket.cli.flags import Filtering, Folder, K
from basket.cli.output import Output, Showing, say
from basket.errors import SettingError
from basket.settings.lookup import LOOKUPS, Filters

if TYPE_CHECKING:
    import polars as pl

    from basket.model import Model
    from basket.ranking import Recommendations

    LookupName = str
else:
    LookupName = Literal[tuple(LOOKUPS)]

_GROUP_FLAGS = {"segment", "community"}


def recommend(
    folder: Folder,
    /,
    *,
    item: tuple[str, ...] = (),
    customer: str | None = None,
    lookup: LookupName | None = None,
    k: Annotated[int | None, K] = None,
    using: str | None = None,
    price: Literal["cheaper", "dearer"] | None = None,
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
        By default: bought-together and also-bought for one item (alternatives if it is sold out), cart for
        several, for-customer and buy-again for a customer, and best-sellers for neither.
    k
        The number of results; 10, or 2 for bought-together and 5 for complements.
    using
        The method, such as commonality, jlh, rules, blend or content; or a hybrid like
        "mixed(blend, content)".
    price
        Only the alternatives that cost less, or more.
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
    flags |= {"wished": wished, "ignore": ignore, "segment": segment, "community": community, "price": price}
    flags = {name: value for name, value in flags.items() if value}
    lookups: list[str] = [lookup] if lookup else _usual_lookups(model, flags)
    for name in lookups:
        _check(name, flags)
    name_unknown(model, [*item, *bought, *viewed, *wished, *ignore, *filters.exclude], customer)
    options = filters.options() | ({} if k is None else {"k": k})
    found = {
        name: _ask(model, name, flags, options if lookup else _fitted(name, options)) for name in lookups
    }
    for sentence in dict.fromkeys(remark for each in found.values() for remark in _remarks(each, segment)):
        say(sentence)
    if not lookup and lookups == ["alternatives", "also-bought"]:
        say(f"{item[0]} is out of stock or not published, so its alternatives stand in place of a bundle.")
    tables = {name: as_table(model, each) for name, each in found.items()}
    if output.is_printed:
        _print(model, {name: table[: output.top] for name, table in tables.items()}, item)
    else:
        output.show(pl.concat(table.with_columns(lookup=pl.lit(name)) for name, table in tables.items()))


def _usual_lookups(model: Model, flags: dict[str, Any]) -> list[str]:
    if "price" in flags:
        return ["alternatives"]
    if flags.keys() == {"item"} and len(flags["item"]) == 1 and model.is_replaceable(*flags["item"]):
        return ["alternatives", "also-bought"]
    if flags.keys() <= {"item", "using"} and len(flags.get("item", ())) == 1:
        return ["also-bought"] if "using" in flags else ["bought-together", "also-bought"]
    if "item" in flags:
        return ["cart"]
    if flags.keys() & _GROUP_FLAGS:
        return ["for-customer"]
    if "customer" in flags:
        return [name for name in ("for-customer", "buy-again") if not _unused(name, flags)]
    return ["cart"] if flags else ["best-sellers"]


def _unused(name: str, flags: dict[str, Any]) -> list[str]:
    return sorted(flags.keys() - {LOOKUPS[name].parameter, *LOOKUPS[name].keywords})


def _check(name: str, flags: dict[str, Any]) -> None:
    lookup = LOOKUPS[name]
    for_a_guest = name == "cart" or (name == "for-customer" and flags.keys() & _GROUP_FLAGS)
    if lookup.parameter and lookup.parameter not in flags and not for_a_guest:
        raise SettingError(f"The lookup {name} needs --{lookup.parameter}; add it.")
    for flag in _unused(name, flags):
        raise SettingError(f"The lookup {name} has no use for --{flag}; leave it out, or change --lookup.")
    if lookup.subject == "item" and len(flags["item"]) > 1:
        raise SettingError(f"The lookup {name} takes one --item; for several, use --lookup cart.")


def _fitted(name: str, options: dict[str, Any]) -> dict[str, Any]:
    """A bundle that is shown beside the neighbours stays short and plain, whatever is asked of those."""
    if not LOOKUPS[name].is_bundle:
        return options
    return options | {"k": min(options.get("k", 2), 2), "diversity": 0, "prefer_margin": 0}


def _ask(model: Model, name: str, flags: dict[str, Any], options: dict[str, Any]) -> Recommendations:
    lookup = LOOKUPS[name]
    method = getattr(model, lookup.method)
    options = options | {flag: flags[flag] for flag in lookup.keywords if flag in flags}
    if lookup.subject is None:
        return method(**options)
    if lookup.subject == "customer":
        return method(flags.get("customer"), **options)
    items = flags.get("item", ())
    return method(items[0] if lookup.subject == "item" else items, **options)


def _remarks(found: Recommendations, segments: tuple[str, ...]) -> list[str]:
    remarks = [f"The model does not know the segment {text!r}." for text in segments if text in found.unknown]
    return [*remarks, found.advice] if found.advice else remarks


def _print(model: Model, tables: dict[str, pl.DataFrame], items: tuple[str, ...]) -> None:
    for number, (name, table) in enumerate(tables.items()):
        if number:
            print()
        print_list(model, table, LOOKUPS[name].title, items[0] if LOOKUPS[name].subject == "item" else None)
        if LOOKUPS[name].is_bundle:
            print_total(model, items[0], table)

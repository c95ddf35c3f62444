"""Each subcommand changes the model folder's state, which a running service follows at once."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import App, Parameter

from basket.cli.answers import did_you_mean
from basket.cli.flags import Folder
from basket.cli.output import Output, Showing, say
from basket.errors import SettingError

if TYPE_CHECKING:
    from basket.model import Model
    from basket.ranking.merchandising import Merchandising
    from basket.ranking.product_ids import ProductIds

merchandise = App(name="merchandise", help="Set stock, prices, blocks and pins, with no rebuild.")

_MOST_NAMED = 5

For = Annotated[str | None, Parameter(name="--for")]
Items = Annotated[str, Parameter(required=True, help="The products' ids.")]


@merchandise.command
def show(folder: Folder, /, *, output: Showing = Output()) -> None:
    """List what holds now."""
    import polars as pl

    from basket.model.state import read_merchandising

    model = _open(folder)
    state = read_merchandising(folder).under(model.product_ids)
    rows = [
        *(("pinned", item, None, None) for item in state.pinned_everywhere),
        *(("pinned", item, source, None) for source, pinned in state.pins.items() for item in pinned),
        *(("blocked", item, None, None) for item in sorted(state.blocked)),
        *(("blocked", item, other, None) for item, other in sorted(state.blocked_pairs)),
        *(("out of stock", item, None, None) for item in sorted(state.out_of_stock)),
        *(("in stock", item, None, None) for item in sorted(state.in_stock)),
        *(("priced", item, None, price) for item, price in state.prices.items()),
    ]
    if not rows:
        say("No stock, price, block or pin is set.")
    schema = {"state": pl.String, "item": pl.String, "for": pl.String, "price": pl.Float64}
    table = pl.DataFrame(rows, schema=schema, orient="row")
    ids = pl.concat([table["item"], table["for"]]).drop_nulls().unique()
    names = model.catalogue["name"].gather(pl.Series(map(model.resolve, ids), dtype=pl.UInt32))
    output.show(table, pl.DataFrame({"item": ids, "name": names}))


@merchandise.command
def feed(
    folder: Folder,
    file: Path,
    /,
    *,
    item: str | None = None,
    stock: str | None = None,
    price: str | None = None,
    decimal: Literal[".", ","] | None = None,
    replace: bool = False,
    force: bool = False,
) -> None:
    """Take stock and current prices from a file with one product a row.

    Parameters
    ----------
    file
        The feed, in any format that orders may have.
    item
        The column of ids, if it is not recognised.
    stock
        The column of units left, or of yes and no; `none` leaves stock alone.
    price
        The column of prices; `none` leaves prices alone.
    decimal
        The decimal mark, for prices such as 1.299.
    replace
        Forget the earlier stock and prices of products that the file does not name.
    force
        Replace them although the file names far fewer products than before.
    """
    from basket.model.feed_checks import check_replacement
    from basket.model.state_feed import read_feed

    model = _open(folder)
    read = read_feed(
        file,
        lambda text: model.resolve(text) is not None,
        item=item,
        stock=stock,
        price=price,
        decimal=decimal,
        is_whole=replace,
        price_of=lambda text: None if (row := model.resolve(text)) is None else model.price(row),
    )
    named = [*(read.in_stock or ()), *(read.prices or ())]

    def edit(state: Merchandising, ids: ProductIds) -> Merchandising:
        changed = state.with_feed(read.in_stock, read.prices, replace, ids)
        if replace and not force:
            check_replacement(state, changed, ids.by_variant(read.in_stock or {}))
        return changed

    _change(folder, model, edit, named)


@merchandise.command(name="stock")
def set_stock(
    folder: Folder,
    /,
    *,
    out: tuple[str, ...] = (),
    back: Annotated[tuple[str, ...], Parameter(name="--in")] = (),
) -> None:
    """Mark single products as out of stock, or as in stock again.

    Parameters
    ----------
    out
        A product that has sold out.
    back
        A product that is in stock again.
    """
    if not (out or back):
        raise SettingError("No product is named; add --out ID or --in ID.")
    model = _open(folder)
    in_stock = dict.fromkeys(model.separated(back), True) | dict.fromkeys(model.separated(out), False)
    _change(folder, model, lambda state, ids: state.with_stock(in_stock, ids), in_stock)


@merchandise.command(name="price")
def set_price(folder: Folder, item: str, amount: float | None = None, /) -> None:
    """Set one product's current price; with no amount, go back to the price seen in the orders.

    Parameters
    ----------
    item
        The product's id.
    amount
        Its price, such as 12.50.
    """
    model = _open(folder)
    prices = dict.fromkeys(model.separated([item]), amount)
    _change(folder, model, lambda state, ids: state.with_prices(prices, ids), prices)


@merchandise.command
def block(folder: Folder, /, *items: Items, source: For = None) -> None:
    """Never recommend these products.

    Parameters
    ----------
    source
        Block them only for this product, and it for them.
    """
    model, named = _open_for(folder, items, source)
    _change(folder, model, lambda state, ids: state.blocking(named, source, ids), [*named, source])


@merchandise.command
def unblock(folder: Folder, /, *items: Items, source: For = None) -> None:
    """Undo a block.

    Parameters
    ----------
    source
        The product that they were blocked for.
    """
    model, named = _open_for(folder, items, source)
    _change(folder, model, lambda state, ids: state.unblocking(named, source, ids), [])


@merchandise.command
def pin(folder: Folder, /, *items: Items, source: For = None) -> None:
    """Put these products at the head of every list, after any that are pinned already.

    Parameters
    ----------
    source
        Pin them only in the lists for this product.
    """
    model, named = _open_for(folder, items, source)
    state = _change(folder, model, lambda state, ids: state.pinning(named, source, ids), [*named, source])
    for item in model.with_merchandising(state).unavailable(named):
        say(f"The pin of {item!r} will not show while it is out of stock, blocked or not published.")


@merchandise.command
def unpin(folder: Folder, /, *items: Items, source: For = None) -> None:
    """Undo a pin.

    Parameters
    ----------
    source
        The product that they were pinned for.
    """
    model, named = _open_for(folder, items, source)
    _change(folder, model, lambda state, ids: state.unpinning(named, source, ids), [])


def _open(folder: Path) -> Model:
    from basket.model import Model, store

    return Model(store.open_version(folder, quick=True))


def _open_for(folder: Path, items: Iterable[str], source: str | None) -> tuple[Model, list[str]]:
    model = _open(folder)
    if source is not None and len(model.separated([source])) > 1:
        raise SettingError("--for takes one product; run the command once for each.")
    return model, model.separated(items)


def _change(
    folder: Path,
    model: Model,
    edit: Callable[[Merchandising, ProductIds], Merchandising],
    named: Iterable[str | None],
) -> Merchandising:
    from basket.model.state import merchandising_file

    ids = model.product_ids
    changed = merchandising_file(folder).change(lambda state: edit(state.under(ids), ids))
    strangers = model.unknown([item for item in dict.fromkeys(named) if item is not None])
    if len(strangers) > _MOST_NAMED:
        examples = ", ".join(map(repr, strangers[:_MOST_NAMED]))
        say(f"Not in the model, but kept for later ones: {examples}, ... ({len(strangers):,} in all).")
    else:
        for item in strangers:
            say(f"Not in the model, but kept for later ones: {item!r}{did_you_mean(model, item)}")
    held = [f"{name.replace('_', ' ')} {count:,}" for name, count in changed.totals().items() if count]
    print(f"Now in force: {', '.join(held) or 'nothing'}.")
    return changed

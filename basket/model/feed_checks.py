"""Signs that a feed is only the start of its export. Many whole files lack a last line end, too."""

import re
from collections.abc import Mapping
from pathlib import Path

import polars as pl

from basket.errors import InputError
from basket.ingest import to_numbers
from basket.ranking.merchandising import Merchandising

_TAIL = 1 << 16
_FAR_CHEAPER = 5  # a lost digit makes a price ten times less
_FEW = 5  # products may leave a feed between two exports
_MOST_SHRINKING = 0.2


def unended_line(path: Path) -> str:
    """What follows the last line end, with its ASCII characters alone, which all encodings share."""
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - _TAIL, 0))
        return re.split(r"[\r\n]", file.read().replace(b"\0", b"").decode("ascii", "ignore"))[-1]


def stops_within_a_row(
    line: str, rows: pl.DataFrame, separator: str, item: str, price: str | None, usual_price: float | None
) -> bool:
    """Whether `line`, the unended last row, falls short of the rows above it, or of its product's price."""
    cells = [cell.encode("ascii", "ignore").decode().strip() for cell in rows.row(-1) if cell]
    if not line.strip() or not cells or not line.rstrip(f'{separator} "').endswith(cells[-1]):
        return False  # as in a compressed file, which shows a cut by itself
    last, above = rows[-1, -1], rows[:-1, -1].drop_nulls().str.strip_chars()
    if line.count(separator) < rows.width - 1 or line.count('"') % 2:
        return True
    if not last:
        return 0 < len(above) == rows.height - 1
    if rows.columns[-1] == item:
        return len(above) >= _FEW and bool((above.str.len_chars() > len(last)).all())
    return rows.columns[-1] == price and _is_cut_price(last.strip(), above, usual_price)


def _is_cut_price(last: str, above: pl.Series, usual: float | None) -> bool:
    decimals = above.append(pl.Series([last])).str.extract(r"[.,](\d+)\D*$").str.len_chars().fill_null(0)
    if last.endswith((".", ",")) or (len(above) and (decimals[:-1] > decimals[-1]).all()):
        return True
    amount = to_numbers(pl.Series([last]))[0]
    if not (usual and amount and last[-1].isdigit()) or amount == usual:
        return False
    return f"{usual:.2f}".startswith(f"{amount:g}") or (not decimals[-1] and amount * _FAR_CHEAPER < usual)


def check_replacement(before: Merchandising, after: Merchandising, in_stock: Mapping[str, bool]) -> None:
    """A feed that was cut at a row's end shows only in what replacing would forget.

    A list of sold-out products, or of prices, may change entirely but rarely shrinks much. A list that also
    has products in stock should name each one that is back.
    """
    restocked = len(before.out_of_stock.difference(after.out_of_stock, in_stock))
    if any(in_stock.values()):
        is_cut = restocked >= _FEW
    else:
        is_cut = _has_shrunk(len(before.out_of_stock), len(after.out_of_stock))
    if is_cut:
        loss = f"put {restocked:,} sold-out products that it does not name back in stock"
    elif _has_shrunk(len(before.prices), len(after.prices)):
        loss = f"leave {len(after.prices):,} of {len(before.prices):,} prices"
    else:
        return
    raise InputError(
        f"The feed looks cut short, as --replace would {loss}; check the export, or add --force. "
        "Nothing was changed."
    )


def _has_shrunk(before: int, after: int) -> bool:
    return before - after >= max(_FEW, before * _MOST_SHRINKING)

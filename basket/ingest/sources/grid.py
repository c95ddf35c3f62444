"""Where a table starts in a grid of cells, below whatever titles people put above it."""

import re
from collections import Counter
from itertools import takewhile, zip_longest

from basket.ingest import headers
from basket.ingest.sample import is_flag
from basket.ingest.table import literal_name
from basket.settings.reading import ReadSettings

TOP_ROWS = 300
_TITLE_ROWS = 40
_WIDEST_HEADER = 400
_ENOUGH_BASKETS = 30
_OF_A_LIST = {"product", "sku", "order", "transaction", "sale", "name", "description", "id"}

Rows = list[list[str]]


def find_header(rows: Rows, settings: ReadSettings) -> int | None:
    """The number of the row that names the columns, if one does."""
    if settings.header is False:
        return None
    scores = [
        header_score(_unlike(row, next(filter(any, rows[n + 1 : n + 5]), rows[n - 1] if n else [])), settings)
        for n, row in enumerate(rows[:_TITLE_ROWS])
    ]
    best = max(range(len(scores)), key=lambda n: (scores[n], sum(map(bool, rows[n]))), default=0)
    if scores and scores[best] >= 2 and not _is_basket(rows[best], rows[best + 1 :]):
        return best
    top = next((n for n in range(title_rows(rows), len(rows)) if any(rows[n])), None)
    if (
        top is not None
        and _are_lists(rows[top + 1 :])
        and (settings.header or _heads_lists(rows[top], rows[top + 1 :]))
    ):
        return top
    if settings.shape == "baskets":
        return top if settings.header else None
    filled = [sum(map(bool, row)) for row in rows]
    usual = Counter(filter(None, filled)).most_common(1)
    widths = [count + (count > 1 and _lacks_index(row)) for count, row in zip(filled, rows, strict=True)]
    first = next((n for n, count in enumerate(widths) if count and count >= usual[0][0]), None)
    if first is None or settings.header:
        return first
    # A sparse matrix's rows are emptier than its header, and may be as empty as a title.
    widest = max(range(len(scores)), key=filled.__getitem__)
    return next((n for n in (first, widest) if _stands_out(rows[n], rows[n + 1 :])), None)


def header_score(row: list[str], settings: ReadSettings) -> int:
    """How many of the cells name a main column."""
    named = {settings.order, settings.item, settings.customer, settings.time, settings.name}
    cells = {cell for cell in row[:_WIDEST_HEADER] if cell and not cell[0].isdigit()}
    return sum(2 if cell in named else not _roles(cell).isdisjoint(headers.MAIN_ROLES) for cell in cells)


def title_rows(rows: Rows) -> int:
    """Above a list without a header: remarks, or one-off text before the first gap."""
    if remarks := list(takewhile(lambda row: bool(row) and row[0].startswith("# "), rows[:_TITLE_ROWS])):
        return len(remarks)
    top = list(takewhile(any, rows[:4]))
    below = rows[len(top) :]
    if not below or any(below[0]) or any(sum(map(bool, row)) > 1 for row in top) or len(below) < 5:
        return 0
    cells = [cell for row in top for cell in row if cell]
    return 0 if _recurs(cells, below) or not all(" " in cell for cell in cells) else len(top) + 1


def column_names(header: list[str]) -> list[str]:
    """Distinct names: a blank one is numbered, a repeated one gets a suffix, and `Sales[Item]` is `Item`."""
    names: dict[str, None] = {}
    tables = Counter(map(headers.table_of, header))
    if tables[None] < 0.5 * len(header):
        main = max(filter(None, tables), key=tables.__getitem__)
        header = [headers.without_table(cell) if headers.table_of(cell) == main else cell for cell in header]
    for number, cell in enumerate(header, 1):
        name = literal_name(" ".join(cell.split())) or f"column_{number}"
        names[f"{name} ({number})" if name in names else name] = None
    return list(names)


def _unlike(row: list[str], below: list[str]) -> list[str]:
    """Without cells such as `INV-17` above `INV-18`, which are ids, though `INV` is a header word."""
    forms = (
        (cell, re.sub(r"\d+", "0", cell), re.sub(r"\d+", "0", other))
        for cell, other in zip_longest(row[:_WIDEST_HEADER], below[:_WIDEST_HEADER], fillvalue="")
    )
    return [cell for cell, own, other in forms if own != other or "0" not in own]


def _are_lists(rows: Rows) -> bool:
    """Whether values move between the columns, as items do, or there is just one column."""
    places = Counter(cell for cell, _ in {(cell, n) for row in rows for n, cell in enumerate(row) if cell})
    moving = sum(count > 1 and not is_flag(cell) for cell, count in places.items())
    widths = Counter(sum(map(bool, row)) for row in rows if any(row))
    is_ragged = max(widths.values(), default=0) < 0.8 * widths.total()
    has_gaps = sum("" in row[: sum(map(bool, row))] for row in rows) > 0.1 * len(rows)
    words = sum(count > 1 and not _has_digit(cell) and not is_flag(cell) for cell, count in places.items())
    return not has_gaps and (
        words > 0.1 * len(places) or (is_ragged and (moving > 0 or not any(map(is_flag, places))))
    )


def _heads_lists(row: list[str], below: Rows) -> bool:
    """None of its words comes again; and they are header words, or each other row has one that does."""
    cells = set(row) - {""}
    body = [set(other) - {""} for other in below if any(other) and other != row]
    baskets = Counter(cell for other in body for cell in other)
    if not baskets.keys().isdisjoint(cells):
        return False
    meanings = [headers.meaning(re.sub(r"\d+", "", cell)) for cell in cells]
    if all(whole and concepts <= _OF_A_LIST for concepts, whole in meanings):
        return True
    is_alone = all(any(baskets[cell] > 1 for cell in other) for other in body)
    return is_alone and len(body) >= _ENOUGH_BASKETS and not any(cell[0].isdigit() for cell in cells)


def _lacks_index(row: list[str]) -> bool:
    """pandas leaves the header of its index blank."""
    return not row[0] or row.count("") == 1


def _roles(cell: str) -> frozenset[str]:
    return headers.roles_of(re.sub(r"\d+", "", cell))


def _is_basket(row: list[str], below: Rows) -> bool:
    """`book,ticket,pen` has header words, but heads no columns."""
    body = [other for other in below if any(other) and other != row]
    uneven = 2 * sum(len(other) == len(row) for other in body) < len(body)
    return _recurs(row, below) or (uneven and any(cell in other for cell in row if cell for other in body))


def _recurs(row: list[str], below: Rows) -> bool:
    """Items come again in other baskets; headers do so only as a whole row, in files that were joined."""
    cells = set(row) - {""}
    again = cells & {cell for other in below if other != row for cell in other}
    return 2 * len(again) >= len(cells) > 0


def _stands_out(row: list[str], below: Rows) -> bool:
    """Whether a row of unknown words differs in kind from what stands under it."""
    body = [other for other in below if any(other)]
    cells = [cell for cell in row if cell]
    if not body or len(set(cells)) < len(cells):
        return False
    if _heads_a_matrix(row, body):
        return True
    if _counts_up(cells) and not (row[0] and _recurs(row, body)):
        return True
    if any(cell in other for cell in cells[:_WIDEST_HEADER] for other in body if other != row):
        return _repeats_its_header(row, body)
    if len(cells) == 1:
        return bool(_roles(cells[0]) & {"item", "name"})
    if sum(len(other) == len(row) for other in body) < 0.8 * len(body):
        return False
    columns = [[other[n] for other in body if len(other) > n and other[n]] for n in range(len(row))]
    return any(
        cell
        and not _has_digit(cell)
        and 2 * len(column) >= len(body)
        and sum(map(_has_digit, column)) >= 0.8 * len(column)
        for cell, column in zip(row, columns, strict=True)
    )


def _heads_a_matrix(row: list[str], body: Rows) -> bool:
    columns = list(zip(row, *(other for other in body[:30] if len(other) == len(row)), strict=True))[
        :_WIDEST_HEADER
    ]
    flagged = sum(
        not is_flag(name) and any(cells) and all(map(is_flag, set(cells))) for name, *cells in columns
    )
    unused = sum(not any(cells) for _, *cells in columns)
    varied = any(len(set(cells)) > 1 for _, *cells in columns) or any(cell.isdigit() for cell in body[0])
    return varied and flagged >= 2 and flagged > 0.5 * (len(columns) - unused)


def _counts_up(cells: list[str]) -> bool:
    """V1, V2, V3, as programs name the columns of a list that has no names."""
    stems = {re.sub(r"\d+$", "", cell) for cell in cells}
    numbers = [int(found[0]) for cell in cells if (found := re.search(r"\d{1,6}$", cell))]
    counted = numbers in (list(range(len(cells))), list(range(1, len(cells) + 1)))
    return len(cells) > 2 and len(stems) == 1 and counted


def _repeats_its_header(row: list[str], body: Rows) -> bool:
    """A matrix whose cells hold the column's name, or nothing."""
    cells = (cell in ("", name) for other in body for name, cell in zip(row, other, strict=False))
    return all(cells) and any("" in other[: max(n for n, c in enumerate(other) if c)] for other in body)


def _has_digit(cell: str) -> bool:
    return any(map(str.isdigit, cell))

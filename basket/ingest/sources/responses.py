"""The records within what an API answers: envelopes, pages, and children that point to their parents."""

import re
from collections import Counter
from itertools import chain
from typing import Any

from basket.errors import InputError
from basket.ingest import headers
from basket.ingest.sources.records import Record, are_products, names_item

PARENT = "__parentId"

_GLANCE = 20


def records_of(document: Any, name: str) -> list[Record]:
    document = _unwrapped(_by_row(document))
    if isinstance(document, dict) and len(document) > 1 and _is_keyed_by_order(document):
        fields = [each for each in document.values() if isinstance(each, dict)]
        counted = all(isinstance(value, int | float) for each in fields for value in each.values())
        of_items = counted and are_products(Counter(chain.from_iterable(fields)))
        document = [
            {"order id": key} | (value if isinstance(value, dict) and not of_items else {"items": value})
            for key, value in document.items()
        ]
    rows = document if isinstance(document, list) else [document]
    if are_pages(rows):
        rows = [row for page in map(_unwrapped, rows) for row in (page if isinstance(page, list) else [])]
    records = [row if isinstance(row, dict) else {"items": row} for row in rows]
    return _under_parents(records, name) if any(PARENT in record for record in records) else records


def are_pages(rows: list[Any]) -> bool:
    """Whether each row is an answer with many orders, and no order or customer itself."""
    own = [key for row in rows[:_GLANCE] if isinstance(row, dict) for key in row]
    if headers.fitting(own, "order") or headers.fitting(own, "customer"):
        return False
    firsts = [page[0] for row in rows[:_GLANCE] if isinstance(page := _unwrapped(row), list) and page]
    return any(isinstance(first, dict) and _is_of_an_order(first) for first in firsts)


def _is_of_an_order(record: Record) -> bool:
    """Whether it names its order, or holds the lines of one."""
    record = record["node"] if isinstance(record.get("node"), dict) else record
    if headers.fitting(list(record), "order", headers.PARTIAL):
        return True
    lists = (key for key, value in record.items() if isinstance(value, list | dict))
    holds_lines = any(headers.meaning(key).concepts & {"line", "product"} for key in lists)
    return holds_lines and not names_item(record) and not headers.fitting(list(record), "quantity")


def _unwrapped(document: Any) -> Any:
    """An API wraps its list of records, as in `{"data": {"orders": [...]}, "page": 1}`."""
    if not isinstance(document, dict) or _is_keyed_by_order(document):
        return document
    if headers.fitting([key for key, value in document.items() if isinstance(value, str | int)], "order"):
        return document  # one order
    if isinstance(document.get("data"), list) and isinstance(document.get("included"), list):
        return _with_included(document["data"], document["included"])
    lists = [inner for value in document.values() if isinstance(inner := _unwrapped(value), list)]
    return max(
        (each for each in lists if each and isinstance(each[0], dict | list)),
        key=lambda each: (isinstance(each[0], dict) and _is_of_an_order(each[0]), len(each)),
        default=document,
    )


def _is_keyed_by_order(document: Record) -> bool:
    return all(isinstance(value, list | dict) and re.search(r"\d", key) for key, value in document.items())


def _by_row(document: Any) -> Any:
    """pandas writes a frame as `{"order": {"0": 1, "1": 1}, "sku": {"0": "A", "1": "B"}}`."""
    columns = list(document.values()) if isinstance(document, dict) else []
    if len(columns) < 2 or not isinstance(columns[0], dict) or "0" not in columns[0]:
        return document
    if not all(isinstance(column, dict) and column.keys() == columns[0].keys() for column in columns):
        return document
    return [{name: column[row] for name, column in document.items()} for row in columns[0]]


def _under_parents(records: list[Record], name: str) -> list[Record]:
    """Shopify's bulk export has a record for each line, with an id such as `gid://shopify/LineItem/1`."""
    by_id = {str(record.get("id")): record for record in records}
    tops = []
    for record in records:
        if (parent := record.pop(PARENT, None)) is None:
            tops.append(record)
            continue
        if str(parent) not in by_id:
            raise InputError(
                f"{name} has a record whose parent {parent} is missing; "
                "export the orders with their id, in one file."
            )
        kind = re.match(r"gid://\w+/(\w)(\w+)", str(record.get("id")))
        is_line = "quantity" in record or "sku" in record
        field = f"{kind[1].lower()}{kind[2]}s" if kind else "lineItems" if is_line else "others"
        holder = by_id[str(parent)]
        if not isinstance(holder.get(field), list):
            holder[field] = []
        holder[field].append(record)
    return tops


def _with_included(data: list[Any], included: list[Any]) -> list[Any]:
    """In JSON:API, an order points to its lines, and a line to its product, by type and id."""

    def key(resource: Any) -> str:
        return f"{resource.get('type')}/{resource.get('id')}" if isinstance(resource, dict) else ""

    def whole(resource: Any, depth: int) -> Any:
        if isinstance(resource, list):
            return [whole(each, depth) for each in resource] if depth != 1 else None
        if not isinstance(resource, dict):
            return resource
        resource = known.get(key(resource), resource)
        own, links = (resource.get(part) for part in ("attributes", "relationships"))
        record = {"id": resource.get("id")} | (own if isinstance(own, dict) else {})
        for field, link in links.items() if depth > 1 and isinstance(links, dict) else ():
            if isinstance(link, dict) and link.get("data"):
                record[field] = whole(link["data"], depth - 1)
        return record

    known = {key(resource): resource for resource in included}
    return [whole(resource, 3) for resource in data]

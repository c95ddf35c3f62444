"""A query string or a JSON body, checked against a msgspec Struct. Errors name the parameter."""

import re
from functools import cache
from typing import Any, TypeVar
from urllib.parse import unquote_plus

import msgspec
from msgspec import inspect

from basket.errors import unknown
from basket.service.problems import RefusalError

T = TypeVar("T")

_CACHE_BUSTER = "_"
_NAMED_FIELD = re.compile(r"(?:missing required|contains unknown) field `(.*)`", re.DOTALL)


def from_query(query: str, kind: type[T]) -> T:
    try:
        return msgspec.convert(_query_values(query, kind), kind, strict=False)
    except msgspec.ValidationError as error:
        raise _refusal(error) from None


def from_body(body: bytes, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(body, type=kind)
    except msgspec.ValidationError as error:
        raise _refusal(error) from None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise RefusalError(400, f"The body is not JSON that can be read ({error}).", "body") from None


@cache
def takes_many(kind: type) -> dict[str, bool]:
    """Field -> whether it is a list, which a query string spells by repeating the name."""
    struct = inspect.type_info(kind)
    assert isinstance(struct, inspect.StructType)
    return {field.encode_name: _is_list(field.type) for field in struct.fields}


def _is_list(kind: inspect.Type) -> bool:
    if isinstance(kind, inspect.Metadata):
        return _is_list(kind.type)
    if isinstance(kind, inspect.UnionType):
        return any(map(_is_list, kind.types))
    return isinstance(kind, inspect.ListType)


def _query_values(query: str, kind: type) -> dict[str, Any]:
    many = takes_many(kind)
    values: dict[str, Any] = {}
    escaped = "%" in query or "+" in query
    for pair in query.split("&"):
        name, _, value = pair.partition("=")
        if escaped:
            name, value = unquote_plus(name), unquote_plus(value)
        if name not in many:
            if name and name != _CACHE_BUSTER:
                raise RefusalError(400, str(unknown("parameter", name[:100], many)), name[:100])
        elif not value and name != "item":
            continue  # a form's empty field; an empty item is merely unknown, and gets the fallback
        elif many[name]:
            values.setdefault(name, []).append(value)
        elif name in values:
            raise RefusalError(400, f"`{name}` is given twice; this route takes one.", name)
        else:
            values[name] = value
    return values


def _refusal(error: msgspec.ValidationError) -> RefusalError:
    """msgspec says "<cause> - at `$.<path>`", with no path for the outermost object."""
    cause, _, place = str(error).partition(" - at `")
    path = place.partition("$")[2].strip(".`")
    if named := _NAMED_FIELD.search(cause):
        name = f"{path}.{named[1][:100]}".lstrip(".")
        fault = (
            "is missing" if cause.startswith("Object missing") else "is unknown; /docs lists the parameters"
        )
        return RefusalError(400, f"`{name}` {fault}.", name)
    name = path or "body"
    return RefusalError(400, f"`{name}` is wrong: {cause[:1].lower()}{cause[1:200]}.", name)

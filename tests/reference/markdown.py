"""Docstrings, types and defaults as Markdown."""

import ast
import inspect
import re
from itertools import pairwise
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Literal, Union, get_args, get_origin

_KINDS = {bool: "true or false", int: "whole number", float: "number", str: "text", Path: "path"}


def table(head, rows):
    """Without the columns that are empty, but for the last."""
    rows = [[prose(cell).replace("|", r"\|") for cell in row] for row in rows]
    columns = [column for column in zip(head, *rows, strict=True) if any(column[1:]) or column[0] == head[-1]]
    lines = [f"| {' | '.join(cells)} |" for cells in zip(*columns, strict=True)]
    return "\n".join([lines[0], "|---" * len(columns) + "|", *lines[1:]]) if rows else ""


def prose(text):
    """On one line, with what Markdown would take for markup escaped, except in code."""
    parts = " ".join(text.split()).split("`")
    parts[::2] = [re.sub(r"([*<])", r"\\\1", part) for part in parts[::2]]
    return "`".join(parts)


def anchor(title):
    return re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")


def kind_of(hint):
    """A type in words."""
    origin, parts = get_origin(hint), [part for part in get_args(hint) if part is not NoneType]
    if origin is Annotated:
        return kind_of(parts[0])
    if origin is Literal:
        return ", ".join(f"`{part}`" for part in parts)
    if origin in (Union, UnionType):
        return " or ".join(dict.fromkeys(map(kind_of, parts)))
    if origin is tuple and parts[-1] is not Ellipsis:
        return f"{len(parts)} {kind_of(parts[0])}s"
    if origin in (tuple, list):
        return f"list of {kind_of(parts[0])}" if get_origin(parts[0]) is Literal else "list"
    return _KINDS.get(hint, "table")


def default_of(value):
    """Nothing for what is unset."""
    if isinstance(value, tuple):
        return ", ".join(map(default_of, value))
    if isinstance(value, str | Path):
        return f"`{value}`"
    if isinstance(value, bool):
        return f"`{value}`".lower()
    return f"`{str(value).removesuffix('.0')}`" if isinstance(value, int | float) else ""


def attribute_docs(cls):
    """Name -> the string below that attribute, in the class or its nearest base that has one."""
    docs = {}
    for base in reversed([base for base in cls.__mro__ if base.__module__.startswith("basket.")]):
        for above, below in pairwise(ast.parse(inspect.getsource(base)).body[0].body):
            if isinstance(above, ast.AnnAssign) and isinstance(below, ast.Expr):
                docs[above.target.id] = below.value.value
    return docs

"""The OpenAPI 3.1 document, from the same types that check requests and shape replies."""

import inspect
import re
from collections.abc import Sequence
from typing import Any

import msgspec

from basket.service.endpoint import Endpoint
from basket.service.parameters import takes_many
from basket.service.problems import MEDIA_TYPE, Problem

Schema = dict[str, Any]

_REFERENCE = "#/components/schemas/{name}"
_PATH_PARAMETER = re.compile(r"\{(\w+)\}")
_ABOUT = (
    "Recommendations from a shop's own orders. Routes that use a customer's history, and those that write, "
    "need the secret key. Without it, replies hold no absolute sales counts and only public catalogue fields."
)


def document(endpoints: Sequence[Endpoint]) -> Schema:
    named = [kind for each in endpoints for kind in (each.takes, each.gives)]
    kinds = [Problem, *(kind for kind in named if kind is not None and not isinstance(kind, str))]
    references, components = msgspec.json.schema_components(kinds, ref_template=_REFERENCE)
    schemas = dict(zip(kinds, references, strict=True))
    paths: dict[str, Schema] = {}
    for each in endpoints:
        operation = _operation(each, schemas, components)
        paths.setdefault(each.path, {})[each.method.lower()] = operation
    return {
        "openapi": "3.1.0",
        "info": {"title": "basket", "version": "1", "description": _ABOUT},
        "paths": paths,
        "components": {
            "schemas": components,
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
        },
    }


def _operation(endpoint: Endpoint, schemas: dict[Any, Schema], components: dict[str, Schema]) -> Schema:
    summary, _, description = inspect.cleandoc(endpoint.about).partition("\n\n")
    operation: Schema = {
        "operationId": "_".join(
            re.findall("[a-z]+", f"{endpoint.method} {endpoint.path.removeprefix('/v1')}".lower())
        ),
        "summary": summary,
        "description": description.replace("\n", " "),
        "tags": [endpoint.group],
        "security": [{"key": []}] if endpoint.closed else [{}, {"key": []}],
        "parameters": [
            {"name": name, "in": "path", "required": True, "schema": {"type": "string", "minLength": 1}}
            for name in _PATH_PARAMETER.findall(endpoint.path)
        ],
        "responses": _responses(endpoint, schemas),
    }
    if endpoint.takes is not None:
        schema = _untagged(schemas[endpoint.takes], components)
        if endpoint.method == "GET":
            operation["parameters"] += _query_parameters(endpoint.takes, schema)
        else:
            operation["requestBody"] = {"required": True, "content": {"application/json": {"schema": schema}}}
    return operation


def _responses(endpoint: Endpoint, schemas: dict[Any, Schema]) -> Schema:
    if isinstance(endpoint.gives, str):
        content = {endpoint.gives: {"schema": {"type": "string"}}}
    else:
        content = {"application/json": {"schema": schemas[endpoint.gives]}}
    problem = {MEDIA_TYPE: {"schema": schemas[Problem]}}
    responses = {
        "200": {"description": "The answer.", "content": content},
        "4XX": {"description": "The request was refused; `parameter` names the cause.", "content": problem},
        "414": {"description": "The URL is over 64 KB. The HTTP server says so itself, with no body."},
        "431": {"description": "The URL and headers are over 400 KB; as 414."},
    }
    if endpoint.method == "GET" and not endpoint.closed and not endpoint.volatile:
        responses["304"] = {"description": "The reply that `If-None-Match` names still holds."}
    if endpoint.may_be_busy:
        responses["5XX"] = {
            "description": "The event store is busy or full; try again later.",
            "content": problem,
        }
    return responses


def _untagged(reference: Schema, components: dict[str, Schema]) -> Schema:
    """A lookup's schema without `lookup`, which only a batch needs, and with its item or customer first."""
    if "$ref" not in reference:
        return reference
    schema = components[reference["$ref"].rpartition("/")[2]]
    names = sorted(schema["properties"], key=lambda name: name not in ("item", "items", "customer"))
    return schema | {
        "properties": {name: schema["properties"][name] for name in names if name != "lookup"},
        "required": [name for name in schema["required"] if name != "lookup"],
    }


def _query_parameters(kind: type, schema: Schema) -> list[Schema]:
    return [
        {
            "name": name,
            "in": "query",
            "required": name in schema["required"],
            "description": field.get("description", ""),
            "schema": _in_query(field, takes_many(kind)[name]),
        }
        for name, field in schema["properties"].items()
    ]


def _in_query(schema: Schema, many: bool) -> Schema:
    """The one branch of a union that a query string can spell. There, ids are always text."""
    branches = [branch for branch in schema.get("anyOf", [schema]) if branch.get("type") != "null"]
    preferred = [branch for branch in branches if branch.get("type") == ("array" if many else "string")]
    chosen = {key: value for key, value in (preferred or branches)[0].items() if key != "description"}
    if many:
        return chosen | {"items": _in_query(chosen["items"], many=False)}
    return chosen if schema.get("default") is None else chosen | {"default": schema["default"]}

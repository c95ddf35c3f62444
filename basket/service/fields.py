"""The catalogue fields that go out with a product, and who may see them."""

from collections.abc import Sequence
from typing import Any

from basket.errors import SettingError, unknown
from basket.model import Model
from basket.service.context import RequestContext
from basket.service.problems import RefusalError
from basket.service.product_json import Shown
from basket.settings.conditions import Condition

_USUAL = ("name", "price", "url", "image")
_TAKEN = {"id", "variant", "score", "kind", "fallback", "reason"}


def chosen_fields(context: RequestContext, asked: Sequence[str]) -> Shown:
    """What `fields=` names, or else the usual ones that the catalogue has.

    A public field that the catalogue lacks is null, so that a page outlives a change of catalogue.
    Where variants are merged, the id of the one that is shown always goes out.
    """
    if not asked and (usual := context.products.usual_fields.get(context.keyed)) is not None:
        return usual
    columns = context.model.fields
    ids: Shown = ("variant",) if "variant" in columns else ()
    if not asked:
        ids += tuple(name for name in _USUAL if name in columns and context.sees_field(name))
        return context.products.usual_fields.setdefault(context.keyed, ids)
    parts = (part for text in asked for part in ([text] if text in columns else text.split(",")))
    names = [name for name in dict.fromkeys(parts) if name not in _TAKEN]
    for name in names:
        if name not in context.service.public_fields:
            context.require_key(f"The non-public field {name[:100]!r}", "fields")
            if name not in columns:
                raise RefusalError(400, str(unknown("field", name[:100], columns)), "fields")
    return *ids, *names


def check_conditions(context: RequestContext, conditions: Sequence[str]) -> None:
    """A condition reveals its field's values, so it needs the key wherever the field does."""
    for text in conditions:
        try:
            name = Condition.parse(text).column.lower()
        except SettingError as error:
            raise RefusalError(400, str(error), "where") from None
        if not context.sees_field(name):
            context.require_key(f"A condition on the non-public field {name[:100]!r}", "where")


def rows_of(model: Model, ids: Sequence[Any]) -> list[int]:
    return [row for row in map(model.resolve, ids) if row is not None]

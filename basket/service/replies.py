"""What a lookup answers."""

from collections.abc import Sequence
from typing import Annotated, Any, NotRequired, TypedDict

from msgspec import Meta

from basket.experiments.state import Arm
from basket.ranking import Recommendations
from basket.ranking.recommendation import Reason
from basket.service.context import RequestContext
from basket.service.fields import field_values

ModelVersion = Annotated[str, Meta(description="The version of the model that answered.")]


class Product(TypedDict):
    """A product, with any further catalogue fields that `fields` asked for."""

    id: str | int
    variant: NotRequired[
        Annotated[str | int | None, Meta(description="Of a merged product: the variant that is shown.")]
    ]
    name: NotRequired[str | None]
    price: NotRequired[float | None]


class Recommended(Product):
    """A recommended product, with any further catalogue fields that `fields` asked for."""

    score: Annotated[float, Meta(description="Compares results of one kind within one list.")]
    kind: Annotated[str, Meta(description="Where it came from, such as similar, bundle, pinned or fallback.")]
    fallback: Annotated[bool, Meta(description="It fills up the list, and rests on no co-purchase.")]
    reason: Annotated[str, Meta(description="In counts with the key, and in shares without.")]


class Answer(TypedDict):
    """Recommendations, best first."""

    arm: NotRequired[Annotated[Arm, Meta(description="There if `visitor` was given.")]]
    recommendations: list[Recommended]
    fallback: Annotated[bool, Meta(description="Nothing here rests on the request's items or customer.")]
    unknown: Annotated[list[str | int], Meta(description="The ids that the model does not know.")]
    unknown_customer: NotRequired[Annotated[bool, Meta(description="There, and true, if taken as a guest.")]]
    advice: NotRequired[Annotated[str, Meta(description="How to mend a request that leaves nothing.")]]
    model: ModelVersion


class BundleItem(Product):
    """The product that a bundle is for."""

    available: NotRequired[Annotated[bool, Meta(description="There, and false, if it cannot be bought.")]]


class BundleAnswer(Answer):
    """The companions of one item."""

    item: BundleItem | None
    total_price: Annotated[
        float | None, Meta(description="Of the item and its companions, if all have a price and are on sale.")
    ]


def answer(context: RequestContext, found: Recommendations, fields: Sequence[str]) -> Answer:
    """Public scores are rounded, as the full digits of a ratio would give away the counts behind it."""
    counts = context.sees_counts
    words = Reason.with_counts if counts else Reason.without_counts
    reasons = [words(reason) for run in found.runs for reason in run.explained()]
    entries: list[Any] = [
        {
            "id": each.item,
            "name": each.name,
            "price": each.price,
            "score": each.score if counts else round(each.score, 3),
            "kind": each.kind,
            "fallback": each.kind == "fallback",
            "reason": reason,
        }
        for each, reason in zip(found, reasons, strict=True)
    ]
    _set_fields(context, entries, found, fields)
    kinds = {each.kind for each in found} - {"pinned"}
    fallback = kinds == {"fallback"} or (not kinds and bool(found.unknown))
    context.lookups += 1
    context.fallbacks += fallback
    version = context.model.version.id
    reply: Answer = {
        "recommendations": entries,
        "fallback": fallback,
        "unknown": list(found.unknown),
        "model": version,
    }
    if found.advice:
        reply["advice"] = found.advice
    return reply


def _set_fields(
    context: RequestContext, entries: list[Any], found: Recommendations, fields: Sequence[str]
) -> None:
    """Entries start with a name and a price, which is what most requests want."""
    for name in ("name", "price"):
        if name not in fields:
            for entry in entries:
                del entry[name]
    for name in fields:
        if name not in ("name", "price"):
            values = field_values(context.model, name, [each.code for each in found])
            for entry, value in zip(entries, values, strict=True):
                entry[name] = value

"""What a lookup answers."""

from itertools import repeat
from typing import Annotated, Any, NotRequired, TypedDict

import msgspec
from msgspec import Meta

from basket.experiments.state import Arm
from basket.ranking import Recommendations
from basket.ranking.recommendation import with_counts, without_counts
from basket.service.context import RequestContext
from basket.service.product_json import Shown

ModelVersion = Annotated[str, Meta(description="The version of the model that answered.")]
_ONLY_FALLBACKS = {"fallback"}
_NO_FRACTION = 1.5 * 2**52  # a float this large has none, so adding it rounds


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


class _ReplyEntry(msgspec.Struct, gc=False):
    """A `Recommended`, in the form that is made and encoded soonest."""

    id: msgspec.Raw
    score: float
    kind: str
    fallback: bool
    reason: str


def answer(context: RequestContext, found: Recommendations, fields: Shown) -> Answer:
    """Public scores are rounded, as the full digits of a ratio would give away the counts behind it."""
    counts = context.sees_counts
    entries: list[Any] = []
    kinds: set[str] = set()
    for run in found.runs:
        kinds.update(run.kinds)
        entries += map(
            _ReplyEntry,
            context.products.of(run.codes, fields),
            run.scores if counts else rounded(run.scores),
            run.kinds,
            map("fallback".__eq__, run.kinds) if "fallback" in kinds else repeat(False),
            (with_counts if counts else without_counts)(run.explained()),
        )
    kinds.discard("pinned")
    fallback = kinds == _ONLY_FALLBACKS if kinds else bool(found.unknown)
    context.lookups += 1
    context.fallbacks += fallback
    reply: Answer = {
        "recommendations": entries,
        "fallback": fallback,
        "unknown": list(found.unknown),
        "model": context.model.version.id,
    }
    if found.advice:
        reply["advice"] = found.advice
    return reply


def rounded(scores: list[float]) -> list[float]:
    """As `round(score, 3)`, which goes through text, and so is kept for what seems to lie halfway."""
    return [
        whole / 1000.0
        if -0.5 < (whole := (shifted := 1000.0 * score) + _NO_FRACTION - _NO_FRACTION) - shifted < 0.5
        else round(score, 3)
        for score in scores
    ]

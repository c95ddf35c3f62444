"""Predicted ratings."""

import asyncio
from typing import Annotated, TypedDict

import msgspec
from msgspec import Meta

from basket.errors import SettingError
from basket.service.context import RequestContext
from basket.service.endpoint import endpoint
from basket.service.limits import MAX_K, Id, Text
from basket.service.lookups import Customer
from basket.service.problems import RefusalError
from basket.service.replies import ModelVersion


class RatingsQuery(msgspec.Struct, forbid_unknown_fields=True):
    customer: Customer
    item: Annotated[list[Id], Meta(min_length=1, max_length=MAX_K, description="Repeat it for each product.")]
    using: Annotated[Text, Meta(description="The predictor, such as user_cosine or baseline.")] = (
        "item_cosine"
    )


class Rating(TypedDict):
    """A product's predicted rating."""

    id: str | int
    rating: float


class Ratings(TypedDict):
    """One rating a product, in the order asked. An unknown product gets the customer's baseline."""

    ratings: list[Rating]
    unknown: list[str | int]
    model: ModelVersion


@endpoint("GET", "/v1/ratings", group="Lookups", takes=RatingsQuery, gives=Ratings, closed=True)
async def predict(context: RequestContext, asked: RatingsQuery) -> Ratings:
    """A customer's predicted ratings

    The model must have been built from ratings.
    """
    model = context.model
    try:
        table = await asyncio.to_thread(model.predict_ratings, asked.customer, asked.item, asked.using)
    except SettingError as error:
        raise RefusalError(400 if model.predictors else 409, str(error), "using") from None
    return {
        "ratings": [
            Rating(id=item, rating=each) for item, each in zip(asked.item, table["rating"], strict=True)
        ],
        "unknown": model.unknown(asked.item),
        "model": model.version.id,
    }

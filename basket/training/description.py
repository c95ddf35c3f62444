"""What a model says about itself: its orders, what was counted, and the words for its reasons."""

from collections.abc import Iterable, Mapping
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from basket.training.pair_lists import Counted
from basket.training.whole_shop import WholeShop

WORDING = {
    "basket": {"lead": "in", "what": "orders with"},
    "customer": {"lead": "bought by", "what": "customers who bought"},
    "fan": {"lead": "liked by", "what": "customers who liked"},
    "rater": {"lead": "rated by", "what": "customers who rated"},
    "visit": {"lead": "viewed in", "what": "visits that viewed"},
}


def about(shop: WholeShop) -> dict[str, Any]:
    return {
        "orders": len(shop.baskets),
        "customers": shop.n_customers,
        "items": shop.n_items,
        "first_order": msgspec.to_builtins(shop.calendar.first_order),
        "last_order": msgspec.to_builtins(shop.calendar.last_order),
        "report": msgspec.to_builtins(shop.baskets.report),
    }


def wording(
    scores: Iterable[str], per: str, rated: bool, further: Mapping[str, dict[str, str]]
) -> dict[str, Any]:
    """For each table of pairs, by what it counts."""
    of_scores = dict.fromkeys(("commonality", *scores), WORDING["fan" if rated else per])
    return {
        "neighbours": {**of_scores, **further, "blend": WORDING["basket"]},
        "views": WORDING["visit"],
        "discovery": WORDING["fan" if rated else "customer"],
    }


def counting_choices(shop: WholeShop, per: str, largest: int | None, active: NDArray[np.bool_]) -> list[str]:
    counted = "customers' histories" if per == "customer" else "orders"
    choices = [
        f"Also bought: commonality over {counted}, for pairs of {shop.pairing.min_customers} or more buyers."
    ]
    if largest is not None:
        whom = "Customers who mostly placed orders" if per == "customer" else "Orders"
        choices.append(
            f"{whom} of over {largest:,} items do not decide what is also bought; its reasons count them."
        )
    units = {"Orders": "basket", "Histories": "customer"} if shop.n_customers else {"Orders": "basket"}
    for noun, unit in units.items():
        if enormous := Counted(shop, unit).set_aside:
            choices.append(
                f"{noun} of thousands of items are left out of the suggestions' weights: {enormous:,}."
            )
    if stopped := int((~active).sum()):
        choices.append(f"{stopped:,} of {shop.n_items:,} products have stopped selling, and are not offered.")
    return choices

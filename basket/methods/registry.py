"""Every method. The build, `using`, erasure, the privacy gate and the reference all loop over this list."""

from pkgutil import resolve_name

from basket.methods.base import Method

# In the order in which they are fitted and listed. One with `customer_tables` must follow the blend.
METHODS: list[type[Method]] = [
    resolve_name(f"basket.methods.{home}")
    for home in (
        "popularity.serve:Popularity",
        "cooccurrence.serve:Cooccurrence",
        "rules.serve:AssociationRules",
        "bundles.serve:Bundles",
        "views:Views",
        "complements.serve:Complements",
        "alternatives.serve:Alternatives",
        "blend.serve:Blend",
        "repurchase:Repurchase",
        "ease.serve:HistoryEase",
        "ease.serve:RatingEase",
        "content.serve:ContentBased",
        "als:Als",
        "knn.serve:UserKnn",
        "knn.serve:ItemKnn",
        "cooccurrence.serve:WithoutDisliked",
        "segments.serve:Segments",
        "segments.serve:Community",
    )
]


def method_for(using: str) -> type[Method] | None:
    return next((method for method in METHODS if using in method.using), None)

from pathlib import Path

from basket.cli.answers import name_unknown
from basket.cli.output import Output, Showing


def predict(
    folder: Path,
    /,
    *,
    customer: str,
    item: tuple[str, ...],
    using: str = "item_cosine",
    output: Showing = Output(),
) -> None:
    """Predict how a customer would rate products.

    Parameters
    ----------
    folder
        The folder of a model that was built from ratings.
    customer
        A customer's id.
    item
        A product's id or name.
    using
        The predictor: baseline, als, or item_ or user_ with cosine, pearson or llr.
    """
    from basket.model import load

    model = load(folder)
    item = tuple(map(model.id_of, item))
    ratings = model.predict_ratings(customer, item, using)
    name_unknown(model, list(item), customer)
    output.show(ratings, model.catalogue)

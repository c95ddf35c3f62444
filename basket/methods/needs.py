"""The data that a method may need, and what to tell a user who lacks it."""

from collections.abc import Callable
from importlib.util import find_spec
from typing import TYPE_CHECKING, NamedTuple

from basket.data import Baskets
from basket.errors import SettingError
from basket.methods.artifacts import Artifacts

if TYPE_CHECKING:
    from basket.methods.fitting.training_set import TrainingSet


class Need(NamedTuple):
    fix: str
    """Follows "The method X needs"."""
    in_training: Callable[["TrainingSet"], bool] = lambda _: True
    """By default, only the fit finds out."""
    in_model: Callable[[Artifacts], bool] = lambda _: False
    """Asked of a model that lacks the method. By default, this need is the cause."""

    def error(self, using: str) -> SettingError:
        return SettingError(f"The method {using[:100]} needs {self.fix}.")


CUSTOMERS = Need(
    "customers; build from orders that name them",
    lambda training: training.n_customers > 0,
    lambda artifacts: not artifacts.histories.customers.is_empty(),
)
RATINGS = Need(
    "ratings; build from a file of customer, item and rating",
    lambda training: training.ratings is not None,
    lambda artifacts: artifacts.has_ratings,
)
ONE_MACHINE = Need(
    "all orders on one machine; leave it out on Spark",
    lambda training: isinstance(training.baskets, Baskets),
    lambda _: True,
)
PRODUCT_TEXT = Need("products' names, categories or tags; build with a catalogue that has them")


def library(name: str, extra: str) -> Need:
    fix = f"the library {name}; install basket's extra `{extra}`"
    return Need(fix, lambda _: find_spec(name) is not None, lambda _: True)

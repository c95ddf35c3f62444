"""The protocol of a method. A new one subclasses `Method`, and takes a line in `registry.py`."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, ClassVar

import polars as pl

from basket.methods.artifacts import Artifacts
from basket.methods.needs import Need
from basket.ranking.info import Info
from basket.ranking.query import Query, ScoreFunction
from basket.ranking.ranking import Ranking
from basket.ranking.tables import Tables

if TYPE_CHECKING:
    from basket.methods.fitting.training_set import TrainingSet
    from basket.settings.building import BuildSettings


@dataclass(frozen=True)
class Fitted:
    """What a method adds to a model."""

    tables: dict[str, pl.DataFrame] = field(default_factory=dict)
    info: Info = field(default_factory=Info)
    choices: list[str] = field(default_factory=list)
    """Sentences on what was chosen from the data, which the build prints and stores."""
    passed_on: dict[str, Any] = field(default_factory=dict)
    """For later steps of the build alone."""

    def __or__(self, later: "Fitted") -> "Fitted":
        neighbours = self.info.get("neighbours", {}) | later.info.get("neighbours", {})
        info: Info = {**self.info, **later.info, "neighbours": neighbours}
        choices, passed_on = self.choices + later.choices, self.passed_on | later.passed_on
        return Fitted(self.tables | later.tables, info, choices, passed_on)

    @property
    def customers(self) -> pl.Series:
        """The model's customers, in the order of the rows of every table in `Method.customer_tables`."""
        return self.tables["histories.rows"]["customer"]


class Method:
    """The class declares and fits a method. An instance is the method as loaded from one model."""

    name: ClassVar[str]
    using: ClassVar[tuple[str, ...]]
    """The values of `using` that it answers to: by default its name, and none if it has its own lookup."""
    needs: ClassVar[tuple[Need, ...]] = ()
    """A build without one of these skips the method, or refuses if the method was asked for."""
    on_request: ClassVar[bool] = False
    """Whether it is fitted only if the setting `methods`, or a hybrid, names it."""
    mines: ClassVar[bool] = False
    """Such methods are fitted in a thread beside the others, so neither kind sees the other's tables."""
    tables: ClassVar[tuple[str, ...]] = ()
    """What it stores, apart from neighbour tables of `info`. A model has the method if it has the first."""
    customer_tables: ClassVar[tuple[str, ...]] = ()
    """Those that `pack` made with a row for each of `Fitted.customers`. Erasure and hashing rewrite them."""
    starts_from_customer: ClassVar[bool] = False
    """Whether only `for_customer` can use it."""
    listed: ClassVar[bool] = True
    """Whether `Model.methods` lists it, and so `evaluate` compares it."""

    def __init_subclass__(cls) -> None:
        cls.using = vars(cls).get("using", (cls.name,))

    @staticmethod
    def prepare(training: "TrainingSet", settings: "BuildSettings") -> Fitted:
        """Runs before any method's `fit`, while memory holds no tables yet. Each `fit` gets the result."""
        return Fitted()

    @staticmethod
    def fit(training: "TrainingSet", settings: "BuildSettings", earlier: Fitted) -> Fitted:
        """`earlier` is from the methods above it in the registry. Without tables, the model goes without."""
        return Fitted()

    def __init__(self, artifacts: Artifacts) -> None:
        """Load the tables. Keep no reference to `artifacts`, so that a dropped model is freed at once."""

    def score(self, ranking: Ranking, query: Query) -> None:
        """Add the best items for the query to the list."""
        raise NotImplementedError

    @classmethod
    def score_functions(cls, artifacts: Artifacts) -> dict[str, ScoreFunction]:
        """For each value of `using` that this model supports. Listing them must read no table."""
        return dict.fromkeys(cls.using if artifacts.has(cls) else (), artifacts.bind(cls, cls.score))

    @classmethod
    def needs_of(cls, using: str) -> tuple[Need, ...]:
        return cls.needs

    @staticmethod
    def withhold(tables: Tables, codes: pl.Series, new_ids: pl.Series) -> dict[str, pl.DataFrame]:
        """Those of its tables that quote these items' ids or text, without that. See `model/privacy.py`."""
        return {}


def fit_in(function: str) -> Callable[..., Fitted]:
    """A `fit` that is "module:function", imported only by a build: `serve.py` must not import `fit.py`."""
    fit: Any = staticmethod(lambda *arguments: resolve_name(function)(*arguments))
    return fit

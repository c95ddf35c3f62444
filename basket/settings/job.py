"""A job: each section of a job file is one settings class, most of them those behind the commands' flags."""

from dataclasses import dataclass, field
from typing import Literal

from basket.errors import SettingError
from basket.settings.base import Settings
from basket.settings.building import BuildSettings
from basket.settings.evaluation import EvaluationSettings
from basket.settings.exporting import Export
from basket.settings.reading import ReadSettings
from basket.settings.spark import SparkSettings
from basket.settings.study import StudySettings


@dataclass(frozen=True, kw_only=True)
class Source(Settings):
    """Where the orders come from: files, or a database."""

    files: tuple[str, ...] = field(default=(), repr=False)
    """Files, folders, patterns with *, or URLs in an object store."""
    storage: dict[str, str] = field(default_factory=dict, repr=False)
    """polars' `storage_options` for those URLs."""
    database: str | None = field(default=None, repr=False)
    """The URL of an SQLite or PostgreSQL database."""
    query: str | None = None
    """A SELECT that gives the order lines."""
    catalogue_query: str | None = None
    """A SELECT that gives the products, in place of a catalogue file."""
    customers_query: str | None = None
    """A SELECT that gives the customers, in place of their file."""

    def __post_init__(self) -> None:
        if bool(self.files) == (self.query is not None):
            raise SettingError("Name the orders with either files, or database and query.")
        if (self.database is None) == bool(self.query or self.side_queries):
            raise SettingError("A database and a query go together; give both.")

    @property
    def side_queries(self) -> dict[str, str]:
        """The side file of `ReadSettings` -> the query that stands for it."""
        queries = {"catalogue": self.catalogue_query, "customers": self.customers_query}
        return {name: query for name, query in queries.items() if query}


@dataclass(frozen=True, kw_only=True)
class Gates(Settings):
    """What a run must pass to be published. Falls are shares of the published model's figure."""

    max_drop: float = 0.2
    """Largest fall in orders, lines, products, customers, revenue or a month's orders; 1 allows any.
    It also limits a rise in the size of an order, or in the orders of past months."""
    max_quality_drop: float = 0.25
    """Largest fall in the held-out hit rate, unless chance explains it; 1 allows any."""
    same_reading: bool = True
    """The export must be whole and recognised as before, and its new orders must look like the others."""
    max_age_days: float | None = None
    """Greatest age of the newest order."""
    min_orders: int = 1
    """Fewest orders."""
    min_hit_rate: float | None = None
    """Lowest held-out hit rate for guests."""

    def __post_init__(self) -> None:
        self.check_share("max_drop", "max_quality_drop", "min_hit_rate")
        self.check_days("max_age_days")


@dataclass(frozen=True, kw_only=True)
class ReportSettings(Settings):
    output: tuple[str, ...]
    """Files that end in .html, .xlsx or .graphml."""
    title: str = "What sells together"
    """The page's heading."""


@dataclass(frozen=True, kw_only=True)
class OrdersJob(Settings):
    """What every kind of job has."""

    source: Source
    read: ReadSettings = field(default_factory=ReadSettings)
    threads: int | None = None
    """By default, the cores that the process or container may use. From Python, this binds polars only if
    polars is not yet imported."""

    def __post_init__(self) -> None:
        self.check_at_least(1, "threads")
        for name in self.source.side_queries:
            if getattr(self.read, name) is not None:
                raise SettingError(f"Both {name}_query and {name} are given; leave one out.")


@dataclass(frozen=True, kw_only=True)
class StudyJob(OrdersJob):
    """Compares recommenders on ratings, and publishes no model."""

    output: str
    """The folder for the study's tables and page."""
    study: StudySettings = field(default_factory=StudySettings)


@dataclass(frozen=True, kw_only=True)
class Job(OrdersJob):
    model: str
    """The model folder."""
    keep: int = 10
    """Versions to keep in it."""
    engine: Literal["local", "spark"] = "local"
    """Where the orders are read and the model is built: in this process, or on Spark."""
    spark: SparkSettings = field(default_factory=SparkSettings)
    build: BuildSettings = field(default_factory=BuildSettings)
    gates: Gates = field(default_factory=Gates)
    evaluate: EvaluationSettings | None = None
    evaluation_output: str | None = None
    report: ReportSettings | None = None
    export: tuple[Export, ...] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_at_least(1, "keep")
        if not self.model:
            raise SettingError("model is empty; name the model folder.")
        if self.gates.min_hit_rate is not None and not self.build.tune:
            raise SettingError("min_hit_rate needs a measured hit rate; leave it out, or set tune = true.")

"""The experiment of A. Roes, "Recommendersysteme mit Elasticsearch" (2015), on any ratings."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from basket.data import Baskets
from basket.data.ratings import is_liked, with_ratings
from basket.errors import InputError, SettingError
from basket.evaluation.ratings import MEASURES, judge_lists, liked_cases, rating_errors
from basket.measures.scores import formula_named
from basket.methods.blend.adjustment import Adjustment
from basket.methods.blend.history_tables import history_tables
from basket.methods.cooccurrence.fit import neighbour_tables
from basket.methods.fitting.splits import split_likes, split_ratings
from basket.methods.fitting.training_set import TrainingSet
from basket.model import Model
from basket.model.building import fit, read_with
from basket.ranking.info import WORDING, Info
from basket.ranking.tables import NeighbourTable
from basket.settings.building import BuildSettings
from basket.settings.methods import DEFAULT_METHOD, DEFAULT_SCORE
from basket.settings.study import StudySettings

_THESIS = ("jlh", "terms")
_MEANS = ("customer_mean", "item_mean")
_KEYS = ("protocol", "experiment", "method")
_BINS = 20
# Mahout's user-based recommender: the weighted mean rating of at least two of the nearest customers.
_MAHOUT = {"rank_by": "rating", "estimate": "weighted", "min_customers": 2}


class Contestant(NamedTuple):
    experiment: str
    name: str
    model: Model
    using: str


def study(source: Any, **options: Any) -> dict[str, pl.DataFrame]:
    """The tables summary, statistics, histograms, overlap and, under 80-20, rmse.

    The options are those of `ReadSettings` and `StudySettings`.
    """
    baskets, settings = read_with(source, StudySettings, options)
    if not isinstance(baskets, Baskets) or baskets.ratings is None:
        raise InputError("The study needs ratings; give a file of customer, item and rating.")
    if (settings.background_total or len(baskets)) < len(baskets):
        raise SettingError(
            f"background_total is below the {len(baskets):,} customers; give that many or more."
        )
    tables: dict[str, pl.DataFrame] = {}
    judged = []
    for protocol in dict.fromkeys(settings.protocols):
        random = np.random.default_rng(settings.seed)
        train, test = (
            split_ratings(baskets, 0.2, random) if protocol == "80-20" else split_likes(baskets, 20, random)
        )
        if test.is_empty() and protocol == "all-but-20":
            raise InputError('No customer liked more than 20 items; set protocols to ["80-20"].')
        cases = liked_cases(train, test, settings.max_cases, random)
        logging.getLogger("basket").info(f"Study, {protocol}: {len(cases):,} customers are judged.")
        default = Model(fit(train, BuildSettings(scores=(), methods=settings.methods)))
        for experiment, name, model, using in _contestants(train, default, settings):
            answers = (model.for_customer(case.customer, settings.k, using, backfill=False) for case in cases)
            lists = [[each.item for each in answer] for answer in answers]
            measures = judge_lists(lists, cases, test, train.catalogue["item"], settings.k)
            labels = dict(zip(_KEYS, map(pl.lit, (protocol, experiment, name)), strict=True))
            judged.append(measures.with_columns(**labels))
        if protocol == "80-20":
            tables["rmse"] = rating_errors(default, test, settings.max_cases, random)
    return _summaries(pl.concat(judged)) | {"overlap": _overlap(baskets, settings)} | tables


def _contestants(train: Baskets, default: Model, settings: StudySettings) -> Iterator[Contestant]:
    def terms(scores: Sequence[str], baskets: Baskets = train, min_count: int = settings.min_count) -> Model:
        tables = _term_tables(baskets, scores, min_count, settings)
        return _changed(
            default,
            tables,
            {"neighbours": dict.fromkeys((DEFAULT_METHOD, DEFAULT_SCORE, *scores), WORDING["customer"])},
        )

    yield Contestant("methods", "default", default, DEFAULT_METHOD)
    thesis = terms([*_THESIS, *settings.scores])
    for using in (*_THESIS, "jlh_without_disliked", "best_sellers"):
        yield Contestant("methods", using, thesis, using)
    for size in settings.neighbours:
        mahout = _changed(default, {}, {"settings": _MAHOUT | {"neighbours": size}})
        yield Contestant("methods", f"user_llr by rating, {size} neighbours", mahout, "user_llr")
    for using in dict.fromkeys(("user_llr", *settings.methods)):
        yield Contestant("methods", using, default, using)
    for mean in _MEANS:
        corrected = _liked_above(train, mean)
        model = _changed(terms(_THESIS, corrected), _histories(corrected), {})
        yield from (Contestant("bias correction", f"{score}, {mean}", model, score) for score in _THESIS)
    yield from (
        Contestant("scores", score, thesis, score) for score in dict.fromkeys(("jlh", *settings.scores))
    )
    for count in sorted({settings.min_count, *settings.min_counts}):
        yield Contestant("minimum count", f"jlh, at least {count}", terms(["jlh"], min_count=count), "jlh")


def _changed(model: Model, tables: dict[str, pl.DataFrame], info: Info) -> Model:
    version = model.version
    return Model(replace(version, tables={**version.tables, **tables}, info={**version.info, **info}))


def _liked_above(baskets: Baskets, mean: str) -> Baskets:
    assert baskets.ratings is not None
    return with_ratings(baskets, baskets.ratings.with_columns(liked=is_liked(mean)))


def _histories(baskets: Baskets) -> dict[str, pl.DataFrame]:
    training = TrainingSet(baskets, 1)
    return history_tables(training.purchases, training.item_facts, Adjustment(), Adjustment())


def _term_tables(
    baskets: Baskets, scores: Sequence[str], min_count: int, settings: StudySettings
) -> dict[str, pl.DataFrame]:
    formulas = {f"neighbours.{score}": formula_named(score) for score in scores}
    training = TrainingSet(baskets, min_count)
    return neighbour_tables(training, formulas, "customer", settings.depth, settings.background_total)


def _summaries(judged: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """From a row for each customer and contestant. A histogram's bins are the same for all contestants."""
    summary = judged.group_by(_KEYS, maintain_order=True).agg(pl.len().alias("customers"), pl.mean(*MEASURES))
    values, value = judged.unpivot(MEASURES, index=_KEYS, variable_name="measure"), pl.col("value")
    statistics = values.group_by(*_KEYS, "measure", maintain_order=True).agg(
        min=value.min(), max=value.max(), mean=value.mean(), median=value.median()
    )
    # Only the false-positive rate stays far below 1.
    top = pl.when(pl.col("measure") == "false_positive_rate").then(value.max().over("measure")).otherwise(1.0)
    width = top.clip(1e-9) / _BINS
    place = (value / width + 1e-9).floor().clip(upper_bound=_BINS - 1)
    binned = values.with_columns(low=(place * width).round(9), high=((place + 1) * width).round(9))
    histograms = binned.group_by(*_KEYS, "measure", "low", "high").len("customers")
    histograms = statistics.select(*_KEYS, "measure").join(
        histograms.sort("low"), [*_KEYS, "measure"], maintain_order="left_right"
    )
    return {"summary": summary, "statistics": statistics, "histograms": histograms}


def _overlap(baskets: Baskets, settings: StudySettings) -> pl.DataFrame:
    """The mean share that two scores' lists for an item have in common, where both are full."""
    scores, rows = list(dict.fromkeys([*_THESIS, *settings.scores])), []
    for liked, variant in {
        "as read": baskets,
        **{mean: _liked_above(baskets, mean) for mean in _MEANS},
    }.items():
        tables = _term_tables(variant, scores, settings.min_count, settings)
        full = {
            score: _full_lists(NeighbourTable(tables, f"neighbours.{score}"), settings.depth)
            for score in scores
        }
        for one, other in combinations(scores, 2):
            shared = [
                len(full[one][code] & full[other][code]) for code in full[one].keys() & full[other].keys()
            ]
            share = sum(shared) / len(shared) / settings.depth if shared else None
            rows.append(
                {"liked": liked, "method": one, "other": other, "items": len(shared), "overlap": share}
            )
    return pl.DataFrame(rows, schema_overrides={"overlap": pl.Float64})


def _full_lists(table: NeighbourTable, depth: int) -> dict[int, set[int]]:
    codes = np.flatnonzero(table.ends - table.starts == depth).tolist()
    return {code: set(table.neighbours[table.span(code)].tolist()) for code in codes}

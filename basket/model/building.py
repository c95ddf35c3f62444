"""The batch job: orders in, a published model out."""

import logging
from dataclasses import fields, replace
from typing import Any, TypeVar, cast

import msgspec
from threadpoolctl import threadpool_limits

from basket.analysis.findings import findings_tables
from basket.data import AnyBaskets, Baskets
from basket.errors import InputError, SettingError, unknown
from basket.jit.allocator import release_memory
from basket.jit.threads import side_by_side
from basket.measures.scores import formula_named
from basket.methods.base import Fitted, Method
from basket.methods.fitting.sample import with_lots
from basket.methods.fitting.shared_codes import with_shared_codes
from basket.methods.fitting.training_set import TrainingSet
from basket.methods.registry import METHODS, method_for
from basket.model.customers import without_customers
from basket.model.erasures import Erasures, erasures_file, without_erased
from basket.model.model import Model
from basket.model.privacy import protected
from basket.model.state import read_merchandising
from basket.model.store import Folder, Version, check_writable, publish
from basket.model.versions import limit_histories
from basket.ranking.customer_key import CustomerKey
from basket.ranking.info import Info
from basket.settings.building import BuildSettings
from basket.settings.lookup import several
from basket.settings.reading import ReadSettings
from basket.settings.study import StudySettings
from basket.similarity.variants import merge_variants, variant_table
from basket.spark.reading import read

S = TypeVar("S", bound=BuildSettings | StudySettings)

_SIDE_BY_SIDE_ORDERS = 25_000_000  # with more, memory is scarcer than time

_log = logging.getLogger("basket")


def build(source: Any, out: Folder | None = None, **options: Any) -> Model:
    """Learn a model from orders, and publish it in the folder `out` if one is given.

    `source` is `Baskets` or anything that `read` takes. The options are those of `ReadSettings` and
    `BuildSettings`; what is left out is chosen from the data, logged, and kept in `model.version.info`.
    """
    if out is not None:
        check_writable(out)
    baskets, settings = read_with(source, BuildSettings, options)
    erasures = Erasures() if out is None else erasures_file(out).read()
    baskets = without_erased(baskets, erasures)
    products = baskets.catalogue
    baskets = merge_variants(baskets) if settings.merge_variants else baskets
    baskets = with_lots(baskets) if isinstance(baskets, Baskets) else baskets
    training = _training_set(baskets, settings)
    del baskets  # the training set has its own copy
    release_memory()
    version = _fit(training, settings, to_publish=True)
    del training
    if out is not None and (meanwhile := erasures_file(out).read()) != erasures:
        version, _ = without_customers(version, meanwhile.among(version.tables["histories.rows"]["text"]))
    version = protected(version, settings.histories)
    if settings.merge_variants:
        variants = variant_table(products, version.tables["catalogue"])
        version = replace(version, tables={**version.tables, "variants": variants})
    for sentence in version.info["choices"]:
        _log.info(sentence)
    if out is None:
        return Model(version)
    version = publish(out, version.tables, version.info)
    limit_histories(out, settings.histories)
    return Model(version, read_merchandising(out))


def read_with(source: Any, kind: type[S], options: dict[str, Any]) -> tuple[AnyBaskets, S]:
    """Hand `read` its share of the options, once the rest has been checked."""
    reading, own = ([field.name for field in fields(each)] for each in (ReadSettings, kind))
    for name in options.keys() - {*reading, *own}:
        raise unknown("setting", name, [*own, *reading])
    options = options | {
        name: list(several(options[name])) for name in options.keys() & {"scores", "methods"}
    }
    settings = cast(S, kind.of({name: options[name] for name in own if name in options}))
    check_settings(settings)
    given = {name: value for name, value in options.items() if name not in own}
    baskets = read(source, **given)
    baskets.require_orders(baskets is source or ReadSettings.of(given).asks_for_records)
    return baskets, settings


def check_settings(settings: BuildSettings | StudySettings) -> None:
    """What the settings cannot check by themselves, and needs no orders."""
    for name in settings.scores:
        formula_named(name)
    for name in settings.methods:
        if method_for(name) is None:
            raise unknown("method", name, [using for method in METHODS for using in method.using])
    if isinstance(settings, BuildSettings) and settings.histories == "hashed":
        CustomerKey().check_strong()


def fit(baskets: AnyBaskets, settings: BuildSettings, to_publish: bool = False) -> Version:
    """A version that is only measured needs no findings for the report, and always has its histories."""
    return _fit(_training_set(baskets, settings), settings, to_publish)


def _training_set(baskets: AnyBaskets, settings: BuildSettings) -> TrainingSet:
    if not baskets.counts.any():
        raise InputError("There is no order with an item to learn from; check the source and its filters.")
    baskets = with_shared_codes(baskets) if isinstance(baskets, Baskets) else baskets
    return TrainingSet(baskets, settings.min_customers)


def _fit(training: TrainingSet, settings: BuildSettings, to_publish: bool) -> Version:
    baskets = training.baskets
    _check_against(training, settings)
    methods, stored_settings = methods_to_fit(training, settings), msgspec.to_builtins(settings.options())
    if not to_publish or training.ratings is not None or settings.wanted:
        settings = replace(settings, histories="plain")  # methods learn from them, even if they are not kept

    def fit_each(mines: bool) -> Fitted:
        return fit_methods([method for method in methods if method.mines == mines], training, settings)

    def mine() -> Fitted:
        mined = fit_each(mines=True)
        findings = findings_tables(training.covers, mined.tables["rules"]) if to_publish else {}
        del training.covers
        release_memory()
        return mined | Fitted(findings)

    # Mining may refuse a given threshold, and the user should not have to wait for the rest to hear of it.
    may_be_refused = settings.given_count(len(baskets)) is not None
    in_turn = may_be_refused or len(baskets) > _SIDE_BY_SIDE_ORDERS
    # Our own threads share out the linear algebra, in chunks that are the same on any number of cores.
    with threadpool_limits(limits=1, user_api="blas"):
        mined, learned = side_by_side(mine, lambda: fit_each(mines=False), in_turn=in_turn)
    fitted = mined | learned
    info: Info = {
        "orders": len(baskets),
        "customers": training.n_customers,
        "items": training.n_items,
        "first_order": msgspec.to_builtins(training.calendar.first_order),
        "last_order": msgspec.to_builtins(training.calendar.last_order),
        "report": msgspec.to_builtins(baskets.report),
        "settings": stored_settings,
        "choices": fitted.choices,
        **fitted.info,
    }
    version = Version({"catalogue": baskets.catalogue} | fitted.tables, info)
    if settings.wanted:
        model = Model(version)
        for name in sorted(settings.wanted):
            model.check_method(name)
    return version


def fit_methods(methods: list[type[Method]], training: TrainingSet, settings: BuildSettings) -> Fitted:
    fitted = Fitted()
    for method in methods:
        fitted |= method.prepare(training, settings)
    for method in methods:
        release_memory()
        fitted |= method.fit(training, settings, fitted)
    return fitted


def _check_against(training: TrainingSet, settings: BuildSettings) -> None:
    if settings.per == "customer" and not training.n_customers:
        raise SettingError("These orders name no customers; leave out per, or read them with customer=.")
    for name in ("half_life", "inactive_days", "neighbour_days"):
        if getattr(settings, name) is not None and not training.calendar.dated:
            raise SettingError(f"These orders have no dates; leave out {name}, or read them with time=.")


def methods_to_fit(training: TrainingSet, settings: BuildSettings) -> list[type[Method]]:
    """Refuse a method that is asked for and lacks its data, before the build takes its time."""
    for name in sorted(settings.wanted):
        for need in method.needs_of(name) if (method := method_for(name)) else ():
            if not need.in_training(training):
                raise need.error(name)
    asked = (each for each in METHODS if not each.on_request or settings.wanted.intersection(each.using))
    return [each for each in asked if all(need.in_training(training) for need in each.needs)]

"""The batch job: orders in, a published model out."""

import logging
from dataclasses import fields, replace
from typing import Any, TypeVar, cast

import msgspec
import polars as pl
from threadpoolctl import threadpool_limits

from basket.baskets import AnyBaskets, Baskets
from basket.distributed.reading import read
from basket.errors import InputError, SettingError, unknown
from basket.jit.threads import side_by_side
from basket.measures.scores import commonality, formula_named
from basket.model import Model
from basket.model.customers import without_customers
from basket.model.erasures import Erasures, erasures_file, without_erased
from basket.model.privacy import protected
from basket.model.state import read_merchandising
from basket.model.store import Folder, Version, check_writable, publish
from basket.model.versions import limit_histories
from basket.recommenders.customer_key import CustomerKey
from basket.settings.building import BuildSettings
from basket.settings.lookup import several
from basket.settings.reading import ReadSettings
from basket.settings.similarity import OrderFilter
from basket.settings.study import StudySettings
from basket.similarity.selection import narrowed
from basket.similarity.variants import merge_variants, variant_table
from basket.training.blending import Tuned, blend_tables, tune
from basket.training.description import about, counting_choices, wording
from basket.training.findings import findings_tables
from basket.training.further_methods import check_wanted, further_methods
from basket.training.lookup_indexes import bundle_index, rule_index
from basket.training.neighbour_tables import counted_unit, largest_counted, neighbour_tables
from basket.training.rule_table import MinedTables, mine_tables
from basket.training.sales import sales
from basket.training.views import with_shared_codes
from basket.training.whole_shop import WholeShop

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
    version = fit(merge_variants(baskets) if settings.merge_variants else baskets, settings, to_publish=True)
    if out is not None and (meanwhile := erasures_file(out).read()) != erasures:
        version, _ = without_customers(version, meanwhile.among(version.tables["histories.rows"]["text"]))
    version = protected(version, settings.histories)
    if settings.merge_variants:
        variants = variant_table(baskets.catalogue, version.tables["catalogue"])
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
    return read(source, **{name: value for name, value in options.items() if name not in own}), settings


def check_settings(settings: BuildSettings | StudySettings) -> None:
    """What the settings cannot check by themselves, and needs no orders."""
    for name in settings.scores:
        formula_named(name)
    if isinstance(settings, BuildSettings) and settings.histories == "hashed":
        CustomerKey().check_strong()


def fit(baskets: AnyBaskets, settings: BuildSettings, to_publish: bool = False) -> Version:
    """A version that is only measured needs no findings for the report, and always has its histories."""
    if not baskets.counts.any():
        raise InputError("There is no order with an item to learn from; check the source and its filters.")
    baskets = with_shared_codes(baskets) if isinstance(baskets, Baskets) else baskets
    rated = isinstance(baskets, Baskets) and baskets.ratings is not None
    shop = WholeShop(baskets, settings.min_customers)
    _check_against(shop, settings)
    check_wanted(shop, settings)
    per, largest = counted_unit(shop, settings.per), largest_counted(shop, settings.max_order_size)
    # The further methods are learned from the histories, even where those are not kept.
    histories = settings.histories != "none" or not to_publish or rated or bool(settings.wanted)

    def mine() -> tuple[MinedTables, dict[str, pl.DataFrame]]:
        mined = mine_tables(baskets, settings)
        return mined, findings_tables(baskets, mined.rules) if to_publish else {}

    def learn() -> tuple[Tuned, dict[str, pl.DataFrame]]:
        tuned = tune(shop, settings)
        return tuned, _score_tables(shop, per, largest, settings) | blend_tables(shop, tuned.blend, histories)

    # Mining may refuse a given threshold, and the user should not have to wait for the rest to hear of it.
    may_be_refused = settings.given_count(len(baskets)) is not None
    in_turn = may_be_refused or len(baskets) > _SIDE_BY_SIDE_ORDERS
    # Our own threads share out the linear algebra, in pieces that are the same on any number of cores.
    with threadpool_limits(limits=1, user_api="blas"):
        (mined, findings), (tuned, tables) = side_by_side(mine, learn, in_turn=in_turn)
        further = further_methods(shop, tables["histories.rows"]["customer"], settings)
    selling = sales(shop, settings.inactive_days)
    tables |= {"catalogue": baskets.catalogue, "itemsets": mined.itemsets, "rules": mined.rules} | findings
    tables |= rule_index(mined.rules, baskets.catalogue["item"], settings.min_customers)
    tables |= bundle_index(mined.bundles, baskets.n_items) | selling.tables | further.tables

    choices = [
        *mined.choices,
        *counting_choices(shop, per, largest, selling.active),
        *tuned.sentences(),
        *further.choices,
    ]
    info = about(shop) | wording(settings.scores, per, rated, further.neighbours)
    info |= {
        "settings": msgspec.to_builtins(settings.options()),
        "thresholds": mined.thresholds,
        "choices": choices,
        "bundle_share": mined.bundle_share,
        "blend": tuned.info(),
        "expected": tuned.expected,
        "periods": selling.periods,
    }
    version = Version(tables, info | further.info)
    if settings.wanted:
        model = Model(version)
        for name in sorted(settings.wanted):
            model.check_method(name)
    return version


def _check_against(shop: WholeShop, settings: BuildSettings) -> None:
    if settings.per == "customer" and not shop.n_customers:
        raise SettingError("These orders name no customers; leave out per, or read them with customer=.")
    for name in ("half_life", "inactive_days", "neighbour_days"):
        if getattr(settings, name) is not None and not shop.calendar.dated:
            raise SettingError(f"These orders have no dates; leave out {name}, or read them with time=.")


def _score_tables(
    shop: WholeShop, per: str, largest: int | None, settings: BuildSettings
) -> dict[str, pl.DataFrame]:
    tables: dict[str, pl.DataFrame] = {}
    if isinstance(shop.baskets, Baskets) and shop.baskets.views:
        visits = WholeShop(shop.baskets.views, settings.min_customers)
        tables |= neighbour_tables(visits, {"views": commonality}, "basket", settings.depth)
    if settings.neighbour_days is not None:
        recent = narrowed(shop.baskets, OrderFilter(days=settings.neighbour_days))
        shop = WholeShop(recent, settings.min_customers)
    formulas = {f"neighbours.{name}": formula_named(name) for name in ("commonality", *settings.scores)}
    return tables | neighbour_tables(shop, formulas, per, settings.depth, max_order_size=largest)

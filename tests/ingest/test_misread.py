"""Exports that mislead a reader which trusts their headers. Each stands for a kind of fault."""

import json

import pytest

import basket
from tests.ingest.layouts import write_export


def test_each_is_read_right_or_refused(shared):
    folder = shared / "misread"
    cases = json.loads((folder / "expected.json").read_text(encoding="utf-8"))
    assert len(cases) >= 26
    assert {name: fault for name, case in cases.items() if (fault := fault_in(folder, name, case))} == {}


def fault_in(folder, name, case):
    options = case.get("options", {})
    options |= {side: folder / options[side] for side in ("catalogue", "orders") if side in options}
    try:
        baskets = basket.read(folder / name, **options)
    except basket.BasketError as error:
        return None if "refuse" in case else str(error)
    report, catalogue = baskets.report, baskets.catalogue
    prices = dict(catalogue.select("item", "price").rows())
    holds = {
        "refuse": lambda how: how == "may",
        "baskets": lambda lists: sorted(map(sorted, baskets.to_lists())) == sorted(map(sorted, lists)),
        "at_least_baskets": lambda least: len(baskets) >= least,
        "revenue": lambda revenue: report.revenue == pytest.approx(revenue),
        "prices": lambda expected: expected.items() <= prices.items(),
        "first_day": lambda day: f"{report.first:%Y-%m-%d}" == day,
        "never_items": lambda ids: set(ids).isdisjoint(catalogue["item"]),
        "never_named": lambda names: set(names).isdisjoint(catalogue["name"]),
    }
    wrong = [key for key in case.keys() - {"note", "options"} if not holds[key](case[key])]
    return wrong and f"{wrong}: {report}"


def test_known_orders_in_random_layouts_are_read_right_or_refused(tmp_path):
    refused = 0
    for seed in range(80):
        (folder := tmp_path / str(seed)).mkdir()
        export = write_export(seed, folder)
        try:
            baskets = basket.read(folder)
        except basket.BasketError:
            refused += 1
            continue
        assert export.is_read_as(baskets), (seed, export.layout, str(baskets.report))
        assert baskets.report.revenue in (None, pytest.approx(export.revenue)), (seed, export.layout)
    assert refused <= 4

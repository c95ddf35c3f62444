"""A method is one file and one line of the registry, and all else follows from those."""

import os
from pathlib import Path

import polars as pl
import pytest

import basket
from basket.errors import SettingError
from basket.methods import registry
from basket.methods.registry import METHODS
from tests.orders import rated_shop_model, shop_model
from tests.service.conftest import running

TRIAL = '''
"""Each customer gets the product whose code is the length of their id."""

import numpy as np

from basket.methods import needs
from basket.methods.base import Fitted, Method
from basket.ranking.recommendation import Reason
from basket.ranking.tables import StoredRows, pack


class Trial(Method):
    name = "trial"
    needs = (needs.CUSTOMERS,)
    tables = customer_tables = ("trial",)
    starts_from_customer = True

    @staticmethod
    def fit(training, settings, earlier):
        codes = earlier.customers.str.len_chars()
        return Fitted(pack("trial", np.ones(len(codes), int), {"item": codes}))

    def __init__(self, artifacts):
        self._rows = StoredRows(artifacts.tables, "trial")

    def score(self, ranking, query):
        if query.customer is not None:
            codes = self._rows.entries["item"][self._rows.span(query.customer)].to_numpy()
            ranking.add_best(codes, np.ones(1), "history", lambda _: [Reason("on trial")])
'''


def test_a_trial_method_is_built_stored_served_exported_and_erased(tmp_path, monkeypatch, cli):
    # The new file and the changed registry lie in a folder that comes first in the package's path.
    (tmp_path / "trial.py").write_text(TRIAL)
    last, listing = '"segments.serve:Community",', Path(registry.__file__).read_text()
    (tmp_path / "registry.py").write_text(listing.replace(last, f'{last}\n"trial:Trial",'))
    overlay = f"import basket.methods; basket.methods.__path__.insert(0, {str(tmp_path)!r})"
    (tmp_path / "sitecustomize.py").write_text(overlay)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(map(str, (tmp_path, Path(basket.__file__).parents[1]))))
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        assert (done := cli(*arguments)).returncode == 0, done.stderr

    # Guests buy p0 most often and p5 least, so a product's number is its code.
    lines = [(None, f"p{code}") for code in range(6) for _ in range(20 - code)]
    lines += [("al", "p0"), ("bea", "p0"), ("carl", "p0")]
    pl.DataFrame(lines[::-1], ["customer", "item"], orient="row").with_row_index("order").write_csv(
        "orders.csv"
    )
    run("build", "orders.csv", "-o", "model")

    with running(tmp_path / "model", "--workers", "1") as server:
        assert "trial" in server.keyed.get("/v1/model").json()["methods"]["for-customer"]
        assert server.ids("/v1/for-customer", customer="bea", using="trial", k=1) == ["p3"]

    run("erase", "model", "bea")
    assert basket.load("model").version.tables["trial"]["item"].to_list() == [2, 4]
    run("export", "model", "for-customer", "--using", "trial", "-k", "1", "-o", "lists.csv")
    assert pl.read_csv("lists.csv").select("customer", "recommendation").rows() == [
        ("al", "p2"),
        ("carl", "p4"),
    ]


@pytest.mark.parametrize("model", [shop_model, rated_shop_model])
def test_every_stored_table_is_declared(model):
    """An undeclared table of customers would escape erasure."""
    version = model().version
    declared = {"catalogue", "withheld", *(f"neighbours.{name}" for name in version.info["neighbours"])}
    declared |= {name for method in METHODS for name in method.tables}
    stored = {name.removesuffix(".rows") for name in version.tables if not name.startswith("findings.")}
    assert stored <= declared
    customers = version.tables["histories.rows"].height
    by_customer = {name for name in stored if len(version.tables.get(f"{name}.rows", ())) == customers}
    assert by_customer == stored & {name for method in METHODS for name in method.customer_tables}


def test_each_value_of_using_has_one_method():
    names = [name for method in METHODS for name in method.using]
    assert len(names) == len(set(names))


def test_an_unknown_method_is_refused_before_the_orders_are_read():
    with pytest.raises(SettingError, match="did you mean 'als'"):
        basket.build("no-such-file.csv", methods="alss")

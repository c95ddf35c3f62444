import hmac
import json
from pathlib import Path

import polars as pl
import pytest

import basket
from basket.model import Model, store
from basket.model.privacy import protected

KEY = "a key for the tests alone"


def publish_again(histories="plain"):
    version = protected(store.open_version("model"), histories)
    return store.publish("model", version.tables, version.info).id


def customers_of(model):
    return model.version.tables["histories.rows"]["text"].to_list()


def stored_text():
    files = [path for path in Path("model").rglob("*") if path.is_file()]
    return "".join(
        pl.read_parquet(f).write_json() if f.suffix == ".parquet" else f.read_text() for f in files
    )


def answers(model, customer):
    return [each.to_dict() for each in [*model.for_customer(customer), *model.buy_again(customer)]]


def test_versions_are_listed_rolled_back_and_pruned(run, shop):
    ids = [store.current_id("model"), *(publish_again() for _ in range(3))]
    listed = json.loads(run("versions", "list", "model", "--json").out)
    assert [(row["version"], row["current"]) for row in listed] == [(v, v == ids[3]) for v in ids[::-1]]
    run("versions", "rollback", "model", ids[0][-8:])
    assert "No version before" in run("versions", "rollback", "model", status=2).err
    run("versions", "prune", "model", "--keep", 2)
    assert (store.current_id("model"), store.version_ids("model")) == (ids[0], [ids[3], ids[0]])


def test_a_damaged_version_is_found_and_never_rolled_back_to(run, shop):
    old, new = store.current_id("model"), publish_again()
    Path("model/versions", old, "rules.parquet").write_bytes(b"rot")
    assert "rules.parquet has changed" in run("versions", "list", "model", status=2).out
    assert "damaged" in run("versions", "rollback", "model", status=2).err
    assert f"{old} was not searched" in run("erase", "model", "anyone", status=2).err
    assert store.current_id("model") == new


def test_hashed_histories_answer_alike_but_only_with_the_key(run, shop, first_night, monkeypatch):
    plain = basket.load(first_night / "model")
    monkeypatch.setenv("BASKET_CUSTOMER_KEY", KEY)
    run("build", "orders.csv", "-o", "model", "--histories", "hashed")
    run("versions", "prune", "model", "--keep", 1)
    hashed, text, customers = basket.load("model"), stored_text(), customers_of(plain)
    assert not any(json.dumps(customer) in text for customer in customers)
    assert KEY not in text
    assert hmac.digest(KEY.encode(), customers[0].encode(), "sha256").hex()[:32] in customers_of(hashed)
    assert all(answers(hashed, customer) == answers(plain, customer) for customer in customers[::10])

    monkeypatch.setenv("BASKET_CUSTOMER_KEY", "another key, just as long")
    assert basket.load("model").also_bought("COF-1008")
    for command in (["recommend", "model", "--customer"], ["erase", "model"]):
        assert "set BASKET_CUSTOMER_KEY" in run(*command, customers[0], status=2).err


def test_a_model_without_histories_takes_everyone_for_a_guest(shop):
    plain = basket.load("model")
    bare = Model(protected(plain.version, "none"))
    customer = customers_of(plain)[0]
    assert bare.version.tables["histories"].is_empty()
    assert customers_of(bare) == []
    assert answers(bare, customer) == answers(plain, "a stranger")


@pytest.mark.parametrize("histories", ["plain", "hashed"])
def test_a_customer_is_erased_from_every_version(run, shop, first_night, monkeypatch, histories):
    monkeypatch.setenv("BASKET_CUSTOMER_KEY", KEY)
    before = basket.load(first_night / "model")
    first, gone, *others = customers_of(before)
    served = publish_again(histories)
    Path("model/versions/.unfinished-killed").mkdir()
    Path("model/versions/.unfinished-killed/left.json").write_text(json.dumps(gone))

    assert "Erased from 2 versions" in run("erase", "model", gone).out
    assert json.dumps(gone) not in stored_text()
    assert store.current_id("model") == store.version_ids("model")[0] != served
    models = [Model(store.open_version("model", name)) for name in store.version_ids("model")]
    assert len(models) == 2
    for model in models:
        assert not model.knows_customer(gone)
        assert all(
            answers(model, other) == answers(before, other) for other in (first, others[0], others[-1])
        )
    assert "No kept version" in run("erase", "model", gone).out

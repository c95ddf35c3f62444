"""Ratings, content, segments and hybrids through the service and the command line."""

import json

import pytest

from basket.model.store import publish
from tests.ratings import ratings_model

HYBRID = "mixed(als:2, content)"


@pytest.fixture(scope="module")
def rated(serve, tmp_path_factory):
    folder, version = tmp_path_factory.mktemp("rated") / "model", ratings_model().version
    publish(folder, version.tables, version.info)
    with serve(folder, "--workers", "1") as server:
        yield server


def ids(answer):
    return [each.item for each in answer]


def test_every_method_answers_as_in_python(rated):
    model = ratings_model()
    for using in (*model.methods["for_customer"], HYBRID):
        assert rated.ids("/v1/for-customer", customer="v007", using=using) == ids(
            model.for_customer("v007", using=using)
        )
    for asked in (
        {"segment": "club=horror"},
        {"community": ["v001", "v005", "v009", "v013"]},
        {"diversity": 0.9},
    ):
        assert rated.ids("/v1/for-customer", customer="v007", **asked) == ids(
            model.for_customer("v007", **asked)
        )


def test_a_named_recommender_may_be_a_hybrid(rated):
    rated.keyed.post(
        "/_recommender", json={"id": "mix", "type": "Item", "params": {"using": HYBRID}}
    ).raise_for_status()
    assert rated.ids("/_recommendations/mix/f03") == ids(ratings_model().also_bought("f03", using=HYBRID))


def test_predicted_ratings_need_the_key(rated):
    asked = {"customer": "v007", "item": ["f01", "nothing"], "using": "user_pearson"}
    assert rated.public.get("/v1/ratings", params=asked).status_code == 401
    reply = rated.keyed.get("/v1/ratings", params=asked).json()
    assert [each["rating"] for each in reply["ratings"]] == ratings_model().predict_ratings(*asked.values())[
        "rating"
    ].to_list()
    assert reply["unknown"] == ["nothing"]


def test_a_condition_on_a_private_field_needs_the_key(rated):
    assert rated.public.get("/v1/best-sellers", params={"where": "COUNT>30"}).status_code == 401
    assert rated.ids("/v1/best-sellers", where="count>30") == ids(
        ratings_model().best_sellers(where="count>30")
    )
    reply = rated.public.get("/v1/best-sellers", params={"where": "price>99"}).json()
    assert reply["recommendations"] == [] and "relax the condition price>99" in reply["advice"]


@pytest.mark.parametrize(
    "mistake",
    [
        {"where": "tags"},
        {"where": "name<b"},
        {"where": "colour=red"},
        {"using": "mixed(jlh"},
        {"using": "segment"},
    ],
)
def test_a_mistake_names_its_parameter(rated, mistake):
    reply = rated.keyed.get("/v1/also-bought", params={"item": "f01", **mistake})
    assert (reply.status_code, reply.json()["parameter"]) == (400, *mistake)


def test_the_commands(rated, cli):
    model = ratings_model()
    found = cli("recommend", rated.folder, "--segment", "club=horror", "--where", "tags=short", "--json")
    expected = model.for_customer(None, segment="club=horror", where="tags=short")
    assert [row["item"] for row in json.loads(found.stdout)] == ids(expected)
    found = cli("predict", rated.folder, "--customer", "v007", "--item", "f01", "--json")
    assert json.loads(found.stdout) == model.predict_ratings("v007", "f01").to_dicts()

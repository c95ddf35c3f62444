from urllib.parse import quote

import pytest

SIMILAR = {
    "id": "similar",
    "type": "Item",
    "output": {"fields": ["title", "cost"]},
    "params": {"aggregation_type": "significant_terms", "k": 3},
}


def register(server, configuration):
    return server.keyed.post("/_recommender", json=configuration)


@pytest.mark.parametrize("item", ["COF-1008", "rolls/buns", "green tea 50%+", "抹茶//чай/"])
@pytest.mark.parametrize("unescaped", ["", "/"])
def test_an_item_recommender_answers_in_every_worker(server, model, item, unescaped):
    register(server, SIMILAR).raise_for_status()
    expected = [(each.item, each.name) for each in model.also_bought(item, 3, using="jlh")]
    for reply in server.from_every_worker(f"/_recommendations/similar/{quote(item, safe=unescaped)}"):
        assert [(each["id"], each["title"]) for each in reply.json()["recommendations"]] == expected


def test_fields_that_are_not_public_go_to_the_key_alone(server):
    register(server, SIMILAR).raise_for_status()
    assert "cost" in server.keyed.get("/_recommendations/similar/COF-1008").text
    assert "cost" not in server.public.get("/_recommendations/similar/COF-1008").text


def test_the_parameters_choose_the_lookup(server, model):
    def answers(kind, subject, **params):
        register(server, {"id": "it", "type": kind, "params": params}).raise_for_status()
        return server.ids(f"/_recommendations/it/{subject}", k=5)

    def ids(found):
        return [each.item for each in found]

    assert answers("User", "C10009", aggregation_type="terms") == ids(
        model.for_customer("C10009", 5, "terms")
    )
    assert answers("User", "C10009", user_info={"known_items": "none"}) == ids(
        model.complete_cart([], 5, "C10009")
    )
    assert answers("Item", "COF-1004", rec_info={"field": "views"})[0] == "COF-1007"


def hybrid(name, using, **params):
    return {"id": name, "type": "Item", "params": {"using": using, **params}}


def test_a_hybrid_uses_other_recommenders_as_they_are_now(server, model):
    def ids(using, k=6, **filters):
        return [each.item for each in model.also_bought("COF-1008", k, using, backfill=False, **filters)]

    for each in (
        hybrid("in.v-1", "jlh"),
        hybrid("both", "weighted(in.v-1:2, terms)"),
        hybrid("top", "mixed(both)"),
    ):
        register(server, each).raise_for_status()
    assert server.ids("/_recommendations/top/COF-1008", k=6) == ids("weighted(jlh:2, terms)")

    register(server, hybrid("both", "tfidf", category=["Tea"])).raise_for_status()
    expected = ids("tfidf", 2, category="Tea")
    assert server.ids("/_recommendations/top/COF-1008", k=2) == expected != ids("tfidf", 2)

    views = {"id": "both", "type": "Item", "params": {"rec_info": {"field": "views"}}}
    register(server, views).raise_for_status()
    assert server.ids("/_recommendations/top/COF-1004")[0] == "COF-1007"


def test_a_part_is_neither_removed_nor_made_its_own_part(server):
    for each in hybrid("part", "jlh"), hybrid("whole", "mixed(part, terms)"):
        register(server, each).raise_for_status()
    assert "part of itself" in register(server, hybrid("part", "mixed(whole)")).json()["detail"]
    assert server.keyed.delete("/_recommender/part").status_code == 409
    server.keyed.delete("/_recommender/part,whole").raise_for_status()


def test_hybrids_cannot_multiply_without_bound(server):
    for each in hybrid("a0", "jlh"), hybrid("b0", "terms"):
        register(server, each).raise_for_status()
    statuses = [
        register(server, hybrid(f"{name}{level + 1}", f"mixed(a{level}, b{level})")).status_code
        for level in range(4)
        for name in "ab"
    ]
    assert statuses == [200] * 6 + [400] * 2


def test_recommenders_are_listed_and_removed(server):
    def listed(path):
        return [each["id"] for each in server.public.get(path).json()["recommenders"]]

    for name in "cab":
        register(server, SIMILAR | {"id": name}).raise_for_status()
    assert listed("/_recommender") == ["a", "b", "c"]
    assert listed("/_recommender/c,a") == ["c", "a"]
    server.keyed.delete("/_recommender/a,b").raise_for_status()
    assert listed("/_recommender") == ["c"]
    assert server.public.get("/_recommendations/a/COF-1008").status_code == 404


@pytest.mark.parametrize(
    ("wrong", "parameter"),
    [
        ({"id": "a/b"}, "id"),
        ({"type": "Shop"}, "type"),
        ({"output": {"fields": ["colour"]}}, "output.fields"),
        ({"params": {"aggregation_type": "median"}}, "params.aggregation_type"),
        ({"params": {"using": "magic"}}, "params.using"),
    ],
)
def test_what_could_not_answer_is_not_stored(server, wrong, parameter):
    reply = register(server, SIMILAR | wrong)
    assert (reply.status_code, reply.json()["parameter"]) == (400, parameter)
    assert server.public.get("/_recommender").json() == {"recommenders": []}

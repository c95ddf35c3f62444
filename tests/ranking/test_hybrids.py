"""Each hybrid against the same merge of its parts' own lookups."""

from itertools import chain, zip_longest

import pytest

import basket
from basket.errors import SettingError
from tests.ratings import ratings_model


def found(using):
    return {each.item: each for each in ratings_model().also_bought("f03", 99, using, backfill=False)}


def test_weighted():
    parts = [(found("jlh"), 2), (found("tfidf"), 0.5)]
    terms = {}
    for part, weight in parts:
        for item, each in part.items():
            terms.setdefault(item, []).append(
                (weight * each.score / next(iter(part.values())).score, each.reason)
            )
    hybrid = found("weighted(jlh:2, tfidf:.5)")
    assert {item: each.score for item, each in hybrid.items()} == pytest.approx(
        {item: sum(term for term, _ in both) for item, both in terms.items()}
    )
    assert all(each.reason == max(terms[item])[1] for item, each in hybrid.items())


def test_switching():
    enough = len(found("jlh"))
    assert found(f"switching(jlh:{enough}, tfidf)") == found("jlh")
    assert found(f"switching(jlh:{enough + 1}, tfidf)") == found("tfidf")
    assert found("switching(jlh:400, tfidf:400)") == found("tfidf")


def test_mixed():
    new, usual = list(found("new_products")), list(found("jlh"))
    rounds = zip_longest(usual[::2], usual[1::2], new)
    assert list(found("mixed(jlh:2, new_products)")) == [item for item in chain(*rounds) if item]


def test_cascade():
    first, second = ({item: each.score for item, each in found(name).items()} for name in ("terms", "tfidf"))
    expected = sorted(first | second, key=lambda item: (-first.get(item, 0), -second.get(item, 0), item))
    assert list(found("cascade(terms, tfidf)")) == expected
    assert expected[: len(first)] != list(first)


def test_stored_hybrids_have_names_and_nest():
    hybrids = {"both": "weighted(jlh, terms)", "page": "switching(both, best_sellers)"}
    model = basket.build([["a", "b"]] * 3 + [["c"]] * 4, hybrids=hybrids)
    assert model.methods["also_bought"][-2:] == ("both", "page")
    assert [(each.item, each.score) for each in model.also_bought("a", 1, "page")] == [("b", 2)]
    assert model.also_bought("c", 1, "page")[0].kind == "best_seller"
    for wrong, problem in (({"jlh": "mixed(terms)"}, "another name"), ({"x": "mixed(x)"}, "no method 'x'")):
        with pytest.raises(SettingError, match=problem):
            basket.build([["a"]], hybrids=wrong)


@pytest.mark.parametrize(
    "text",
    [
        "mixed()",
        "mixd(jlh)",
        "mixed(jlh:1.5)",
        "mixed(jlh, jlh)",
        "weighted(jlh:0)",
        "cascade(jlh:2)",
        "mixed(jl)",
        3,
    ],
)
def test_mistakes(text):
    with pytest.raises(SettingError):
        found(text)

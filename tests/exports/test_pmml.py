from io import BytesIO
from xml.etree import ElementTree

import pytest

import basket
from basket.exports import write_table
from basket.exports.pmml import write_pmml

ODD = "a <b> & \"c\"\t'd' ü"
LISTS = [["007", ODD, "7"], ["007", ODD], [ODD, "7"], ["007"], [], ["007", "7"], ["x"]]


def model_of(table):
    """The model's attributes, itemset id -> (items, attributes), and the attributes of each rule."""
    file = BytesIO()
    write_pmml(table, file)
    model = ElementTree.fromstring(file.getvalue()).find("{http://www.dmg.org/PMML-4_4}AssociationModel")
    items = {item.get("id"): item.get("value") for item in model.findall("{*}Item")}
    sets = {
        each.get("id"): (frozenset(items[ref.get("itemRef")] for ref in each), each.attrib)
        for each in model.findall("{*}Itemset")
    }
    rules = [each.attrib for each in model.findall("{*}AssociationRule")]
    stated = [int(model.get(f"numberOf{name}")) for name in ("Items", "Itemsets", "Rules")]
    assert stated == [len(items), len(sets), len(rules)]
    return model.attrib, sets, rules


def rules_of(table, *measures):
    _, sets, rules = model_of(table)
    return {
        (sets[rule["antecedent"]][0], sets[rule["consequent"]][0], *(float(rule[name]) for name in measures))
        for rule in rules
    }


def test_rules_come_back_exactly():
    table = basket.association_rules(basket.read(LISTS), min_count=1, measures=["jaccard", "phi"])
    rows = table.drop("count", "phi").iter_rows()
    expected = {(frozenset(left), frozenset(right), *rest) for left, right, *rest in rows}
    assert rules_of(table, "support", "confidence", "lift", "affinity") == expected
    model, sets, _ = model_of(table)
    assert (model["numberOfTransactions"], float(model["minimumSupport"]), len(sets)) == ("7", 1 / 7, 6)


def test_folded_rules_are_written_both_ways():
    plain, folded = (
        basket.association_rules(basket.read(LISTS), min_count=1, fold_mirrored=fold)
        for fold in (False, True)
    )
    assert rules_of(folded, "confidence") == rules_of(plain, "confidence")


def test_itemsets_of_numbers():
    _, sets, rules = model_of(basket.frequent_itemsets(basket.read([[1, 20], [1]]), min_count=1))
    found = {items: (float(about["support"]), about["numberOfItems"]) for items, about in sets.values()}
    assert found == {
        frozenset(["1"]): (1, "1"),
        frozenset(["20"]): (0.5, "1"),
        frozenset(["1", "20"]): (0.5, "2"),
    }
    assert not rules


def test_an_empty_table_is_an_empty_model():
    assert model_of(basket.association_rules(basket.read(LISTS), min_count=9))[1:] == ({}, [])


def test_what_pmml_cannot_hold_is_refused_and_leaves_the_old_file(tmp_path):
    path = tmp_path / "rules.pmml"
    write_table(basket.frequent_itemsets(basket.read(LISTS), min_count=1), path)
    written = path.read_bytes()
    with pytest.raises(basket.BasketError, match="control character"):
        write_table(basket.frequent_itemsets(basket.read([["a\x01b"]]), min_count=1), path)
    with pytest.raises(basket.BasketError, match="rules or itemsets"):
        write_table(basket.read(LISTS).catalogue, path)
    assert path.read_bytes() == written

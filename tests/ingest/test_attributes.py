"""Weka's and Orange's files."""

import pytest

import basket
from basket.errors import InputError

BASKETS = ["milk+oat bar", "baker's rye+milk", "oat bar"]
HEAD = """
    % A corner shop
    @RELATION 'corner shop'
    @attribute milk {0}
    @attribute 'oat bar' {0}
    @ATTRIBUTE 'baker\\'s rye' {0} % baked here
    @attribute total {{ low, high}}

    @data
"""


@pytest.mark.parametrize(
    ("kind", "rows"),
    [
        ("{ t}", ["t,t,?,low", "t, ?, t, 'high', {2}", "% none", "?,t,?,low % late"]),
        ("{0,1}", ["1,1,0,low", "1,0,1,high", "0,1,0,low"]),
        ("{false, true}", ["{0 true, 1 true}", "{0 true,2 'true',3 high}", "{1 true}"]),
        ("numeric", ["{0 2, 1 1}", "{0 1, 2 3, 3 high}", "{0 0, 1 1}"]),
        ("{t}", ["{0 t, 1 t}", "{0 t, 2 t, 3 high}", "{1 t}"]),
        ("{t}", ["{2 ?}", "{1 ?, 3 high}", "{0 ?, 2 ?}"]),  # as Weka writes it: the first value is left out
    ],
)
def test_arff(kind, rows, read, contents):
    assert contents(read(HEAD.format(kind) + "".join(f"    {row}\n" for row in rows))) == BASKETS


def test_arff_of_order_lines_is_a_table(read, contents):
    head = "@relation r\n@attribute order numeric\n@attribute product string\n@data\n"
    assert contents(read(head + "1,'tea, green'\n1,milk\n2,milk\n")) == ["milk+tea, green", "milk"]
    with pytest.raises(InputError, match="does not fit its 2 attributes"):
        read(head + "1,tea,3\n")


@pytest.mark.parametrize(
    "head",
    [
        "milk\toat bar\tbaker's rye\tlarge\tseen\nd\td\t0 1\td\td\n\t\t\tclass\tignore\n",
        "milk\toat bar\tbaker's rye\tlarge\tseen\ndiscrete\tcontinuous\td\td\td\n\t\t\tm\ti\n",
        "D#milk\tC#oat bar\tbaker's rye\tmD#large\ti#seen\n",
    ],
)
def test_orange_table(head, read, contents):
    assert contents(read(head + "1\t1\t?\t1\t1\n1\t\t1\t0\t1\n0\t1\t0\t1\t0\n", "shop.tab")) == BASKETS


def test_orange_baskets(read, contents):
    assert (
        contents(read("milk=2, oat bar\nmilk, baker's rye = 1.5, tea=0\noat bar=1\n", "a.basket")) == BASKETS
    )
    assert contents(read("size\tb\nc\tbasket\n\t\n1\ta b=2\n2\tb\n", "a.tab")) == ["a+b", "b"]


def test_letters_are_no_declarations(read, contents):
    assert contents(read("a,b,c\nc,d\nc\na,d\n")) == ["a+b+c", "c+d", "c", "a+d"]


@pytest.mark.parametrize("name", ["a.arff", "a.tab", "a.basket"])
def test_they_are_found_in_folders(name, save, contents):
    texts = {
        "a.arff": "@relation r\n@attribute a {t}\n@attribute b {t}\n@data\nt,t\n?,t\n",
        "a.tab": "a\tb\nd\td\n\t\n1\t1\n0\t1\n",
        "a.basket": "a, b=2\nb\n",
    }
    assert contents(basket.read(save(texts[name], name).parent)) == ["a+b", "b"]

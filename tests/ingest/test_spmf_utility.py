import pytest

import basket
from basket.errors import InputError

LINES = ["3 1 2:17:5 12 -4", "1 2:6.5:6.5 -1", "4:0:0", "3 1:3:1 2"]
SETS = {
    ("1",): 20.5,
    ("1", "3"): 20,
    ("1", "2"): 13.5,
    ("1", "2", "3"): 13,
    ("3",): 6,
    ("2", "3"): 1,
    ("4",): 0,
    ("2",): -5,
}


def read(tmp_path, text):
    (tmp_path / "db.txt").write_bytes(text.encode())
    return basket.read(tmp_path / "db.txt")


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(LINES),
        "\ufeff# a remark: with a colon\r\n" + "\r\n\r\n".join(LINES) + " \r\n",
        "".join(line.replace(" ", "  ").replace(":", " :\t") + "\n" for line in LINES),
        "".join(f"{line}:{period}\n" for period, line in enumerate(LINES)),
    ],
)
def test_each_utility_is_kept_with_losses_and_zeros(tmp_path, text):
    baskets = read(tmp_path, text)
    table = basket.high_utility_itemsets(baskets, -9)
    assert len(baskets) == 4
    assert {tuple(sorted(items)): utility for items, _, utility in table.iter_rows()} == SETS


def test_items_get_their_names(tmp_path):
    baskets = read(tmp_path, "@CONVERTED_FROM_TEXT\n@ITEM=1=shipping\n@ITEM=2=tea\n" + "\n".join(LINES))
    assert baskets.catalogue.select("item", "name", "revenue").rows()[:2] == [
        ("1", "shipping", 20.5),
        ("2", "tea", -5),
    ]


@pytest.mark.parametrize("line", ["1 2:3:3", "1 2", "1 2:3:1 x", "1:1:nan", ":3:3"])
def test_a_broken_line_is_named(tmp_path, line):
    with pytest.raises(InputError, match=r"Line 6 of .* a utility for each item"):
        read(tmp_path, "\n".join([*LINES, "", line]))


def test_times_of_day_are_no_utilities(tmp_path):
    assert not read(tmp_path, "1 2 12:30:45\n2 3 12:31:07\n1 3 4 13:02:00\n").has_amounts

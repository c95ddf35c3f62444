import json
import sys

import polars as pl
import pytest

from basket import BasketError
from basket.cli.output import Output, print_table
from basket.exports import read_table

RULES = pl.DataFrame({"antecedent": [[1000, 2]] * 30, "count": [1234] * 30, "lift": [2.5] * 30})
CATALOGUE = pl.DataFrame({"item": [1000, 2], "name": ["[red]Mug :tea:\x1b[2J", None]})


@pytest.mark.parametrize("terminal", [False, True])
def test_names_stand_beside_ids_and_stay_text(capsys, monkeypatch, terminal):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: terminal)
    print_table(RULES.head(1), CATALOGUE)
    printed = capsys.readouterr().out
    assert r"[red]Mug :tea:\x1b[2J (1000) + 2" in printed
    assert "1,234" in printed
    assert "\x1b[2J" not in printed


def test_a_printed_table_says_that_it_is_cut(capsys):
    Output().show(RULES)
    printed = capsys.readouterr()
    assert len(printed.out.splitlines()) == 26
    assert "25 of 30" in printed.err


def test_json_and_files_hold_every_row(capsys, tmp_path):
    Output(json=True).show(RULES, CATALOGUE)
    assert json.loads(capsys.readouterr().out) == RULES.to_dicts()
    Output(output=tmp_path / "rules.csv").show(RULES, CATALOGUE)
    assert read_table(tmp_path / "rules.csv").equals(RULES)


def test_a_wrong_file_name_is_refused_before_any_work(tmp_path):
    with pytest.raises(BasketError, match="format"):
        Output(output=tmp_path / "rules.txt")

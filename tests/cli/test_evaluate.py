import json

import pytest

from basket.demo import generate_shop


@pytest.fixture(scope="module")
def export(tmp_path_factory):
    path = tmp_path_factory.mktemp("evaluate") / "orders.csv"
    generate_shop(orders=1500, items=100).lines.write_csv(path)
    return path


def test_a_table_for_each_task(cli, export):
    run = cli("evaluate", export, "--k", "5")
    assert run.returncode == 0, run.stderr
    assert all(text in run.stdout for text in ("Cart completion", "Next basket", "Recall@5", "blend+history"))
    assert "testing on the latest" in run.stderr


def test_json_for_scripts(cli, export):
    rows = json.loads(cli("evaluate", export, "--json", "--max-cases", "50", "--scores", "jlh").stdout)
    assert {row["cases"] for row in rows if row["task"] == "cart"} == {50}


def test_a_mistake_is_one_sentence(cli, export):
    run = cli("evaluate", export, "--test-share", "20")
    assert (run.returncode, run.stdout, run.stderr.count("\n")) == (2, "", 1)
    assert "such as 0.2" in run.stderr

import json

import pytest

from basket.demo import generate_shop


@pytest.fixture(scope="module")
def export(tmp_path_factory):
    path = tmp_path_factory.mktemp("evaluate") / "orders.csv"
    generate_shop(orders=1500, items=100).lines.write_csv(path)
    return path


def test_a_table_for_each_task(run, export):
    done = run("evaluate", export, "-k", "5")
    assert all(text in done.out for text in ("Cart completion", "Next basket", "Recall@5", "blend+history"))
    assert "testing on the latest" in done.err


def test_json_for_scripts(run, export):
    rows = json.loads(run("evaluate", export, "--json", "--max-cases", "50", "--scores", "jlh").out)
    assert {row["cases"] for row in rows if row["task"] == "cart"} == {50}


def test_a_mistake_is_one_sentence(run, export):
    done = run("evaluate", export, "--test-share", "20", status=2)
    assert (done.out, done.err.count("\n")) == ("", 1)
    assert "such as 0.2" in done.err

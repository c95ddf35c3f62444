import json
from contextlib import contextmanager
from pathlib import Path

import pytest

import basket
from basket.exports.writers import WRITERS
from basket.exports.writers.base import Writer
from basket.exports.writers.files import FileWriter


class Lines(FileWriter):
    """A trial format of files."""

    formats = ("lines",)
    tables = ("also-bought",)

    def write(self, model, target, frame, path):
        path.write_text("\n".join(frame["recommendation"]))


class Memory(Writer):
    """A trial kind of URL."""

    schemes = ("memory",)

    def __init__(self):
        self.held = {}

    def places(self, export, tables):
        return {name: f"{export.output}/{name}" for name in tables or self.usual_tables}

    @contextmanager
    def staged(self, model, frames):
        yield
        self.held |= {target.place: frame for target, frame in frames.items()}


@pytest.fixture
def memory():
    WRITERS[:0] = Lines(), Memory()
    yield WRITERS[1].held
    del WRITERS[:2]


def test_a_new_target_is_one_class_and_one_line_for_python_the_command_and_a_job(run, shop, memory):
    model = basket.load("model")
    basket.export(model, "python", format="lines", k=2)
    basket.export("model", "memory://python", "rules")
    run("export", "model", "-o", "command", "--format", "lines", "-k", 2)
    run("export", "model", "rules", "-o", "memory://command")
    with Path("job.toml").open("a") as job:
        job.write('[[export]]\noutput = "job"\nformat = "lines"\nk = 2\n')
        job.write('[[export]]\noutput = "memory://job"\ntables = "rules"\n')
    run("run", "job.toml", "--no-build")

    expected = model.item_table("also_bought", 2)["recommendation"].to_list()
    for way in ("python", "command", "job"):
        assert Path(way, "also-bought.lines").read_text().split("\n") == expected
        assert memory[f"memory://{way}/rules"].equals(model.rules)
    assert "did you mean 'lines'" in run("export", "model", "-o", "x", "--format", "line", status=2).err
    assert "among the files" in run("export", "model", "-o", "orders.csv", "--format", "lines", status=2).err


def test_a_customer_with_nothing_to_recommend_gets_an_empty_list(shop):
    basket.export(
        "model", "bulk", "buy-again", format="elasticsearch", category="Coffee", k=1, backfill=False
    )
    documents = list(map(json.loads, Path("bulk/buy-again.ndjson").read_text().splitlines()[1::2]))
    assert len(documents) == basket.load("model").version.info["customers"]
    assert {len(each["recommendations"]) for each in documents} == {0, 1}

"""The manual's pages, their fenced blocks, and the mark of a block that cannot run here."""

import re
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
PAGES = [
    "README.md",
    "CHANGELOG.md",
    *sorted(str(path.relative_to(ROOT)) for path in ROOT.glob("docs/**/*.md")),
]

MARK = "*Not run by the tests: it needs "
# What a block may lack -> what a block with that need has in it. Such a block is never run.
NEEDS = {
    "a Docker engine": r"^(\w+=\S+ )*docker ",
    "a scheduler": r"^(sudo )?(crontab|systemctl|airflow) |^([\d*/,-]+ ){5}",
    "an object store": r"\b(s3a?|gs|az|abfss)://",
    "a cluster": r"\b(spark|sc|k8s|hdfs)://|\byarn\b|^spark-submit ",
    "a database host": r"postgres(ql)?://(?!(\w+@)?localhost/)",
    "a search engine": r"/_bulk\b",
    "R": r"\barules(::|\))",
    "the benchmark's data and peers": r"python -m benchmarks\.",
}

_BLOCK = re.compile(rf"^```(\S*) ?(.*)\n((?s:.*?))^```\n(?:\n{re.escape(MARK)}(.+)\.\*$)?", re.MULTILINE)


class Block(NamedTuple):
    page: str
    line: int
    language: str
    name: str
    """The file that the block stands for, if any."""
    text: str
    need: str | None
    """What its mark says that it lacks."""

    def __str__(self):
        return f"{self.page}:{self.line}"

    @property
    def needs(self):
        """What it does lack."""
        if self.language in ("text", "json"):
            return []
        return [need for need, sign in NEEDS.items() if re.search(sign, self.text, re.MULTILINE)]


def text_of(page):
    return (ROOT / page).read_text("utf-8")


def blocks_of(page):
    text = text_of(page)
    return [
        Block(page, text.count("\n", 0, found.start()) + 1, *found.groups())
        for found in _BLOCK.finditer(text)
    ]

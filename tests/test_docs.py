"""The manual's links lead somewhere, and its first examples run as they stand."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[2:] if f"(docs/{page.name})" not in readme] == []


@pytest.mark.parametrize("page", ["README.md", "docs/mining.md"])
def test_examples_run(page, cli, tmp_path):
    (tmp_path / "data").symlink_to(ROOT / "data")
    commands = [
        shlex.split(line, comments=True) for block in blocks(page, "sh") for line in block.splitlines()
    ]
    finished = [cli(*words[1:], cwd=tmp_path) for words in commands if words[0] == "basket"]
    code = "".join(blocks(page, "python"))
    finished.append(
        subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    )
    assert len(finished) > 2
    assert [done.stderr for done in finished if done.returncode] == []

import textwrap

import pytest

import basket


@pytest.fixture
def save(tmp_path):
    """Write a file from indented text or from bytes, and return its path."""

    def write(content, name="orders.csv", encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            content = textwrap.dedent(content).lstrip("\n").encode(encoding)
        path.write_bytes(content)
        return path

    return write


@pytest.fixture
def read(save):
    """Read such text, and check that every line is accounted for."""

    def run(content, name="orders.csv", **options):
        baskets = basket.read(save(content, name), **options)
        report = baskets.report
        assert report.lines_read == report.lines_kept + sum(report.dropped.values())
        return baskets

    return run


@pytest.fixture(scope="session")
def contents():
    """Each basket as its items in order, joined by +."""
    return lambda baskets: ["+".join(sorted(map(str, items))) for items in baskets.to_lists()]

"""The manual's links lead somewhere, its examples run as they stand, and its reference is current."""

import re
import shutil
import tomllib
from urllib.parse import unquote, urlsplit

import polars as pl
import pytest
from adbc_driver_postgresql import dbapi

from basket.ingest import lexicon
from tests.examples import run_page
from tests.examples.pages import MARK, PAGES, ROOT, blocks_of, text_of
from tests.reference.markdown import anchor

# These need more than the sample files, and have a test of their own: below, or with the Spark tests.
APART = ("docs/mining.md", "docs/exports.md", "docs/contributing.md", "docs/spark.md")


def anchors(page):
    return set(map(anchor, re.findall(r"^#+ (.*)", text_of(page), re.MULTILINE)))


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for path, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text_of(page)):
        target = (ROOT / page).parent / path if path else ROOT / page
        assert target.exists(), path
        assert not heading or heading in anchors(target), f"{path}#{heading}"


def test_pages_that_the_source_names_exist():
    files = [ROOT / "Dockerfile", ROOT / "compose.yaml", *(ROOT / "pipelines").glob("*.*")]
    files += [
        path
        for top in ("basket", "benchmarks")
        for end in ("py", "toml")
        for path in ROOT.glob(f"{top}/**/*.{end}")
    ]
    named = {page for path in files for page in re.findall(r"docs/[\w/-]+\.md", path.read_text("utf-8"))}
    assert named and named <= set(PAGES)


def test_the_readme_lists_every_page():
    assert [page for page in PAGES[1:] if f"]({page})" not in text_of("README.md")] == []


@pytest.mark.parametrize("page", PAGES)
def test_a_block_is_marked_if_and_only_if_it_cannot_run(page):
    blocks, text = blocks_of(page), text_of(page)
    assert len(re.findall(r"^\s*```", text, re.MULTILINE)) == 2 * len(blocks), "A fence is indented or open."
    assert text.count("\n" + MARK) == sum(block.need is not None for block in blocks), (
        "A mark follows no block."
    )
    for block in blocks:
        assert block.need in (block.needs or [None]), f"{block} needs {block.needs or 'no mark'}."


def test_the_architecture_page_has_the_floors_and_files_that_there_are():
    path, _, floors = text_of("docs/architecture.md").partition("## Floors")
    floors = floors.partition("\n## ")[0]
    contract, *_ = tomllib.loads(text_of("pyproject.toml"))["tool"]["importlinter"]["contracts"]
    shown = [set(re.findall(r"\w+", cell)) for cell in re.findall(r"(?m)^\| (`.*?`) \|", floors)]
    assert shown == [set(re.findall(r"\w+", layer)) for layer in contract["layers"]]
    files = re.findall(r"`([\w/]+(?:/|\.py))`", path)
    assert files and [name for name in files if not any((ROOT / "basket").rglob(name.rstrip("/")))] == []


def test_the_benchmarks_that_pages_name_exist():
    named = {name for page in PAGES for name in re.findall(r"python\s+-m\s+benchmarks\.(\w+)", text_of(page))}
    assert named and named <= {path.stem for path in (ROOT / "benchmarks").iterdir()}


@pytest.mark.parametrize("page", [page for page in PAGES if page not in APART and blocks_of(page)])
def test_examples_run(page, tmp_path):
    run_page(page, tmp_path)


def test_the_mining_page_prints_what_it_shows(shared, tmp_path):
    for name in ("groceries.csv", "items.csv"):
        shutil.copy(shared / "data/groceries" / name, tmp_path)
    run_page("docs/mining.md", tmp_path)


def test_the_exports_page_runs_against_postgresql(postgres_server, tmp_path):
    server, shop = urlsplit(postgres_server), f"{postgres_server}/shop"
    with dbapi.connect(f"{postgres_server}/postgres", autocommit=True) as connection:
        connection.execute("CREATE DATABASE shop").close()
        connection.execute(
            f"CREATE ROLE basket SUPERUSER LOGIN PASSWORD '{unquote(server.password)}'"
        ).close()
    lines = pl.read_csv(ROOT / "data/synthetic-orders.csv", try_parse_dates=True)
    lines = lines.rename({"order_date": "created_at", "product_name": "name", "unit_price": "price"})
    with dbapi.connect(shop, autocommit=True) as connection, connection.cursor() as cursor:
        cursor.adbc_ingest("order_lines", lines.to_arrow())
        cursor.adbc_ingest("products", lines.unique("sku").to_arrow())
        cursor.execute("CREATE SCHEMA recommendations")
        cursor.execute("ALTER DATABASE shop SET search_path = public, recommendations")
    variables = {"SHOP_DATABASE": shop, "PGPORT": str(server.port), "PGPASSWORD": unquote(server.password)}
    run_page("docs/exports.md", tmp_path, variables)


def test_the_examples_of_the_readers_lexicon_have_its_keys():
    language, roles, platforms = (tomllib.loads(block.text) for block in blocks_of("docs/contributing.md"))
    english = lexicon.load("languages/en.toml")
    for table, entries in language.items():
        assert {word for key in entries for word in key.split()} <= set(english[table])
    assert roles.keys() <= lexicon.load("roles.toml").keys()
    known = {key for entry in lexicon.load("platforms.toml").values() for key in entry}
    assert {key for entry in platforms.values() for key in entry} <= known

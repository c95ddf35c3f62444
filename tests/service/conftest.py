"""A small shop with awkward ids, and real servers on loopback."""

import os
import re
import shutil
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import httpx
import numpy as np
import polars as pl
import pytest

import basket
from basket.demo import generate_shop
from tests.browsers import chromium, firefox  # noqa: F401

KEY = "a-secret-key-for-the-tests"
MARKUP = '<img src=x onerror="window.hacked=1"> & <b>Mug</b>'
RENAMED = {"TEA-1018": "rolls/buns", "TEA-1019": "green tea 50%+", "TEA-1020": "抹茶//чай/"}


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.03)
    return result


@dataclass
class Server:
    folder: Path
    process: subprocess.Popen
    log: Path
    url: str
    public: httpx.Client
    keyed: httpx.Client

    def ids(self, path, **parameters):
        reply = self.keyed.get(path, params=parameters).raise_for_status()
        return [each["id"] for each in reply.json()["recommendations"]]

    def from_every_worker(self, path, **options):
        """Replies on many fresh connections, which the kernel spreads over the workers."""
        return [self.public.get(path, headers={"Connection": "close"}, **options) for _ in range(20)]

    def wait_for(self, condition):
        return eventually(condition)


@contextmanager
def running(folder, *flags, key=KEY, own_group=False, port=0):
    log = folder.with_name(f"log-{time.monotonic_ns()}.txt")
    environment = os.environ | {"BASKET_API_KEY": key or "", "TMPDIR": str(folder.parent)}
    command = [sys.executable, "-m", "basket", "serve", folder, "--port", str(port), *flags]
    with log.open("w") as file:
        process = subprocess.Popen(
            command, stdout=file, stderr=file, env=environment, start_new_session=own_group
        )

    def address():
        assert process.poll() is None, log.read_text()
        return re.search(r"at (http://\S+)", log.read_text())

    def ready():
        try:
            return address() and public.get("/health/ready").is_success
        except httpx.TransportError:
            return False

    try:
        url = eventually(address)[1]
        public, keyed = (
            httpx.Client(base_url=url, headers=headers, timeout=30, trust_env=False)
            for headers in ({}, {"Authorization": f"Bearer {KEY}"})
        )
        with public, keyed:
            eventually(ready)
            yield Server(folder, process, log, url, public, keyed)
    finally:
        process.terminate()
        process.wait(30)


@pytest.fixture(scope="session")
def shop_baskets():
    shop = generate_shop(orders=2500, items=100)
    lines = shop.lines.filter(pl.col("sku") != "POSTAGE").with_columns(pl.col("sku").replace(RENAMED))
    baskets = basket.read(lines, order="order_id", item="sku", customer="customer_id", time="order_date")
    sku = pl.col("sku").replace(RENAMED)
    products = shop.products.select(
        item=sku,
        name=pl.col("product_name").replace({"Alder Stoneware Mug": MARKUP, "Alder Moka Pot": "Café Pot"}),
        price="unit_price",
        category="category",
        cost=pl.col("unit_price") / 2,
        url=pl.when(sku == "COF-1002")
        .then(pl.lit("javascript:window.hacked=1"))
        .otherwise("/p/" + pl.col("sku")),
        parent=pl.when(sku.is_in(["COF-1001", "COF-1003"])).then(pl.lit("beans")),
        aliases=pl.concat_list("ean-" + sku),
    )
    catalogue = baskets.catalogue.select("item", "count", "revenue").join(
        products, on="item", maintain_order="left"
    )
    visits = basket.Baskets.from_lines(np.repeat(np.arange(9), 2), pl.Series(["COF-1004", "COF-1007"] * 9), 9)
    return replace(baskets, catalogue=catalogue, views=visits)


@pytest.fixture(scope="session")
def built(shop_baskets, tmp_path_factory):
    folder = tmp_path_factory.mktemp("built") / "model"
    basket.build(shop_baskets, folder)
    return folder


@pytest.fixture(scope="session")
def model(built):
    return basket.load(built)


@pytest.fixture
def folder(built, tmp_path):
    """A model folder that the test may change."""
    return shutil.copytree(built, tmp_path / "model")


@pytest.fixture(scope="session")
def serve():
    return running


@pytest.fixture(scope="session")
def shop_site(tmp_path_factory):
    """The shop's own web server, which serves the files of `folder` from another origin."""
    folder = tmp_path_factory.mktemp("site")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        yield SimpleNamespace(folder=folder, origin=f"http://127.0.0.1:{site.server_port}")
        site.shutdown()


@pytest.fixture(scope="session")
def _shared_server(built, shop_site, tmp_path_factory):
    folder = shutil.copytree(built, tmp_path_factory.mktemp("served") / "model")
    origins = f"http://shop.localhost,{shop_site.origin}"
    with running(folder, "--workers", "2", "--allow-origin", origins) as server:
        yield server
        assert "Traceback" not in server.log.read_text()
        assert "A request failed" not in server.log.read_text()


@pytest.fixture
def server(_shared_server):
    """Two workers with a key. Each test finds the state empty."""
    yield _shared_server
    shutil.rmtree(_shared_server.folder / "state", ignore_errors=True)


@pytest.fixture
def page(chromium, request):  # noqa: F811
    """Fails the test if the page throws, runs product text, or reaches beyond loopback.

    With BASKET_SCREENSHOTS set to a folder, it leaves a picture there.
    """
    page, errors, hosts = chromium.new_page(viewport={"width": 1400, "height": 900}), [], set()
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda sent: hosts.add(urlsplit(sent.url).hostname))
    yield page
    if folder := os.environ.get("BASKET_SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{request.node.name}.png"), full_page=True)
    assert (errors, hosts, page.evaluate("window.hacked")) == ([], {"127.0.0.1"}, None)
    page.close()

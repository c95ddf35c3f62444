"""Against a small stand-in for S3 on loopback, with an explicit endpoint and dummy keys."""

import io
import re
import shutil
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from urllib.parse import parse_qs, unquote, urlsplit

import polars as pl
import pytest

import basket
from basket.data.partitions import Partitions
from basket.jobs import engines
from basket.jobs.job_file import read_job
from basket.jobs.sources import read_orders

EXAMPLE = Path(__file__).parents[2] / "pipelines" / "object-store.toml"


class Bucket(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        url, objects = urlsplit(self.path), self.server.objects
        if "Credential=dummy-id/" not in (login := self.headers.get("Authorization", "")):
            return self.reply(403, f"<Error>{login}</Error>".encode())
        if "list-type" in url.query:
            listed = "".join(
                f"<Contents><Key>{key}</Key><Size>{len(body)}</Size>"
                "<LastModified>2026-01-01T00:00:00Z</LastModified></Contents>"
                for key, body in sorted(objects.items())
                if key.startswith(parse_qs(url.query).get("prefix", [""])[0])
            )
            return self.reply(200, f"<ListBucketResult>{listed}</ListBucketResult>".encode())
        if (body := objects.get(self.key())) is None:
            return self.reply(404)
        if not (span := re.fullmatch(r"bytes=(\d*)-(\d*)", self.headers.get("Range", ""))):
            return self.reply(200, body)
        part = range(len(body))[
            slice(int(span[1]), int(span[2] or len(body)) + 1) if span[1] else slice(-int(span[2]), None)
        ]
        return self.reply(206, body[part.start : part.stop], f"bytes {part.start}-{part[-1]}/{len(body)}")

    do_HEAD = do_GET

    def do_PUT(self):
        self.server.objects[self.key()] = self.rfile.read(int(self.headers["Content-Length"]))
        self.reply(200)

    def do_POST(self):
        """The start and the end of an upload in parts. Ours are of one part."""
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.reply(200, b"<Result><UploadId>1</UploadId><ETag>1</ETag></Result>")

    def key(self):
        return unquote(urlsplit(self.path).path).removeprefix("/shop/")

    def reply(self, status, body=b"", span=None):
        self.send_response(status)
        headers = {"Content-Length": len(body), "ETag": "1", "Last-Modified": "Thu, 01 Jan 2026 00:00:00 GMT"}
        for name, value in (headers | ({"Content-Range": span} if span else {})).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def objects(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Bucket) as server:
        server.objects = {}
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("S3_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", "dummy-id")
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "dummy-secret")
        monkeypatch.setenv("AWS_REGION", "nowhere")
        monkeypatch.setenv("SHOP_BUCKET", "shop")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield server.objects
        server.shutdown()


@pytest.fixture
def job(tmp_path):
    return Path(shutil.copy(EXAMPLE, tmp_path))


@pytest.fixture
def months(first_night):
    orders = pl.read_csv(first_night / "orders.csv", try_parse_dates=True)
    return {month: rows for (month,), rows in orders.group_by(pl.col("order_date").dt.month())}


def test_the_example_job_reads_partitions_and_writes_tables(run, objects, job, months, first_night):
    for month, rows in months.items():
        objects[f"orders/month={month:02}/0.parquet"] = as_parquet(rows)
    log = run("run", job).err
    model = basket.load(job.parent / "out/object-store-model")
    assert pl.read_parquet(objects["recommendations/rules.parquet"]).rows() == model.rules.rows()
    assert model.rules.rows() == basket.load(first_night / "model").rules.rows()
    assert "month" in model.version.info["report"]["unused"]
    assert model.version.info["report"]["sources"][0].startswith("s3://shop/orders/")
    assert "dummy-" not in log + "".join(path.read_text() for path in job.parent.rglob("*.json"))


def test_text_objects_are_recognised_as_files_are(run, objects, job, months):
    for month, rows in months.items():
        objects[f"orders/{month:02}.csv"] = b"Orders\n\n" + rows.write_csv(separator=";").encode()
    job.write_text(job.read_text().replace('orders/"', 'orders/*.csv"'))
    assert "Read 4,971 lines: 980 baskets of 100 items" in run("run", job, "--dry-run").err


@pytest.mark.parametrize(("pattern", "splits"), [("", 5), ("*.csv", 1)])
def test_workers_copy_their_own_splits(objects, job, months, monkeypatch, pattern, splits):
    for month, rows in months.items():
        (rows.write_csv if pattern else rows.write_parquet)(file := io.BytesIO())
        objects[f"orders/{month:02}.{'csv' if pattern else 'parquet'}"] = file.getvalue()
    job.write_text(job.read_text().replace('orders/"', f'orders/{pattern}"'))
    monkeypatch.setattr(engines, "SPLIT_ROWS", 1000)
    monkeypatch.setattr(engines, "_SAMPLE", 300)
    whole, split = read_orders(read_job(job)), engines.read_spread(read_job(job), Partitions)
    assert (len(split.partitions), len(split)) == (splits, len(whole))
    assert split.catalogue.equals(whole.catalogue)
    assert split.report.sources == [f"s3://shop/orders/{pattern}"]


def as_parquet(rows):
    rows.write_parquet(file := io.BytesIO())
    return file.getvalue()


AWKWARD = {
    "markers": {
        "_SUCCESS": b"",
        "_committed_7": b"{}",
        ".0.parquet.crc": b"crc",
        "_temporary/0.parquet": b"PA",
    },
    "other files": {"README.md": b"# Orders", "manifest": b"0.parquet"},
    "one more column": {"z.parquet": lambda rows: as_parquet(rows.with_columns(country=pl.lit("Peru")))},
    "brackets": {"store=007/copy[1].parquet": as_parquet},
    "text": {"store=010/till.csv": lambda rows: rows.write_csv(datetime_format="%F %T").encode()},
}


@pytest.mark.parametrize(
    ("case", "prefix"),
    [*((case, "orders/") for case in AWKWARD), ("text", "orders"), ("text", "_orders [1]/")],
)
def test_a_prefix_reads_as_the_same_folder_does(objects, job, months, monkeypatch, case, prefix):
    files = {"store=007/0.parquet": as_parquet(months[1]), "store=7/0.parquet": as_parquet(months[2])}
    files |= {name: body(months[3]) if callable(body) else body for name, body in AWKWARD[case].items()}
    objects["orders 1/elsewhere.parquet"] = objects["_orders 1/elsewhere.parquet"] = as_parquet(months[4])
    for name, body in files.items():
        objects[f"{prefix.rstrip('/')}/{name}"] = body
        (path := job.parent / "folder" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(body)
    job.write_text(job.read_text().replace('orders/"', f'{prefix}"'))
    local, remote = basket.read(job.parent / "folder"), read_orders(read_job(job))
    assert {"007", "7"} <= set(remote.orders["store"])
    assert remote.orders.equals(local.orders)
    assert remote.to_lists() == local.to_lists()
    assert remote.report.sources[0] == f"s3://shop/{prefix.rstrip('/')}/store=007/0.parquet"
    monkeypatch.setattr(engines, "SPLIT_ROWS", 300)
    assert engines.read_spread(read_job(job), Partitions).catalogue.equals(local.catalogue)


@pytest.mark.parametrize(
    ("key", "url"),
    [
        ("a[1].parquet", "a[1].parquet"),
        ("a[1].parquet", "a[1]*"),
        ("0001_part", "0001_part"),
        ("0001_part", ""),
    ],
)
def test_an_object_is_found_whatever_its_name(objects, job, months, key, url):
    objects |= {f"orders/{key}": as_parquet(months[1]), "orders/a1.txt.crc": b"crc" if url else b""}
    job.write_text(job.read_text().replace('orders/"', f'orders/{url}"'))
    assert read_orders(read_job(job)).report.lines_read == months[1].height


def test_a_prefix_without_orders_says_so(run, objects, job):
    objects["orders/_committed_7"] = b"{}"
    assert "s3://shop/orders/ holds no CSV" in run("run", job, status=2).err


def test_a_refusal_does_not_show_the_key(run, objects, job, monkeypatch):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "dummy-stranger")
    log = run("run", job, status=2).err
    assert "Cannot read s3://shop/orders/" in log
    assert "403" in log
    assert "dummy-" not in log

from pathlib import Path

import pytest

import basket
from basket.jobs.job_file import read_job
from basket.jobs.sources import read_orders

EXPORTS = {
    "lines": 'Bestellnummer;Datum;SKU;EAN;Menge;"Preis ""netto"""\n'
    + "".join(
        f"{n // 2};0{n // 2 + 1}/02/2025;A{n % 3};400000000000{n % 3};1;2,5{n % 3}\n" for n in range(12)
    ),
    "lists": "tea,pot\nbeans,mill,tea\nsoap\ntea,pot\n",
    "packed cells": 'order,items\n1,"tea, pot"\n2,"beans, mill, tea"\n3,soap\n4,"tea, pot"\n',
    "nested": '[{"id": 1, "lines": [{"sku": "a"}, {"sku": "b"}]}, {"id": 2, "lines": [{"sku": "a"}]}]',
}


@pytest.mark.parametrize("text", EXPORTS.values(), ids=EXPORTS)
def test_the_job_that_inspect_writes_reads_the_same_baskets(run, tmp_path, monkeypatch, text):
    monkeypatch.chdir(tmp_path)
    Path("export.txt").write_text(text)
    run("inspect", "export.txt", "--job", "jobs/job.toml")
    job = read_job("jobs/job.toml")
    assert read_orders(job).to_lists() == basket.read("export.txt").to_lists()
    if text == EXPORTS["lines"]:
        assert (job.read.order, job.read.separator, job.read.dates) == ("Bestellnummer", ";", "dmy")
        run("run", "jobs/job.toml")


def test_an_existing_job_is_not_replaced(run, shop):
    before = Path("job.toml").read_text()
    assert "File exists" in run("inspect", "orders.csv", "--job", "job.toml", status=2).err
    assert Path("job.toml").read_text() == before

import pytest

from basket import BasketError
from basket.jobs.job_file import read_job

START = 'model = "m"\n[source]\nfiles = "orders.csv"\n'


def job_of(folder, text):
    (folder / "job.toml").write_text(text)
    return read_job(folder / "job.toml")


def test_paths_start_at_the_file_and_variables_are_filled_in(tmp_path, monkeypatch):
    monkeypatch.setenv("DAY", "monday")
    monkeypatch.setenv("PASSWORD", "p@ss/word")
    job = job_of(
        tmp_path,
        START.replace("orders", "${DAY}")
        + "[read]\nsince = 2025-03-01\n[build]\nmin_count = 4\n[evaluate]\nk = 3\n"
        + '[export]\noutput = "postgresql://me:${PASSWORD}@127.0.0.1/shop"\nfilters = { category = "Tea" }',
    )
    assert job.source.files == (str(tmp_path / "monday.csv"),)
    assert (job.read.since, job.evaluate.min_count, job.evaluate.k) == ("2025-03-01", 4, 3)
    assert job.export[0].output == "postgresql://me:p%40ss%2Fword@127.0.0.1/shop"
    assert job.export[0].filters.category == ("Tea",)
    assert "word" not in repr(job)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (START + "[build]\nmin_suport = 0.1", r"\[build\].*did you mean 'min_support'"),
        (START + "[read]\nmin_count = 3", r"min_count belongs in \[build\]"),
        (START + "keep = 3", "above the first section"),
        (START + "[gate]", "did you mean 'gates'"),
        (START + "[gates]\nmax_drop = 20", "share from 0 to 1"),
        (START + '[build]\ndepth = "deep"', "depth is wrong"),
        (START + "[[export]]\nk = 3", "output is missing"),
        (START + '[[export]]\noutput = "t"\nfilters = { max_prize = 3 }', "did you mean 'max_price'"),
        (START + 'query = "SELECT 1"', "either files, or database and query"),
        (START + '[read]\nwhere = "store=${STORE}"', "takes no variable"),
        (START.replace("orders.csv", "${NOT_SET_ANYWHERE}"), "NOT_SET_ANYWHERE is not set"),
        ("threads = 0\n" + START, "threads is 0"),
        ("read = 3\n" + START, "one section"),
        ('[source]\nfiles = "a"', "No model folder"),
        (START + '[study]\noutput = "s"', "move model to a job of its own"),
        ("model = ", "line 1|end of document"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    with pytest.raises(BasketError, match=message):
        job_of(tmp_path, text)

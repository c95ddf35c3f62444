"""The jobs for PostgreSQL and object stores run in tests/jobs, and the container's in test_dockerfile.py."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import basket

CHECKOUT = Path(__file__).parents[2]


def test_the_cron_line_runs_the_nightly_job_as_it_is(tmp_path):
    home = tmp_path / "basket"
    for name in ("pipelines", "data"):
        shutil.copytree(CHECKOUT / name, home / name, ignore=shutil.ignore_patterns("out"))
    (home / ".venv").mkdir()
    (home / ".venv" / "bin").symlink_to(Path(sys.executable).parent)
    command = (home / "pipelines" / "crontab").read_text().partition("\n30 3 * * * ")[2]
    environment = os.environ | {"HOME": str(tmp_path), "PATH": "/usr/bin:/bin"}
    night = subprocess.run(["sh", "-c", command], env=environment, cwd="/", capture_output=True, text=True)

    assert night.returncode == 0, night.stderr
    assert " INFO " not in night.stdout + night.stderr
    out = home / "pipelines" / "out"
    assert {path.name for path in out.iterdir()} == {
        "model",
        "tables",
        "shop.db",
        "report.html",
        "evaluation.csv",
    }
    assert "ndcg" in basket.load(out / "model").version.tables["evaluation"].columns

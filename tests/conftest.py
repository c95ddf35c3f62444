"""Fixtures for all tests. Outside data lives beside the checkout, in `../shared`."""

import logging
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import quote

import pytest
from hypothesis import settings

from basket.cli import main

_PASSWORD = "s3cret/p@ss"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    folder = Path(os.environ.get("BASKET_SHARED", Path(__file__).parents[2] / "shared"))
    if not (folder / "data").is_dir():
        pytest.skip("the public data sets are not in ../shared")
    return folder


@pytest.fixture(scope="session")
def cli():
    """Run the real command, and return the finished process."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "basket", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, timeout=300, **options)

    return run


@pytest.fixture
def run(capsys, monkeypatch):
    """The command in this process, which saves a second of imports each time."""
    log = logging.getLogger("basket")
    level = log.level
    monkeypatch.setattr(log, "propagate", log.propagate)

    def run(*arguments, status=0):
        monkeypatch.setattr(log, "handlers", [])
        monkeypatch.setattr(sys, "argv", ["basket", *map(str, arguments)])
        try:
            code = main()
        except SystemExit as ended:
            code = ended.code
        out, err = capsys.readouterr()
        assert (code or 0) == status, err
        return SimpleNamespace(out=out, err=err)

    yield run
    log.setLevel(level)


@pytest.fixture(scope="session")
def postgres_server():
    """The URL of a new PostgreSQL server on loopback, without a database's name."""
    if not (found := sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))):
        pytest.skip("Debian's package postgresql is not installed")
    user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "password").write_text(_PASSWORD)
        Path(folder, "password").chmod(0o644)
        if user:
            shutil.chown(folder, user)

        def call(program, *arguments):
            command = [found[-1].with_name(program), "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        call("initdb", "-Ushop", "-Ascram-sha-256", "--pwfile=password", "-EUTF8", "--no-locale", "--no-sync")
        options = f"-h 127.0.0.1 -p {port} -c unix_socket_directories= -c fsync=off"
        call("pg_ctl", "start", "-l", "log", "-o", options)
        try:
            yield f"postgresql://shop:{quote(_PASSWORD, safe='')}@127.0.0.1:{port}"
        finally:
            call("pg_ctl", "stop", "-m", "immediate")


def pytest_sessionfinish(session):
    """With BASKET_NO_SKIPS set, as in CI, a skipped test fails the run."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("BASKET_NO_SKIPS") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED

"""The Dockerfile's steps without Docker: each stage is a folder, and the last runs as the image's user.

To save minutes, dependencies are linked from this environment, not downloaded.
"""

import json
import os
import re
import shlex
import shutil
import socket
import stat
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest

CHECKOUT = Path(__file__).parents[2]
PYTHON = f"python3.{sys.version_info.minor}"
SYSTEM_PYTHON = Path("/usr/bin", PYTHON)  # any user may run it, unlike one in a home folder


class Image:
    """Paths in the image lie under `root`. A finished stage is moved aside, for COPY --from."""

    def __init__(self, home):
        self.home, self.root, self.stage = home, home / "root", None
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.facts = {}
        for line in (CHECKOUT / "Dockerfile").read_text().splitlines():
            verb, _, rest = line.partition(" ")
            if verb in ("FROM", "ENV", "WORKDIR", "COPY", "RUN"):
                getattr(self, f"_{verb.lower()}")(rest)
            else:
                self.facts[verb] = rest

    def local(self, text):
        text = re.sub(r"(?<![\w/.])(?=/(opt|var|src|trial|data|orders)\b)", str(self.root), text)
        return re.sub(r"\b8000\b", str(self.port), text).replace("0.0.0.0", "127.0.0.1")

    def start(self, command, **options):
        uid, gid = map(int, self.facts["USER"].split(":"))
        assert uid != 0
        user = {"user": uid, "group": gid, "extra_groups": []} if os.geteuid() == 0 else {}
        return subprocess.Popen(command, cwd=self.folder, env=self.environment, text=True, **user, **options)

    def command(self, verb):
        return json.loads(self.local(self.facts[verb][self.facts[verb].index("[") :]))

    def _from(self, rest):
        if self.stage:
            self.root.rename(self.home / self.stage)
        self.stage, self.folder = rest.split()[-1], self.root
        self.root.mkdir()
        self.environment = {"PATH": "/usr/bin:/bin", "HOME": str(self.root / "no-home")}

    def _env(self, rest):
        rest = self.local(rest).replace("$PATH", self.environment["PATH"])
        self.environment |= dict(pair.split("=") for pair in rest.split())

    def _workdir(self, rest):
        self.folder = Path(self.local(rest))
        self.folder.mkdir(exist_ok=True)

    def _copy(self, rest):
        flags = dict(re.findall(r"--(\w+)=(\S+)", rest))
        *sources, target = (word for word in rest.split() if not word.startswith("--"))
        origin, target = (
            self.home / flags["from"] if "from" in flags else CHECKOUT,
            self.folder / self.local(target),
        )
        for source in sources:
            if "from" not in flags:
                assert f"!{source}\n" in (CHECKOUT / ".dockerignore").read_text()
            if (path := origin / source.lstrip("/")).is_file():
                shutil.copy(path, target)
            else:
                ignored = None if "from" in flags else shutil.ignore_patterns("__pycache__")
                shutil.copytree(path, target, symlinks=True, ignore=ignored)
        if "chown" in flags and os.geteuid() == 0:
            subprocess.run(["chown", "-R", flags["chown"], target], check=True)

    def _run(self, rest):
        makes_environment = rest.startswith("python -m venv")
        command = self.local(rest).replace("python -m venv", f"{SYSTEM_PYTHON} -m venv --without-pip")
        command = command.replace("pip install", "python -m pip install --no-index --no-build-isolation")
        done = subprocess.run(
            command, shell=True, cwd=self.folder, env=self.environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        if makes_environment:
            self._lend(Path(shlex.split(command)[-1], "lib", PYTHON, "site-packages"))

    def _lend(self, packages):
        lent = self.home / "dependencies"
        lent.mkdir()
        left_out = re.compile(r"basket\b|pyspark|.*\.pth$")
        installed = Path(sysconfig.get_path("purelib"))
        paths = [path for path in installed.iterdir() if not left_out.match(path.name)]
        if all(folder.stat().st_mode & stat.S_IXOTH for folder in installed.parents):
            for path in paths:
                (lent / path.name).symlink_to(path)
        elif subprocess.run(["cp", "-al", *paths, lent], capture_output=True).returncode:
            subprocess.run(["cp", "-an", *paths, lent], check=True)
        (packages / "dependencies.pth").write_text(str(lent))


@pytest.fixture
def image():
    if not SYSTEM_PYTHON.exists():
        pytest.skip(f"Debian's {PYTHON} is not installed")
    with tempfile.TemporaryDirectory() as home:
        Path(home).chmod(0o755)
        image = Image(Path(home))
        subprocess.run(["chmod", "-R", "a-w", image.root / "opt"], check=True)
        yield image


def test_the_image_runs_the_job_without_compiling_and_then_serves_it(image):
    shutil.copytree(CHECKOUT / "data", image.root / "orders")
    job = image.root / "job.toml"
    job.write_text(image.local((CHECKOUT / "pipelines" / "container.toml").read_text()))
    entry = image.command("ENTRYPOINT")
    assert image.start(["touch", image.root / "opt/basket/written"], stderr=subprocess.DEVNULL).wait() != 0

    night = image.start([*entry, "run", job], stderr=subprocess.PIPE)
    log = night.communicate()[1]
    assert night.returncode == 0, log
    assert "Compiling" not in log

    def is_healthy():
        return image.start(image.command("HEALTHCHECK"), stderr=subprocess.DEVNULL).wait() == 0

    assert not is_healthy()
    with image.start([*entry, *image.command("CMD")]) as service:
        try:
            deadline = time.monotonic() + 60
            while not is_healthy():
                assert service.poll() is None
                assert time.monotonic() < deadline
                time.sleep(0.3)
            url = f"http://127.0.0.1:{image.port}/v1/also-bought?item=COF-1008"
            with build_opener(ProxyHandler({})).open(url) as reply:
                assert json.load(reply)["model"] in log
        finally:
            service.terminate()

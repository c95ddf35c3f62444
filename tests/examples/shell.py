"""Runs `sh` blocks. `basket` runs in this process, which saves a second of imports each time."""

import io
import logging
import os
import re
import shlex
import subprocess
import sys
import time
import tomllib
from contextlib import ExitStack, redirect_stderr, redirect_stdout
from pathlib import Path
from unittest.mock import patch

from basket.cli import main
from tests.examples.pages import ROOT

# The tests run in what these steps made, so only the extras that they name are checked.
_SETS_UP = re.compile(r"python3 -m venv |source \.venv/|(\.venv/bin/)?(pip install|pytest) ")
_BASKET = re.compile(r"((?:\w+=\S+ )*)(?:\.venv/bin/)?basket (.*)", re.DOTALL)
# Whichever host an example names, the request goes to the page's own service.
_CURL = 'curl() {{ command curl -sS --fail-with-body --noproxy "*" --connect-to "::{address}" "$@"; }}; '


def commands_of(text):
    """Each command of a block. One may go on over lines, in quotes or after a backslash."""
    pending = ""
    for line in text.splitlines(keepends=True):
        pending += line
        try:
            words = shlex.split(pending, comments=True)
        except ValueError:
            continue
        if not pending.endswith("\\\n"):
            yield from pending.replace("\\\n", "").strip().split(" && ") if words else ()
            pending = ""
    assert not pending, f"A quote is left open in {pending}"


def basket_call(command):
    """The variables and arguments of a command that calls basket; else None."""
    if not (found := _BASKET.fullmatch(command)):
        return None
    variables, arguments = (shlex.split(os.path.expandvars(part), comments=True) for part in found.groups())
    return dict(each.split("=", 1) for each in variables), [word for word in arguments if word != "&"]


def run_basket(*arguments):
    log = logging.getLogger("basket")
    out, err = io.TextIOWrapper(io.BytesIO(), "utf-8"), io.StringIO()
    with (
        patch.object(sys, "argv", ["basket", *arguments]),
        patch.multiple(log, handlers=[], propagate=log.propagate),
        redirect_stdout(out),
        redirect_stderr(err),
        ExitStack() as finally_,
    ):
        finally_.callback(log.setLevel, log.level)
        try:
            main()
        except SystemExit as ended:
            assert not ended.code, err.getvalue()
    assert not re.search("does not know|Not in the model", err.getvalue()), err.getvalue()


class Shell:
    """One page's terminal. A service runs until the page starts another, or ends."""

    def __init__(self):
        self._service = self._address = None

    def run(self, command):
        if _SETS_UP.match(command):
            _check_extras(command)
        elif call := basket_call(command):
            variables, arguments = call
            with patch.dict(os.environ, variables):
                self._serve(*arguments) if arguments[0] == "serve" else run_basket(*arguments)
        elif exported := re.match(r"export (\w+)=", command):
            os.environ[exported[1]] = _bash(f"{command}\nprintf %s ${exported[1]}")
        elif re.search(r"\bcurl ", command):
            if self._service is None:
                self._serve("serve", "my-model")
            reply = _bash(_CURL.format(address=self._address) + command)
            assert not re.search(r'"unknown": ?\[[^]]', reply), reply
        else:
            _bash(command)

    def close(self):
        if self._service is not None:
            self._service.terminate()
            self._service.wait(30)
            self._service = None

    def _serve(self, *arguments):
        """On loopback and a free port, whatever the example says."""
        self.close()
        flags = re.sub(r" --(host|port)[ =]\S+", "", shlex.join(arguments))
        log = Path("service.log")
        with log.open("w") as file:
            command = [sys.executable, "-m", "basket", *shlex.split(flags), "--port", "0"]
            self._service = subprocess.Popen(command, stdout=file, stderr=file)
        deadline = time.monotonic() + 60
        while not self._is_ready(log):
            assert self._service.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)

    def _is_ready(self, log):
        if not (found := re.search(r"at http://(\S+)", log.read_text())):
            return False
        self._address = found[1]
        probe = _CURL.format(address=self._address) + "curl localhost/health/ready"
        return subprocess.run(["bash", "-c", probe], capture_output=True).returncode == 0


def _bash(command):
    done = subprocess.run(
        ["bash", "-eo", "pipefail", "-c", command], capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def _check_extras(command):
    known = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    for extras in re.findall(r"\[(.*?)\]", command):
        assert set(extras.split(",")) <= set(known)

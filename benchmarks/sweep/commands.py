"""Times a whole process, from its start to its exit."""

import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from benchmarks.sweep.case import Run
from benchmarks.sweep.inputs import Inputs

# A child inherits its parent's peak memory, so a bare interpreter starts it.
_STOPWATCH = """
import os, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(f"\\n{time.perf_counter() - started} {usage.ru_maxrss / 1024}")
sys.exit(bool(status))
"""


class Command:
    """The arguments of `python`. They name a shop's file as `<orders.csv`, a copy of its model as `<<model`,
    and a result as `>rules.csv`; `{item}`, `{customer}` and `{out}`, the folder of results, are filled in."""

    def __init__(self, arguments: str, interface: str = "cli") -> None:
        self.words, self.interface = shlex.split(arguments), interface

    def measure(self, shop: dict[str, Inputs]) -> list[Run]:
        return [self._run(shop[size]) for size in ("small", "large")]

    def _run(self, shop: Inputs) -> Run:
        shutil.rmtree(shop.output(""))
        arguments = [sys.executable, *(_filled_in(word, shop) for word in self.words)]
        done = subprocess.run([sys.executable, "-S", "-c", _STOPWATCH, *arguments], capture_output=True)
        if done.returncode:
            raise ChildProcessError(done.stderr.decode()[-400:])
        if b"Compiling" in done.stderr:
            return self._run(shop)
        seconds, peak = map(float, done.stdout.splitlines()[-1].split())
        return Run(
            seconds, peak, sum(path.read_bytes().count(b"\n") for path in shop.output("").rglob("*.csv"))
        )


def command(arguments: str) -> Command:
    return Command(f"-m basket {arguments}")


def script(name: str, arguments: str) -> Command:
    return Command(f"{shlex.quote(str(Path(__file__).parent / 'scripts' / name))} {arguments}", "script")


def _filled_in(word: str, shop: Inputs) -> str:
    if word.startswith("<<"):
        return str(shutil.copytree(shop.file(word[2:]), shop.output(word[2:])))
    if word.startswith("<"):
        return str(shop.file(word[1:]))
    if word.startswith(">"):
        return str(shop.output(word[1:]))
    return word.format(**shop.questions()[0]._asdict(), out=shop.output(""))

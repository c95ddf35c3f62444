"""Time every feature through each interface, at two sizes, beside its fastest peer or a floor.

    python -m benchmarks.sweep [NAME ...] [--keep FOLDER] [--shop SHOP] [--list]

A case runs if its name, such as `python/rules` or `http/cart`, holds any NAME. It needs Linux.
"""

import argparse
import tempfile
from functools import cache
from pathlib import Path

from benchmarks.sweep.case import Case, Run, Timed
from benchmarks.sweep.cases import CASES
from benchmarks.sweep.inputs import SIZES, Inputs
from benchmarks.sweep.invented import SHAPES
from benchmarks.sweep.requests import SERVERS
from benchmarks.sweep.results import HEADING, Result, summary


def sweep(cases: list[Case], root: Path) -> list[Result]:
    """Print each case as it ends. One that fails is named, and has no result."""

    @cache  # many cases stand beside the same floor
    def measured(timed: Timed, shop: str) -> list[Run]:
        return timed.measure({size: Inputs(root, shop, size) for size in SIZES})

    results = []
    print(HEADING, flush=True)
    for case in cases:
        try:
            results.append(
                Result(case, measured(case.ours, case.shop), measured(case.beside.timed, case.shop))
            )
            print(results[-1], flush=True)
        except ChildProcessError as error:
            print(f"{case.name:33}FAILED: {error}", flush=True)
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", default=[""])
    parser.add_argument("--keep", type=Path, help="folder in which inputs and models stay for the next run")
    parser.add_argument("--shop", choices=SHAPES, help="run the cases on this shop, not each on its own")
    parser.add_argument("--list", action="store_true", help="name the cases, and run none")
    asked = parser.parse_args()
    cases = [case for case in CASES if any(name in case.name for name in asked.names)]
    cases = [case._replace(shop=asked.shop or case.shop) for case in cases]
    if not cases:
        parser.error("no case has such a name; --list shows them")
    if asked.list:
        print("\n".join(f"{case.name:33}{case.shop:8}{case.beside.name}" for case in cases))
        return
    with tempfile.TemporaryDirectory() as scratch, SERVERS:
        results = sweep(cases, (asked.keep or Path(scratch)).resolve())
    print(summary(results))
    if len(results) < len(cases):
        raise SystemExit(f"{len(cases) - len(results)} cases failed.")


if __name__ == "__main__":
    main()

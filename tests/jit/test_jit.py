import pickle
import subprocess
import sys
from types import ModuleType
from typing import NamedTuple

import numpy as np
import pytest
from numba.core.errors import NumbaError

from basket.jit import decorators as jit
from basket.jit.decorators import kernel, step
from basket.mining.search.descent import search_tasks

FORMULA = """
from basket.jit.decorators import step
SCALE = {scale}
@step
def formula(x):
    return SCALE * x {rest}
"""
KERNEL = """
from basket.jit.decorators import kernel
@kernel
def answer(x):
    return formulas.formula(x) + OFFSET
"""


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(jit, "_say_compiling", lambda: None)
    return tmp_path


def run(scale=1, rest="", offset=0, remark=""):
    """As a new process would: the answer for 5, and whether it took compiling."""
    formulas = ModuleType("formulas")
    exec(remark + FORMULA.format(scale=scale, rest=rest), vars(formulas))
    names = {"formulas": formulas, "OFFSET": offset, "__name__": "user"}
    exec(KERNEL, names)
    return names["answer"](5), names["answer"].was_compiled


def test_only_an_edit_to_code_or_constants_that_a_kernel_reaches_compiles_it_again():
    assert [run(), run(), run(remark="# moved down a line\n")] == [(5, True), (5, False), (5, False)]
    assert [run(rest="+ 1"), run(rest="- 1"), run(rest="+ 2")] == [(6, True), (4, True), (7, True)]
    assert [run(scale=2), run(offset=3)] == [(10, True), (8, True)]


@pytest.mark.parametrize("length", [0, 200])
def test_a_damaged_file_is_replaced(cache, length):
    run()
    (file,) = cache.iterdir()
    file.write_bytes(file.read_bytes()[:length])
    assert [run(), run()] == [(5, True), (5, False)]


def test_kernels_run_with_no_folder_to_write_to(cache, monkeypatch):
    (cache / "file").touch()
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(cache / "file" / "folder"))
    assert [run(), run()] == [(5, True), (5, True)]


class Terms(NamedTuple):
    values: np.ndarray
    factors: tuple[float, int]
    negated: bool


@step
def triangle(n: int) -> int:
    return n + triangle(n - 1) if n else 0


def weigh(terms: Terms, out: np.ndarray) -> int:
    for row in range(len(out)):
        out[row] = terms.values[row, 1] * terms.factors[0] * (-1 if terms.negated else 1)
    return triangle(terms.factors[1])


def test_arguments_arrive_whole_and_their_widths_cause_no_second_compilation(cache):
    compiled, values, out = kernel(weigh), np.arange(6, dtype=np.int16).reshape(3, 2), np.zeros(3)
    assert compiled(Terms(values, (0.5, 4), False), out) == 10
    assert out.tolist() == [0.5, 1.5, 2.5]
    values.flags.writeable = False
    assert compiled(Terms(values, (np.float32(2), np.uint8(3)), np.True_), out) == 6
    assert out.tolist() == [-2, -6, -10]
    assert len(list(cache.iterdir())) == 1
    compiled(Terms(values[::-1], (1.0, 0), False), out)
    assert out.tolist() == [5, 3, 1]


def test_a_kernel_that_raises_or_allocates_is_an_error():
    @kernel
    def steps(size: int) -> int:
        return len(range(0, 10, size))

    @kernel
    def allocates(size: int) -> int:
        return len(np.zeros(size))

    assert steps(5) == 2
    with pytest.raises(RuntimeError, match="steps raised"):
        steps(0)
    with pytest.raises(NumbaError, match="zeros"):
        allocates(3)


def test_a_kernel_travels_by_name():
    assert pickle.loads(pickle.dumps(search_tasks)) is search_tasks


def test_a_later_process_neither_says_that_it_compiles_nor_imports_numba():
    script = (
        "import sys; from basket.measures.fisher import log_tails;"
        "print(log_tails(3, 3, 3, 6).round(6), 'numba' in sys.modules)"
    )
    first, second = (
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True) for _ in range(2)
    )
    assert (first.stdout, "Compiling" in first.stderr) == ("-2.995732 True\n", True)
    assert (second.stdout, second.stderr) == ("-2.995732 False\n", "")

import os
import pickle
import subprocess
import sys
from typing import NamedTuple

import numpy as np
import pytest

from basket.jit.decorators import kernel, step
from basket.mining.search.descent import search_tasks

FORMULAS = """
from basket.jit.decorators import inline, step
SCALE = {scale}
@inline
def formula(x):
    return SCALE * triangle(x) {rest}
@step
def triangle(n: int) -> int:
    return n + triangle(n - 1) if n else 0
"""
KERNELS = """
import sys, formulas
from basket.jit.decorators import kernel
@kernel
def answer(x):
    return formulas.formula(x)
assert "numba" not in sys.modules
"""


@pytest.fixture
def run(tmp_path):
    """In a new process: a kernel's answer for 2, and whether the process said that it compiles."""
    (tmp_path / "kernels.py").write_text(KERNELS)

    def run(scale=1, rest="", remark="", **variables):
        (tmp_path / "formulas.py").write_text(remark + FORMULAS.format(scale=scale, rest=rest))
        done = subprocess.run(
            [sys.executable, "-B", "-c", "import kernels; print(kernels.answer(2))"],
            cwd=tmp_path,
            env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")} | variables,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return int(done.stdout), "Compiling" in done.stderr

    return run


def test_an_edit_to_code_or_constants_in_another_file_compiles_a_kernel_again(run):
    assert [run(), run(remark="# moved down a line\n")] == [(3, True), (3, False)]
    assert [run(rest="+ 1"), run(scale=2)] == [(4, True), (6, True)]


def test_a_damaged_file_is_replaced(run, tmp_path):
    run()
    for pattern, length in (("*.nbc", 200), ("*.nbi", 0)):
        (file,) = tmp_path.rglob(pattern)
        file.write_bytes(file.read_bytes()[:length])
        assert run() == (3, True)
    assert run() == (3, False)


@pytest.mark.skipif(sys.platform != "linux", reason="the user's cache folder is named as on Linux")
def test_a_read_only_install_uses_the_users_cache_or_none(run, tmp_path):
    (tmp_path / "__pycache__").touch()  # not even root can write into a file
    home = {"NUMBA_CACHE_DIR": "", "XDG_CACHE_HOME": str(tmp_path / "home")}
    assert [run(**home), run(**home)] == [(3, True), (3, False)]
    assert run(**home | {"XDG_CACHE_HOME": str(tmp_path / "__pycache__")}) == (3, True)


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


def test_arguments_arrive_whole_and_their_widths_cause_no_second_compilation():
    compiled, values, out = kernel(weigh), np.arange(6, dtype=np.int16).reshape(3, 2), np.zeros(3)
    assert compiled(Terms(values, (0.5, 4), False), out) == 10
    assert out.tolist() == [0.5, 1.5, 2.5]
    values.flags.writeable = False
    assert compiled(Terms(values, (np.float32(2), np.uint8(3)), np.True_), out) == 6
    assert out.tolist() == [-2, -6, -10]
    assert len(compiled._compiled) == 1
    compiled(Terms(values[::-1], (1.0, 0), False), out)
    assert out.tolist() == [5, 3, 1]


def test_a_kernel_travels_by_name():
    assert pickle.loads(pickle.dumps(search_tasks)) is search_tasks

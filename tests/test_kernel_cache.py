import shutil
import subprocess
import sys
from pathlib import Path

import basket

KERNEL = """
from basket.formula import formula
from basket.native.jit import kernel, step

step(formula)

@kernel
def answer(x):
    return formula(x)
"""


def test_a_kernel_compiles_once_and_again_after_an_edit_to_a_formula_in_another_file(tmp_path):
    package = tmp_path / "basket"
    shutil.copytree(Path(basket.__file__).parent / "native", package / "native")
    (package / "__init__.py").touch()
    (package / "user.py").write_text(KERNEL)

    def run(formula):
        (package / "formula.py").write_text(f"def formula(x):\n    return {formula}\n")
        command = [sys.executable, "-B", "-c", "from basket.user import answer; print(answer(5))"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
        return int(done.stdout), "Compiling" in done.stderr

    assert [run("x + 1"), run("x + 1"), run("x + 2")] == [(6, True), (6, False), (7, True)]

"""How kernels are called, cached and compiled ahead."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from scenes import run_python

import mattekit
from mattekit.runtime.ahead import usual_kernels
from mattekit.runtime.compiler import kernel

KERNEL = """
from mattekit.middle import doubled
from mattekit.runtime.compiler import kernel

@kernel
def answer() -> int:
    return doubled()
"""
MIDDLE = """
from mattekit import (
    bottom,
)
from mattekit.runtime.compiler import subroutine

@subroutine
def doubled():
    return 2 * bottom.VALUE
"""


@pytest.fixture
def answer(tmp_path):
    """The answer of a kernel in a package of its own, and whether numba was needed for it."""
    package = tmp_path / "mattekit"
    shutil.copytree(Path(mattekit.__file__).parent / "runtime", package / "runtime")
    for name in ("errors.py", "messages.py"):
        shutil.copy(Path(mattekit.__file__).with_name(name), package)
    for name, source in {"__init__": "", "top": KERNEL, "middle": MIDDLE}.items():
        (package / f"{name}.py").write_text(source)

    def run(value, meanwhile="pass"):
        (package / "bottom.py").write_text(f"VALUE = {value}")
        script = f"import sys; from mattekit.top import answer; {meanwhile}; print(answer(), 'numba' in sys.modules)"
        return run_python(script, tmp_path, env=os.environ | {"NUMBA_CACHE_DIR": ""}).stdout.strip()

    return run


def test_an_upgrade_that_changes_only_an_imported_file_is_noticed(answer):
    assert [answer(value) for value in (1, 1, 21)] == ["2 True", "2 False", "42 True"]


def test_a_process_that_outlives_an_upgrade_leaves_no_stale_kernel(answer):
    upgrade = "import pathlib; pathlib.Path('mattekit/bottom.py').write_text('VALUE = 21')"
    assert [answer(1, upgrade), answer(21)] == ["2 True", "42 True"]


def test_a_damaged_kernel_is_compiled_again(answer, tmp_path):
    answer(1)
    [cached] = (tmp_path / "mattekit/__pycache__").glob("*.kernel")
    cached.write_bytes(cached.read_bytes()[:-100])
    assert answer(1) == "2 True"


@kernel
def weighted_sum(values, weight, step) -> float:
    result = 0.0
    for i in range(0, len(values), step):
        result += weight * min(max(values[i, 1], 2), 9)
    return result


@pytest.mark.parametrize(
    ("values", "weight"),
    [
        (np.arange(12.0).reshape(4, 3), -2),
        (np.arange(24, dtype=np.uint8).reshape(4, 6)[::-1, ::2], np.float32(0.5)),
    ],
)
def test_arguments_arrive_with_their_own_types_and_strides(values, weight):
    assert weighted_sum(values, weight, np.int32(1)) == weight * values[:, 1].clip(2, 9).sum()


def test_what_a_kernel_cannot_do_is_raised():
    with pytest.raises(RuntimeError, match="weighted_sum"):
        weighted_sum(np.zeros((4, 3)), 1, np.int32(0))
    with pytest.raises(TypeError, match="not list"):
        weighted_sum([], 1, 1)
    with pytest.raises(TypeError, match="byte order"):
        weighted_sum(np.zeros((4, 3), np.dtype(float).newbyteorder()), 1, 1)


def test_the_usual_kernels_are_those_of_a_cutout():
    script = """
import mattekit
from mattekit.runtime.compiler import linked_kernels
mattekit.set_threads(1)
mattekit.cutout("photo.png", mask="mask.png")
print(*linked_kernels(), sep="\\n")
"""
    used = run_python(script, Path(__file__).parents[2] / "examples").stdout
    assert used.splitlines() == usual_kernels(), f"runtime/usual_kernels.txt should read:\n{used}"


def test_helpers_compile_what_follows_a_missing_kernel(tmp_path):
    script = """
import sys, threading, mattekit
from mattekit.runtime.ahead import enlist_helpers, usual_kernels
mattekit.set_threads(2)
enlist_helpers(usual_kernels()[-2])
[helper] = [thread for thread in threading.enumerate() if thread.daemon]
helper.join()
print("numba" in sys.modules)
"""
    result = run_python(script, tmp_path, env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)})
    [cached] = (tmp_path / "mattekit").iterdir()
    assert result.stdout == "False\n"
    assert usual_kernels()[-1].split()[0].endswith(cached.name.rsplit(".", 2)[0])

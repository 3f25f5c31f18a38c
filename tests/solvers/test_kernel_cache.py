"""A kernel is compiled again when any source that it depends on changes, and only then."""

import shutil
from pathlib import Path

from scenes import run_python

import mattekit

KERNEL = """
from mattekit.middle import doubled
from mattekit.runtime.compiler import kernel

@kernel
def answer():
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


def test_an_upgrade_that_changes_only_an_imported_file_is_noticed(tmp_path):
    package = tmp_path / "mattekit"
    shutil.copytree(Path(mattekit.__file__).parent / "runtime", package / "runtime")
    for name, source in {"__init__": "", "top": KERNEL, "middle": MIDDLE}.items():
        (package / f"{name}.py").write_text(source)
    script = "from mattekit.top import answer; print(answer(), sum(answer.stats.cache_hits.values()))"
    results = []
    for value in (1, 1, 21):
        (package / "bottom.py").write_text(f"VALUE = {value}")
        results.append(run_python(script, tmp_path).stdout)
    assert results == ["2 0\n", "2 1\n", "42 0\n"]

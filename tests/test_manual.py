"""The manual's Python examples run, and its links lead somewhere."""

import doctest
import inspect
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import mattekit

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for example in examples(page):
        exec(compile(example, page.name, "exec"), names)
    assert (tmp_path / "photo.png").read_bytes() == (ROOT / "examples/photo.png").read_bytes()


PUBLIC = [getattr(module, name) for module in (mattekit, mattekit.metrics) for name in module.__all__]
FUNCTIONS = [*filter(inspect.isfunction, PUBLIC), mattekit.notices.listening]


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.__name__)
def test_each_public_function_explains_its_arguments_and_has_an_example_that_runs(
    function, tmp_path, monkeypatch
):
    shutil.copytree(ROOT / "examples", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    text = inspect.getdoc(function)
    assert [name for name in inspect.signature(function).parameters if name not in text] == []
    example = doctest.DocTestParser().get_doctest(
        text, {"mattekit": mattekit, "np": np, function.__name__: function}, function.__name__, None, 0
    )
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted and not failed


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        assert not anchor or anchor in anchors(path), f"{target}#{anchor}"

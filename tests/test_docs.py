"""The manual's examples run."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PAGES.remove(ROOT / "docs" / "tutorial.md")  # it needs files and a shell: see test_tutorial.py
NEEDS_INTEROP = {"dlpack.md", "ecosystem.md", "dask.md"}  # see interop/test_interop_docs.py


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def case(page):
    needs_kp = any(re.search(r"^import kp$", example, re.MULTILINE) for example in examples(page))
    return pytest.param(page, id=page.name, marks=[pytest.mark.kompute] * needs_kp)


def run_examples(page):
    source = "\n".join(examples(page))
    assert "assert " in source
    exec(compile(source, page.name, "exec"), {})


@pytest.mark.parametrize(
    "page", [case(page) for page in PAGES if examples(page) and page.name not in NEEDS_INTEROP]
)
def test_examples_run_and_their_assertions_hold(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_examples(page)

"""The manual's examples run."""

import re

import pytest
from manual import NEEDS_INTEROP, PAGES, ROOT, examples, run_examples


def case(page):
    needs_kp = any(re.search(r"^import kp$", example, re.MULTILINE) for example in examples(page))
    return pytest.param(page, id=page.name, marks=[pytest.mark.kompute] * needs_kp)


@pytest.mark.parametrize(
    "page", [case(page) for page in PAGES if examples(page) and page.name not in NEEDS_INTEROP]
)
def test_examples_run_and_their_assertions_hold(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_examples(page)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_pages_that_the_code_names_exist():
    named = {
        page
        for folder in ("vkt", "shaders", "tools", "benchmarks", "examples", "tests")
        for path in (ROOT / folder).rglob("*")
        if path.suffix in {".py", ".glsl", ".comp", ".sh", ".txt"}
        for page in re.findall(r"docs/[\w-]+\.md", path.read_text("utf-8"))
    }
    assert "docs/kernels.md" in named
    assert [page for page in named if not (ROOT / page).exists()] == []

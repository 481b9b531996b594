"""The pages of the manual, and their examples."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PAGES.remove(ROOT / "docs" / "tutorial.md")  # it needs files and a shell: see test_tutorial.py
NEEDS_INTEROP = {"interop.md"}  # see interop/libraries/test_interop_docs.py


def examples(page, kind="python"):
    return re.findall(rf"^```{kind}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def run_examples(page):
    source = "\n".join(examples(page))
    assert "assert " in source
    exec(compile(source, page.name, "exec"), {})

"""The manual's examples that need other libraries run."""

import pytest
from test_docs import NEEDS_INTEROP, PAGES, run_examples


@pytest.mark.parametrize(
    "page", [page for page in PAGES if page.name in NEEDS_INTEROP], ids=lambda page: page.name
)
def test_examples_run_and_their_assertions_hold(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_examples(page)

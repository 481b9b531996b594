"""The examples that need other libraries run, in the manual and in docstrings."""

import sys

import pytest
from docstrings import run_doctest, with_examples
from helpers import run
from manual import NEEDS_INTEROP, PAGES, ROOT, examples, run_examples
from public_api import faults, public_names


@pytest.mark.parametrize(
    "page", [page for page in PAGES if page.name in NEEDS_INTEROP], ids=lambda page: page.name
)
def test_examples_run_and_their_assertions_hold(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_examples(page)


def test_the_cluster_example_runs_as_a_script(tmp_path):
    (source,) = examples(ROOT / "docs" / "interop.md", "py")
    script = tmp_path / "script.py"
    script.write_text(source.replace("100_000", "6000"))  # 40 GB would take minutes
    result = run(sys.executable, script, env={"DASK_TEMPORARY_DIRECTORY": tmp_path})
    assert result.returncode == 0, result.stderr
    assert float(result.stdout) == 6000**2


@pytest.mark.parametrize(("path", "value"), with_examples("vkt.dask"))
def test_docstring_examples_give_the_output_that_they_show(path, value, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_doctest(path, value)


def test_each_name_in_vkt_dask_has_its_arguments_result_and_example():
    names = public_names("vkt.dask").items()
    assert [f"{path} {fault}" for path, value in names for fault in faults(path, value)] == []

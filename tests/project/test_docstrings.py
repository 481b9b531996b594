"""Docstrings are the reference. Those of vkt.dask are tested in test_interop_docs.py."""

import pytest
from docstrings import run_doctest, with_examples
from public_api import MODULES, faults, public_names

WITHOUT_DASK = [module for module in MODULES if module != "vkt.dask"]


@pytest.mark.parametrize(("path", "value"), with_examples(*WITHOUT_DASK))
def test_examples_give_the_output_that_they_show(path, value, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_doctest(path, value)


@pytest.mark.parametrize("module", WITHOUT_DASK)
def test_each_public_name_has_its_arguments_result_and_example(module):
    names = public_names(module).items()
    assert [f"{path} {fault}" for path, value in names for fault in faults(path, value)] == []


def test_a_docstring_that_lacks_them_is_found():
    def bare(x) -> int:
        """Return something."""

    lacks = ["does not describe `x`", "does not describe its result", "has no example"]
    assert list(faults("vkt.bare", bare)) == lacks


def test_an_example_with_wrong_output_fails():
    def wrong():
        """>>> vkt.arange(2).tolist()
        [1, 2]
        """

    with pytest.raises(AssertionError, match=r"Got:\s+\[0, 1\]"):
        run_doctest("wrong", wrong)

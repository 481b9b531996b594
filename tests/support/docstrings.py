"""The examples in the docstrings of public names."""

import doctest

import numpy as np
import pytest
from public_api import docstring, public_names

import vkt


def distinct(module):
    """An alias, or a method that is a function of the namespace, comes only once."""
    paths = {}
    for path, value in sorted(public_names(module).items(), key=lambda item: item[0].count(".")):
        paths.setdefault(id(value), (path, value))
    return paths.values()


def with_examples(*modules):
    return [
        pytest.param(path, value, id=path, marks=[pytest.mark.kompute] * (module == "vkt.kompute"))
        for module in modules
        for path, value in distinct(module)
        if ">>>" in docstring(value)
    ]


def run_doctest(path, value):
    names = {"np": np, "vkt": vkt, "__name__": "__main__"}
    test = doctest.DocTestParser().get_doctest(docstring(value), names, path, None, None)
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    report = []
    result = doctest.DocTestRunner(verbose=False, optionflags=flags).run(test, out=report.append)
    assert result.attempted
    assert not result.failed, "".join(report)

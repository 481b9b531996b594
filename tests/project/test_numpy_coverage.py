"""vkt has each of NumPy's names, or says what to use."""

import re

import numpy as np
import pytest
from helpers import run_python
from numpy_names import PAGE, page

import vkt
from vkt._interop.absent import ABSENT


def test_the_page_of_names_is_current():
    text = PAGE.read_text("utf-8")
    if not np.__version__.startswith(re.search(r"NumPy (\d+\.\d+)", text)[1] + "."):
        pytest.skip("the page lists the names of another NumPy")
    assert text == page(), "run tools/numpy_names.py"


def test_more_functions_than_cupys_354():
    found = re.search(r"\| Functions \| \d+ \| (\d+)", PAGE.read_text("utf-8"))
    assert int(found[1]) > 354


def test_no_reason_is_stale():
    assert [name for name in ABSENT if hasattr(vkt, name)] == []


@pytest.mark.parametrize(
    ("name", "cure"),
    [("ma", "nanmean"), ("matrix", "2-D tensors"), ("NaN", "use nan"), ("float_", "use float64")],
)
def test_a_missing_name_says_what_to_use(name, cure):
    with pytest.raises(AttributeError, match=cure):
        getattr(vkt, name)


def test_the_long_tail_loads_on_first_use_even_under_jit():
    source = """
        import sys, warnings, vkt
        warnings.simplefilter("error")
        lazy = "vkt.fft", "vkt.linalg", "vkt.random", "vkt._numpy.on_demand", "opt_einsum"
        print(any(name in sys.modules for name in lazy))

        def f(x):
            print("traced")
            middle = vkt.linalg.norm(vkt.median(x))
            return vkt.einsum("i,i,i->i", x, x, vkt.fft.fftshift(x)) + middle

        jitted = vkt.jit(f)
        for _ in range(3):
            result = jitted(vkt.asarray([1.0, 3.0]))
        print(result.tolist() == [5, 11], "pad" in dir(vkt), "fft" in vkt.__all__)
    """
    assert run_python(source).split() == ["False", "traced", "True", "True", "True"]

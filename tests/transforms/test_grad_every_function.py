"""Each row of tests/support/operations.py has the gradient that NumPy's values show."""

import warnings
from functools import partial

import numpy as np
import pytest
from finite_differences import check_gradient, inexact_leaves, sample
from helpers import FULL_SWEEP, confirm_absent
from numpy2 import numpy2
from operations import CALLS, lookup, run

import vkt

# The decompositions and transforms are costly, and have tests of their own.
COSTLY = "linalg.", "fft.", "roots", "polyfit"
# These repeat the steps of the functions that they are named after, with more shaders.
VARIANTS = "nanmedian", "nanpercentile", "nanquantile", "histogram2d", "histogramdd"
NAMES = [name for name in CALLS if FULL_SWEEP or not name.startswith(COSTLY + VARIANTS)]
# These read one triangle. As in PyTorch, their gradient is that among Hermitian matrices.
HERMITIAN = {"linalg.cholesky", "linalg.eigh", "linalg.eigvalsh"}
# The rest of the functions take values between 0 and 1.
ABOVE_ONE = {"acosh", "arccosh"}
# NumPy gives these complex numbers, and vkt refuses them.
REAL_ONLY = {"histogram", "histogram2d", "histogram_bin_edges", "histogramdd"}

pytestmark = pytest.mark.filterwarnings(
    "ignore::RuntimeWarning", "ignore:.*discards the imaginary", "ignore:.*row_stack"
)


def evaluated(name, xp, single, a, b):
    """`single` takes the place of float32 in the row."""
    if name in HERMITIAN:
        a[..., :3] = a[..., :3] + a[..., :3].swapaxes(1, 2).conj()
    return run(name, xp, a, b, float32=single)


def arguments(name, dtype, rng):
    return [sample(rng, (2, 3, 5), dtype) + (name in ABOVE_ONE) for _ in "ab"]


def gives_floats(name, dtype):
    """Else it refuses such arguments, or its results are indices, bools, text and the like."""
    if not lookup(numpy2, name) or (dtype == "c16" and name in REAL_ONLY):
        return False
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            hosts = arguments(name, dtype, np.random.default_rng(0))
            result = evaluated(name, numpy2, np.float64, *hosts)
    except TypeError:
        return False
    return bool(inexact_leaves(result))


def check(rng, name, dtype):
    function = partial(evaluated, name, vkt, np.float32 if dtype == "f4" else np.float64)
    oracle = partial(evaluated, name, numpy2, np.float64)
    check_gradient(rng, function, arguments(name, dtype, rng), dtype, oracle)


@pytest.mark.parametrize("name", [name for name in NAMES if gives_floats(name, "f4")])
def test_in_single_precision(rng, name):
    check(rng, name, "f4")


@pytest.mark.parametrize(
    ("name", "dtype"),
    [
        (name, dtype)
        for name in NAMES[:: 1 if FULL_SWEEP else 400]
        for dtype in ("f8", "c16")
        if gives_floats(name, dtype)
    ],
)
def test_in_double_precision(rng, name, dtype):
    if not confirm_absent(vkt.device(), dtype):
        check(rng, name, dtype)


def test_a_function_that_runs_on_the_host_is_refused():
    with pytest.raises(vkt.Error, match="stop_gradient"):
        vkt.grad(lambda x: vkt.vectorize(abs)(x).sum())(vkt.ones(2))

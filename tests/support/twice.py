"""Evaluates an expression twice: with NumPy on arrays, and with vkt on tensors."""

import ast
import warnings

import numpy as np
import pytest
from helpers import FULL_SWEEP, assert_same, confirm_absent

import vkt

MODES = ["mixed", "double"] if FULL_SWEEP else ["mixed"]
_SINGLE = {"float64": "f4", "complex128": "c8"}


def lines(text):
    return [line.strip() for line in text.splitlines() if line.strip()]


def check(source, arrays, mode="mixed", ulps=8):
    """vkt's results or exception are NumPy's. In `source`, `xp` is either module."""
    if mode == "double":
        if confirm_absent(vkt.device(), "f8"):
            return
        wider = {"float32": "f8", "complex64": "c16"}
        arrays = {name: x.astype(wider.get(x.dtype.name, x.dtype)) for name, x in arrays.items()}
    constants = {"np": np, "nan": np.nan, "inf": np.inf}
    with vkt.precision(mode):
        ours = constants | {name: vkt.asarray(x) for name, x in arrays.items()} | {"xp": vkt}
        theirs = constants | {name: x.copy() for name, x in arrays.items()} | {"xp": np}
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                expected = eval(source, theirs)
        except (ArithmeticError, IndexError, RuntimeError, TypeError, ValueError) as error:
            assert not isinstance(ast.parse(source, mode="eval").body, ast.Tuple), "it hides others"
            with pytest.raises(type(error)):
                eval(source, ours)
        else:
            _compare(eval(source, ours), expected, mode, ulps)


def _compare(actual, expected, mode, ulps):
    if isinstance(expected, (tuple, list)):
        for pair in zip(actual, expected, strict=True):
            _compare(*pair, mode, ulps)
    elif not isinstance(actual, vkt.vTensor):
        assert not isinstance(expected, np.ndarray)
        assert actual == expected
    elif (expected := np.asarray(expected)).dtype.kind in "fc":
        dtype = _SINGLE.get(expected.dtype.name) if mode == "mixed" else None
        assert (actual.shape, actual.dtype) == (expected.shape, dtype or expected.dtype)
        tolerance = ulps * np.finfo(actual.dtype).eps
        scale = np.abs(expected[np.isfinite(expected)]).max(initial=0)
        np.testing.assert_allclose(actual.numpy(), expected, tolerance, tolerance * scale)
    else:
        assert_same(actual, expected)

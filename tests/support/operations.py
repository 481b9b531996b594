"""The table of operations: a call of every function of the namespace, in NumPy's terms.

tests/numpy/test_every_function.py runs each row through the checks that every function owes, and
fails if a function has no row in rows/. A ufunc gets its row by itself.
"""

from functools import partial
from importlib import import_module
from operator import attrgetter
from pkgutil import iter_modules
from types import SimpleNamespace

import numpy as np
import rows
from helpers import assert_same
from numpy2 import numpy2

import vkt
from vkt._numpy import registry

dir(vkt)  # loads every chapter


def lookup(module, name):
    """The function with a name such as "sum" or "linalg.solve", or None."""
    try:
        return attrgetter(name)(module)
    except AttributeError:
        return None


_TABLES = [import_module(f"rows.{each.name}") for each in iter_modules(rows.__path__)]
_SUBMODULES = [name for name in ("fft", "linalg", "emath") if hasattr(vkt, name)]
FUNCTIONS = registry.FUNCTIONS | {
    f"{module}.{name}": lookup(vkt, f"{module}.{name}")
    for module in _SUBMODULES
    for name in getattr(vkt, module).__all__
    if name.islower()
}
_TWINS = {name: lookup(np, name) or lookup(numpy2, name) for name in FUNCTIONS}
UFUNCS = [name for name, twin in _TWINS.items() if isinstance(twin, np.ufunc)]

CALLS = {name: f"{name}(*(a, b)[:{_TWINS[name].nin}])" for name in UFUNCS}
WAITING, CHECKING, NOT_DISPATCHED, ULPS = set(), set(), set(), {}
for _table in _TABLES:
    CALLS |= _table.CALLS
    WAITING |= getattr(_table, "WAITING", set())
    CHECKING |= getattr(_table, "CHECKING", set())
    NOT_DISPATCHED |= getattr(_table, "NOT_DISPATCHED", set())
    ULPS |= getattr(_table, "ULPS", {})

_TAKE_LIKE = {"arange", "array", "asanyarray", "asarray", "ascontiguousarray", "empty", "eye"}
_TAKE_LIKE |= {"full", "identity", "ones", "zeros"}
_TAKE_LIKE |= {"asfortranarray", "fromfunction", "require", "tri"}
THROUGH_NUMPY = [name for name in CALLS if lookup(np, name) and name not in NOT_DISPATCHED]


def run(name, xp, a, b, **replaced):
    """Evaluates a row with the functions of the module `xp`."""
    names = dict(vars(xp))
    for path, function in replaced.items():
        module, _, member = path.rpartition(".")
        if module:
            path, function = module, SimpleNamespace(**vars(names[module]) | {member: function})
        names[path] = function
    return eval(CALLS[name], names | {"a": a, "b": b})


def through_numpy(name, a, b):
    """Evaluates a row on tensors, with NumPy's own function in the place of vkt's."""
    function = lookup(np, name)
    if name in _TAKE_LIKE:
        function = partial(function, like=a)
    return run(name, vkt, a, b, **{name: function})


def on_host(value):
    if isinstance(value, (tuple, list)):
        return [on_host(each) for each in value]
    return value.numpy() if isinstance(value, vkt.vTensor) else value


def compare(actual, expected, ulps=5):
    """Integers are exact and floats close. vkt gives single precision where NumPy gives double."""
    if isinstance(expected, (tuple, list)):
        for pair in zip(actual, expected, strict=True):
            compare(*pair, ulps)
    elif not isinstance(actual, vkt.vTensor):
        assert actual == expected
    elif np.asarray(expected).dtype.kind in "fc":
        single = {"float64": "f4", "complex128": "c8"}.get(expected.dtype.name, expected.dtype)
        expected = expected.astype(single)
        tolerance = ulps * np.finfo(expected.dtype).eps
        assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
        np.testing.assert_allclose(actual.numpy(), expected, tolerance, tolerance)
    else:
        assert_same(actual, expected)

"""Runs a line of NumPy code under NumPy and under vkt, and compares what comes out."""

import math
import warnings

import numpy as np
import pytest
from numpy2 import NUMPY_2, numpy2
from operations import compare, on_host

import vkt

_VALUES = np.array([3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9, 3, 2, 3, 8, 4, 6, 2, 6, 4], "i8")
# `i` is for integers and `z` for complex numbers.
HOSTS = {
    "s": np.array(2, "f4"),
    "v": _VALUES[:5].astype("f4"),
    "m": _VALUES[:12].reshape(3, 4).astype("f4"),
    "t": _VALUES.reshape(2, 3, 4).astype("f4"),
    "i": _VALUES[:5],
    "im": _VALUES[:12].reshape(3, 4),
    "z": (_VALUES[:3] + 1j * _VALUES[3:6]).astype("c8"),
}


def lines(text):
    """Parameters from lines of code, which go on where the next is indented further.

    The comment `NumPy 2` marks one that 1.26 cannot judge.
    """
    joined = text.replace("\n" + 8 * " ", " ")
    found = [line.strip() for line in joined.splitlines() if line.strip()]
    needs = pytest.mark.numpy2("this behaviour")
    return [pytest.param(line, id=line, marks=[needs] * ("# NumPy 2" in line)) for line in found]


def evaluated(line, xp, **more):
    """The value of the last of some statements, with `np` standing for the module `xp`."""
    names = {name: xp.array(host) for name, host in HOSTS.items() if name in line}
    names |= {"np": xp, "numpy": np, "math": math, **more}
    *statements, result = line.split("; ")
    exec("\n".join(statements), names)
    return eval(result, names)


def _by_numpy(line, **more):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return evaluated(line, numpy2, **more)


def _as_numpy_2_gives(value):
    """NumPy 1's default integer has 32 bits on Windows."""
    if isinstance(value, (tuple, list)):
        return [_as_numpy_2_gives(each) for each in value]
    narrow = not NUMPY_2 and getattr(value, "dtype", None) == np.dtype("l")
    return value.astype("i8") if narrow else value


def check_line(line, ulps=8, **more):
    __tracebackhide__ = True
    compare(evaluated(line, vkt, **more), _as_numpy_2_gives(_by_numpy(line, **more)), ulps)


def check_refused(line):
    """The line's comment has words of vkt's message. The error's class is NumPy's."""
    __tracebackhide__ = True
    with pytest.raises((ValueError, TypeError, LookupError)) as expected:
        _by_numpy(line)
    kind = next(each for each in expected.type.__mro__ if each.__module__ == "builtins")
    with pytest.raises(kind, match=line.partition("  # ")[2].removeprefix("NumPy 2: ")):
        on_host([evaluated(line, vkt), vkt.synchronize()])

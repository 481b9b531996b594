"""Compares a result with NumPy's, and says where they differ."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._dtypes import Array, kind_of
from .._interop.ulps import float_info as float_info


class MismatchError(Exception):
    """A result is not the expected one."""


def assert_same(actual: Any, expected: Any, what: str, operands: Sequence[Array] = ()) -> None:
    """Demand the same shape, dtype and bits. `operands` are element-wise, for the message."""
    got, wanted = _on_host(actual, expected, what)
    bits = f"u{min(got.itemsize, 8)}"
    wrong = got.ravel().view(bits) != wanted.ravel().view(bits)
    if got.itemsize > 8:
        wrong = wrong.reshape(-1, 2).any(axis=1)
    _report(wrong, got, wanted, what, operands)


def assert_close(
    actual: Any,
    expected: Any,
    what: str,
    operands: Sequence[Array] = (),
    *,
    ulps: Any = 0,
    scale: Any = 0,
    signed_zeros: bool = True,
) -> None:
    """Compare floats by the rules of docs/accuracy.md, and all else bit for bit.

    Any NaN is as good as another, and a subnormal may be flushed. An ulp is that of the expected
    modulus, or of `scale` if that is larger.
    """
    if kind_of(expected.dtype) not in "fc":
        assert_same(actual, expected, what, operands)
        return
    got, wanted = _on_host(actual, expected, what)
    info = float_info(wanted.dtype)
    with np.errstate(all="ignore"):
        a, b = (each.astype("c16" if each.dtype.kind == "c" else "f8") for each in (got, wanted))
        size = np.maximum(np.maximum(abs(b), scale), float(info.tiny))
        bound = ulps * np.ldexp(float(info.eps), np.frexp(size)[1] - 1)
        right = np.ones(b.shape, bool)
        for x, y in (a.real, b.real), (a.imag, b.imag):
            flushed = (x == 0) & (abs(y) < float(info.tiny))
            near = (x == y) | np.isnan(x) & np.isnan(y) | (abs(x - y) <= bound) | flushed
            flipped = (x == 0) & (y == 0) & (np.signbit(x) != np.signbit(y))
            right &= near & ~(flipped & signed_zeros)
    _report(~right, got, wanted, what, operands)


def assert_within(actual: Any, expected: Array, what: str, bound: Any) -> None:
    """Demand that no element is further off than `bound`. A NaN always is."""
    got, wanted = _on_host(actual, expected, what)
    _report(~(abs(got - wanted) <= bound), got, wanted, what, ())


def _on_host(actual: Any, expected: Any, what: str) -> tuple[Array, Array]:
    wanted = np.asarray(expected)
    # Before the download, since a shape that a faulty device computed may be huge.
    if (actual.shape, actual.dtype) != (wanted.shape, wanted.dtype):
        raise MismatchError(
            f"{what} has shape {actual.shape} and dtype {actual.dtype}, "
            f"not {wanted.shape} and {wanted.dtype}"
        )
    return np.asarray(actual), wanted


def _report(wrong: Any, got: Array, wanted: Array, what: str, operands: Sequence[Array]) -> None:
    if not wrong.any():
        return
    index = tuple(map(int, np.unravel_index(wrong.argmax(), wanted.shape)))
    values = str(got[index]), str(wanted[index])
    if values[0] == values[1]:  # two NaNs
        first, second = (f"0x{np.asarray(a[index]).tobytes()[::-1].hex()}" for a in (got, wanted))
        values = first, second
    given = f" for {', '.join(str(each[index]) for each in operands)}" if operands else ""
    raise MismatchError(
        f"{what}: {np.count_nonzero(wrong)} of {wanted.size} elements are wrong; "
        f"at {list(index)} it gave {values[0]}{given}, not {values[1]}"
    )

"""Convolution."""

from __future__ import annotations

from typing import Any, Literal

from .._tensor.tensor import vTensor
from .arguments import Value, cast
from .common_dtype import as_common, widened
from .creation import empty, zeros
from .linear_algebra import matmul
from .manipulation import atleast_1d
from .registry import export

Mode = Literal["valid", "same", "full"]
_MODES = ("valid", "same", "full")


@export
def convolve(a: Value, v: Value, mode: Mode = "full") -> vTensor:
    """Return the discrete convolution of two vectors.

    It adds up the products themselves, so integers are exact. For two long vectors of floats a
    product of Fourier transforms is faster.

    Args:
        a: A vector.
        v: Another.
        mode: `"full"` gives every shift at which they overlap, `"same"` the middle ones, as many
            as the longer vector has elements, and `"valid"` those at which they overlap wholly.

    Returns:
        A vector of their common dtype.

    Examples:
        >>> vkt.convolve(vkt.asarray([1, 2, 3]), [1, 10])
        vTensor([ 1, 12, 23, 30], dtype=int64)
    """
    a, v = _vectors("convolve", *atleast_1d(*as_common([a, v])))
    return _convolved(a, v, mode, late=False)


@export
def correlate(a: Value, v: Value, mode: Mode = "valid") -> vTensor:
    """Return the cross-correlation of two vectors: for each `k`, the sum of `a[n + k] conj(v[n])`.

    Args:
        a: A vector.
        v: Another.
        mode: Which shifts to give, as for `convolve`.

    Returns:
        A vector of their common dtype.

    Examples:
        >>> vkt.correlate(vkt.asarray([1, 2, 3]), [1, 10])
        vTensor([21, 32], dtype=int64)
    """
    a, v = _vectors("correlate", *as_common([a, v]))
    return _convolved(a, (v.conj() if v.dtype.kind == "c" else v)[::-1], mode, late=a.size < v.size)


def _vectors(name: str, a: vTensor, v: vTensor) -> tuple[vTensor, vTensor]:
    if a.ndim != 1 or v.ndim != 1 or not a.size or not v.size:
        raise ValueError(f"{name} takes two vectors with elements, not shapes {a.shape}, {v.shape}")
    return a, v


def _convolved(a: vTensor, v: vTensor, mode: Any, *, late: bool) -> vTensor:
    """With `late`, a "same" result that cannot be centred starts one element later."""
    mode = _MODES[mode] if mode in (0, 1, 2) else mode
    if mode not in _MODES:
        raise ValueError(f"mode must be 'valid', 'same' or 'full', not {mode!r}")
    dtype = a.dtype
    signal, kernel = map(widened, (a, v) if a.size >= v.size else (v, a))
    overhang, whole = kernel.size - 1, signal.size - kernel.size + 1
    before = {"valid": 0, "same": (overhang + (not late)) // 2, "full": overhang}[mode]
    after = overhang - before if mode == "same" else before

    result = empty(before + whole + after, signal.dtype, device=a.device)
    windows = signal.contiguous().as_strided((whole, kernel.size), (1, 1))
    matmul(windows, kernel[::-1].contiguous(), out=result[before : before + whole])
    if before or after:
        head, tail = _partial_overlaps(signal, kernel, overhang)
        result[:before] = head[overhang - before :]
        result[before + whole :] = tail[::-1][:after]
    return cast(result, dtype)


def _partial_overlaps(signal: vTensor, kernel: vTensor, count: int) -> vTensor:
    """Return two rows: the first elements of the full convolution, and the last ones backwards.

    Each is a product with a triangular Toeplitz matrix. Filling that up with zeros would spread a
    NaN or an infinity to sums that it has no part in. So the triangle is cut into squares of sides
    1, 2, 4 and so on, and those of one side make one matrix product.
    """
    size = 1 << (count - 1).bit_length()
    a, v = zeros((2, 2, size), signal.dtype, device=signal.device)
    for ends, vector in (a, signal), (v, kernel):
        ends[0, :count], ends[1, :count] = vector[:count], vector[::-1][:count]
    sums = v * a[:, :1]
    for side in (1 << level for level in range(size.bit_length() - 1)):
        square = a[:, 1:].as_strided((2, side, side), (size, 1, 1))[:, ::-1]
        later = sums.reshape(2, -1, 2, side)[:, :, 1]
        later += v.reshape(2, -1, 2, side)[:, :, 0] @ square
    return sums[:, :count]

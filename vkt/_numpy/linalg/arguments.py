"""What the functions of `vkt.linalg` share in reading their arguments."""

from __future__ import annotations

import sys
from typing import Any

from numpy.linalg import LinAlgError as LinAlgError

from ..._dtypes import float32
from ..._primitives.inputs import device_of
from ..._promotion import floating, result_type
from ..._tensor.copies import joined
from ..._tensor.tensor import vTensor
from ..arguments import as_tensor, cast, promotes_as
from ..creation import asarray
from ..registry import Function

NAMES: list[str] = []


def public(function: Function) -> Function:
    """Make a function or a class `vkt.linalg.<name>`, as `@export` makes one `vkt.<name>`."""
    NAMES.append(function.__name__)
    vars(sys.modules[function.__module__]).setdefault("__all__", []).append(function.__name__)
    return function


def as_inexact(function: str, *values: Any) -> list[vTensor]:
    """Return values as tensors of the dtype that LAPACK's kind of work is done in.

    That is float32, float64, complex64 or complex128. Each integer operand counts as the default
    float. A tensor that has the dtype is returned as it is, so do not write into the results.
    """
    values = tuple(joined(values))
    for value in values:
        check_numbers(value, function)
    device = device_of(*values)
    dtype = result_type(float32, *(floating(promotes_as(value)) for value in values))
    return [
        cast(x, dtype) if isinstance(x, vTensor) else asarray(x, dtype, device=device)
        for x in values
    ]


def check_numbers(value: Any, function: str) -> None:
    """Refuse what `as_tensor` refuses, but upload nothing."""
    if value is None or isinstance(value, (vTensor, str, bytes, dict, set)):
        as_tensor(value, function)


def as_matrices(a: Any, function: str, *, square: bool = False) -> vTensor:
    """Return a matrix or a stack of them, in the dtype that `as_inexact` gives."""
    [x] = as_inexact(function, a)
    check_matrices(x, square=square)
    return x


def check_matrices(x: vTensor, *, square: bool = False, stacked: bool = True) -> None:
    """Raise NumPy's errors, unless the last two axes are those of a matrix."""
    if x.ndim < 2 or (x.ndim > 2 and not stacked):
        least = "at least " * stacked
        raise LinAlgError(f"{x.ndim}-dimensional array given. Array must be {least}two-dimensional")
    if square and x.shape[-2] != x.shape[-1]:
        raise LinAlgError(f"Last 2 dimensions of the array must be square, not {x.shape[-2:]}")


def conjugate(x: vTensor) -> vTensor:
    """Return the conjugates, which for real numbers are `x` itself."""
    return x.conj() if x.dtype.kind == "c" else x


def adjoint(x: vTensor) -> vTensor:
    """Return the conjugate transposes. Those of real matrices are a view."""
    return conjugate(x).mT

"""The derivatives of products. A factor's cotangent is one more contraction, over other axes."""

from __future__ import annotations

from ...._dtypes import DType
from ...._layout.geometry import Geometry, Sizes
from ...._numpy.arguments import cast
from ...._numpy.linear_algebra import summed_product
from ...._primitives.contraction import contract
from ...._promotion import result_type
from ...._tensor.tensor import vTensor
from ..registry import defvjp


def _of_a(
    g: vTensor,
    b: vTensor,
    inner: int,
    conjugate: bool,
    a_shape: Sizes,
    a_strides: Sizes,
    a_dtype: DType,
) -> vTensor:
    cotangent = _of_factor(g, b, inner, a_shape, a_strides, a_dtype)
    return cotangent.conj() if conjugate else cotangent


def _of_b(
    g: vTensor,
    a: vTensor,
    inner: int,
    conjugate: bool,
    b_shape: Sizes,
    b_strides: Sizes,
    b_dtype: DType,
) -> vTensor:
    return _of_factor(g, a.conj() if conjugate else a, inner, b_shape, b_strides, b_dtype)


def _of_factor(
    g: vTensor, other: vTensor, inner: int, shape: Sizes, strides: Sizes, dtype: DType
) -> vTensor:
    wide = cast(g, result_type(g.dtype, dtype))._operand  # `out` may have been narrower
    sizes, steps, offset, packing = wide.geometry
    spread = wide.seen_as(Geometry(sizes + (1,) * inner, steps + (0,) * inner, offset, packing))
    return summed_product(spread, other._operand, shape, strides)


defvjp(contract, a=_of_a, b=_of_b)

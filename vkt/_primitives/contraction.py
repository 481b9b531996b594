"""Sums of products, of which every matrix and tensor product is one."""

from __future__ import annotations

from functools import lru_cache

from .._kernels.elementwise import ops
from .._kernels.elementwise.evaluation import evaluate, expression_of, resolve
from .._kernels.matmul import contraction
from .._layout.views import broadcast_sizes
from .._promotion import check_same_kind, result_type
from .._storage.operand import Operand, scratch
from .._tracing.tape import primitive

_broadcast_sizes = lru_cache(256)(broadcast_sizes)


@primitive(writes="out")
def contract(
    name: str, a: Operand, b: Operand, inner: int, out: Operand | None, *, conjugate: bool = False
) -> Operand:
    """Return the sums of `a * b`, or of `conj(a) * b`, over the last `inner` axes of both.

    Their other axes broadcast, and their dtypes promote. `out` may overlap them. Errors speak of
    the function `name`.
    """
    sizes = _broadcast_sizes(a.geometry.sizes, b.geometry.sizes)
    sizes, dtype = sizes[: len(sizes) - inner], result_type(a.dtype, b.dtype)
    if out is None:
        out = scratch(a, sizes, dtype)
    elif out.geometry.sizes == sizes:
        check_same_kind(name, dtype, out.dtype)
    else:
        raise ValueError(
            f"{name}: the output has shape {out.geometry.sizes}, and the result {sizes}"
        )
    if inner:
        contraction.contract(out, a, b, inner, conjugate=conjugate)
    else:
        dtypes = [a.dtype, b.dtype]
        product = expression_of(ops.multiply, resolve(ops.multiply, dtypes), dtypes, out.dtype)
        evaluate(product, out, a, b)
    return out

"""The derivatives of the op table's rows."""

from __future__ import annotations

from ...._numpy.searching import where
from ...._primitives import ops
from ..registry import defop

defop(ops.add, lambda g: g, lambda g: g)
defop(ops.subtract, lambda g: g, lambda g: -g)
defop(ops.negative, lambda g: -g)
defop(ops.multiply, lambda g, b: g * b, lambda g, a: g * a)
defop(ops.square, lambda g, a: g * (2 * a))
defop(ops.exp, lambda g, result: g * result)
defop(ops.floor, None)
defop(ops.where, None, lambda g, a: where(a, g, 0), lambda g, a: where(a, 0, g))

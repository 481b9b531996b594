"""What the element-wise functions have in common."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np

from ..._dtypes import Array
from ..._kernels.elementwise.ops import Op
from ..._tensor.elementwise import apply
from ..._tensor.tensor import vTensor, wrap

Value: TypeAlias = "vTensor | Array | np.generic | complex | list[Any] | tuple[Any, ...]"


def call(op: Op, arguments: tuple[Value, ...], out: vTensor | None) -> vTensor:
    result = apply(op, arguments, out)
    return wrap(result) if out is None else out

"""The scalar type of a shader that is written once for real and complex matrices."""

from __future__ import annotations

from ..._dtypes import DType, part_of


def scalar_lines(dtype: DType) -> list[str]:
    """Return the GLSL that defines VALUE, REAL and their arithmetic; see scalar.glsl."""
    return [
        f"#define SCALAR_WORDS {part_of(dtype).itemsize // 4}",
        f"#define IS_COMPLEX {int(dtype.kind == 'c')}",
        '#include "linalg/scalar.glsl"',
    ]

"""The derivatives of copies, casts and fills."""

from __future__ import annotations

from ...._numpy.matrices import tril, triu
from ...._numpy.searching import where
from ...._primitives.copying import contiguous, copy, fill, masked_copy, upload
from ...._primitives.creation import triangle
from ..registry import defvjp

defvjp(copy, source=lambda g: g)
defvjp(contiguous, source=lambda g: g)
defvjp(fill)
defvjp(upload)
defvjp(
    masked_copy,
    kept=lambda g, mask: where(mask, 0, g),
    source=lambda g, mask: where(mask, g, 0),
)
defvjp(triangle, source=lambda g, k, upper: triu(g, k) if upper else tril(g, k))

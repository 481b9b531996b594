"""The precision mode, which says when a float has double precision."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal, TypeAlias, get_args

Mode: TypeAlias = Literal["mixed", "double", "single"]


def _checked(mode: object, source: str) -> Mode:
    for known in get_args(Mode):
        if isinstance(mode, str) and mode == known:
            return known  # type: ignore[no-any-return]
    raise ValueError(f"{source} is 'mixed', 'double' or 'single', not {mode!r}")


_of_process = _checked(os.environ.get("VKT_PRECISION") or "mixed", "VKT_PRECISION")
_of_block: ContextVar[Mode | None] = ContextVar("vkt.precision", default=None)


def current_mode() -> Mode:
    return _of_block.get() or _of_process


def set_precision(mode: Mode) -> None:
    """Set the precision mode of the whole process, in the place of `VKT_PRECISION`'s.

    | mode | Python's floats, and floats made from integers | float64 arrays, and `dtype=float` |
    |---|---|---|
    | `"mixed"`, the default | float32 | float64, or an error where the device has none |
    | `"double"` | float64, as in NumPy | the same |
    | `"single"` | float32 | become float32, and complex128 becomes complex64 |

    Tensors that exist already keep their dtypes.

    Args:
        mode: One of those three.

    Examples:
        >>> vkt.set_precision("single")
        >>> vkt.zeros(3, dtype=float).dtype.name
        'float32'
        >>> vkt.set_precision("mixed")
    """
    global _of_process
    _of_process = _checked(mode, "the precision mode")


@contextmanager
def precision(mode: Mode) -> Iterator[None]:
    """Use a precision mode in a `with` block, for this thread or asyncio task alone.

    Args:
        mode: `"mixed"`, `"double"` or `"single"`, as for `set_precision`.

    Returns:
        A context manager, which can decorate a function too.

    Examples:
        >>> with vkt.precision("single"):
        ...     vkt.asarray(np.ones(2, np.float64))
        vTensor([1., 1.], dtype=float32)
    """
    token = _of_block.set(_checked(mode, "the precision mode"))
    try:
        yield
    finally:
        _of_block.reset(token)

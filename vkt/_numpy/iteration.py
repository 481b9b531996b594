"""Iteration over elements."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import prod
from typing import Any

import numpy as np

from .._layout.views import broadcast_sizes
from .._tensor.tensor import vTensor
from .arguments import as_tensors, check_option, unsupported
from .manipulation import broadcast_to

__all__ = ["nditer"]

_FLAGS = {"multi_index", "c_index", "f_index", "zerosize_ok", "refs_ok", "reduce_ok"}


class nditer:
    """Visits each element of some tensors, as a 0-d view. Writing to the view changes the tensor.

    Each step is Python's, and each value that is read waits for the device, so it is slow.

    Args:
        op: A tensor, or a sequence of tensors that broadcast together.
        flags: Any of "multi_index", "c_index" and "f_index". "external_loop" is not supported.
        op_flags: Accepted, and ignored: every view can be written.
        op_dtypes: Must be None.
        order: "F" varies the first index fastest, and "C" the last. "A" is "F" if all the tensors
            are column-major.

    Differences from NumPy:
        Order "K" is "A", and does not follow other strides.

    Examples:
        >>> t = vkt.zeros((2, 2))
        >>> it = vkt.nditer(t, flags=["multi_index"], op_flags=["readwrite"])
        >>> for element in it:
        ...     element[...] = sum(it.multi_index)
        >>> t.tolist()
        [[0.0, 1.0], [1.0, 2.0]]
    """

    def __init__(
        self,
        op: Any,
        flags: Sequence[str] | None = None,
        op_flags: Any = None,
        op_dtypes: None = None,
        order: str = "K",
    ) -> None:
        for flag in set(flags or ()) - _FLAGS:
            raise unsupported("nditer", "flags", flag)
        check_option("nditer", "op_dtypes", op_dtypes)
        check_option("nditer", "order", order, "K", "C", "A", "F")
        tensors = as_tensors(op if isinstance(op, (list, tuple)) else [op])
        self.shape = broadcast_sizes(*(x.shape for x in tensors))
        self._views = [broadcast_to(x, self.shape) for x in tensors]
        by_columns = order != "C" and all(
            x.flags.f_contiguous and x.shape in (self.shape, ()) for x in tensors
        )
        self._order: Any = "F" if order == "F" or by_columns else "C"
        self._index_order: Any = "F" if "f_index" in (flags or ()) else "C"
        self.operands, self.itersize = tuple(tensors), prod(self.shape)
        self.reset()

    def reset(self) -> None:
        """Go back to the first element.

        Examples:
            >>> it = vkt.nditer(vkt.zeros(2))
            >>> it.iternext(), it.reset(), it.index
            (True, None, 0)
        """
        self._position, self._started = 0, False

    @property
    def value(self) -> Any:
        """The current element, or a tuple with that of each tensor."""
        elements = tuple(view[self.multi_index] for view in self._views)
        return elements if len(elements) > 1 else elements[0]

    @property
    def finished(self) -> bool:
        """Whether the iterator is past the last element."""
        return self._position >= self.itersize

    @property
    def multi_index(self) -> tuple[int, ...]:
        """The current element's index along each axis."""
        if self.finished:
            raise ValueError("the iterator is past the end")
        return tuple(map(int, np.unravel_index(self._position, self.shape, self._order)))

    @property
    def index(self) -> int:
        """The current element's flat index: column-major with "f_index", and else row-major."""
        return int(np.ravel_multi_index(self.multi_index, self.shape, order=self._index_order))

    def iternext(self) -> bool:
        """Go to the next element.

        Returns:
            Whether there is one.

        Examples:
            >>> vkt.nditer(vkt.zeros(1)).iternext()
            False
        """
        self._position += 1
        return not self.finished

    def __getitem__(self, operand: int) -> vTensor:
        return self._views[operand][self.multi_index]

    def __setitem__(self, operand: int, value: Any) -> None:
        self[operand][...] = value

    def __iter__(self) -> Iterator[Any]:
        return self

    def __next__(self) -> Any:
        self._position += self._started
        self._started = True
        if self.finished:
            raise StopIteration
        return self.value

    def __enter__(self) -> nditer:
        return self

    def __exit__(self, *_: object) -> None:
        """Views write through, so there is nothing to copy back."""

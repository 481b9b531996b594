"""Functional programming.

`vectorize` is the one function whose work runs on the host, since that work is the user's Python.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from functools import update_wrapper
from itertools import product
from typing import Any, TypeAlias

import numpy as np

from .._dtypes import DOUBLES, DType, default_complex, default_float
from .._layout.geometry import Sizes
from .._layout.views import broadcast_sizes
from .._primitives.inputs import device_of
from .._tensor.copies import joined
from .._tensor.tensor import vTensor
from .arguments import as_tensors
from .creation import asarray, empty
from .manipulation import broadcast_to

__all__ = ["vectorize"]

_Call: TypeAlias = "Callable[[Iterable[Any]], tuple[Any, ...]]"
_CORES = r"\((?:\w+(?:,\w+)*)?\)(?:,\((?:\w+(?:,\w+)*)?\))*"


class vectorize:
    """Make a Python function of numbers take tensors, which broadcast.

    As in NumPy, Python calls the function once for each element, so it may use `if` and `math`.
    That runs on the host: a call downloads its arguments, which waits and so fails under `jit`, and
    uploads the results. For work on the device, use `where`, `select` or an `ElementwiseKernel`.

    With a `signature` the function gets views on the device, and nothing is downloaded.

    Args:
        pyfunc: The function. Without it this is a decorator that takes the other options.
        otypes: The dtype of each result. By default it is that of the first call's.
        doc: The docstring; by default the function's.
        excluded: The positions and keywords of arguments that are passed on unchanged.
        cache: Spare the first element a second call, which finds the dtypes.
        signature: The axes that the function itself takes and gives, such as `"(m,n),(n)->(m)"`.

    Examples:
        >>> collatz = vkt.vectorize(lambda n: 3 * n + 1 if n % 2 else n // 2)
        >>> collatz(vkt.arange(1, 5))
        vTensor([ 4,  1, 10,  2], dtype=int64)
    """

    def __init__(
        self,
        pyfunc: Callable[..., Any] | None = None,
        otypes: Iterable[Any] | None = None,
        doc: str | None = None,
        excluded: Iterable[int | str] | None = None,
        cache: bool = False,
        signature: str | None = None,
    ) -> None:
        self.pyfunc, self.cache, self.signature, self._doc = pyfunc, cache, signature, doc
        self.otypes = None if otypes is None else list(otypes)
        self.excluded = set(excluded or ())
        self._cores = None if signature is None else _parsed(signature)
        if pyfunc is not None:
            self._wrap(pyfunc)

    def _wrap(self, pyfunc: Callable[..., Any]) -> vectorize:
        if not callable(pyfunc):
            raise TypeError(f"vectorize takes a function, not {pyfunc!r:.60}")
        update_wrapper(self, pyfunc, updated=())
        self.pyfunc, self.__doc__ = pyfunc, self._doc or pyfunc.__doc__
        return self

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Call the function on each element.

        Args:
            *args: Its arguments.
            **kwargs: Its keywords.

        Returns:
            A tensor, or a tuple of them. Results that are not numbers come as a NumPy array.

        Examples:
            >>> vkt.vectorize(max)([1, 5], 3)
            vTensor([3, 5], dtype=int64)
        """
        if (function := self.pyfunc) is None:
            return self._wrap(*args)
        given: dict[Any, Any] = dict(enumerate(args)) | kwargs
        keys = [key for key in given if key not in self.excluded]
        if not keys:
            return function(*args, **kwargs)

        def call(values: Iterable[Any]) -> tuple[Any, ...]:
            named = given | dict(zip(keys, values, strict=True))
            positional = [named.pop(i) for i in range(len(args))]
            result = function(*positional, **named)
            several = isinstance(result, tuple) and len(self.otypes or ()) != 1
            return tuple(result) if several else (result,)

        values = joined(given[key] for key in keys)
        with device_of(*values):
            if self._cores is None:
                results = self._on_elements(call, values)
            else:
                results = self._on_views(call, as_tensors(values), *self._cores)
        return results[0] if len(results) == 1 else tuple(results)

    def _on_elements(self, call: _Call, values: list[Any]) -> list[Any]:
        arrays = np.broadcast_arrays(*map(np.asarray, values))
        rows = zip(*(x.ravel().tolist() for x in arrays), strict=True)
        results, dtypes = [], self.otypes
        if dtypes is None:
            _check_not_empty(arrays[0].shape)
            # Unlike Python's numbers, NumPy's scalars carry their dtypes into the results.
            first = call(x.flat[0] for x in arrays)
            wide = any(isinstance(x, (vTensor, np.ndarray)) and x.dtype in DOUBLES for x in values)
            dtypes = [_dtype_of(each, wide=wide) for each in first]
            if self.cache:
                results.append(first)
                next(rows)
        results += map(call, rows)
        _check_counts(results, len(dtypes))
        return [
            _gathered([each[i] for each in results], dtype).reshape(arrays[0].shape)
            for i, dtype in enumerate(dtypes)
        ]

    def _on_views(
        self, call: _Call, tensors: list[vTensor], inputs: list[list[str]], outputs: list[list[str]]
    ) -> list[vTensor]:
        if len(tensors) != len(inputs):
            raise TypeError(f"{self.signature!r} takes {len(inputs)} arguments, not {len(tensors)}")
        sizes: dict[str, int] = {}
        outers = [_matched(x.shape, core, sizes) for x, core in zip(tensors, inputs, strict=True)]
        outer = broadcast_sizes(*outers)
        tensors = [
            broadcast_to(x, outer + x.shape[len(own) :])
            for x, own in zip(tensors, outers, strict=True)
        ]
        results: list[vTensor] = []
        for where in product(*map(range, outer)):
            parts = [asarray(each) for each in call(x[where] for x in tensors)]
            _check_counts([parts], len(outputs))
            for part, core in zip(parts, outputs, strict=True):
                if _matched(part.shape, core, sizes):
                    raise ValueError(f"a result of shape {part.shape} has more axes than {core}")
            dtypes = self.otypes or [part.dtype for part in parts]
            results = results or _room_for(outer, outputs, sizes, dtypes)
            for result, part in zip(results, parts, strict=True):
                result[where] = part
        if self.otypes is None:
            _check_not_empty(outer)
        return results or _room_for(outer, outputs, sizes, self.otypes or ())


def _parsed(signature: str) -> list[list[list[str]]]:
    """Return the names of the core axes of each input, and those of each output."""
    text = "".join(signature.split())
    if not re.fullmatch(f"{_CORES}->{_CORES}", text):
        raise ValueError(f"a signature has the form '(m,n),(n)->(m)', not {signature!r}")
    return [[re.findall(r"\w+", core) for core in side.split("),")] for side in text.split("->")]


def _matched(shape: Sizes, core: list[str], sizes: dict[str, int]) -> Sizes:
    """Note the sizes of the core axes, which are the last ones, and return the others."""
    outer = len(shape) - len(core)
    named = zip(core, shape[outer:], strict=True)
    if outer < 0 or any(sizes.setdefault(name, size) != size for name, size in named):
        raise ValueError(f"shape {shape} does not end in the axes {core}, where {sizes}")
    return shape[:outer]


def _room_for(
    outer: Sizes, cores: list[list[str]], sizes: dict[str, int], dtypes: Sequence[Any]
) -> list[vTensor]:
    if unknown := {name for core in cores for name in core} - set(sizes):
        raise ValueError(f"with no element to call the function on, {min(unknown)} has no size")
    return [
        empty((*outer, *(sizes[name] for name in core)), dtype)
        for core, dtype in zip(cores, dtypes, strict=True)
    ]


def _check_not_empty(shape: Sizes) -> None:
    if 0 in shape:
        raise ValueError("vectorize needs otypes where there is no element to call the function on")


def _check_counts(results: Iterable[Sequence[Any]], count: int) -> None:
    if others := set(map(len, results)) - {count}:
        raise ValueError(f"the function should give {count} results, and gave {min(others)}")


def _dtype_of(result: Any, *, wide: bool) -> DType:
    """Return the dtype of a result. As elsewhere, only arrays ask for double precision."""
    dtype = result.dtype if isinstance(result, vTensor) else np.asarray(result).dtype
    if dtype in DOUBLES and not wide and not isinstance(result, vTensor):
        return default_complex() if dtype.kind == "c" else default_float()
    return np.dtype(dtype.char) if dtype.kind in "SU" else dtype


def _gathered(results: list[Any], dtype: Any) -> Any:
    if np.dtype(dtype).kind in "OSUMm":
        return np.fromiter(results, object, len(results)).astype(dtype)
    return asarray(results, dtype)

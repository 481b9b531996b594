"""Universal functions."""

from __future__ import annotations

from collections.abc import Callable
from functools import update_wrapper
from typing import Any, Generic, ParamSpec, TypeVar

from .._dtypes import DTypeLike
from .._primitives import ops
from .._primitives.host_values import tensors_in
from .._tensor.tensor import vTensor
from .arguments import Axes, Out, Value, as_tensors
from .calling import Outs as Outs
from .calling import call as call
from .calling import call_both as call_both
from .calling import optional_output
from .calling import with_keywords as with_keywords

P = ParamSpec("P")
R = TypeVar("R")

_ROWS = {op.name: op for op in vars(ops).values() if isinstance(op, ops.Op)} | {"rint": ops.round_}


class ufunc(Generic[P, R]):
    """The class of element-wise functions such as `add` and `sin`, with NumPy's methods.

    For an element-wise function of your own, see `ElementwiseKernel`.

    Args:
        function: One of vkt's own definitions.

    Attributes:
        nin: The number of inputs.
        nout: The number of results.
        nargs: The sum of those.
        identity: What a reduction of no elements gives, or None if that is an error.
        signature: None, since it works on single elements.

    Examples:
        >>> isinstance(vkt.add, vkt.ufunc), vkt.add.nin, vkt.add.identity
        (True, 2, 0)
    """

    __name__: str
    __wrapped__: Callable[P, R]
    signature = None

    def __init__(self, function: Callable[P, R]) -> None:
        update_wrapper(self, function)
        self.__module__ = "vkt"
        self._op = _ROWS.get(self.__name__)
        self.nin = function.__code__.co_posonlyargcount
        self.nargs = function.__code__.co_argcount
        self.nout = self.nargs - self.nin
        self.identity = self._op and self._op.identity

    def __call__(self, /, *args: P.args, **kwargs: P.kwargs) -> R:
        """Apply the function to each element, or to each pair.

        Args:
            *args: The inputs, which broadcast together, and then any outputs.
            **kwargs: `out`; `where`, a mask outside which `out` keeps its values, and a new result
                is zero; `dtype` or `signature`, to choose the dtypes to compute in; `casting`, the
                rule for those conversions; and `order`, the memory order of a new result.

        Returns:
            The result, or a pair of them.

        Examples:
            >>> x = vkt.asarray([4.0, -1.0])
            >>> vkt.sqrt(x, out=x, where=x > 0)
            vTensor([ 2., -1.], dtype=float32)
        """
        return self.__wrapped__(*args, **kwargs)

    def reduce(
        self,
        array: Value,
        axis: Axes = 0,
        dtype: DTypeLike | None = None,
        out: Out = None,
        keepdims: bool = False,
        initial: Value | None = None,
        where: Value = True,
    ) -> vTensor:
        """Combine the elements along some axes, as `sum` does with `add`.

        An operation that is not associative, such as `subtract`, goes from the left along one
        axis, so it runs in parallel only across the other axes.

        Args:
            array: A tensor.
            axis: The axes to reduce: one, a tuple, or None for all.
            dtype: The dtype to compute in. By default it is the one that the ufunc gives for the
                elements, but `add` and `multiply` widen integers to 64 bits.
            out: A tensor of the result's shape to write it into.
            keepdims: Keep the reduced axes, with size 1.
            initial: The value to start from; by default the identity, or else the first element.
            where: Bools that broadcast to `array`, and choose the elements that count. Without an
                identity it needs `initial`.

        Returns:
            The results, or `out`.

        Examples:
            >>> vkt.gcd.reduce(vkt.asarray([12, 18, 27])).item()
            3
        """
        from .folds import reduce

        op, out = self._binary("reduce"), optional_output(out, self.__name__)
        return reduce(op, array, axis, dtype, out, keepdims, initial, where)

    def accumulate(
        self, array: Value, axis: Axes = 0, dtype: DTypeLike | None = None, out: Out = None
    ) -> vTensor:
        """Return the running results along an axis, as `cumsum` does with `add`.

        Args:
            array: A tensor.
            axis: The axis.
            dtype: The dtype to compute in. By default it is the one that the ufunc gives for the
                elements, but `add` and `multiply` widen integers to 64 bits.
            out: A tensor of the result's shape to write it into.

        Returns:
            The results, in the shape of `array`, or `out`.

        Examples:
            >>> vkt.maximum.accumulate(vkt.asarray([1, 3, 2, 5]))
            vTensor([1, 3, 3, 5], dtype=int64)
        """
        from .folds import accumulate

        op, out = self._binary("accumulate"), optional_output(out, self.__name__)
        return accumulate(op, array, axis, dtype, out)

    def reduceat(
        self,
        array: Value,
        indices: Value,
        axis: Axes = 0,
        dtype: DTypeLike | None = None,
        out: Out = None,
    ) -> vTensor:
        """Reduce each slice of an axis that lies between one index and the next.

        Args:
            array: A tensor.
            indices: Where the slices start. The last one goes to the end, and one whose next index
                is no greater is a single element. If they are a tensor, one that is out of range
                raises its `IndexError` at the next wait.
            axis: The axis.
            dtype: The dtype to compute in. By default it is the one that the ufunc gives for the
                elements, but `add` and `multiply` widen integers to 64 bits.
            out: A tensor of the result's shape to write it into.

        Returns:
            A result for each index along the axis, or `out`.

        Examples:
            >>> vkt.add.reduceat(vkt.arange(6), [0, 2, 5])
            vTensor([1, 9, 5], dtype=int64)
        """
        from .folds import reduceat

        op, out = self._binary("reduceat"), optional_output(out, self.__name__)
        return reduceat(op, array, indices, axis, dtype, out)

    def outer(self, a: Value, b: Value, /, **kwargs: Any) -> R:
        """Apply the function to each element of `a` with each of `b`.

        Args:
            a: A tensor, an array, a number or nested lists.
            b: Another.
            **kwargs: Those of a call.

        Returns:
            The results, with the axes of `a` and then those of `b`.

        Examples:
            >>> vkt.subtract.outer(vkt.asarray([10, 20]), [1, 2])
            vTensor([[ 9,  8],
                     [19, 18]], dtype=int64)
        """
        if self.nin != 2:
            raise ValueError(f"outer needs a function of two inputs, and {self.__name__} has one")
        x, y = as_tensors((a, b), *tensors_in(kwargs.get("out")))
        function: Callable[..., R] = self.__wrapped__
        return function(x[(..., *(None,) * y.ndim)], y, **kwargs)

    def at(self, a: vTensor, indices: Any, b: Value | None = None, /) -> None:
        """Do `a[indices] = f(a[indices], b)` in place, once for each time that an index occurs.

        The result is the same on every run. It waits only for the count of a mask tensor, and not
        even then if that is the whole key and `b` is a number.

        Args:
            a: The tensor to change.
            indices: Any key that indexing takes. If an index in a tensor is out of range, nothing
                is written, and the next wait raises an `IndexError`.
            b: The second operand, if the function has one. It broadcasts to `a[indices]`.

        Differences from NumPy:
            Floats that meet in one element are added or multiplied in blocks, so the last bits may
            differ.

        Examples:
            >>> t = vkt.zeros(3)
            >>> vkt.add.at(t, [0, 2, 2], [1.0, 2.0, 3.0])
            >>> t
            vTensor([1., 0., 5.], dtype=float32)
        """
        from .unbuffered import apply_at

        op, others = self._row("at"), () if b is None else (b,)
        if len(others) != self.nin - 1:
            raise ValueError(f"{self.__name__}.at takes {'no' if others else 'a'} second operand")
        apply_at(op, a, indices, *others)

    def _row(self, method: str) -> ops.Op:
        if self._op is None:
            raise ValueError(
                f"{method} needs a function of one result, which {self.__name__} is not"
            )
        return self._op

    def _binary(self, method: str) -> ops.Op:
        if self.nin != 2:
            raise ValueError(
                f"{method} needs a function of two inputs, and {self.__name__} has one"
            )
        return self._row(method)

    def __reduce__(self) -> str:
        return self.__name__

    def __repr__(self) -> str:
        return f"<ufunc {self.__name__!r}>"

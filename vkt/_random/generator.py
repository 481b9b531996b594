"""NumPy's `Generator`."""

from __future__ import annotations

import copy
from typing import Any, Literal, SupportsIndex

import numpy as np

from .._dtypes import DTypeLike, int64
from .._layout.geometry import SizesLike, as_axis
from .._numpy.arguments import Value, as_tensor, as_tensors
from .._numpy.indexing import take_along_axis
from .._numpy.sorting import argsort
from .._primitives.inputs import device_of
from .._tensor.copies import joined
from .._tensor.tensor import vTensor
from .._vulkan.device import DeviceLike
from . import requests, rules
from .arrangements import Arrangements, are_numbers
from .continuous import Continuous
from .discrete import Discrete
from .half_line import HalfLine
from .multivariate import Multivariate
from .requests import read_counts, read_parameter, refuse, result_sizes
from .sampler import Sampler
from .streams import NAME, BitGenerator, Philox, Seed


class Generator(
    Continuous[vTensor],
    HalfLine[vTensor],
    Discrete[vTensor],
    Multivariate[vTensor],
    Arrangements[vTensor],
):
    """A stream of random numbers, which threads may share. `default_rng` makes one.

    Parameters may be numbers, arrays or tensors, and broadcast. Without `size`, a sample has their
    shape, or is a 0-d tensor. Floats are float32, unless the precision mode, `dtype`, `out` or a
    float64 array among the parameters says otherwise.

    A parameter that is out of range raises `ValueError`. If it is a tensor, the call waits for
    that check; under `jit` the next wait raises instead.

    Args:
        seed: A non-negative integer of any size, a sequence of them, a `SeedSequence`, or one of
            NumPy's generators, from which it takes 16 bytes. Without one the operating system
            supplies it. A `BitGenerator` is used as it is.
        bit_generator: NumPy's name for `seed`.

    Differences from NumPy:
        The bits come from Philox4x32-10, so a seed gives other numbers than in NumPy.

    Examples:
        >>> vkt.random.Generator(1).integers(10, size=4)
        vTensor([6, 1, 7, 5], dtype=int64)
    """

    def __init__(
        self, seed: Seed | BitGenerator = None, *, bit_generator: BitGenerator | None = None
    ) -> None:
        if bit_generator is not None:
            if seed is not None:
                raise TypeError("Generator takes a seed or a bit_generator, not both")
            seed = bit_generator
        self._bit_generator = seed if isinstance(seed, BitGenerator) else Philox(seed)

    @property
    def bit_generator(self) -> BitGenerator:
        """The source of its bits, whose `state` can be saved and restored."""
        return self._bit_generator

    def spawn(self, n_children: int) -> list[Generator]:
        """Return new, independent generators, as for threads or tasks.

        Args:
            n_children: How many.

        Returns:
            Other generators on each call, which depend only on the seed.

        Examples:
            >>> [rng.integers(100).item() for rng in vkt.random.default_rng(1).spawn(2)]
            [48, 91]
        """
        return [type(self)(child) for child in self._bit_generator.spawn(n_children)]

    def integers(
        self,
        low: Value,
        high: Value | None = None,
        size: SizesLike | None = None,
        dtype: DTypeLike | None = int64,
        endpoint: bool = False,
        *,
        device: DeviceLike = None,
    ) -> vTensor:
        """Return integers spread evenly over [low, high).

        Args:
            low: The least value; or without `high`, the end of a range from 0.
            high: The end of the range.
            size: The shape of the result.
            dtype: An integer dtype, or bool.
            endpoint: Include the end.
            device: The device; by default that of a tensor among the arguments, or else the current
                one.

        Returns:
            The samples.

        Examples:
            >>> vkt.random.default_rng(1).integers(1, 6, 5, endpoint=True)
            vTensor([5, 2, 5, 4, 3], dtype=int64)
        """
        return self._draw(requests.integers, size, low, high, endpoint, dtype, device)

    def permuted(self, x: Any, *, axis: SupportsIndex | None = None, out: Any = None) -> Any:
        """Return a copy in which each line along an axis has a random order of its own.

        Args:
            x: A tensor, an array or a list.
            axis: The axis. With None, elements go anywhere.
            out: A tensor or a NumPy array of the same shape to write into, which may be `x`.

        Returns:
            A tensor, or `out`. Items that are not numbers come in a NumPy array. For an array, the
            call waits.

        Examples:
            >>> vkt.random.default_rng(1).permuted(vkt.arange(6).reshape(2, 3), axis=1)
            vTensor([[1, 0, 2],
                     [4, 3, 5]], dtype=int64)
        """
        [x] = joined([x])
        items, device = x if isinstance(x, vTensor) else np.asarray(x), device_of(x, out)
        if out is not None:
            _check_permuted_output(out, items)
        if axis is None:
            order = self._distinct(items.size, items.size, device)
        else:
            axis = as_axis(axis, items.ndim)
            order = argsort(self._keys(items.shape, device), axis)
        result: Any
        if isinstance(items, np.ndarray) and (
            isinstance(out, np.ndarray) or not are_numbers(items)
        ):
            result = np.take_along_axis(
                items.ravel() if axis is None else items, order.numpy(), axis
            )
        else:
            result = take_along_axis(as_tensor(x, "permuted", order), order, axis)
        if out is None:
            return result.reshape(items.shape)
        out[...] = result.reshape(items.shape)
        return out

    def multivariate_hypergeometric(
        self,
        colors: Value,
        nsample: SupportsIndex,
        size: SizesLike | None = None,
        method: Literal["marginals", "count"] = "marginals",
    ) -> vTensor:
        """Return how many items of each kind are in a sample that is taken without replacement.

        Args:
            colors: A vector with the number of items of each kind.
            nsample: How many are taken.
            size: The shape of the stack of vectors.
            method: Has no effect.

        Returns:
            Counts as int64, of shape `(*size, len(colors))`.

        Examples:
            >>> vkt.random.default_rng(1).multivariate_hypergeometric([16, 8, 4], 6)
            vTensor([3, 2, 1], dtype=int64)
        """
        name = "multivariate_hypergeometric"
        if method not in ("marginals", "count"):
            raise ValueError(f"{name}: method must be 'marginals' or 'count', not {method!r}")
        (colors, kinds), (nsample, taken) = (read_parameter(name, x) for x in (colors, nsample))
        if colors.ndim != 1 or (colors.size and kinds.kind not in "iu"):
            raise ValueError(f"{name}: colors must be a vector of integers")
        if nsample.ndim or taken.kind not in "iu":
            raise ValueError(f"{name}: nsample must be an integer")
        counts, n = read_counts(name, colors), read_counts(name, nsample)
        refuse(n < 0, f"{name}: nsample < 0")
        refuse(counts < 0, f"{name}: colors < 0")
        refuse(counts.cumsum() < 0, f"{name}: sum(colors) does not fit int64")
        refuse(n > counts.sum(), f"{name}: nsample > sum(colors)")
        n, counts = as_tensors([n, counts])
        return self._share_out(rules.hypergeometric_split, n, counts, result_sizes(name, size))

    def __copy__(self) -> Generator:
        return copy.deepcopy(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_bit_generator" not in state:  # release 0.1 kept the stream's numbers here, and no seed
            state = dict(state)
            key, stream, position = map(state.pop, ("_key", "_stream", "_position"))
            state["_bit_generator"] = Philox([key, stream])
            state["_bit_generator"]._move_to(key, stream, position)
        vars(self).update(state)

    def __repr__(self) -> str:
        return f"Generator({NAME})"


def _check_permuted_output(out: Any, items: Any) -> None:
    if not isinstance(out, (vTensor, np.ndarray)):
        raise TypeError(f"permuted: out must be a tensor or an array, not {type(out).__name__}")
    if out.shape != items.shape:
        raise ValueError(f"permuted: out has shape {out.shape}, and x has shape {items.shape}")
    if not np.can_cast(items.dtype, out.dtype, "same_kind"):
        raise TypeError(f"permuted: cannot cast x from {items.dtype} to out's {out.dtype}")


def default_rng(seed: Seed | BitGenerator | Sampler[Any] = None) -> Generator:
    """Return a generator for a seed.

    Args:
        seed: A seed, as `Generator` takes it; a `RandomState`, whose stream it shares; or a
            generator, which is returned as it is.

    Returns:
        A generator. A seed gives the same bits on every device.

    Examples:
        >>> rng = vkt.random.default_rng(42)
        >>> rng.integers(100, size=3)
        vTensor([90,  7,  9], dtype=int64)
    """
    if isinstance(seed, Generator):
        return seed
    return Generator(seed._bit_generator if isinstance(seed, Sampler) else seed)

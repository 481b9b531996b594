"""Bit generators. Whatever its name, each is a position in a Philox4x32-10 stream."""

from __future__ import annotations

import copy
import threading
from collections.abc import Callable, Sequence
from operator import index
from typing import Any, TypeAlias, TypeVar

import numpy as np

from .._dtypes import Array, uint64
from .._layout.geometry import SizesLike
from .._primitives import random
from .._tensor.tensor import vTensor, wrap
from .._tracing import tracer
from .._tracing.scalars import Varying
from . import requests

Seed: TypeAlias = (
    "int | np.integer[Any] | Sequence[int] | Array | vTensor | np.random.SeedSequence"
    " | np.random.BitGenerator | np.random.Generator | np.random.RandomState | None"
)
_Self = TypeVar("_Self", bound="BitGenerator")

NAME = "Philox4x32-10"
_FIELDS = "key", "stream", "position"
_WORD = 2**64
# One for all generators, so that they can be copied and pickled.
_lock = threading.Lock()


class SeedSequence(np.random.SeedSequence):
    """NumPy's own `SeedSequence`, which turns seeds into independent states.

    Args:
        entropy: An integer or integers, which may be in tensors; by default fresh ones.
        spawn_key: Integers that tell it from others with the same entropy.
        **options: NumPy's `pool_size` and `n_children_spawned`.

    Examples:
        >>> children = vkt.random.SeedSequence(1).spawn(2)
        >>> [vkt.random.default_rng(child).integers(100).item() for child in children]
        [48, 91]
    """

    def __init__(self, entropy: Any = None, *, spawn_key: Any = (), **options: Any) -> None:
        super().__init__(on_host(entropy), spawn_key=on_host(spawn_key), **options)


class BitGenerator:
    """The state of a stream of random bits, which `Generator` and `RandomState` draw from.

    Args:
        seed: A seed, as `Generator` takes it.

    Differences from NumPy:
        It is always Philox4x32-10, and so are its subclasses. It has no `lock`, `capsule`, `cffi`
        or `ctypes`.

    Examples:
        >>> vkt.random.Generator(vkt.random.BitGenerator(1)).integers(10, size=4)
        vTensor([6, 1, 7, 5], dtype=int64)
    """

    _key: int
    _stream: int
    _position: int

    def __init__(self, seed: Seed = None) -> None:
        if seed is not None and (tracing := tracer()):
            tracing.generators.add(self)
        self._seed(seed)

    @property
    def seed_seq(self) -> np.random.SeedSequence:
        """The sequence that seeded it."""
        return self._seed_seq

    @property
    def state(self) -> dict[str, Any]:
        """A dict of strings and integers. Assign it back to return to that place in the stream."""
        self._check_known("read the state of")
        with _lock:
            numbers = self._key, self._stream, self._position
        return {"bit_generator": NAME, "state": dict(zip(_FIELDS, numbers, strict=True))}

    @state.setter
    def state(self, state: dict[str, Any]) -> None:
        if not isinstance(state, dict):
            raise TypeError(f"a state must be a dict, not {type(state).__name__}")
        if (name := state.get("bit_generator")) != NAME:
            raise ValueError(f"the state must be that of vkt's {NAME}, and this is {name}'s")
        self._change(self._move_to, *(index(state["state"][field]) for field in _FIELDS))

    def spawn(self: _Self, n_children: int) -> list[_Self]:
        """Return new, independent bit generators. This one's stream does not move.

        Args:
            n_children: How many.

        Returns:
            Those of the next children of `seed_seq`.

        Examples:
            >>> len(vkt.random.Philox(1).spawn(3))
            3
        """
        self._check_known("spawn from")
        return [type(self)(child) for child in self._seed_seq.spawn(n_children)]

    def jumped(self: _Self, jumps: int = 1) -> _Self:
        """Return a copy that is so far ahead that the two never overlap.

        Args:
            jumps: How many times to jump.

        Returns:
            A new bit generator.

        Examples:
            >>> bits = vkt.random.Philox(1)
            >>> bits.jumped(2).state == bits.jumped().jumped().state
            True
        """
        self._check_known("jump from")
        ahead = copy.deepcopy(self)
        # A sample that needs more blocks counts them in the stream's low word.
        ahead._move_to(self._key, self._stream + (index(jumps) << 32), self._position)
        if tracing := tracer():
            tracing.generators.add(ahead)
        return ahead

    def advance(self: _Self, delta: int) -> _Self:
        """Move on as if some samples had been drawn.

        Args:
            delta: The number of elements to skip.

        Returns:
            This bit generator.

        Examples:
            >>> vkt.random.Philox(1).advance(5).state["state"]["position"]
            5
        """
        self._change(self._take, index(delta))
        return self

    def random_raw(self, size: SizesLike | None = None, output: bool = True) -> vTensor | None:
        """Return random words.

        Args:
            size: The shape of the result.
            output: If False, only move on.

        Returns:
            A tensor of uint64, or None.

        Examples:
            >>> vkt.random.Philox(1).random_raw(2) % 1000
            vTensor([356, 116], dtype=uint64)
        """
        words = self._fill(requests.between(size, 0, _WORD, False, uint64, None))
        return words if output else None

    def _fill(self, request: random.Request) -> vTensor:
        """Draw a request's samples from the next blocks of the stream."""
        count = request.out.geometry.size
        if (tracing := tracer()) and self not in tracing.generators:
            step = tracing.scalars.append
            place = step(self._take, count)
            key, block = Varying.of(step(_key_of, place), 8), Varying.of(step(_block_of, place), 16)
            random.sample(request, key, block)
            return wrap(request.out)
        return fill_from(request, self._take(count))

    def _take(self, count: int) -> int:
        """Take this many blocks. Return the first's place: its key, stream and position in one."""
        with _lock:
            start, self._position = self._position, (self._position + count) % _WORD
            return self._key << 128 | self._stream << 64 | start

    def _seed(self, seed: Seed) -> None:
        self._seed_seq = _as_sequence(seed)
        key, stream = self._seed_seq.generate_state(2, np.uint64).tolist()
        self._move_to(key, stream, 0)

    def _move_to(self, key: int, stream: int, position: int) -> None:
        with _lock:
            self._key, self._stream, self._position = key % _WORD, stream % _WORD, position % _WORD

    def _change(self, change: Callable[..., object], *arguments: Any) -> None:
        """Change the state now, or else at this point of each call of a jitted function."""
        if (tracing := tracer()) and self not in tracing.generators:
            tracing.scalars.append(change, *arguments)
        else:
            change(*arguments)

    def _check_known(self, action: str) -> None:
        if (tracing := tracer()) and self not in tracing.generators:
            raise TypeError(
                f"a jitted function cannot {action} a random generator that it did not seed, "
                "since a replay would not see the new state; do that outside the function"
            )

    def __getstate__(self) -> dict[str, Any]:
        # A pickle of NumPy's sequence would name a private function, with a checksum of its fields.
        return vars(self) | {"_seed_seq": self._seed_seq.state}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _seed_seq=SeedSequence(**state["_seed_seq"]))


class Philox(BitGenerator):
    """The bit generator of vkt, under NumPy's name for its relative Philox4x64.

    Args:
        seed: A seed, as `Generator` takes it.
        counter: The position to start at: an integer, or 64-bit words with the lowest first.
        key: Another name for the seed.

    Examples:
        >>> vkt.random.Generator(vkt.random.Philox(1, counter=2)).integers(10, size=2)
        vTensor([7, 5], dtype=int64)
    """

    def __init__(
        self, seed: Seed = None, counter: int | Sequence[int] | None = None, key: Seed = None
    ) -> None:
        if seed is not None and key is not None:
            raise ValueError("Philox takes a seed or a key, not both")
        words = np.asarray(0 if counter is None else counter, object).ravel().tolist()
        if min(words, default=0) < 0:
            raise ValueError(f"Philox's counter must not be negative: {counter}")
        upper, position = divmod(sum(index(w) << 64 * k for k, w in enumerate(words)), _WORD)
        super().__init__(key if seed is None else seed)
        if upper:  # a counter past 2^64 selects a stream, which must be far from its neighbours
            self._stream = int(SeedSequence([self._stream, upper]).generate_state(1, np.uint64)[0])
        self._position = position


class MT19937(BitGenerator):
    """A name that lets NumPy programs run. The bits are `Philox`'s, and not MT19937's.

    Args:
        seed: A seed, as `Generator` takes it.

    Examples:
        >>> vkt.random.MT19937(1).state == vkt.random.Philox(1).state
        True
    """


class PCG64(BitGenerator):
    """A name that lets NumPy programs run. The bits are `Philox`'s, and not PCG64's.

    Args:
        seed: A seed, as `Generator` takes it.

    Examples:
        >>> vkt.random.PCG64(1).state == vkt.random.Philox(1).state
        True
    """


class PCG64DXSM(BitGenerator):
    """A name that lets NumPy programs run. The bits are `Philox`'s, and not PCG64DXSM's.

    Args:
        seed: A seed, as `Generator` takes it.

    Examples:
        >>> vkt.random.PCG64DXSM(1).state == vkt.random.Philox(1).state
        True
    """


class SFC64(BitGenerator):
    """A name that lets NumPy programs run. The bits are `Philox`'s, and not SFC64's.

    Args:
        seed: A seed, as `Generator` takes it.

    Examples:
        >>> vkt.random.SFC64(1).state == vkt.random.Philox(1).state
        True
    """


def fill_from(request: random.Request, place: int) -> vTensor:
    """Draw a request's samples from the blocks that start at a place, as `_take` gives it."""
    random.sample(request, _key_of(place), _block_of(place))
    return wrap(request.out)


def _key_of(place: int) -> bytes:
    return (place >> 128).to_bytes(8, "little")


def _block_of(place: int) -> bytes:
    return (place % 2**128).to_bytes(16, "little")


def _as_sequence(seed: Any) -> np.random.SeedSequence:
    if isinstance(seed, np.random.SeedSequence):
        return seed
    if isinstance(seed, np.random.BitGenerator):
        seed = np.random.Generator(seed)
    if isinstance(seed, (np.random.Generator, np.random.RandomState)):
        seed = int.from_bytes(seed.bytes(16), "little")
    return SeedSequence(seed)


def on_host(seed: Any) -> Any:
    """Replace tensors with Python's numbers. `[7, i]` has one if `i` comes from `arange`."""
    if type(seed) in (list, tuple):
        return type(seed)(map(on_host, seed))
    return seed.tolist() if isinstance(seed, vTensor) else seed

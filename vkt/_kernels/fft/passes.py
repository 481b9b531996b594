"""Divides a transform into passes over memory, and each pass into stages of butterflies.

A real row of even length is transformed as half as many complex numbers. A length with a large
prime factor becomes a convolution of a fast length, by Bluestein's algorithm. The steps that these
add belong to the loads of the first pass and the stores of the last.
"""

from __future__ import annotations

from enum import IntEnum
from math import prod
from typing import Literal, NamedTuple, TypeAlias

from .factors import balanced_factors, is_smooth, padded_length
from .tables import Twiddles

# A "real" transform takes real numbers to half a spectrum, and a "hermitian" one goes back.
Kind: TypeAlias = Literal["complex", "real", "hermitian"]


class Transform(NamedTuple):
    kind: Kind
    length: int
    inverse: bool  # the exponent's sign is positive
    scale: float

    @property
    def is_packed(self) -> bool:
        return self.kind != "complex" and self.length % 2 == 0

    @property
    def complex_length(self) -> int:
        return self.length // 2 if self.is_packed else self.length

    @property
    def result_length(self) -> int:
        return self.length // 2 + 1 if self.kind == "real" else self.length


class Access(IntEnum):
    """How a row in memory stands for the complex row that a pass reads or writes."""

    COMPLEX = 0
    TWIDDLED = 1  # an earlier pass's result, which still needs its twiddle factors
    REALS = 2  # the real parts
    PAIRS = 3  # real and imaginary parts in turns
    HALF = 4  # the first half, of which the second is the mirror image
    PACKED_HALF = 5  # half the spectrum of the real row whose PAIRS were transformed


class Room(NamedTuple):
    """What one pass can hold."""

    radix: int  # elements in an invocation's registers
    row: int  # in shared memory, if the pass has whole rows; 0 where none is used
    part: int  # if it has parts of rows, several of which it must take to coalesce its accesses


class Pass(NamedTuple):
    radices: tuple[int, ...]  # of its stages; with none, it only unpacks a real transform
    row_length: int  # with Bluestein's padding
    span: int  # the length of the transforms that earlier passes have made
    load: Access
    store: Access = Access.COMPLEX
    chirps: bool = False
    filters: bool = False
    dechirps: bool = False

    @property
    def length(self) -> int:
        return prod(self.radices)

    @property
    def dfts_per_row(self) -> int:
        return self.row_length // self.length if self.radices else self.row_length // 2 + 1

    @property
    def uses_tile(self) -> bool:
        unpacks = self.store is Access.PACKED_HALF
        return len(self.radices) + unpacks + (self.filters and self.dechirps) > 1

    def twiddles(self, transform: Transform) -> Twiddles:
        if self.load is Access.TWIDDLED:
            return Twiddles(self.radices, self.span * self.length)
        is_packed = Access.PACKED_HALF in (self.load, self.store)
        return Twiddles(self.radices, transform.length if is_packed else 1)


def passes_of(transform: Transform, room: Room, *, real_source: bool) -> list[Pass]:
    length, packed = transform.complex_length, transform.is_packed
    signal = Access.PAIRS if packed else Access.REALS
    spectrum = Access.PACKED_HALF if packed else Access.HALF
    load, store = {
        "complex": (Access.REALS if real_source else Access.COMPLEX, Access.COMPLEX),
        "real": (signal, spectrum),
        "hermitian": (spectrum, signal),
    }[transform.kind]
    passes = _stockham(length, room, load) if is_smooth(length) else _bluestein(length, room, load)
    last = passes[-1]
    # Unpacking pairs the terms from both ends of a row, so it needs all of it, in order.
    if store is Access.PACKED_HALF and (length > room.row or last.dechirps):
        return [*passes, Pass((), length, 1, Access.COMPLEX, store)]
    return [*passes[:-1], last._replace(store=store)]


def _stockham(length: int, room: Room, load: Access) -> list[Pass]:
    passes, span = [], 1
    parts = (length,) if length <= room.row else balanced_factors(length, room.part or room.radix)
    for part in parts:
        radices = balanced_factors(part, room.radix)
        if load is Access.PACKED_HALF and len(radices) > 1 and part % 8 == 0:
            radices = 8, *balanced_factors(part // 8, room.radix)  # 16 such loads spill on Adreno
        passes.append(Pass(radices, length, span, load))
        span, load = span * part, Access.TWIDDLED
    return passes


def _bluestein(length: int, room: Room, load: Access) -> list[Pass]:
    padded = padded_length(2 * length - 1)
    there, back = _stockham(padded, room, load), _stockham(padded, room, Access.COMPLEX)
    there[0] = there[0]._replace(chirps=True)
    there[-1] = there[-1]._replace(filters=True)
    passes = there if padded <= room.row else there + back
    return [*passes[:-1], passes[-1]._replace(dechirps=True)]

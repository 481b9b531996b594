"""Which elements along an axis each element of a pooled or resized axis is made from."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache, wraps
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

Maker = TypeVar("Maker", bound=Callable[..., Any])

_LONG_AXIS = 2**12


@dataclass(frozen=True, eq=False)
class Windows:
    """A banded matrix. Window `i` has `counts[i]` taps, at `starts[i]` and every `step` further.

    All taps lie within the source, and the windows move only forwards. Two of these are equal only
    if they are one object, so that they are quick keys.
    """

    source: int  # the length of the axis that is read
    starts: NDArray[np.int64]
    counts: NDArray[np.int64]
    step: int = 1
    weights: NDArray[np.floating[Any]] | None = None  # a row for each window; else all are 1

    def __len__(self) -> int:
        return len(self.starts)

    @cached_property
    def longest(self) -> int:
        return int(self.counts.max(initial=1))

    @cached_property
    def shortest(self) -> int:
        return int(self.counts.min(initial=self.longest))

    @cached_property
    def tiles(self) -> bool:
        """Whether the windows cut the whole source into equal parts."""
        equal = self.shortest == self.longest and len(self) * self.longest == self.source
        return equal and np.array_equal(self.starts, np.arange(0, self.source, self.longest))

    @cached_property
    def transposed(self) -> Windows:
        """For each element of the source, the windows that span it, even with no tap on it."""
        places = np.arange(self.source)
        lasts = np.maximum.accumulate(self.starts + (self.counts - 1) * self.step)
        firsts = np.minimum.accumulate(self.starts[::-1])[::-1]
        starts = np.searchsorted(lasts, places)
        counts = np.maximum(np.searchsorted(firsts, places, "right") - starts, 0)
        weights = None
        if self.weights is not None:
            rows = np.minimum(starts[:, None] + np.arange(counts.max(initial=1)), len(self) - 1)
            taps = np.clip(places[:, None] - self.starts[rows], 0, self.weights.shape[1] - 1)
            weights = self.weights[rows, taps]
        return Windows(len(self), starts, counts, 1, weights)

    @cached_property
    def in_fours(self) -> Windows:
        """A window that spans each four of these, which must have no step and no weights."""
        ends = np.maximum.reduceat(self.starts + self.counts, np.arange(0, len(self), 4))
        return Windows(self.source, self.starts[::4], ends - self.starts[::4])

    def in_pieces(self, most: int) -> tuple[Windows, Windows]:
        """Return windows of at most so many taps, and those that join them into these."""
        shares = -(-self.counts // most)
        begins = shares.cumsum() - shares
        rows = np.repeat(np.arange(len(self)), shares)
        skipped = (np.arange(len(rows)) - begins[rows]) * most
        weights = None
        if self.weights is not None:
            taps = np.minimum(skipped[:, None] + np.arange(most), self.weights.shape[1] - 1)
            weights = self.weights[rows[:, None], taps]
        starts = self.starts[rows] + skipped * self.step
        counts = np.minimum(self.counts[rows] - skipped, most)
        pieces = Windows(self.source, starts, counts, self.step, weights)
        return pieces, Windows(len(rows), begins, shares)


def remembered(make: Maker) -> Maker:
    """Cache a function whose first two arguments are lengths. Few long tables are kept."""
    short, long = lru_cache(256)(make), lru_cache(8)(make)

    @wraps(make)
    def look_up(source: int, length: int, *options: Any) -> Any:
        return (short if max(source, length) <= _LONG_AXIS else long)(source, length, *options)

    return cast("Maker", look_up)


@remembered
def sliding(source: int, length: int, taps: int, stride: int, padding: int, step: int) -> Windows:
    """Return windows at even distances, without the taps that fall outside the source."""
    starts = np.arange(length) * stride - padding
    skipped = np.maximum(-(starts // step), 0)
    counts = np.minimum(-((starts - source) // step), taps) - skipped
    return Windows(source, starts + skipped * step, np.maximum(counts, 0), step)


@remembered
def adaptive(source: int, length: int) -> Windows:
    """Return the shortest windows that cover equal shares of the source."""
    bounds = np.arange(length + 1) * source
    starts = bounds[:-1] // max(length, 1)
    return Windows(source, starts, -(-bounds[1:] // max(length, 1)) - starts)


def unchanged(length: int) -> Windows:
    return adaptive(length, length)

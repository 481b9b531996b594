"""The taps and weights that resize one axis. Coordinates are rounded as PyTorch rounds them."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.polynomial.polynomial import polyval

from .._dtypes import Array, DType, float32, float64, int64
from .._layout.windows import Windows, remembered


def _cubic(a: float) -> Array:
    return np.array(
        [[0, 1, 0, 0], [a, 0, -a, 0], [-2 * a, -a - 3, 2 * a + 3, a], [a, a + 2, -a - 2, -a]]
    )


# A column for each tap: its weight, as a polynomial in how far the point is past a pixel.
LINEAR = np.array([[1.0, 0], [-1, 1]])
CUBIC = _cubic(-0.75)
_PILLOW_CUBIC = _cubic(-0.5)


def _scale(source: int, length: int, factor: float | None, real: DType) -> Array:
    """Return the distance between two results, in pixels of the source."""
    return np.asarray(1 / factor if factor else real.type(source) / real.type(length), real)


def _aligned_scale(source: int, length: int, real: DType) -> Array:
    return _scale(source - 1, length - 1, None, real) if length > 1 else np.zeros((), real)


def _centres(length: int, scale: Array) -> Array:
    """Return where the results' centres are. They round once, as with a fused multiply-add."""
    return np.asarray((np.arange(length) + 0.5) * float(scale) - 0.5, scale.dtype)


@remembered
def nearest(
    source: int, length: int, factor: float | None, real: DType, exact: bool, small: bool
) -> Windows:
    """PyTorch's kernel for `small` pictures rounds otherwise than the one for all else."""
    scale = _scale(source, length, factor, float32 if small else real)
    if not exact:
        if small and length in (source, 2 * source):
            scale = _scale(source, length, None, float32)
        places = np.arange(length, dtype=scale.dtype) * scale
    elif small:
        places = (np.arange(length) + 0.5) * float(scale)
    else:
        places = _centres(length, scale).astype(float64) + 0.5
    starts = np.minimum(places.astype(float32).astype(int64), source - 1)
    return Windows(source, starts, np.ones(length, int64))


@remembered
def interpolating(
    source: int, length: int, factor: float | None, real: DType, mode: str, aligned: bool
) -> Windows:
    """A tap past an edge reads the pixel at that edge, so its weight is added to that one's."""
    cubic = mode == "bicubic"
    if aligned:
        places = np.arange(length, dtype=real) * _aligned_scale(source, length, real)
    else:
        places = _centres(length, _scale(source, length, factor, real))
    places = places if cubic else np.maximum(places, 0)
    floors = np.minimum(np.floor(places).astype(int64), source - 1)
    shares = polyval(np.clip(places - floors, 0, 1), CUBIC if cubic else LINEAR)
    taps = np.clip(floors + np.arange(len(shares))[:, None] - cubic, 0, source - 1)
    weights = np.zeros((length, len(shares)))
    for tap, share in zip(taps, shares, strict=True):
        weights[np.arange(length), tap - taps[0]] += share
    return Windows(source, taps[0], taps[-1] - taps[0] + 1, 1, weights)


def _keys(distances: Array) -> Array:
    near, far = polyval(distances, _PILLOW_CUBIC[:, 1]), polyval(distances - 1, _PILLOW_CUBIC[:, 0])
    return np.where(distances < 1, near, far)


# For each mode, a filter's radius, and its value at distances within that.
SMOOTHING: dict[str, tuple[int, Callable[[Array], Array]]] = {
    "bilinear": (1, lambda distances: 1 - distances),
    "bicubic": (2, _keys),
    "lanczos": (3, lambda distances: np.sinc(distances) * np.sinc(distances / 3)),
}


@remembered
def antialiasing(
    source: int, length: int, factor: float | None, real: DType, mode: str, aligned: bool
) -> Windows:
    """The filter widens as the picture shrinks, and is normalised where an edge cuts it short."""
    scale = (
        _aligned_scale(source, length, real) if aligned else _scale(source, length, factor, real)
    )
    (radius, curve), width = SMOOTHING[mode], max(float(scale), 1)
    centres = np.asarray((np.arange(length) + 0.5) * float(scale), real).astype(float64)
    starts = np.maximum(centres - radius * width + 0.5, 0).astype(int64)
    counts = np.minimum(centres + radius * width + 0.5, source).astype(int64) - starts
    taps = np.arange(counts.max(initial=1))
    distances = abs(starts[:, None] + taps + 0.5 - centres[:, None]) / width
    weights = np.where((distances < radius) & (taps < counts[:, None]), curve(distances), 0)
    totals = weights.sum(1, keepdims=True)
    return Windows(source, starts, np.maximum(counts, 0), 1, weights / np.where(totals, totals, 1))

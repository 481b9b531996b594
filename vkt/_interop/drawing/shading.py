"""From values to colours. NumPy's functions here also take tensors, and then run on the device."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import inf, isfinite
from typing import Any, NamedTuple

import numpy as np

from ..._dtypes import Array
from .picture import needed

# Later ones are drawn over earlier ones.
SPECIALS: dict[str, tuple[Callable[[Any], Any], tuple[int, ...]]] = {
    "-inf in cyan": (np.isneginf, (0, 255, 255, 255)),
    "inf in orange": (np.isposinf, (255, 96, 0, 255)),
    "NaN in magenta": (np.isnan, (255, 0, 255, 255)),
}
_SLACK = 1e-3  # by which rounding may leave the range from 0 to 1
_HUGE, _SHRINK = 1e25, 2.0**-40  # so that no sum or difference overflows


class Span(NamedTuple):
    """A range of values. Integers stay exact."""

    low: float
    high: float

    @property
    def is_unit(self) -> bool:
        return self.high <= 1 + _SLACK and self.low >= -_SLACK * max(self.high, 0)


class Channels:
    """Some channels, of shape (..., H, W, C), with the extremes of their finite values."""

    def __init__(self, values: Any) -> None:
        self.is_bytes = values.dtype == np.uint8
        if values.dtype.kind == "c":
            values = np.where(np.isnan(values), np.nan, abs(values))
        elif values.dtype.kind == "b":
            values = values.astype(np.uint8)
        elif values.dtype.kind not in "iu" and values.dtype.itemsize < 4:
            values = values.astype(np.float32)
        self.values, self.is_float = values, values.dtype.kind == "f"
        self.specials = dict.fromkeys(SPECIALS, 0)
        self.span = Span(values.min().item(), values.max().item())
        if not all(map(isfinite, self.span)):
            finite = np.isfinite(values)
            low, high = (
                values.min(where=finite, initial=inf),
                values.max(where=finite, initial=-inf),
            )
            self.span = Span(low.item(), high.item())
            self.specials = {name: int(test(values).sum()) for name, (test, _) in SPECIALS.items()}

    def as_alpha(self) -> Span | None:
        """Return the range of opacity, unless these values are surely something else."""
        if self.span.high <= 0 or not (self.span.is_unit if self.is_float else self.span.low >= 0):
            return None
        return Span(0, 255 if self.is_bytes else 1 if self.is_float else self.span.high)

    def levels(self, span: Span, factor: int) -> Array:
        """Return, on the host, the means of blocks of factor × factor, with `span` as 0 to 1."""
        values, own, scale = self.values, self.span, 1.0
        origin: float = 0
        if not self.is_float and (own.low > 0 or own.high < 0):
            origin = own.low  # since floats may not tell large integers apart
            values = values - values.dtype.type(origin)
        elif self.is_float and max(-own.low, own.high, *map(abs, span)) > _HUGE:
            values, scale = values * values.dtype.type(_SHRINK), _SHRINK
        if factor > 1:
            values = _block_means(_block_means(values, -3, factor), -2, factor)
        if scale != 1:
            span = Span(span.low * scale, span.high * scale)
        means = np.asarray(values).astype(np.float64)
        levels = (means + float(origin - span.low)) / float(span.high - span.low)
        return np.where(np.isfinite(means), levels.clip(0, 1), means)


def _block_means(values: Any, axis: int, factor: int) -> Any:
    """Any NaN or infinity in a block is in its mean too, so none is lost from sight."""
    dtype = values.dtype if values.dtype.kind == "f" else np.float32
    values = np.moveaxis(values, axis, -1)
    *others, size = values.shape
    whole = size // factor * factor
    blocks = [values[..., :whole].reshape(*others, size // factor, factor)] if whole else []
    blocks += [values[..., None, whole:]] if whole < size else []
    means = np.concatenate([each.mean(axis=-1, dtype=dtype) for each in blocks], axis=-1)
    return np.moveaxis(means, -1, axis)


def span_for(colours: Sequence[Channels], vmin: float | None, vmax: float | None) -> Span:
    """Return the one range that all the pictures of a grid share."""
    low, high = min(c.span.low for c in colours), max(c.span.high for c in colours)
    if all(each.is_bytes for each in colours):
        low, high = 0, 255
    elif Span(low, high).is_unit or low > high:  # the latter if nothing is finite
        low, high = 0, 1
    elif low == high:
        low, high = min(low, 0), max(high, 0)
    if vmin is not None and vmax is not None and vmin >= vmax:
        raise ValueError(f"vmin must be less than vmax, but they are {vmin} and {vmax}")
    low, high = low if vmin is None else vmin, high if vmax is None else vmax
    if low < high:
        return Span(low, high)
    # All the values are past the one bound that is given.
    return Span(low, low + (abs(low) or 1)) if vmax is None else Span(high - (abs(high) or 1), high)


def colour_map(cmap: Any) -> Callable[[Array], Array] | None:
    if cmap is None or callable(cmap):
        return cmap  # type: ignore[no-any-return]
    if not isinstance(cmap, str):
        raise TypeError(f"cmap is a Matplotlib colour map or its name, not {cmap!r}")
    maps = needed("matplotlib", f"cmap={cmap!r} needs Matplotlib").colormaps
    if cmap not in maps:
        raise ValueError(f"Matplotlib has no colour map {cmap!r}; try 'viridis' or 'coolwarm'")
    return maps[cmap]  # type: ignore[no-any-return]


def shaded(colour: Array, alpha: Array | None, cmap: Callable[[Array], Array] | None) -> Array:
    """Return RGBA bytes for levels from 0 to 1."""
    finite, count = np.nan_to_num(colour, posinf=0, neginf=0), colour.shape[-1]
    rgba = np.zeros((*colour.shape[:-1], 4), np.uint8)
    if count == 1 and cmap:
        finite = np.asarray(cmap(finite[..., 0]))[..., :3].clip(0, 1)
    rgba[..., : 2 if count == 2 else 3] = np.rint(255 * finite)
    rgba[..., 3] = 255
    if alpha is not None:
        rgba[..., 3:] = np.rint(255 * np.nan_to_num(alpha, posinf=0, neginf=0))
    for test, mark in SPECIALS.values():
        for levels in (colour,) if alpha is None else (colour, alpha):
            rgba[test(levels).any(axis=-1)] = mark
    return rgba

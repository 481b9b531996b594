"""Tensors as pictures."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import isfinite
from numbers import Real
from operator import index
from typing import Any, Literal

import numpy as np

from .._dtypes import Array
from .._tensor.tensor import vTensor
from .drawing.axes import arrays_in, channel_axes, channels_last
from .drawing.grid import Grid
from .drawing.picture import Picture
from .drawing.shading import SPECIALS, Channels, Span, colour_map, shaded, span_for

__all__ = ["picture"]


def picture(
    x: Any,
    /,
    *,
    channel_axis: int | Literal["auto"] | None = "auto",
    vmin: float | None = None,
    vmax: float | None = None,
    cmap: Any = None,
    columns: int | None = None,
    zoom: int | None = None,
    max_size: int | None = 2048,
) -> Picture:
    """Draw a tensor or a texture, with row 0 at the top. This waits for the device.

    | shape | picture |
    |---|---|
    | (H, W) | grey, or in the colours of `cmap` |
    | (C, H, W) or (H, W, C), with C from 1 to 4 | grey; red and green; RGB; RGBA |
    | more axes before those, or a sequence such as mip levels | a grid, with one range for all |

    uint8 is drawn from 0 to 255, and bools and values within 0 to 1 as they are. All else is scaled
    from its least finite value to its greatest, and a complex number stands for its modulus. NaN is
    magenta, infinity orange and minus infinity cyan. A fourth channel that is all 0, or is no
    opacity by its range, is left out. The result's `repr` and Jupyter's caption tell all this.

    Args:
        x: A tensor or a NumPy array of any dtype, or a sequence of them.
        channel_axis: The axis of the channels, or None for grey pictures. By default it is -3 or
            -1, whichever has at most 4 elements. If both do, a texture has them where it packs
            its texels, and anything else is a `ValueError`. A texture with `texel_components=1`
            has none.
        vmin: The value for black. Lower ones are clipped.
        vmax: The value for white. Higher ones are clipped.
        cmap: For one channel, a Matplotlib colour map or its name.
        columns: The width of a grid, in pictures.
        zoom: The side of the square that each pixel becomes. By default a small picture is enlarged
            to at most 512 pixels; 1 keeps its size.
        max_size: The most pixels each way before `zoom`, or None for no limit. A larger picture is
            reduced on the device, by means over square blocks, which keep any NaN in sight.

    Returns:
        A `vkt.types.Picture`, which Jupyter displays. It has `pixels`, `save` and `show`.

    Examples:
        >>> ramp = vkt.picture(vkt.arange(6.0).reshape(2, 3), zoom=1)
        >>> ramp
        <Picture 3x2 of float32 (2, 3): scaled from 0 to 5>
        >>> ramp.pixels[..., 0].tolist()
        [[0, 51, 102], [153, 204, 255]]
    """
    columns, zoom = _count("columns", columns), _count("zoom", zoom)
    max_size = _count("max_size", max_size)
    vmin, vmax, cmap = _bound("vmin", vmin), _bound("vmax", vmax), colour_map(cmap)
    arrays = arrays_in(x)
    axes = channel_axes(arrays, channel_axis)
    views = [channels_last(*each) for each in zip(arrays, axes, strict=True)]
    if cmap and all(view.shape[-1] > 1 for view in views):
        raise ValueError("cmap is for one channel; index one, or give channel_axis=None for each")
    grid = Grid([view.shape for view in views], columns)
    factor = grid.factor(max_size)
    views = [_placed(view, factor) for view in views]
    with np.errstate(all="ignore"):
        colours = [Channels(view[..., :3]) for view in views]
        alphas = [Channels(view[..., 3:]) if view.shape[-1] == 4 else None for view in views]
        span = span_for(colours, vmin, vmax)
        tiles: list[Array] = []
        for colour, alpha in zip(colours, alphas, strict=True):
            rgba = shaded(colour.levels(span, factor), _opacity(alpha, factor), cmap)
            tiles.extend(rgba.reshape(-1, *rgba.shape[-3:]))
    pixels = grid.assemble(tiles, factor, zoom or grid.zoom(factor, max_size))
    subject = f"{arrays[0].dtype} {arrays[0].shape}"
    subject += f" and {len(arrays) - 1} more" * (len(arrays) > 1)
    notes = ["the modulus"] * any(array.dtype.kind == "c" for array in arrays)
    notes += _notes(colours, [each for each in alphas if each], span, factor)
    return Picture(pixels, span.low, span.high, subject, notes)


def _placed(view: Any, factor: int) -> Any:
    """Download what needs no reducing. The rest is worked on in a buffer, which takes any shape."""
    if not isinstance(view, vTensor):
        return view
    return view.numpy() if factor == 1 else view.to(storage_type="buffer")


def _opacity(alpha: Channels | None, factor: int) -> Array | None:
    if alpha is None:
        return None
    span = alpha.as_alpha()
    levels = alpha.levels(span or Span(0, 1), factor)
    return levels if span else np.where(np.isfinite(levels), 1, levels)


def _notes(
    colours: Sequence[Channels], alphas: Sequence[Channels], span: Span, factor: int
) -> Iterator[str]:
    if span != ((0, 255) if all(each.is_bytes for each in colours) else (0, 1)):
        for digits in range(6, 18):
            low, high = (f"{v:.{digits}g}" if isinstance(v, float) else str(v) for v in span)
            if low != high:
                break
        yield f"scaled from {low} to {high}"
    for name in reversed(SPECIALS):
        if count := sum(each.specials[name] for each in (*colours, *alphas)):
            yield f"{count:,} {name}"
    if hidden := next((each.span for each in alphas if not each.as_alpha()), None):
        yield f"channel 3, from {hidden.low:g} to {hidden.high:g}, is not drawn as alpha"
    if factor > 1:
        yield f"each pixel is the mean of {factor}x{factor}"


def _count(name: str, value: Any) -> int | None:
    if value is None:
        return None
    if not hasattr(value, "__index__"):
        raise TypeError(f"{name} is an int or None, not {value!r}")
    if index(value) < 1:
        raise ValueError(f"{name} must be at least 1, not {value}")
    return index(value)


def _bound(name: str, value: Any) -> Any:
    number = value.item() if getattr(value, "shape", None) == () else value
    if number is not None and not isinstance(number, Real):
        raise TypeError(f"{name} is a real number or None, not {value!r}")
    if number is not None and not isfinite(number):
        raise ValueError(f"{name} must be finite, not {number}")
    return number

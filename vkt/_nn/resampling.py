"""Resizing."""

from __future__ import annotations

from collections.abc import Sequence
from math import inf
from typing import Any

from .._dtypes import float32, float64, kind_of
from .._layout.geometry import Sizes
from .._layout.windows import Windows, unchanged
from .._numpy.arguments import as_tensor
from .._tensor.tensor import vTensor
from . import filters
from .arguments import PerAxis, floats, per_axis, result_like
from .pools import adaptive_avg_pool
from .windows import check_channels, sums

__all__ = ["interpolate"]

# The numbers of spatial axes that each mode takes.
_RANKS = {
    "nearest": (1, 2, 3),
    "nearest-exact": (1, 2, 3),
    "area": (1, 2, 3),
    "linear": (1,),
    "bilinear": (2,),
    "bicubic": (2,),
    "lanczos": (2,),
    "trilinear": (3,),
}
_SMALL_PICTURE = 128  # height plus width; see `filters.nearest`


def interpolate(
    input: vTensor,
    size: PerAxis | None = None,
    scale_factor: float | Sequence[float] | None = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
    recompute_scale_factor: bool | None = None,
    antialias: bool = False,
) -> vTensor:
    """Resize sequences, pictures or volumes.

    Args:
        input: Floats of shape `(N, C, ...)`, with one to three spatial axes. The two nearest modes
            take any dtype.
        size: The new size: one number, or one for each spatial axis.
        scale_factor: In place of `size`, what to multiply the old size by. That is rounded down.
        mode: "nearest", "nearest-exact" or "area"; "linear" for one axis, "bilinear", "bicubic"
            or "lanczos" for two; or "trilinear" for three. Unlike "nearest", "nearest-exact"
            samples at the centres of the new pixels.
        align_corners: For the linear and cubic modes, whether the centres of the corner pixels keep
            their places. By default their outer corners do.
        recompute_scale_factor: Whether to sample by the ratio of the sizes, once they are rounded,
            and not by `scale_factor` itself.
        antialias: For "bilinear" and "bicubic", whether to smooth what shrinks, as Pillow does.
            "lanczos" needs it.

    Returns:
        A new tensor, of the same dtype.

    Examples:
        >>> vkt.nn.interpolate(vkt.asarray([[[0.0, 8]]]), 4, mode="linear").tolist()
        [[[0.0, 2.0, 6.0, 8.0]]]
    """
    x = as_tensor(input, "interpolate")
    _check_mode(x, mode, align_corners, antialias)
    sizes = x.shape[2:]
    lengths, factors = _new_sizes(sizes, size, scale_factor, recompute_scale_factor)
    if mode == "area":
        return adaptive_avg_pool("interpolate", len(sizes), x, lengths)
    real = float64 if x.dtype == float64 else float32

    def windows(source: int, length: int, factor: float | None) -> Windows:
        if mode.startswith("nearest"):
            small = len(sizes) == 2 and sum(lengths) <= _SMALL_PICTURE
            return filters.nearest(source, length, factor, real, mode != "nearest", small)
        if source == length and (antialias or mode != "bicubic"):  # whatever the factor
            return unchanged(source)
        make = filters.antialiasing if antialias else filters.interpolating
        return make(source, length, factor, real, mode, bool(align_corners))

    axes = tuple(map(windows, sizes, lengths, factors))
    if kind_of(x.dtype) == "f" or not mode.startswith("nearest"):
        return result_like(sums(floats("interpolate", "input", x), axes=axes, dtype=x.dtype), x)
    result = x
    for number, axis in enumerate(axes, 2):
        result = result.take(axis.starts, number)
    return result_like(result, x)


def _check_mode(x: vTensor, mode: str, align_corners: bool | None, antialias: bool) -> None:
    if mode not in _RANKS:
        raise ValueError(f"interpolate has no mode {mode!r}; the modes are {', '.join(_RANKS)}")
    if x.ndim - 2 not in _RANKS[mode]:
        wanted = " or ".join(str(rank + 2) for rank in _RANKS[mode])
        raise ValueError(
            f"interpolate: input must have {wanted} axes for mode {mode!r}, with the batch and the "
            f"channels, and has {x.ndim}: shape {x.shape}"
        )
    check_channels("interpolate", x, x.ndim - 2)
    if align_corners is not None and len(_RANKS[mode]) > 1:
        raise ValueError(f"interpolate: mode {mode!r} takes no align_corners; leave it None")
    if antialias and mode not in filters.SMOOTHING:
        modes = ", ".join(filters.SMOOTHING)
        raise ValueError(f"interpolate: antialias is for the modes {modes}, and not {mode!r}")
    if mode == "lanczos" and (align_corners or not antialias):
        raise ValueError("interpolate: mode 'lanczos' needs antialias=True, and no align_corners")


def _new_sizes(
    sizes: Sizes, size: Any, scale_factor: Any, recompute: bool | None
) -> tuple[Sizes, Sequence[float | None]]:
    """Return the result's sizes, and for each the factor to sample by, unless their ratio is."""
    rank = len(sizes)
    if (size is None) == (scale_factor is None):
        raise ValueError("interpolate takes either size or scale_factor, and exactly one of them")
    if size is not None:
        if recompute:
            raise ValueError("interpolate: recompute_scale_factor needs scale_factor, not size")
        return per_axis("interpolate", "size", size, rank, 1), [None] * rank
    given = scale_factor if isinstance(scale_factor, (list, tuple)) else [scale_factor] * rank
    factors = list(map(float, given))
    if len(factors) != rank:
        raise ValueError(
            f"interpolate: scale_factor has {len(factors)} numbers for {rank} spatial axes"
        )
    lengths = [n * factor for n, factor in zip(sizes, factors, strict=True)]
    if not all(1 <= length < inf for length in lengths):
        raise ValueError(
            f"interpolate: scale_factor {scale_factor} turns size {sizes} into {tuple(lengths)}, "
            "which must be finite and at least 1"
        )
    return tuple(map(int, lengths)), [None] * rank if recompute else factors

"""Padding, with PyTorch's order of the margins and its names for the modes."""

from __future__ import annotations

from collections.abc import Sequence

from .._dtypes import kind_of
from .._layout.geometry import as_integers
from .._numpy import padding
from .._numpy.arguments import as_tensor
from .._numpy.creation import ascontiguousarray
from .._numpy.surrogates import is_taped
from .._tensor.tensor import vTensor
from .arguments import result_like, widened

__all__ = ["pad"]

_MODES = {"constant": "constant", "reflect": "reflect", "replicate": "edge", "circular": "wrap"}


def pad(
    input: vTensor, pad: Sequence[int], mode: str = "constant", value: float | None = None
) -> vTensor:
    """Add margins to the last axes, or cut them off.

    Args:
        input: A tensor.
        pad: The widths before and after the last axis, then those of the axis before it, and so
            on. A negative width removes elements.
        mode: "constant"; "reflect", which does not repeat the edge; "replicate"; or "circular".
        value: The constant; by default 0.

    Returns:
        A new tensor, of the same dtype.

    Examples:
        >>> vkt.nn.pad(vkt.asarray([[1, 2, 4]]), (2, -1), "reflect").tolist()
        [[4, 2, 1, 2]]
    """
    x, widths = as_tensor(input, "pad"), as_integers(pad, "pad")
    if mode not in _MODES:
        raise ValueError(f"pad has no mode {mode!r}; the modes are {', '.join(_MODES)}")
    if mode != "constant" and value:
        raise ValueError(f"pad: mode {mode!r} takes no value, and got {value}")
    if len(widths) % 2 or len(widths) > 2 * x.ndim:
        raise ValueError(
            f"pad must have a pair of widths for each of up to {x.ndim} axes, "
            f"and has {len(widths)} numbers: {widths}"
        )
    given = list(zip(widths[::2], widths[1::2], strict=True))
    pairs = [(0, 0)] * (x.ndim - len(given)) + given[::-1]
    for size, pair in zip(x.shape, pairs, strict=True):
        _check_margins(size, pair, mode, x)
    # As in PyTorch, these two modes may repeat elements that the other side then cuts off.
    cuts_last = mode in ("reflect", "replicate")
    options = {"constant_values": 0 if value is None else value} if mode == "constant" else {}
    margins = [(max(before, 0), max(after, 0)) for before, after in pairs] or 0
    # The gradient adds up the copies of each element, and must round only once.
    source = widened(x) if mode != "constant" and kind_of(x.dtype) == "f" and is_taped() else x
    result = padding.pad(
        source if cuts_last else _cut(source, pairs), margins, _MODES[mode], **options
    )
    return result_like(
        ascontiguousarray(_cut(result, pairs)) if cuts_last and x.ndim else result, x
    )


def _cut(x: vTensor, pairs: Sequence[tuple[int, int]]) -> vTensor:
    return x[(*(slice(max(-before, 0), min(after, 0) or None) for before, after in pairs), ...)]


def _check_margins(size: int, pair: tuple[int, int], mode: str, x: vTensor) -> None:
    kept = size + sum(min(width, 0) for width in pair)
    if (size + sum(pair) if mode in ("reflect", "replicate") else kept) < 0:
        raise ValueError(f"pad {pair} cuts more than the {size} elements of an axis of {x.shape}")
    most = {"reflect": max(size - 1, 0), "circular": kept}.get(mode)
    if most is not None and max(pair) > most:
        raise ValueError(
            f"pad {pair} is too wide for mode {mode!r}: an axis of {size} elements, "
            f"in input of shape {x.shape}, can give {most}"
        )

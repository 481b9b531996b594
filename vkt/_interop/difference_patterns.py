"""Puts into words what the wrong elements of an array have in common, as a clue to the bug."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from .._dtypes import Array, DType, kind_of
from .ulps import float_info

_FEWEST_REPEATS = 3  # before something counts as a period


def patterns(wrong: Array, actual: Array, expected: Array) -> list[str]:
    """Return a line for each thing that stands out. `wrong` is a mask with at least one true."""
    if wrong.size == 1:
        return []
    with np.errstate(all="ignore"):
        return [*_where(wrong), *_values(wrong, actual, expected)]


def _where(wrong: Array) -> Iterator[str]:
    count = np.count_nonzero(wrong)
    if count in (1, wrong.size):
        return
    axes = range(wrong.ndim)
    hits = [wrong.any(axis=tuple(other for other in axes if other != axis)) for axis in axes]
    indices = [np.flatnonzero(hit) for hit in hits]
    ranges = [_bounding_range(each) for each in indices]
    box = ", ".join(map(_slice_text, ranges, wrong.shape))
    filled = count == np.prod([len(each) for each in ranges])
    if filled or any(len(r) < size for r, size in zip(ranges, wrong.shape, strict=True)):
        yield f"They {'are all of' if filled else 'lie within'} [{box}] in shape {wrong.shape}."
    else:
        yield f"They span the whole shape {wrong.shape}."
    for axis, each in enumerate(indices):
        if words := _regularity(each, wrong.shape[axis]):
            yield f"Along axis {axis}{_axis_name(axis, wrong.ndim)}: {words}."
    # A shader often sees the array as flat.
    separable = count == np.prod([len(each) for each in indices])
    if not separable and (words := _regularity(np.flatnonzero(wrong), wrong.size)):
        yield f"In row-major order: {words}."


def _axis_name(axis: int, ndim: int) -> str:
    return (" (rows)", " (columns)")[axis] if ndim == 2 else ""


def _bounding_range(indices: Array) -> range:
    step = int(np.gcd.reduce(np.diff(indices))) if len(indices) >= _FEWEST_REPEATS else 1
    return range(int(indices[0]), int(indices[-1]) + 1, step)


def _slice_text(span: range, size: int) -> str:
    if len(span) == size:
        return ":"
    if len(span) == 1:
        return str(span.start)
    return f"{span.start}:{span.stop}" + (f":{span.step}" if span.step > 1 else "")


def _regularity(indices: Array, size: int) -> str | None:
    """Describe sorted indices that are at the ends of `range(size)`, or in evenly spaced runs."""
    if len(indices) == size:
        return None
    breaks = np.flatnonzero(np.diff(indices) > 1) + 1
    starts = indices[np.append(0, breaks)]
    lengths = np.diff(np.concatenate([[0], breaks, [len(indices)]]))
    at_start, at_end = indices[0] == 0, indices[-1] == size - 1
    if len(starts) == 1:
        if at_end:
            return f"only the last {lengths[0]:,} of {size:,}, from {starts[0]}"
        return f"only the first {lengths[0]:,} of {size:,}" if at_start else None
    if len(starts) == 2 and at_start and at_end:
        return f"only the first {lengths[0]:,} and the last {lengths[1]:,} of {size:,}"
    period, length = starts[1] - starts[0], lengths[0]
    even = (np.diff(starts) == period).all() and (lengths[:-1] == length).all()
    ends_evenly = lengths[-1] == length or (at_end and lengths[-1] < length)
    if len(starts) >= _FEWEST_REPEATS and even and ends_evenly:
        return f"{length} in every {period}, from {starts[0]} to {indices[-1]}"
    return None


def _values(wrong: Array, actual: Array, expected: Array) -> Iterator[str]:
    got, wanted = actual[wrong], expected[wrong]
    floats = kind_of(got.dtype) in "fc"
    if not got.any():
        if floats and _are_subnormal(wanted, got.dtype):
            yield "Each is 0 in place of a subnormal, which a device may flush."
        elif len(got) > 1:
            yield "Each is 0, as if never written."
    elif len(got) == 1:
        return
    elif floats and np.isnan(got).all():
        yield "Each is NaN, as if never written or computed from one."
    elif (got == got[0]).all() and got.dtype != bool:
        yield f"Each is {got[0]!s}, as if never written."
    elif floats and (count := np.count_nonzero(~np.isfinite(got))):
        yield f"NaN or infinite: {count:,} of them."
    elif actual.ndim > 1 and _is_transposed(actual, expected):
        yield "They would agree with the last two axes swapped."


def _are_subnormal(values: Array, dtype: DType) -> bool:
    return bool((abs(values.astype("c16")) < float(float_info(dtype).tiny)).all())


def _is_transposed(actual: Array, expected: Array) -> bool:
    """Tell whether `actual` holds the elements of `expected`'s transpose, in row-major order."""
    swapped = expected.swapaxes(-1, -2).reshape(actual.shape)
    return bool(np.allclose(actual.astype("c16"), swapped.astype("c16"), rtol=1e-6, atol=0))

"""Brings a convolution's operands into forms that its shaders take, and adds up partial sums."""

from __future__ import annotations

from functools import cache

from ..._dtypes import DType
from ..._errors import LimitError
from ..._layout.geometry import Geometry, Sizes, row_major
from ..._layout.loops import Axis, Loop, lane_walk
from ..._layout.packing import LANES
from ..._layout.views import part
from ..._storage.operand import Operand, Scalar, scratch
from ..elementwise.copy import contiguous, copy, fill
from ..elementwise.values import accumulator_of, decode
from ..launch.plan import launch, planned
from ..matmul.contraction import LARGEST_PRODUCT, contract
from ..reduction.planner import reduce
from ..reduction.reducers import summing
from ..reduction.shader import Reduction
from .nests import Kind, Window
from .planner import is_depthwise, plan_convolution, sum_dtype


def convolve(
    kind: Kind, window: Window, out: Operand, a: Operand, b: Operand, bias: Operand | None
) -> None:
    """Fill a new tensor, which is not empty. `Kind` says what the operands are."""
    sizes = out.geometry.sizes
    if bias is not None:
        bias = _in_a_buffer(bias)
        strides = (0, *bias.geometry.strides, *[0] * (len(sizes) - 2))
        bias = bias.seen_as(Geometry(sizes, strides, bias.geometry.offset))
    if not (a.geometry.size and b.geometry.size):
        fill(out, _zero(out.dtype)) if bias is None else copy(out, bias)
        return
    y, w = {"output": (out, a), "input": (b, a), "weight": (a, out)}[kind]
    if (products := y.geometry.size * w.geometry.size // w.geometry.sizes[0]) > LARGEST_PRODUCT:
        raise LimitError(
            f"a convolution of {products} products is past the limit of {LARGEST_PRODUCT}"
        )
    if kind == "weight" and sizes[0] == window.groups:
        _reduce_windows(window, out, _in_a_buffer(a), b)
        return
    reads, writes = _by_texels(kind, window, out.geometry, b.geometry)
    result = out if writes or not out.geometry.packing else scratch(out, sizes, out.dtype)
    inputs = [_in_a_buffer(a), b if reads else _in_a_buffer(b), *([] if bias is None else [bias])]
    _multiply(kind, window, result, inputs)
    if result is not out:
        copy(out, result)


def _multiply(kind: Kind, window: Window, out: Operand, inputs: list[Operand]) -> None:
    runtime, forms = out.storage._runtime, [each.form for each in (out, *inputs)]
    plan, partials = planned(runtime, plan_convolution, kind, window, *forms)
    if not partials:
        launch(runtime, plan, (out, *inputs))
        return
    sizes, size, packing = out.geometry.sizes, out.geometry.size, out.geometry.packing
    sums = scratch(out, (partials, size), sum_dtype(forms))
    launch(runtime, plan, (sums, *inputs))
    total = scratch(out, sizes, out.dtype) if packing else out
    reduce(_sum_of_partials(sums.dtype, out.dtype), (0,), total.seen_as(row_major((size,))), sums)
    if packing:
        copy(out, total)


@cache
def _sum_of_partials(wide: DType, dtype: DType) -> Reduction:
    total = summing(f"return {decode('x0', wide, accumulator_of(dtype))};", dtype)
    return total._replace(name="convolution_partials", takes_epilogue=True)


def _zero(dtype: DType) -> Scalar:
    return Scalar(bytes(dtype.itemsize), dtype)


def _in_a_buffer(operand: Operand) -> Operand:
    """A texture's element is dear to find, and a convolution reads each many times."""
    return contiguous(operand) if operand.geometry.packing else operand


def _by_texels(kind: Kind, window: Window, out: Geometry, b: Geometry) -> tuple[bool, bool]:
    """Tell whether `b` can be read, and `out` written, a texel of channels at a time."""
    if kind == "weight" or not (b.packing or out.packing):
        return False, False
    inputs, outputs = b.sizes[1] // window.groups, out.sizes[1] // window.groups
    if is_depthwise(kind, window, out.sizes):
        reads, writes = inputs == 1, True
    else:
        reads = inputs % LANES == 0 or (window.groups == 1 and 1 < inputs < LANES)
        writes = outputs % LANES == 0 or (window.groups == 1 and kind == "output")
    return reads and _packs_channels(b), writes and _packs_channels(out)


def _packs_channels(view: Geometry) -> bool:
    """Tell whether a view's channels run along a texture's texels, from the start of one."""
    if not view.packing or view.packing.lanes != LANES:
        return False
    axes = tuple(Axis(n, (step,)) for n, step in zip(view.sizes, view.strides, strict=True))
    walk = lane_walk(Loop(axes, (view.offset,)), 0, view.packing)
    return walk is not None and (walk.first % LANES, walk.axis, walk.step) == (0, 1, 1)


def _reduce_windows(window: Window, out: Operand, y: Operand, x: Operand) -> None:
    """With one channel of `y` to a group, no element serves a block: each weight is a reduction."""
    (groups, inputs, *taps), (count, _, *places) = out.geometry.sizes, y.geometry.sizes
    reached = zip(places, window.stride, taps, window.dilation, strict=True)
    x = _padded(x, window.padding, tuple((n - 1) * s + (k - 1) * d + 1 for n, s, k, d in reached))
    sizes = (groups, inputs, *taps, count, *places)
    sample, channel, *spatial = x.geometry.strides
    by_tap, by_place = (
        [step * factor for step, factor in zip(spatial, factors, strict=True)]
        for factors in (window.dilation, window.stride)
    )
    strides = (inputs * channel, channel, *by_tap, sample, *by_place)
    windows = x.seen_as(x.geometry._replace(sizes=sizes, strides=strides))
    sample, channel, *spatial = y.geometry.strides
    strides = (channel, 0, *[0] * len(taps), sample, *spatial)
    repeated = y.seen_as(y.geometry._replace(sizes=sizes, strides=strides))
    contract(out, repeated, windows, 1 + len(places))


def _padded(x: Operand, before: Sizes, least: Sizes) -> Operand:
    """Return a buffer with zeros before the spatial axes, and after them up to some sizes."""
    count, channels, *spatial = x.geometry.sizes
    ends = [pad + n for pad, n in zip(before, spatial, strict=True)]
    sizes = tuple(map(max, ends, least))
    if sizes == tuple(spatial):
        return _in_a_buffer(x)
    padded = scratch(x, (count, channels, *sizes), x.dtype)
    fill(padded, _zero(x.dtype))
    copy(padded.seen_as(part(padded.geometry, (..., *map(slice, before, ends)))), x)
    return padded

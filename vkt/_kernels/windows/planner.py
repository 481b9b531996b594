"""Plans for windows.glsl, which joins windows along the last one to three axes in one pass."""

from __future__ import annotations

from math import prod
from typing import NamedTuple, cast

import numpy as np

from ..._dtypes import Array, DType, float32, float64, uint32
from ..._errors import LimitError
from ..._layout.geometry import Geometry
from ..._layout.loops import Axis, in_order
from ..._layout.windows import Windows
from ..._storage.operand import Form, Operand, Scalar
from ..._vulkan.runtime import Runtime
from ..elementwise import casts
from ..elementwise.copy import fill
from ..launch.builder import DispatchBuilder
from ..launch.host_tables import on_device
from ..launch.interface import Interface, bits_type, divisor
from ..launch.plan import Plan, Step, launch, planned
from ..launch.splitting import MAX_REACH, items_of, pieces

_MAX_UNROLLED = 4  # taps along an axis
_MAX_LOADS = 2**28  # of one dispatch
_RUNS = {"sum": 1, "maximum": 1, "route": 4}  # the results of an invocation


class _Band(NamedTuple):
    """What a plan needs to know of an axis's windows."""

    longest: int
    step: int
    row_words: int


class _Table(NamedTuple):
    """The rows that the shader reads. `axes` start with the innermost."""

    axes: tuple[Windows, ...]
    real: DType

    @property
    def weighted(self) -> bool:
        return any(axis.weights is not None for axis in self.axes)

    def band(self, axis: Windows) -> _Band:
        words = self.weighted * axis.longest * self.real.itemsize // 4
        return _Band(axis.longest, axis.step, 2 + words + words % 2)

    def values(self) -> Array:
        parts = []
        for axis in self.axes:
            rows = np.zeros((len(axis), self.band(axis).row_words), uint32)
            rows[:, 0], rows[:, 1] = np.where(axis.counts, axis.starts, 0), axis.counts
            if self.weighted:
                weights = 1 if axis.weights is None else axis.weights[:, : axis.longest]
                rows.view(self.real)[:, 8 // self.real.itemsize :][:, : axis.longest] = weights
            parts.append(rows.ravel())
        return np.concatenate(parts)


def join(
    mode: str, out: Operand, x: Operand, axes: tuple[Windows, ...], places: Operand | None = None
) -> None:
    """Run a mode of the shader. `out` is a new row-major buffer, and `places` has int32."""
    if not out.geometry.size:
        return
    if not x.geometry.size:  # the gradient of a pooling to size 0
        fill(out, Scalar(bytes(out.dtype.itemsize), out.dtype))
        return
    if mode == "route":
        axes = *axes[:-1], axes[-1].in_fours
    rows = _Table(axes[::-1], float64 if x.dtype == float64 else float32)
    table = on_device(x.storage._device, rows, uint32)
    operands = (out, x, table) if places is None else (out, places, x, table)
    bands, forms = tuple(map(rows.band, rows.axes)), [each.form for each in operands]
    runtime = x.storage._runtime
    launch(runtime, planned(runtime, _plan, mode, bands, rows.weighted, *forms), operands)


def _plan(
    runtime: Runtime, mode: str, bands: tuple[_Band, ...], weighted: bool, *forms: Form
) -> Plan:
    rank, has_places = len(bands), len(forms) == 4
    walked = forms[0], forms[has_places], forms[-2]
    views = [cast("Geometry", geometry) for geometry, _ in walked]
    planes = [Geometry(view.sizes[-rank:], view.strides[-rank:]) for view in views]
    reaches = tuple(plane.bounds[1] - plane.bounds[0] for plane in planes)
    items = items_of(walked)
    if any(n * item.size >= MAX_REACH for n, item in zip(reaches, items, strict=True)):
        raise LimitError(
            f"a channel of shape {planes[2].sizes} and its result of shape {planes[0].sizes} must "
            "each lie within 2 GiB to be pooled or resized; pass a slice"
        )
    corners = [
        Geometry(view.sizes[:-rank], view.strides[:-rank], view.offset + plane.bounds[0])
        for view, plane in zip(views, planes, strict=True)
    ]
    taps = [band.longest if band.longest <= _MAX_UNROLLED else 0 for band in bands]
    constants = {f"TAPS_{axis}": n for axis, n in enumerate([*taps, 1, 1][:3])}
    run, (width, *heights) = _RUNS[mode], planes[0].sizes[::-1]
    counts = -(-width // run), *heights
    one_store = run > 1 and width % run == 0 and run * items[0].size <= 16
    constants |= {"AXES": rank, "WEIGHTED": weighted, "ONE_STORE": one_store}
    parameters = {
        "origin": -planes[2].bounds[0],
        "out_width": width,
        "window_count": [word for count in counts for word in divisor(count)],
        "x_size": planes[2].sizes[::-1],
        "x_stride": planes[2].strides[::-1],
        "tap_step": [band.step for band in bands],
        "row_words": [band.row_words for band in bands],
    }
    builder, loads = _builder(runtime, mode, forms), prod(band.longest for band in bands)
    most = _MAX_LOADS // loads
    plan: list[Step] = []
    for loop, shifts in pieces(in_order(*corners), items, inner=Axis(2, reaches)):
        shifts = [*shifts[: 1 + has_places], shifts[2], 0]
        outputs = loop.size * prod(counts)
        for first in range(0, outputs, most):
            count = min(most, outputs - first)
            own = {**parameters, "first_output": first, "last_output": first + count - 1}
            work = count * (loads + run) * items[2].size
            plan.append(builder.dispatch(own, constants, loop, shifts, threads=count, work=work))
    return plan


def _builder(runtime: Runtime, mode: str, forms: tuple[Form, ...]) -> DispatchBuilder:
    names = ("out", "places", "x", "table") if len(forms) == 4 else ("out", "x", "table")
    indexed = mode == "maximum" and "places" in names
    interface = Interface(names, forms, 1 + indexed)
    result, source = forms[0][1], forms[-2][1]
    real, name, from_bits, to_bits = (
        (float64, "double", "packDouble2x32", "unpackDouble2x32")
        if source == float64
        else (float32, "float", "uintBitsToFloat", "floatBitsToUint")
    )
    lines = [
        f"#define {mode.upper()}",
        *["#define INDEXED"] * indexed,
        f"#define RUN {_RUNS[mode]}",
        f"#define REAL {name}",
        f"#define REAL_WORDS {real.itemsize // 4}",
        '#include "values.glsl"',
        *interface.declarations(),
        f"REAL value_of({bits_type(source)} bits) {{",
        f"    return {from_bits}({casts.cast('bits', source, real)}); }}",
        f"{bits_type(result)} bits_from(REAL value) {{",
        f"    {bits_type(real)} bits = {to_bits}(value);",
        f"    return {casts.cast('bits', real, result)}; }}",
        '#include "windows/windows.glsl"',
    ]
    return DispatchBuilder(runtime, f"window_{mode}", interface, lines)

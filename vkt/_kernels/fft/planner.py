"""Fourier transforms along one axis: the dispatches of each pass, and the buffers between them."""

from __future__ import annotations

from collections.abc import Iterator
from math import prod
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ..._dtypes import DType, complex_of, part_of
from ..._errors import LimitError
from ..._layout.axes import along
from ..._layout.geometry import Geometry, Sizes, row_major
from ..._layout.loops import Axis, Loop, collapse
from ..._layout.views import permute
from ..._storage.operand import Operand, scratch
from ..._vulkan.runtime import Runtime
from ..elementwise.copy import contiguous
from ..elementwise.planner import MEDIUM
from ..launch import splitting
from ..launch.builder import DispatchBuilder
from ..launch.host_tables import on_device
from ..launch.interface import Interface, divisor, uses_lines
from ..launch.plan import Dispatch, Plan, launch, planned
from ..launch.tuning import tuning_for
from .factors import is_smooth, padded_length
from .passes import Access, Pass, Room, Transform, passes_of
from .tables import Chirps, Twiddles

_MAX_STAGES = 5  # as in fft.glsl; enough for the longest tile
_MAX_TILE_BYTES = 64 << 10
# Several workgroups share a compute unit's shared memory, so a tile grows past this only by need.
_TILE_BYTES = 16 << 10
# Of neighbours in memory: the least that is worth an access, and what fills a cache line.
_SECTOR_BYTES, _LINE_BYTES = 32, 128
_LINE = 8  # elements, as in lines.glsl

_Form: TypeAlias = "tuple[Geometry, DType]"


class _Step(NamedTuple):
    """A pass, with the buffer that it writes and the tables that it reads."""

    plan: Plan
    sizes: Sizes
    dtype: DType
    twiddles: Twiddles
    chirps: Chirps | None


def fourier(source: Operand, axis: int, transform: Transform) -> Operand:
    """Return the transform of a buffer that is not empty, in a new one with its axes' order."""
    device, runtime = source.storage._device, source.storage._runtime
    order, is_direct = planned(runtime, _choose_order, source.form, axis, transform)
    source, wide = source.seen_as(permute(source.geometry, order)), complex_of(source.dtype)
    if not is_direct:
        source = contiguous(source)
    for step in planned(runtime, _plan_steps, source.form, order.index(axis), transform):
        twiddles = on_device(device, step.twiddles, wide)
        chirps = on_device(device, step.chirps, wide) if step.chirps else twiddles
        target = scratch(source, step.sizes, step.dtype)
        launch(runtime, step.plan, (target, source, twiddles, chirps))
        source = target
    return source.seen_as(permute(source.geometry, [order.index(i) for i in range(len(order))]))


def _choose_order(
    _runtime: Runtime, source: _Form, axis: int, transform: Transform
) -> tuple[Sizes, bool]:
    """Return the axes, slowest first, and whether a shader can reach along the rows as they lie."""
    (sizes, strides, _, _), dtype = source
    length, itemsize = transform.complex_length, complex_of(dtype).itemsize
    longest = length if is_smooth(length) else padded_length(2 * length - 1)
    if longest * itemsize > splitting.MAX_REACH:
        raise LimitError(
            f"cannot transform {transform.length:,} points: a row would take "
            f"{longest * itemsize:,} bytes, and the most is {splitting.MAX_REACH:,}"
        )
    moving = [i for i, size in enumerate(sizes) if size > 1 and strides[i]]
    by_stride = iter(sorted(moving, key=lambda i: -abs(strides[i])))
    order = tuple(next(by_stride) if i in moving else i for i in range(len(sizes)))
    inner = prod(sizes[i] for i in order[order.index(axis) + 1 :])
    reaches = longest * inner * itemsize, (sizes[axis] - 1) * abs(strides[axis]) * dtype.itemsize
    if max(reaches) <= splitting.MAX_REACH:
        return order, True
    return (*(i for i in order if i != axis), axis), False


def _plan_steps(runtime: Runtime, source: _Form, axis: int, transform: Transform) -> list[_Step]:
    sizes, wide = source[0].sizes, complex_of(source[1])
    room = _room(runtime, sizes, axis, transform, wide.itemsize)
    passes = passes_of(transform, room, real_source=source[1] != wide)
    steps: list[_Step] = []
    for pass_ in passes:
        is_first, is_last = not steps, len(steps) == len(passes) - 1
        length = transform.complex_length if pass_.dechirps else pass_.row_length
        length = transform.result_length if is_last else length
        geometry = row_major((*sizes[:axis], length, *sizes[axis + 1 :]))
        target = geometry, part_of(wide) if is_last and transform.kind == "hermitian" else wide
        signs = _signs(transform, part_of(wide), is_first=is_first, is_last=is_last)
        plan = list(_dispatches(runtime, transform, pass_, target, source, axis, signs))
        chirps = None
        if pass_.chirps or pass_.filters or pass_.dechirps:
            chirps = Chirps(transform.complex_length, pass_.row_length)
        steps.append(_Step(plan, geometry.sizes, target[1], pass_.twiddles(transform), chirps))
        source = target
    return steps


def _room(runtime: Runtime, sizes: Sizes, axis: int, transform: Transform, itemsize: int) -> Room:
    tuning, length = tuning_for(runtime), transform.complex_length
    if not tuning.shared_tiles:
        # Small work takes small butterflies, which are fewer and quicker to compile.
        is_small = prod(sizes) // sizes[axis] * length < tuning.simple_below
        return Room(8 if is_small else 16, 0, 0)
    capacity, sector = _tile_capacity(runtime, itemsize), _SECTOR_BYTES // itemsize
    side_by_side = min(prod(sizes[axis + 1 :]), sector)
    # A short row is shared too, or neighbouring invocations would be a whole row apart.
    return Room(16 if length > 16 else 8, capacity // side_by_side, capacity // sector)


def _tile_capacity(runtime: Runtime, itemsize: int) -> int:
    return min(runtime.limits.max_shared_memory_size, _MAX_TILE_BYTES) // itemsize // 16 * 16


def _signs(transform: Transform, real: DType, *, is_first: bool, is_last: bool) -> dict[str, Any]:
    """Return the parameters that make the wanted transform of the shader's forward one."""
    kind, _, inverse, scale = transform
    swaps = inverse if kind == "complex" else kind == "hermitian"
    scale /= 2 if kind == "real" and transform.is_packed else 1
    scales = (scale, -scale if kind == "real" and inverse else scale) if is_last else (1, 1)
    return {
        "swaps_source": swaps and is_first,
        "swaps_target": swaps and is_last,
        "conjugates_source": not inverse,
        "scale": np.array(scales, real).view(np.uint32).tolist(),
    }


class _Side(NamedTuple):
    """The source or the target of a pass. Its positions count real numbers."""

    access: Access
    starts: Geometry  # of the rows
    length: int
    stride: int

    @classmethod
    def of(cls, form: _Form, axis: int, access: Access, wanted: int) -> _Side:
        (sizes, strides, offset, _), parts = form[0], 1 + (form[1].kind == "c")
        geometry = Geometry(sizes, tuple(parts * step for step in strides), parts * offset)
        starts, stride = along(geometry, axis, 0), geometry.strides[axis]
        length = min(sizes[axis], wanted)
        steps = (step for size, step in zip(*starts[:2], strict=True) if size > 1)
        is_aligned = not any(n % 2 for n in (length, starts.offset, *steps))
        if access is Access.PAIRS and stride == 1 and is_aligned:  # one access for each pair
            return cls(Access.COMPLEX, starts, length // 2, 2)
        return cls(access, starts, length, stride)


def _dispatches(
    runtime: Runtime,
    transform: Transform,
    pass_: Pass,
    target: _Form,
    source: _Form,
    axis: int,
    signs: dict[str, Any],
) -> Iterator[Dispatch]:
    real, longest = part_of(source[1]), max(transform.length, pass_.row_length)
    to = _Side.of(target, axis, pass_.store, longest)
    from_ = _Side.of(source, axis, pass_.load, longest)
    fine_bits, inner = pass_.twiddles(transform).fine_bits, prod(target[0].sizes[axis + 1 :])
    workgroup, tiling = _tiling(runtime, pass_, inner, 2 * real.itemsize)
    radices = (*pass_.radices, *[1] * _MAX_STAGES)[:_MAX_STAGES]
    constants = {
        "STAGES": len(pass_.radices),
        **{f"RADIX_{stage}": radix for stage, radix in enumerate(radices)},
        "HELD": max(radices),
        **tiling,
        "LOAD": from_.access,
        "STORE": to.access,
        "CHIRPS": pass_.chirps,
        "FILTERS": pass_.filters,
        "DECHIRPS": pass_.dechirps,
        "SPLIT_ROOTS": fine_bits > 0,
    }
    parameters = {
        "dfts_per_row": pass_.dfts_per_row,
        "row_span": divisor(pass_.span),
        "row_length": transform.complex_length,
        "source_length": from_.length,
        "target_length": to.length,
        "source_stride": from_.stride,
        "target_stride": to.stride,
        "fine_bits": fine_bits,
        **signs,
    }
    builder, items = _builder(runtime, real), [splitting.Item(real.itemsize)] * 3
    row = Axis(from_.length, (0, from_.stride, 0))  # it may run backwards
    whole = _loop(to, from_, inner, pass_.dfts_per_row)
    most = max(splitting.MAX_ELEMENTS // MEDIUM // pass_.length, 1)
    for (axes, offsets), (*shifts, skipped) in splitting.pieces(whole, items, most, row):
        loop = Loop(axes, (*offsets[:2], offsets[2] + skipped // real.itemsize))
        in_lines, run = _has_lines(runtime, pass_, from_, loop, real), axes[0].size
        lines = -(-run // _LINE)
        tasks = loop.size // run * lines * _LINE if in_lines else loop.size
        counts = {"dft_count": loop.size, "run_length": run, "lines_per_run": divisor(lines)}
        yield builder.dispatch(
            {**counts, **parameters},
            {"IN_LINES": in_lines, **constants},
            loop,
            [*shifts, 0, 0],
            threads=-(-tasks // tiling["BATCH"]) * workgroup,
            work=loop.size * pass_.length * 4 * real.itemsize * MEDIUM,
            workgroup=workgroup,
        )


def _loop(to: _Side, from_: _Side, inner: int, dfts_per_row: int) -> Loop:
    """Return the loop over a pass's DFTs, in the order of memory."""
    rows, (target, source) = collapse([to.starts, from_.starts])
    axes = [Axis(size, (*strides, 0)) for size, strides in rows if size > 1]
    faster = [axis for axis in axes if inner > 1 and axis.strides[0] < to.stride]
    axes.insert(len(faster), Axis(dfts_per_row, (0, 0, 1)))
    # Any dense tensor has three axes at most, so all such share their pipelines.
    return Loop((*axes, *[Axis(1, (0, 0, 0))] * (3 - len(axes))), (target, source, 0))


def _has_lines(runtime: Runtime, pass_: Pass, from_: _Side, loop: Loop, real: DType) -> bool:
    """Tell whether to read each element of eight DFTs from one address, as lavapipe 26 likes."""
    run, (_, source_step, number_step) = loop.axes[0]
    is_large = loop.size * pass_.length >= tuning_for(runtime).simple_below
    is_plain = from_.access in (Access.COMPLEX, Access.TWIDDLED) and not pass_.chirps
    is_dense = run >= _LINE and source_step + number_step * from_.stride == 2
    is_whole = from_.length >= pass_.row_length and not pass_.uses_tile
    is_single = real.itemsize == 4
    return uses_lines(runtime) and is_large and is_plain and is_dense and is_whole and is_single


def _tiling(runtime: Runtime, pass_: Pass, inner: int, itemsize: int) -> tuple[int, dict[str, int]]:
    """Return the workgroup's size, and the constants that say how it shares its DFTs."""
    workgroup, length = tuning_for(runtime).workgroup, pass_.length
    batch, tile, loads_across, stores_across = workgroup, 1, False, False
    if pass_.uses_tile:
        loads_across, stores_across = inner > 1 or pass_.dfts_per_row > 1, inner * pass_.span > 1
        neighbours, taken = inner * pass_.dfts_per_row, length * itemsize
        wanted = max(
            _TILE_BYTES // taken,
            min(neighbours, _LINE_BYTES // itemsize, 2 * _TILE_BYTES // taken),
            min(neighbours, _SECTOR_BYTES // itemsize),
        )
        batch = 1 << min(wanted, _tile_capacity(runtime, itemsize) // length).bit_length() - 1
        tile = -(-batch * length // 16) * 16  # the swizzle stays within blocks of 16
        workgroup = min(workgroup, -(-batch * length // max(pass_.radices) // 64) * 64)
    across = {"LOADS_ACROSS": loads_across, "STORES_ACROSS": stores_across}
    return workgroup, {"BATCH": batch, "TILE": tile, **across}


def _builder(runtime: Runtime, real: DType) -> DispatchBuilder:
    names = "target", "source", "twiddles", "chirps"
    interface = Interface(names, [(Geometry((), ()), real)] * len(names))
    lines = [
        *interface.declarations(),
        f"#define REAL_WORDS {real.itemsize // 4}",
        *["#define SHARED_TILES"] * tuning_for(runtime).shared_tiles,
        '#include "fft/fft.glsl"',
    ]
    return DispatchBuilder(runtime, "fft", interface, lines, subnormals=False)

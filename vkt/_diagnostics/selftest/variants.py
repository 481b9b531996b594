"""The kernels' variants, on work large enough to take them, whichever this device would choose."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

import vkt

from ..._kernels.launch.variants import CPU, GPU, KNOBS, LINES
from ..comparison import assert_close, assert_same
from . import elementwise, fusion, indexing, products, sorting, storage
from .check import Check, Rng
from .samples import random_bits, whole_numbers


def rows(rng: Rng) -> None:
    a, b = random_bits(rng, (2, 4500), "int32")
    assert_same(vkt.asarray(a) - vkt.asarray(b), a - b, "a - b", [a, b])


def unaligned_rows(rng: Rng) -> None:
    a, b = random_bits(rng, (2, 9, 1001), "uint8")
    x = vkt.asarray(a)
    x[:, 3:-1], a[:, 3:-1] = vkt.asarray(b)[:, :-4], b[:, :-4]
    assert_same(x, a, "a copy of bytes at odd offsets")


def transposes(rng: Rng) -> None:
    a = random_bits(rng, (509, 500), "float32")
    assert_same(vkt.asarray(a).T.contiguous(), a.T, "a transpose")


def texel_tiles(rng: Rng) -> None:
    a = random_bits(rng, (3, 37, 44), "float16")
    source = vkt.asarray(a)  # kept, or the result could be right by reusing its memory
    x = source.to(storage_type="texture_3d")
    assert_same(x.contiguous(), a, "packing and unpacking texels")


def sums(rng: Rng, axes: tuple[int | None, ...] = (None, 0, 1)) -> None:
    a = whole_numbers(rng, (301, 1056), "float32")
    x = vkt.asarray(a)
    for axis in axes:
        assert_close(x.sum(axis=axis), a.sum(axis=axis), f"sum(axis={axis})", signed_zeros=False)


def scans(rng: Rng) -> None:
    a = whole_numbers(rng, (2, 40_000), "float32")
    assert_close(vkt.asarray(a).cumsum(axis=1), np.cumsum(a, 1), "cumsum", signed_zeros=False)


def blocks(rng: Rng, dtype: str = "float32") -> None:
    products.matmul(rng, dtype, 139, 75, 264)


_Exercise = Callable[[Rng], None]
_EXERCISES: dict[str, _Exercise] = {
    "rows": rows,
    "unaligned_rows": unaligned_rows,
    "transposes": transposes,
    "texel_tiles": texel_tiles,
    "sums": sums,
    "scans": scans,
    "sorts": sorting.argsort,
    "products": blocks,
    "fused_rows": fusion.softmax,
}
_BY_KNOB: dict[str, _Exercise] = {
    "rows": rows,
    "transposes": transposes,
    "sum loads": partial(sums, axes=(0, 1)),
    "sum parts": partial(sums, axes=(None,)),
    "workgroups": rows,
    "products": blocks,
    "float16 products": partial(blocks, dtype="float16"),
}
# What a tag changes: `minimum` has no narrow storage, int64 or shuffles, and `staged` maps nothing.
_BY_TAG: dict[str, dict[str, _Exercise]] = {
    "minimum": {
        "bytes": storage.views,
        "scatter": indexing.scatter,
        "sums": partial(sums, axes=(1,)),
        "scans": scans,
    },
    "staged": {"views": storage.views, "transfers": storage.large_transfers},
}


def _candidates() -> Iterator[Check]:
    """Yield all that `vkt tune` can choose, named as it names them."""
    for kind, default in ("gpu", GPU), ("cpu", CPU):
        for name, knob in KNOBS.items():
            for candidate in getattr(knob, kind):
                label = f"{name.replace(' ', '_')}/{knob.label(candidate).replace(' ', ',')}"
                tuning = knob.set(default, candidate)
                check = Check(f"tuning/{kind}", _BY_KNOB[name], (), label, tuning, only_on=kind)
                yield check._replace(needs_matrices="matrices" in knob.fields and any(candidate))


def _radix_sorts() -> Iterator[Check]:
    check = partial(Check, "variants/radix", tuning=GPU._replace(sort="radix"))
    yield from (check(sorting.sort, (dtype,)) for dtype in ("float16", "float32", "int64"))
    yield check(sorting.argsort)
    yield check(sorting.many_tiles)
    yield check(sorting.argsort, label="minimum", tag="minimum")


def checks() -> Iterator[Check]:
    for kind, tuning in ("gpu", GPU), ("cpu", CPU):
        for label, exercise in _EXERCISES.items():
            yield Check(f"variants/{kind}", exercise, (), label, tuning)
    for label in "rows", "sums", "fused_rows":
        yield Check("variants/lines", _EXERCISES[label], (), label, CPU._replace(lines=LINES))
    yield Check("variants/gpu", blocks, ("float16",), "matrices", GPU, needs_matrices=True)
    yield Check("variants/gpu", products.matmul, ("float32", 136, 72, 264), "aligned_products", GPU)
    yield Check("variants/gpu", products.few_rows, (), "few_rows", GPU)
    yield Check("variants/gpu", products.row_times_matrix, ("float16", 300, 136), "half_row", GPU)
    odd_row = partial(products.row_times_matrix, dtype="float32", inner=300, columns=1023)
    yield Check("variants/lines", odd_row, (), "odd_row", CPU._replace(lines=LINES))
    for name in "sqrt", "tanh":  # a GPU refines these
        yield Check(
            "variants/gpu", partial(elementwise.real_function, name), ("float32",), name, GPU
        )
    for tag, exercises in _BY_TAG.items():
        for label, exercise in exercises.items():
            yield Check(f"variants/{tag}", exercise, (), label, GPU, tag)
    yield from _radix_sorts()
    yield from _candidates()

"""Random chains of views, read and written, against the same chains in NumPy."""

import numpy as np
import pytest
from helpers import (
    DTYPES,
    PLACEMENTS,
    TARGET_TAGS,
    assert_same,
    cases,
    confirm_absent,
    device_with,
    random_array,
)
from numpy.lib.stride_tricks import as_strided

import vkt

SMALL_SHAPES = [(29,), (7, 11), (5, 7, 3), (6, 4, 8), (2, 5, 3, 7)]
LARGE_SHAPES = [(131, 137), (7, 53, 59), (8, 48, 64), (3, 5, 37, 41)]


def random_slice(rng, size):
    if size < 2 or rng.random() < 0.4:
        return slice(None)
    low, high = rng.integers(size // 4 + 2, size=2).tolist()
    high = max(size - high, low + 1)
    step = int(rng.choice([1, 1, 1, -1, -1, 2, -2, 3]))
    return slice(low, high, step) if step > 0 else slice(high - 1, low - 1 - size, step)


def index(rng, t, a):
    key = [random_slice(rng, size) for size in a.shape]
    if a.ndim > 1 and rng.random() < 0.25:
        axis = rng.integers(a.ndim)
        key[axis] = int(rng.integers(-a.shape[axis], a.shape[axis]))
    if rng.random() < 0.2:
        key.insert(rng.integers(len(key) + 1), None)
    return t[tuple(key)], a[tuple(key)], f"[{tuple(key)}]"


def permute(rng, t, a):
    axes = tuple(rng.permutation(a.ndim).tolist())
    return vkt.permute_dims(t, axes), a.transpose(axes), f".transpose{axes}"


def reshape(rng, t, a):
    shape = list(a.shape)
    axis = rng.integers(a.ndim)
    if axis and rng.random() < 0.5:
        shape[axis - 1 : axis + 1] = [shape[axis - 1] * shape[axis]]
    else:
        factor = int(rng.choice([n for n in range(1, 12) if shape[axis] % n == 0]))
        shape[axis : axis + 1] = [shape[axis] // factor, factor]
    return t.reshape(shape), a.reshape(shape), f".reshape({shape})"


def broadcast(rng, t, a):
    shape = (int(rng.integers(1, 3)), *(3 if size == 1 else size for size in a.shape))
    # NumPy's own broadcast is read-only, even once it is indexed down to distinct elements.
    writable = as_strided(a, shape, np.broadcast_to(a, shape).strides)
    return vkt.broadcast_to(t, shape), writable, f".broadcast_to({shape})"


def random_chain(rng, t, a):
    text = f"tensor{a.shape}"
    steps = [index, permute, reshape, broadcast]
    for step in rng.choice(steps, rng.integers(1, 5), p=[0.5, 0.25, 0.18, 0.07]):
        t, a, description = step(rng, t, a)
        text += description
    return t, a, text


def repeats_elements(a):
    return any(size > 1 and stride == 0 for size, stride in zip(a.shape, a.strides, strict=True))


def random_value(rng, view):
    """Something to assign to `view`, and the host array that it stands for."""
    kind = rng.choice(["array", "tensor", "row", "element"], p=[0.4, 0.3, 0.15, 0.15])
    shape = {"row": view.shape[-1:], "element": ()}.get(kind, view.shape)
    data = random_array(rng, shape, view.dtype)
    return (vkt.asarray(data, device=view.device) if kind == "tensor" else data), data


def check_chain(rng, base, mirror):
    view, expected, text = random_chain(rng, base, mirror)
    assert (view.storage is base.storage) == np.may_share_memory(expected, mirror), text
    assert_same(view, expected, f"reading {text}")
    value, data = random_value(rng, view)
    if repeats_elements(expected):
        with pytest.raises(ValueError, match=r"share|overlap|broadcast"):
            view[...] = value
    else:
        view[...] = value
        expected[...] = data
    assert_same(base, mirror, f"after writing {type(value).__name__}{data.shape} to {text}")


@pytest.mark.parametrize(
    ("tag", "placement", "dtype"),
    cases(
        TARGET_TAGS,
        PLACEMENTS,
        DTYPES,
        count=24,
        where=lambda tag, placement, dtype: placement.holds(dtype),
    ),
)
def test_a_chain_on_every_target(tag, placement, dtype, rng):
    device = device_with(tag)
    if confirm_absent(device, dtype):
        return
    shapes = LARGE_SHAPES if rng.random() < 0.3 else SMALL_SHAPES
    data = random_array(rng, shapes[rng.integers(len(shapes))], dtype)
    check_chain(rng, placement.upload(data, device), placement.mirror(data))


@pytest.mark.parametrize(
    ("placement", "dtype"), cases(PLACEMENTS, ["u1", "f2", "f4"], count=9, full_count=9)
)
def test_many_chains_over_one_storage(placement, dtype, rng):
    for shapes, repeats in [(SMALL_SHAPES, 12), (LARGE_SHAPES, 3)]:
        data = random_array(rng, shapes[rng.integers(len(shapes))], dtype)
        base, mirror = placement.upload(data), placement.mirror(data)
        for _ in range(repeats):
            check_chain(rng, base, mirror)

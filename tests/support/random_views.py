"""Random views as pure geometry, with NumPy arrays of positions as the oracle."""

import math

import numpy as np

from vkt._layout import views
from vkt._layout.geometry import fresh
from vkt._layout.kinds import MemoryLayout, StorageType


def positions(geometry):
    """The position of every element."""
    result = np.full(geometry.sizes, geometry.offset, np.int64)
    for grid, stride in zip(np.indices(geometry.sizes), geometry.strides, strict=True):
        result += grid * stride
    return result


def places(packing, at):
    """Texel numbers, in the image's order, and lanes of positions in a texture."""
    whcn = list(np.unravel_index(at, packing.whcn, order="F"))
    whcn[packing.axis], lanes = np.divmod(whcn[packing.axis], packing.lanes)
    return np.ravel_multi_index(whcn, packing.texels, order="F"), lanes


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def random_key(rng, shape):
    key = []
    for size in shape:
        if rng.random() < 0.15:
            key.append(None)
        if size and rng.random() < 0.2:
            key.append(int(rng.integers(-size, size)))
        else:
            ends = [pick(rng, [None, None, int(rng.integers(-size - 2, size + 3))]) for _ in "ab"]
            key.append(slice(*ends, pick(rng, [None, None, 1, -1, 2, -2, 3, 5])))
    if key and rng.random() < 0.3:
        start = rng.integers(len(key))
        key[start : start + rng.integers(3)] = [...]
    return tuple(key) if ... in key else (*key, ...)


def random_factors(rng, size):
    """A shape with this many elements."""
    shape = []
    for _ in range(rng.integers(4)):
        shape.append(pick(rng, [n for n in range(1, size + 1) if size % n == 0] or [2]))
        size //= shape[-1]
    return tuple(int(n) for n in rng.permutation([*shape, size]))


def random_recipe(rng, shape):
    """A base shape, a key and a permutation that give a view of `shape`, often a tidy one."""
    tidy = rng.random() < 0.4
    order = list(rng.permutation(len(shape))) if rng.random() < 0.6 else list(range(len(shape)))
    base, key = [], []
    for axis in order:
        size = shape[axis]
        step = 1 if tidy else pick(rng, [1, 1, 1, 1, 1, -1, 2, 4, -3])
        before, after = (pick(rng, [0, 0, 0, 4] if tidy else [0, 0, 1, 2, 3, 4]) for _ in "ab")
        reach = (size - 1) * abs(step) + 1
        base.append(before + reach + after)
        ends = (before, before + reach) if step > 0 else (-after - 1, -after - 1 - reach)
        key.append(slice(*ends, step))
    return tuple(base), tuple(key), tuple(int(axis) for axis in np.argsort(order))


def random_geometry(rng, shape, storage_type=StorageType.BUFFER):
    """A view of `shape` into a fresh tensor of any layout, which may have been reshaped first."""
    base, key, axes = random_recipe(rng, shape)
    made_for = base
    if storage_type is not StorageType.BUFFER and rng.random() < 0.2:
        made_for = random_factors(rng, math.prod(base))
    whole = fresh(made_for, storage_type, pick(rng, list(MemoryLayout)), pick(rng, [1, 2, 4, 4]))
    if made_for != base:
        whole = views.reshape(whole, base)
    return views.permute(views.part(whole, key), axes)

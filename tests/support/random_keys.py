"""Random keys that hold integer arrays and masks, as NumPy takes them."""

import numpy as np
from helpers import INTEGERS
from random_views import pick


def random_array_key(rng, shape, dtypes=INTEGERS):
    """A valid key for a shape with no empty axis."""
    while True:
        key = _items(rng, shape, dtypes)
        if any(isinstance(item, np.ndarray) for item in key):
            try:
                np.empty(shape, bool)[key]
            except IndexError:  # a mask's count does not broadcast with the rest
                continue
            return key


def _items(rng, shape, dtypes):
    common = tuple(pick(rng, [1, 2, 3, 7]) for _ in range(pick(rng, [0, 1, 1, 1, 2])))
    key, axis, has_ellipsis = [], 0, False
    while axis < len(shape):
        size = shape[axis]
        kind = pick(rng, ["array"] * 4 + ["slice"] * 3 + ["mask"] * 2 + ["int", "new", "..."])
        width = 1
        if kind == "array":
            dtype = pick(rng, dtypes)
            sizes = [pick(rng, [n, n, 1]) for n in common[pick(rng, [0, 0, 1]) :]]
            key.append(np.asarray(rng.integers(-size * (dtype.kind == "i"), size, sizes), dtype))
        elif kind == "mask":
            width = min(pick(rng, [0, 1, 1, 2, 3]), len(shape) - axis)
            key.append(np.asarray(rng.random(shape[axis : axis + width]) < 0.6))
        elif kind == "slice":
            key.append(slice(pick(rng, [None, None, 1, -2]), None, pick(rng, [None, None, -1, 2])))
        elif kind == "int":
            key.append(int(rng.integers(-size, size)))
        elif kind == "new" or has_ellipsis:
            key.append(None)
            width = 0
        else:
            key.append(...)
            width, has_ellipsis = int(rng.integers(len(shape) - axis + 1)), True
        axis += width
        if not has_ellipsis and rng.random() < 0.15:
            break
    return tuple(key)

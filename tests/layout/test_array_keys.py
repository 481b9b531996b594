"""The reading of keys with arrays, as pure geometry, against NumPy's indexing of positions."""

import numpy as np
import pytest
from random_keys import random_array_key
from random_views import pick, positions, random_geometry

from vkt._layout.array_keys import common_shape, is_mask, read_key
from vkt._layout.geometry import Geometry, row_major


def chosen_positions(geometry, key):
    reading = read_key(geometry, key)
    picks = reading.arrays
    lines = [positions(Geometry(sizes, strides)).reshape(-1) for _, _, sizes, strides in picks]
    indices = [np.flatnonzero(array) if is_mask(array) else array for array, *_ in picks]
    shape = common_shape(*(index.shape for index in indices))
    flat = [np.broadcast_to(index, shape).reshape(-1) for index in indices]
    total = sum(line[index] for line, index in zip(lines, flat, strict=True))
    return positions(reading.table(shape)) + total[positions(reading.spread(row_major(shape)))]


def test_random_keys_choose_what_numpy_chooses(rng):
    for _ in range(1500):
        shape = tuple(pick(rng, [1, 2, 3, 4]) for _ in range(rng.integers(1, 6)))
        geometry, key = random_geometry(rng, shape), random_array_key(rng, shape)
        expected, actual = positions(geometry)[key], chosen_positions(geometry, key)
        assert actual.shape == expected.shape, (shape, key)
        assert np.array_equal(actual, expected), (shape, key)


def test_spoiled_keys_are_refused_exactly_where_numpy_refuses_them(rng):
    spoilers = [..., 9, -9, 0, 0.5, slice(None), np.ones(3, bool), np.zeros(5, int), np.ones(2)]
    refused = 0
    for _ in range(1000):
        shape = tuple(pick(rng, [2, 3]) for _ in range(rng.integers(1, 5)))
        key = list(random_array_key(rng, shape))
        key.insert(rng.integers(len(key) + 1), pick(rng, spoilers))
        try:
            expected = positions(row_major(shape))[tuple(key)]
        except IndexError:
            refused += 1
            with pytest.raises(IndexError):
                chosen_positions(row_major(shape), tuple(key))
        else:
            assert np.array_equal(chosen_positions(row_major(shape), tuple(key)), expected)
    assert 100 < refused < 1000

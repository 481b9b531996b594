"""Geometry against NumPy. No device is opened."""

import itertools
import math

import numpy as np
import pytest
from random_views import pick, places, positions, random_factors, random_geometry, random_key

from vkt._layout import views
from vkt._layout.geometry import Geometry, fresh, row_major
from vkt._layout.indexing import select, slabs
from vkt._layout.kinds import MemoryLayout, StorageType
from vkt._layout.loops import collapse, isolate_packed_axis, lane_walk, split
from vkt._layout.overlap import EXACT, QUICK, overlaps, overlaps_itself
from vkt._layout.packing import Packing

ROUNDS = range(500)


def random_shape(rng, low=1):
    return tuple(int(n) for n in rng.integers(low, 7, rng.integers(5)))


def twin(geometry):
    """A NumPy view with the same strides, whose values are its positions."""
    memory = np.arange(geometry.bounds[1] + 1)
    strides = [8 * step for step in geometry.strides]
    return np.ndarray(geometry.sizes, np.int64, memory, 8 * geometry.offset, strides)


def any_strides(rng):
    sizes = random_shape(rng)
    geometry = Geometry(sizes, tuple(int(step) for step in rng.integers(-12, 13, len(sizes))))
    return geometry._replace(offset=int(rng.integers(9)) - geometry.bounds[0])


def test_indexing(rng):
    for _ in ROUNDS:
        geometry = row_major(random_shape(rng, low=0))
        expected = positions(geometry)
        for _ in range(3):
            key = random_key(rng, expected.shape)
            try:
                expected = expected[key]
            except IndexError:  # the ellipsis moved an integer to a shorter axis
                with pytest.raises(IndexError):
                    select(geometry, key)
                break
            geometry = select(geometry, key)
            np.testing.assert_array_equal(positions(geometry), expected, strict=True)


def test_reshape_is_a_view_exactly_where_numpys_is(rng):
    copies = 0
    for _ in range(2000):
        geometry = pick(rng, [any_strides(rng), random_geometry(rng, random_shape(rng))])
        array, shape = twin(geometry), random_factors(rng, geometry.size)
        expected, view = array.reshape(shape), views.reshape(geometry, shape)
        assert (view is not None) == np.shares_memory(array, expected), (geometry, shape)
        copies += view is None
        if view is not None:
            np.testing.assert_array_equal(positions(view), expected, strict=True)
    assert 200 < copies < 1800


def test_permute_and_broadcast(rng):
    for _ in ROUNDS:
        geometry = random_geometry(rng, random_shape(rng))
        axes = rng.permutation(len(geometry.sizes))
        expected = twin(geometry).transpose(axes)
        shape = (2, *(3 if n == 1 else n for n in expected.shape))
        view = views.broadcast(views.permute(geometry, axes.tolist()), shape)
        np.testing.assert_array_equal(positions(view), np.broadcast_to(expected, shape))


def test_overlap(rng):
    for _ in ROUNDS:
        pair = [(any_strides(rng), pick(rng, [1, 2, 4, 16])) for _ in "ab"]
        a, b = ({*(positions(g)[..., None] * size + np.arange(size)).flat} for g, size in pair)
        assert overlaps(*pair[0], *pair[1], EXACT) == bool(a & b)
        assert overlaps(*pair[0], *pair[1], QUICK) >= bool(a & b)


def test_overlap_with_itself(rng):
    for _ in range(2000):
        geometry = any_strides(rng)
        assert overlaps_itself(geometry) == (np.unique(positions(geometry)).size < geometry.size)


def pairs(first, second):
    return sorted(zip(positions(first).flat, positions(second).flat, strict=True))


def test_collapsing_and_splitting_keep_the_pairs(rng):
    for _ in ROUNDS:
        shape = random_shape(rng)
        a, b = random_geometry(rng, shape), random_geometry(rng, shape, StorageType.TEXTURE_3D)
        loop = isolate_packed_axis(collapse([a, b]), 1, b.packing)
        parts = list(split(loop, 20, [50, 1000]))
        found = sorted(pair for part in parts for pair in pairs(part.view(0), part.view(1)))
        assert found == pairs(a, b)
        assert all(part.size <= 20 and np.ptp(part.view(0).bounds) <= 50 for part in parts)


def test_views_that_are_dense_in_the_same_order_collapse_to_one_axis():
    view = views.part(views.permute(row_major((2, 3, 4)), (2, 0, 1)), np.s_[::-1, None, :, ::-1])
    assert collapse([view, view]) == (((24, (1, 1)),), (0, 0))


def test_a_lane_walk_predicts_every_lane(rng):
    described = 0
    for _ in ROUNDS:
        view = random_geometry(rng, random_shape(rng), StorageType.TEXTURE_3D)
        loop = isolate_packed_axis(collapse([view]), 0, view.packing)
        if walk := lane_walk(loop, 0, view.packing):
            described += 1
            at = positions(loop.view(0))
            steps = 0 if walk.axis is None else np.indices(at.shape)[-1 - walk.axis] * walk.step
            assert (places(view.packing, at)[1] == (walk.first + steps) % view.packing.lanes).all()
    assert described > 400


def test_channels_packed_texels_are_where_pytorch_has_them():
    packing = Packing.of((2, 6, 4, 5), StorageType.TEXTURE_3D, MemoryLayout.CHANNELS_PACKED)
    n, c, h, w = np.indices((2, 6, 4, 5))
    texels, lanes = places(packing, positions(row_major((2, 6, 4, 5))))
    assert packing.extents == (5, 4, 4)
    assert (texels == ((n * 2 + c // 4) * 4 + h) * 5 + w).all()
    assert (lanes == c % 4).all()


@pytest.mark.parametrize("layout", MemoryLayout)
@pytest.mark.parametrize("components", [1, 2, 4])
def test_image_order(layout, components):
    packing = fresh((2, 8, 4, 12), StorageType.TEXTURE_2D, layout, components).packing
    texels, lanes = places(packing, positions(Geometry(*packing.image_order())).ravel())
    np.testing.assert_array_equal(components * texels + lanes, np.arange(2 * 8 * 4 * 12))


def test_slabs_cover_a_shape_in_order(rng):
    for _, most in itertools.product(range(100), [1, 7, 50]):
        array = positions(row_major(random_shape(rng)))
        parts = [array[key].ravel() for key in slabs(array.shape, most)]
        assert max(map(len, parts)) <= most
        np.testing.assert_array_equal(np.concatenate(parts), np.arange(math.prod(array.shape)))

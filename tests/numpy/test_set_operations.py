"""Set operations, unique slices, partitions and sorts by several keys."""

import numpy as np
import pytest
from helpers import assert_same, cases
from twice import MODES, check, lines

import vkt

_rng = np.random.default_rng(0)
ARRAYS = {
    "i": _rng.integers(-9, 9, (4, 5)),
    "j": _rng.integers(0, 20, 13),
    "bits": _rng.integers(0, 2, (20, 3, 2)),
    "wide": np.tile(_rng.random((9, 37)) < 0.05, (2, 1)).astype("f4") * -1,
    "f": np.array([2, np.nan, 0, -1, np.nan, 2, np.inf], "f4"),
}
ALL = "True, True, True"

CALLS = f"""
    xp.intersect1d(i, j), xp.intersect1d(i, j, return_indices=True), xp.intersect1d(f, f[1:])
    xp.intersect1d([5, 1, 3], xp.asarray([3, 4, 5]), True, True), xp.intersect1d(j, j[:0])
    xp.union1d(i, j), xp.union1d(f, j), xp.union1d(3, j), xp.setxor1d(i, j), xp.setxor1d(f, f)
    xp.setxor1d(j[:0], j[:0]), xp.setxor1d([3, 1], [1, 0], True), xp.setdiff1d(f, [2, nan])
    xp.setdiff1d(i, j), xp.setdiff1d([9, 4, 30], j, True), xp.setdiff1d(j, [])
    xp.unique(bits, {ALL}, 0), xp.unique(bits[:2], {ALL}, -2), xp.unique(i.T % 2, axis=1)
    xp.unique(wide, {ALL}, 0), xp.unique(wide, {ALL}, 1), xp.unique(j, {ALL}, 0)
    xp.unique(i[:0], {ALL}, 0), xp.unique(i[:, :0], {ALL}, 0)
    xp.unique(f, {ALL}, equal_nan=False), xp.unique(xp.stack([f, f], 1), {ALL}, 0)
    xp.unique(i, axis=2)
    xp.isin(i, j, invert=True, kind='table'), xp.isin(j[:2], [1, 2], True, kind='sort')
    xp.isin(i, j, kind='hash')
    xp.lexsort(bits[:, :, 0].T), xp.lexsort((j[:7], f)), xp.lexsort([i, i % 2], 0), xp.lexsort(j)
    xp.lexsort([])
    xp.lexsort((j, f))
    xp.sort_complex(i), xp.sort_complex([2, 1j, -1j]), xp.sort_complex(j.astype('i2'))
    xp.argsort([3, 1, 2]), xp.sort(i, None, 'Merge'), xp.argsort(i, None, 'stable')
    xp.partition(i, [1, -1], 0)[[1, -1]], xp.partition(i, 7, None)[7], xp.partition(f, -2)[-2]
    j[j.argpartition(xp.asarray(4))[4]], (j.partition(3), j[3]), xp.sort(j).searchsorted(9, 'right')
    xp.partition(j, 13)
    xp.argpartition(j, xp.asarray([0, -14]))
    xp.partition(j, 1.0)
    xp.partition(j, [[1]])
    xp.partition(j, 1, kind='quicksort')
    xp.flatnonzero(f), xp.flatnonzero(3), xp.extract(i.T % 3, i), xp.extract([0, 1], j)
"""


@pytest.mark.parametrize(("call", "mode"), cases(lines(CALLS), MODES))
def test_calls_mean_what_they_do_in_numpy(call, mode):
    check(call, ARRAYS, mode)


def test_in1d_flattens():
    assert_same(vkt.in1d(ARRAYS["i"], [1, 2], invert=True), ~np.isin(ARRAYS["i"], [1, 2]).ravel())


def test_long_rows_take_few_sorts():
    x, device = vkt.zeros((3, 4096), "i8"), vkt.device()
    before = device.stats().dispatches
    assert vkt.unique(x, axis=0).shape == (1, 4096)
    assert device.stats().dispatches - before < 500

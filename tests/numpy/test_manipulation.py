"""Shapes are changed and tensors joined as in NumPy, by views wherever it gives one."""

import numpy as np
import pytest
from helpers import (
    BUFFER,
    DTYPES,
    FULL_SWEEP,
    PLACEMENTS,
    TEXTURE,
    assert_same,
    cases,
    confirm_absent,
    counting,
    device_with,
    random_array,
    work_done,
)
from numpy2 import numpy2

import vkt

TAGS = [None, "minimum"]
# A copy sees only an item's size, so only the full sweep takes every dtype.
COPIED = DTYPES if FULL_SWEEP else [np.dtype(code) for code in ("?", "f2", "f4", "i8", "c16")]
PLACES = PLACEMENTS if FULL_SWEEP else [BUFFER, TEXTURE]
SHAPE = (3, 1, 4, 5)
VIEWS = {
    "whole": lambda x: x,
    "strided": lambda x: x[::-1, :, 1:, ::2],
    "permuted": lambda x: x.transpose(3, 1, 0, 2),
    "empty": lambda x: x[:, :, :0],
}

# Each of these runs with xp as numpy and as vkt, on an x whose axis 1 has size 1.
GIVE_VIEWS = [
    "xp.expand_dims(x, -1)",
    "xp.expand_dims(x, (4, 0, -1))",
    "xp.squeeze(x, 1)",
    "xp.squeeze(x[:1], (0, -3))",
    "xp.squeeze(x[:1])",
    "x.squeeze()",
    "xp.flip(x)",
    "xp.flip(x, (0, -1))",
    "xp.moveaxis(x, 0, -1)",
    "xp.moveaxis(x, (0, 3), (2, 0))",
    "xp.swapaxes(x, 0, -1)",
    "x.swapaxes(2, 2)",
    "xp.transpose(x)",
    "xp.transpose(x, (1, 3, 0, 2))",
    "xp.unstack(x, axis=-1)",
    "xp.split(x, x.shape[0])",
    "xp.split(x, [1, 1, -1, 9], axis=2)",
    "xp.broadcast_arrays(x[:1], x[:, 0, None, :, :1], x[0, 0])",
]
GIVE_COPIES = [
    "xp.concat([x, x[:1], x[:0]])",
    "xp.concatenate((x, x[..., ::-1]), -1)",
    "xp.concat([x, x[0].T], axis=None)",
    "xp.concat(x)",
    "xp.stack([x, x[::-1]])",
    "xp.stack([x, x, x[::-1]], -1)",
    "xp.hstack([x, x])",
    "xp.vstack([x, x])",
    "xp.roll(x, 7)",
    "xp.roll(x, 0, 1)",
    "xp.roll(x, (1, -1, 10**6 + 1), (0, 2, 3))",
    "xp.roll(x, (1, 1), -1)",
    "xp.tile(x, 2)",
    "xp.tile(x, (2, 1, 3, 1, 2))",
    "xp.tile(x, (0, 1))",
    "x.flatten()",
]


def results(source, xp, x):
    result = eval(source, {"xp": xp, "x": x})
    return result if isinstance(result, (tuple, list)) else [result]


def compare(source, tensor, array):
    made = results(source, vkt, tensor)
    for result, expected in zip(made, results(source, numpy2, array), strict=True):
        assert_same(result, expected, source)
    return made


@pytest.mark.parametrize(("view", "placement"), cases(VIEWS, PLACES, count=4))
def test_views_are_free(view, placement):
    array = counting(SHAPE)
    tensor = VIEWS[view](placement.upload(array))
    for source in GIVE_VIEWS:
        before = work_done(tensor.device)
        assert all(each.storage is tensor.storage for each in results(source, vkt, tensor)), source
        assert work_done(tensor.device) == before, source
        compare(source, tensor, VIEWS[view](array))


@pytest.mark.parametrize(
    ("dtype", "placement", "view", "tag"),
    cases(COPIED, PLACES, VIEWS, TAGS, count=5, full_count=20, where=lambda d, p, *_: p.holds(d)),
)
def test_copies_keep_every_bit(rng, dtype, placement, view, tag):
    device = device_with(tag)
    if confirm_absent(device, dtype):
        return
    array = random_array(rng, SHAPE, dtype)
    tensor = VIEWS[view](placement.upload(array, device))
    for source in GIVE_COPIES:
        [result] = compare(source, tensor, VIEWS[view](array))
        assert result.storage is not tensor.storage, source
        assert result.contiguous() is result, source


@pytest.mark.parametrize(
    "source",
    [
        "xp.flip(x[0, 0])",
        "xp.roll(x[0, 1], 3)",
        "xp.tile(x[0, 1], (2, 2))",
        "xp.tile(x[0, 1], ())",
        "xp.stack([x[0, 1], x[1, 0]])",
        "xp.hstack([x[0, 1], x[1], x[1, 1]])",
        "xp.vstack([x[0], x, x[1]])",
        "xp.tile(xp.broadcast_to(x, (4, 2, 3)), (2, 1, 2))",
        "xp.tile(x.reshape((2, *[1] * 30, 3)), (2, *[1] * 29, 2, 2))",
        "xp.roll(xp.tile(x, (2, 3, 2, 1, 1)) + x[0, :2, None, None, None, None], 1, range(5))",
        "xp.broadcast_arrays()",
        "xp.copy(x.T)",
    ],
)
def test_odd_shapes(source):
    array = counting((2, 3))
    compare(source, vkt.asarray(array), array)


@pytest.mark.parametrize("placement", [BUFFER, TEXTURE], ids=str)
def test_ravel_is_a_view_where_numpys_is(placement):
    array = counting((2, 4, 6))
    tensor = placement.upload(array)
    for source in "x.ravel()", "xp.ravel(x[1, 1:])", "x.T.ravel()", "x[0, 0, ::2].ravel()":
        [result] = compare(source, tensor, array)
        shared = np.shares_memory(results(source, numpy2, array)[0], array)
        assert vkt.shares_memory(result, tensor) == shared, source


def test_joining_promotes_and_takes_host_values():
    device = device_with("minimum")
    a, b = counting((2, 3), "u1"), -counting((2, 3), "i1")
    x, y = vkt.asarray(a, device=device), TEXTURE.upload(b, device)
    assert_same(vkt.concat([x, y, a]), np.concatenate([a, b, a]))
    assert_same(vkt.stack([b, x], 1), np.stack([b, a], 1))
    assert_same(vkt.hstack([x[0], 300, [1, 2]]), np.hstack([a[0], 300, [1, 2]]))
    assert_same(vkt.vstack([x, [0.5, 1, 2]]), np.vstack([a, [0.5, 1, 2]]).astype("f4"))


def test_each_part_is_copied_once():
    x = vkt.asarray(counting((6, 8)))
    most = {"xp.tile(x, (3, 4, 5))": 1, "xp.concat([x.T, x], None)": 2, "xp.roll(x, 1, (0, 1))": 4}
    for source, commands in most.items():
        before = sum(work_done(x.device)[:2])
        results(source, vkt, x)
        assert sum(work_done(x.device)[:2]) - before == commands, source


def test_broadcast_shapes():
    for shapes in (), ((2, 1), 3, ()), ((0, 1), (1, 5)):
        assert vkt.broadcast_shapes(*shapes) == np.broadcast_shapes(*shapes)


@pytest.mark.parametrize(
    ("dtype", "placement"),
    cases(["?", "u1", "c8"], PLACES, count=3, full_count=9, where=lambda d, p: p.holds(d)),
)
def test_diff(rng, dtype, placement):
    array = rng.integers(-3, 3, (3, 4, 5)).astype(dtype)
    tensor = placement.upload(array)
    for arguments in "", "2, 0", "9, axis=1", "3, prepend=x[0, 0, 0], append=x[..., :2]":
        [result] = compare(f"xp.diff(x[::-1], {arguments})", tensor, array)
        assert result.contiguous() is result
    assert_same(vkt.diff(tensor, 0), array)


def test_diff_takes_a_number_as_a_slice():
    array = counting((2, 3), "i4")
    assert_same(vkt.diff(vkt.asarray(array), prepend=7), np.diff(array, prepend=7))


@pytest.mark.parametrize("placement", PLACEMENTS, ids=str)
def test_fill_writes_only_its_view(placement):
    tensor = placement.upload(np.zeros((2, 4), "i4"))
    tensor[:, ::2].fill(7)
    tensor[1, 1:2].fill(tensor[0, 0])
    assert tensor.tolist() == [[7, 0, 7, 0], [7, 7, 7, 0]]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("xp.concat([])", "at least one"),
        ("xp.concat([x, x.T])", r"\(2, 3\).*\(3, 2\)"),
        ("xp.concat([x, x[0]], 1)", r"\(2, 3\).*\(3,\)"),
        ("xp.concat([x[0, 0, ...]])", "0-d"),
        ("xp.concat([x], 2)", "axis 2"),
        ("xp.concat(each for each in x)", "sequence"),
        ("xp.stack([x, x.T])", r"\(2, 3\).*\(3, 2\)"),
        ("xp.stack([x], -4)", "axis -4"),
        ("xp.expand_dims(x, 3)", "axis 3"),
        ("xp.expand_dims(x, (0, 0))", "repeated"),
        ("xp.squeeze(x, 0)", r"\(2, 3\)"),
        ("xp.flip(x, 2)", "axis 2"),
        ("xp.moveaxis(x, (0, 1), 0)", "length"),
        ("xp.swapaxes(x, 0, 2)", "axis 2"),
        ("xp.roll(x, (1, 2, 3), (0, 1))", "length"),
        ("xp.roll(x, 1, 2)", "axis 2"),
        ("xp.tile(x, -1)", "negative"),
        ("xp.split(x, 2, 1)", "equal"),
        ("xp.unstack(x, axis=2)", "axis 2"),
        ("xp.broadcast_arrays(x, x.T)", r"\(2, 3\) \(3, 2\)"),
        ("xp.broadcast_shapes(2, 3)", r"\(2,\) \(3,\)"),
        ("xp.diff(x, -1)", "negative"),
        ("xp.diff(x[0, 0])", "dimension"),
        ("xp.diff(x, prepend=x[:1])", r"\(1, 3\)"),
        ("x.fill([1, 2, 3])", "one number"),
    ],
)
def test_bad_input_raises_what_numpy_raises(source, message):
    array = counting((2, 3))
    with pytest.raises((TypeError, ValueError)) as expected:
        results(source, numpy2, array)
    with pytest.raises(expected.type, match=message):
        results(source, vkt, vkt.asarray(array))


def test_devices_do_not_mix():
    x = vkt.ones(3, device=device_with())
    for join in vkt.concat, vkt.stack:
        with pytest.raises(ValueError, match="mix devices"):
            join([x, x.to(device_with("minimum"))])

"""Orders of elements, padding, stacking, editing and strided views."""

import numpy as np
import pytest
from helpers import TEXTURE, assert_same, cases, counting, device_with
from snippets import check_line, check_refused, lines

import vkt
from vkt.lib.stride_tricks import as_strided, sliding_window_view

ORDERS = """
    t.reshape(4, -1, order="F"), t.T.reshape(6, 4, order="A"), np.reshape(t, -1, order="a")
    [x.ravel(o) for x in (t, t.T, t.transpose(1, 2, 0), t[::-1, :, ::2].T) for o in "CFAK"]
    [x.flatten(o) for x in (t.T, np.broadcast_to(m.T, (2, 4, 3))) for o in "CFA"]
    [np.shares_memory(t, x) for x in (t.T.ravel("F"), t.T.ravel("K"), t.ravel("F"), t.flatten("A"))]
    x = t.T.reshape(12, 2, order="F"); x[0] = -1; t
    [(x, np.isfortran(x)) for x in (t.copy("F"), t.T.copy("A"), t.copy("A"), t.astype("i8", "F"))]
    [(x, np.isfortran(x)) for x in (np.array([[1, 2], [3, 4]], order=o) for o in "CFAK")]
    [(x, np.isfortran(x)) for x in (np.asarray(numpy.eye(2, 3, 0, "f4").T, order=o) for o in "CFA")]
    [(x, np.isfortran(x)) for x in (np.ones((2, 3, 4), "f4", "F"), np.eye(2, 3, 1, "f4", "F"))]
    x = np.full((2, 3), [1, 2, 3], order="F"); x, np.isfortran(x)
    [np.isfortran(np.zeros_like(x, order=o)) for x in (t, t.T) for o in "CFA"]
    np.isfortran(np.ones_like(v, order="F", shape=(2, 2)))
    x = t.T; y = t[::2, ::2]; np.asarray(x, order="F") is x, np.asarray(y, order="A") is y
    np.asfortranarray(t), np.isfortran(np.asfortranarray(t)), np.asfortranarray(1)
    np.require(t, None, "CAW") is t, np.isfortran(np.require(t, "i8", ["F_CONTIGUOUS"]))
    x = np.require(np.broadcast_to(v, (2, 5)), requirements="W"); x[0] = 0; x
    np.shares_memory(np.require(t[0], requirements="O"), t)
    np.zeros(2, "f4", like=v), np.arange(3, like=v), np.array([1], like=v), np.identity(2, like=v)
"""
HOST_VALUES = """
    np.transpose([[1, 2]]), np.reshape([1, 2], (2, 1)), np.ravel(3), np.flip([1, 2]),
        np.shape([v, v])
    np.squeeze([[1]]), np.expand_dims(1, 0), np.swapaxes([[1, 2]], 0, 1),
        np.moveaxis([[1, 2]], 0, 1)
    np.broadcast_to(1, 2), np.broadcast_arrays([1, 2], 3), np.atleast_3d(1, [1], [[1, 2]], t)
    np.concatenate(m), np.concatenate(t, -1), np.concatenate(t, None), np.stack(t, -1),
        np.hstack(t), np.vstack(t), np.dstack(t)
    [f(x) for f in (np.stack, np.hstack, np.vstack) for x in (v, m.T)], np.stack(m, dtype="c8")
    np.array([s, 1.5]), np.array([[i[0], 7], i[:2]]), np.array([v[0], True]), np.full(2, [s, 1])
    np.array(list(m.T)[::-1]), np.array(list(zip(v, i))[1:], "f4"),
        np.array([v[0], v[3], v[4], s, s])
    np.array([[x, 0.5, 2] for x in v]), np.array([[1, 2], v[:2], (3, s)]), np.array([v[:0], v[:0]])
    np.zeros((i[0], 2)), np.ones(i[:2]), np.eye(i[0]), np.tile(v, i[1]), np.roll(v, i[0])
    np.zeros_like([1, 2]), np.full_like(1.5, 2), np.copy([1]), np.tril([[1, 2], [3, 4]])
    np.tile(3, 2), np.repeat(3, 2), np.roll([1, 2, 3], 1), np.take([1, 2], 1)
    np.meshgrid([1, 2], 3), np.meshgrid(v, m, i, sparse=True),
        np.meshgrid(v, i, sparse=True, indexing="ij")
    np.split(v, i[:2]), np.split(m, 2.0, 1), np.array_split(v, [4, 1, 9]), np.array_split(v, 7)
    np.split(v, [i[1], i[0]]), np.hsplit(v, 5), np.vsplit(m, i[0]), np.dsplit(t, [])
    np.repeat(v, [True, False, True, True, False]), np.repeat(v, True), np.repeat(v[:0], [])
    np.shape(["a", "b"]), np.ndim(None), np.size(range(3))
    np.roll(v, 1.5), np.roll(v, s)  # NumPy 2
    np.repeat(v, 2.0), np.repeat(m, i[0], 0), np.roll(m, i[:2], (0, 1))
    np.copyto(m, [1, 2, 3, 4], where=[True, False, True, False]), m
"""
STACKS = """
    np.column_stack([v, i.astype("f4"), np.ones((5, 2), "f4")]), np.column_stack([1, s]),
        np.column_stack(m)
    np.dstack([v, v]), np.dstack([m, t.transpose(1, 2, 0)]), np.dstack([1, 2])
    np.block([[m, m[:, :1]], [v]]), np.block([1, i, 2]), np.block(m), np.block([[[1]], [[2]]])
    np.block([t, t]), np.block([[t], [t]]), np.block([[m[:0], m[:0]], [m, m]]), np.block(3)
    np.shares_memory(np.block(m), m), np.shares_memory(np.resize(m, 2), m)
    [np.rot90(t, k, axes) for k in range(-1, 5) for axes in [(0, 1), (-1, 0)]]
    [np.rollaxis(t, axis, start) for axis in (0, -1) for start in range(-3, 4)]
"""
EDITS = """
    np.append(m, m[:1], 0), np.append(m, 1.5), np.append([], i), np.append(i, [[s]])
    np.insert(m, 1, 7), np.insert(m, 1, [7, 8, 9], 1), np.insert(m, [1], [7, 8, 9], 1)
    np.insert(m, [1], [[7], [8], [9]], 1), np.insert(m, -1, m, 0), np.insert(v, 5, [1, 2])
    np.insert(v, [3, 0, 3, -1, 5], v + 10), np.insert(m, slice(0, 4, 2), 0, 1), np.insert(v, [], [])
    np.insert(i, i[:2], [1.5, 2.5]), np.insert(i, i[0], s), np.insert(t, 2, m[:2], 1)
    np.insert(v, v > 2, 0), np.insert(v, v < 4, 7),
        np.insert(v, numpy.array([False, True]), [8, 9])  # NumPy 2
    np.delete(m, 1), np.delete(m, -1, 0), np.delete(m, [3, 0, 3], 1), np.delete(v, []),
        np.delete(s, 0)
    [np.delete(v, slice(*key)) for key in [(1, 3), (0, 9, 2), (None, None, -3), (3, 1), (4, 1, -1)]]
    np.delete(v, v > 3), np.delete(v, i[:4]), np.delete(v, i[0]), np.delete(m, [[0], [2]], 1)
    np.delete(m, [True, False, True], 0), np.delete(v, [i[1], 0]), np.delete(v[:1], v[:1] > 0)
    np.resize(m.T, (2, 9)), np.resize(v, 2), np.resize(v[:0], 3), np.resize(s, (2, 2)),
        np.resize(v, 0)
    x = m.copy(); y = m.copy("F"); x.resize(2, 7, refcheck=False); y.resize((2, 2), refcheck=False);
        x, y
    x = m[:2]; x.resize(8); x[0] = -1; m
    x = np.array([0, 0, 1, 0, 2, 0]);
        [np.trim_zeros(y, ends) for y in (x, x * 0) for ends in ("f", "B", "fb")]
    np.trim_zeros([0, 1, 0]), np.trim_zeros((0, 0))
    x = np.pad(m, 1); np.trim_zeros(x), np.trim_zeros(x, "f", -1),
        np.trim_zeros(x * 0, axis=1)  # NumPy 2
    np.packbits(im > 3), np.packbits(im - 3, 0, "little"), np.packbits(i[0]), np.packbits(im[:0], 1)
    x = im.astype("u1") * 27; [np.unpackbits(x, 1, n, "little") for n in (None, 0, 5, -3, 40)],
        np.unpackbits(x)
"""
PADS = """
    np.pad(m, 1), np.pad(m, (1, 2), constant_values=(7, 8)),
        np.pad(m, [[1], [2]], constant_values=s)
    np.pad(im, 1, constant_values=((1, 2), (3, 4))), np.pad(v, 1, constant_values=(s, 1)),
        np.pad(s, 3)
    np.pad(m, {-1: (1, 2)}), np.pad(t, {0: 1, 2: (0, 1)}, "edge")  # NumPy 2
    np.pad(m[:0], 1), np.pad(m[:0], ((0, 0), (1, 2)), "wrap"), np.pad(v, i[:2]),
        np.pad(v, 2, "empty")[2:-2]
    np.pad(im, (3, 5), "linear_ramp", end_values=(-4, 20)),
        np.pad(m, 2, "linear_ramp", end_values=0.5)
    [np.pad(x, 2, mode, stat_length=(2, 9)) for x in (m, im)
        for mode in ("mean", "median", "maximum")]
    np.pad(v, 1, "minimum", stat_length=1), np.pad(v[:1], 3, "reflect", reflect_type="odd")
    f = lambda x, widths, axis, options: x[: widths[0]].fill(axis + options["n"]);
        np.pad(m, (1, 2), f, n=5)
"""
WINDOWS = """
    f = np.lib.stride_tricks.sliding_window_view; f(m, (2, 3)), f(t.T, 2, -1), f(v, (2, 3), (0, 0)),
        f(v, 0)
    f = np.lib.stride_tricks.as_strided; f(v, (3, 3), v.strides * 2),
        f(m, (2, 2, 2, 2), m.strides * 2)
    f = np.lib.stride_tricks.as_strided; [step] = v.strides; f(v[2:], (3, 3), (-step, step)), f(m),
        f(m, (2, 5))
    x = t.ravel()[::4]; np.lib.stride_tricks.as_strided(x, (2, 3), x.strides * 2)
    np.lib.stride_tricks.as_strided(v, (3, 3), (v.itemsize, v.itemsize))
"""
REFUSED = """
    m.reshape(-1, order="K")  # order must be one of
    m.ravel("X")  # order must be one of
    np.zeros(2, order="K")  # order must be one of
    m.copy(1)  # order must be a str
    np.reshape(m, -1, order="F", copy=False)  # NumPy 2: needs a copy
    np.stack(m, 2)  # axis 2
    np.zeros(2, like=3)  # like= takes
    np.require(m, None, "CF")  # both
    np.require(m, None, "X")  # no flag
    np.asarray_chkfinite(v / 0)  # infs or NaNs
    np.block([[m], m])  # nested both
    np.block([(m, m)])  # no tuple
    np.block([[]])  # no empty list
    np.block([m, v])  # must match except along axis 1
    np.array_split(v, 0)  # must be positive
    np.split(v, 2)  # equal sections
    np.dsplit(m, 2)  # 3 or more
    np.fliplr(v)  # axis 1
    np.rot90(m, 1, (0, -2))  # repeated axis
    np.rot90(t, 1, (0, 1, 2))  # two axes
    np.rollaxis(m, 0, 3)  # start must be
    np.insert(v, 6, 0)  # 6 is out of bounds
    np.insert(v, [[1, 2]], 0)  # a vector of indices
    np.insert(v, [1, 2], [1, 2, 3])  # broadcast
    np.delete(v, [0, 5])  # 5 is out of bounds
    np.delete(v, i)  # out of bounds
    np.delete(v, [True, False])  # mask of shape
    np.delete(v, [0.5, 1])  # must be integers
    np.resize(v, -1)  # negative
    m[:, ::2].resize(3)  # row-major or column-major
    np.trim_zeros(v, "x")  # NumPy 2: trim is
    np.packbits(v)  # bools or integers
    np.unpackbits(i)  # takes uint8
    np.unpackbits(i.astype("u1"), count=-41)  # 40 bits
    np.packbits(i, bitorder="middle")  # bitorder
    np.pad(v, -1)  # negative
    np.pad(v, 1.0)  # must be integers
    np.pad(m, (1, 2, 3))  # a pair for each
    np.pad(v, 1, "mirror")  # no mode
    np.pad(v, 1, "edge", constant_values=0)  # does not take constant_values
    np.pad(v[:0], 1, "edge")  # which is empty
    np.pad(v, 1, "maximum", stat_length=0)  # zero-size|no elements
    np.lib.stride_tricks.sliding_window_view(v, 6)  # larger than
    np.lib.stride_tricks.sliding_window_view(m, 2)  # a size for each
"""


@pytest.mark.parametrize("line", lines(ORDERS + HOST_VALUES + STACKS + EDITS + PADS + WINDOWS))
def test_calls_give_numpys_results(line):
    check_line(line)


@pytest.mark.parametrize("line", lines(REFUSED))
def test_bad_input_raises_numpys_error_and_names_the_cause(line):
    check_refused(line)


@pytest.mark.numpy2("reflection past the far edge")
@pytest.mark.parametrize(
    ("mode", "size", "widths"),
    cases(
        ["edge", "wrap", "reflect", "symmetric", "reflect odd", "symmetric odd", "linear_ramp"],
        [1, 2, 5],
        [(0, 3), (4, 1), (17, 6), (2, 23)],
        count=16,
    ),
)
def test_margins_may_be_wider_than_the_axis(rng, mode, size, widths):
    host, (mode, _, odd) = rng.integers(-9, 9, (size, 3)), mode.partition(" ")
    options = {"reflect_type": odd} if odd else {}
    expected = np.pad(host, widths, mode, **options)
    assert_same(vkt.pad(vkt.asarray(host), widths, mode, **options), expected)


def test_a_wide_margin_takes_few_copies():
    device, x = vkt.device(), vkt.arange(3)
    before = device.stats()
    vkt.pad(x, 3000, "symmetric")
    after = device.stats()
    assert after.dispatches + after.copies - before.dispatches - before.copies < 30


def test_views_and_numbers_in_a_long_list_take_one_copy_and_one_upload():
    device, host = vkt.device(), counting((5, 6, 7))
    rows = [[x, 1.5] for plane in TEXTURE.upload(host) for x in plane.reshape(-1)]
    before = device.stats()
    result = vkt.array(rows)
    after = device.stats()
    assert after.dispatches + after.copies - before.dispatches - before.copies <= 2
    assert_same(result, np.array([[x, 1.5] for x in host.flat], "f4"))


def test_a_padding_value_is_not_frozen_by_jit():
    padded = vkt.jit(lambda x, value: vkt.pad(x, 1, constant_values=value))
    assert [padded(vkt.ones(1), x).tolist() for x in (2.0, 3.0)] == [[2, 1, 2], [3, 1, 3]]


@pytest.mark.parametrize("strides", [(4, 4), (12, 4), (7, 4)])
def test_strides_that_could_be_bytes_or_elements_are_refused(strides):
    with pytest.raises(ValueError, match="may count bytes"):
        as_strided(vkt.zeros(100), (3, 3), strides)


def test_as_strided_refuses_what_it_cannot_describe():
    with pytest.raises(ValueError, match="outside a storage"):
        as_strided(vkt.zeros(4), (3, 3), (1, 1))
    with pytest.raises(TypeError, match=r"vkt\.asarray"):
        as_strided(np.zeros(4, "f4"), (2, 2), (4, 4))


def test_windows_slide_over_a_texture_and_refuse_writes_where_they_overlap():
    host = counting((2, 3, 5))
    numpys, texture = np.lib.stride_tricks.sliding_window_view, TEXTURE.upload(host)
    for function in numpys, sliding_window_view:
        windows = function(texture, (2, 3), (1, 2))
        assert isinstance(windows, vkt.vTensor)
        assert_same(windows, numpys(host, (2, 3), (1, 2)))
    with pytest.raises(ValueError, match="cannot write"):
        windows[...] = 0


def test_column_major_order_is_for_buffers():
    texture = TEXTURE.upload(counting((2, 3, 5)))
    assert texture.copy("F").strides == (1, 2, 6)
    for create in vkt.zeros, vkt.asarray:
        with pytest.raises(ValueError, match="layout of buffers"):
            create((2, 3), order="F", storage_type="texture_2d")


def test_ndmax_limits_the_axes():
    assert vkt.array([[1]], ndmax=2).shape == (1, 1)
    with pytest.raises(ValueError, match="ndmax=1"):
        vkt.array([[1]], ndmax=1)


def test_jit_refuses_to_resize_in_place():
    with pytest.raises(vkt.Error, match="cannot trace"):
        vkt.jit(lambda x: x.resize(5))(vkt.zeros(2))


ELSEWHERE = """
    zeros(2, like=x), tri(2, like=x), full(2, 1, like=x), eye(2, like=x), asarray([1], like=x)
    fromfunction(add, (2, 2), like=x), diag(x), pad(x, 1, "linear_ramp"), block([x, 1]), r_[:2, x]
    insert(x, [0, 1], 5), delete(x, [0, 2]), resize(x[:0], 2), packbits(x), kron([1], x),
        c_[x, [1, 2, 3]]
    choose([0, 1, 0], [x, 1]), select([[True] * 3], [x]), compress([1], x),
        piecewise(x, [x > 0], [1])
    linspace(x, 5, 2), logspace(0, x[1], 2), geomspace(1, x + 1, 2), mgrid[: x[2], :2], *ix_(x, [0])
    einsum("i,i", [1, 2, 3], x), vectorize(int)(x), apply_along_axis(len, 0, x),
        *diag_indices_from(diag(x))
    *triu_indices_from(diag(x)), vectorize(len, signature="(n)->()")(x), matvec([[1, 2, 3]], x)
"""


@pytest.mark.parametrize("line", lines(ELSEWHERE))
def test_results_are_on_the_operands_device(line):
    dir(vkt)
    device = device_with("staged")
    results = eval(f"[{line}]", vars(vkt) | {"x": vkt.arange(3, device=device)})
    assert {result.device for result in results} == {device}

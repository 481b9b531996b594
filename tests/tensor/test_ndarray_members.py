"""The members that NumPy's `ndarray` and CuPy's have, beyond the functions of the namespace."""

import io
import math
import pickle
from collections import Counter

import numpy as np
import pytest
from helpers import TEXTURE, assert_same, counting

import vkt

VIEWS = {
    "dense": lambda x: x,
    "transposed": lambda x: x.T,
    "strided": lambda x: x[::-1, ::2],
    "row": lambda x: x[1:2],
}


@pytest.mark.numpy2("its members")
def test_only_the_members_that_expose_host_memory_are_missing():
    missing = {name for name in dir(np.ndarray) if not hasattr(vkt.zeros((2, 2)), name)}
    assert {name for name in missing if name[0] != "_"} == {"ctypes", "data"}


def test_the_spellings_of_a_download():
    t = vkt.asarray(host := counting((2, 3)))
    assert isinstance(t, vkt.ndarray)
    for array in t.get(), t.to_numpy(), vkt.asnumpy(t), vkt.asnumpy(list(t)), vkt.asnumpy(host):
        assert type(array) is np.ndarray
        assert_same(array, host)
    assert t.get(order="F").flags.f_contiguous
    out = np.empty((2, 3), "f4")
    assert t.get(out=out) is out
    assert_same(out, host)
    with pytest.raises(ValueError, match=r"float64 of shape \(2, 3\)"):
        t.get(out=np.empty((2, 3)))


def test_assigning_a_shape_changes_this_tensor_alone():
    t = vkt.arange(6)
    view = t[...]
    t.shape = (2, -1)
    t[1, 0] = 9
    assert (t.shape, view.tolist()) == ((2, 3), [0, 1, 2, 9, 4, 5])
    with pytest.raises(AttributeError, match="needs a copy"):
        t.T.shape = 6
    with pytest.raises(ValueError, match="6"):
        t.shape = 4


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize(
    "statement",
    [
        "r = x.flat[2]",
        "r = x.flat[-1]",
        "r = x.flat[1::2]",
        "r = x.flat[[[0, 3], [1, 1]]]",
        "r = x.flat[:]; x[...] = 0",
        "r = xp.asarray(list(x.flat))",
        "r = xp.asarray(x.flat)",
        "r = x.flat == 2",
        "x.flat[1] = 50",
        "x.flat[::3] = 50",
        "x.flat[[3, 0]] = [7, 8]",
        "x.flat[::2] += 10",
        "x.flat = [7, 8, 9]",
        "x.flat = xp.arange(100)",
    ],
)
def test_flat(view, statement):
    host = counting((3, 4))
    t, results = vkt.asarray(host), []
    for xp, whole in (vkt, t), (np, host):
        exec(statement, names := {"xp": xp, "x": VIEWS[view](whole), "r": whole})
        results.append(names["r"])
    assert_same(*results)


def test_flat_names_an_index_that_is_out_of_range():
    with pytest.raises(IndexError, match="index 4 is out of bounds for size 4"):
        vkt.zeros((2, 2)).flat[4]


@pytest.mark.parametrize("view", VIEWS)
def test_flags_tell_the_layout(view):
    t, host = VIEWS[view](vkt.zeros((3, 4))), VIEWS[view](np.zeros((3, 4)))
    for name in "C_CONTIGUOUS", "F_CONTIGUOUS", "C", "F", "WRITEABLE", "FORC":
        assert t.flags[name] == host.flags[name]
    assert t.flags.c_contiguous == host.flags.c_contiguous


def test_flags_of_textures_and_broadcasts():
    assert not TEXTURE.upload(counting((2, 3))).flags.forc
    assert not vkt.broadcast_to(vkt.zeros(1), 3).flags.writeable
    t = vkt.zeros(3)
    assert t[1:].base is t.base is t.storage
    with pytest.warns(RuntimeWarning, match="no read-only"):
        t.flags.writeable = False
    with pytest.warns(RuntimeWarning, match="no read-only"):
        t.setflags(write=False)
    with pytest.raises(ValueError, match="cannot be set"):
        t.flags["C"] = False


@pytest.mark.parametrize("dtype", ["u1", "i2", "f4", "i8", "c8"])
def test_byteswap(dtype):
    host = (counting((3, 4), dtype) * 3).T
    t = vkt.asarray(host.T).T
    assert_same(t.byteswap(), host.byteswap())
    assert t.byteswap(True) is t
    assert_same(t, host.byteswap())


def test_fields():
    host = counting((3, 4), "i8")[:, ::2] * 0x10001
    t = vkt.asarray(host)
    assert_same(t.T.getfield("u2", 2), host.T.getfield("u2", 2))
    t.setfield(7, "i4", 4)
    host.setfield(7, "i4", 4)
    assert_same(t, host)
    with pytest.raises(ValueError, match="byte 6"):
        t.getfield("i4", 6)


def test_dump_and_tofile(tmp_path):
    t = vkt.asarray(host := counting((2, 3))).T
    t.dump(tmp_path / "pickle")
    t.dump(file := io.BytesIO())
    for data in t.dumps(), file.getvalue(), (tmp_path / "pickle").read_bytes():
        assert_same(pickle.loads(data), host.T)
    t.tofile(tmp_path / "raw")
    assert_same(vkt.fromfile(tmp_path / "raw", "f4"), host.T.ravel())


def test_0d_tensors_are_keys_as_numpys_scalars_are():
    labels = vkt.asarray([2, 1, 2])
    assert Counter(labels) == {2: 2, 1: 1}
    assert {1.0: "one"}[labels[1]] == "one"
    key = vkt.asarray(math.nan)
    assert hash(key) == hash(key) == id(key)
    with pytest.raises(TypeError, match="unhashable"):
        hash(labels)


def test_a_key_keeps_its_value():
    x = vkt.asarray([5, 6])
    key = x[0]
    seen = {key}
    x[0] = 1
    key += 2
    assert (seen, key.item(), x.tolist()) == ({5}, 7, [1, 6])


def test_the_class_may_be_subscripted_in_an_annotation():
    assert vkt.ndarray[tuple[int], np.dtype].__origin__ is vkt.vTensor


def test_nditer_visits_as_numpys_does():
    def visit(xp, order):
        x, seen = xp.arange(6).reshape(2, 3), []
        it = xp.nditer(
            [x, xp.asarray([[10], [20]])],
            ["multi_index"],
            [["readwrite"], ["readonly"]],
            order=order,
        )
        while not it.finished:
            it[0] += it[1]
            seen.append(it.multi_index)
            it.iternext()
        with xp.nditer(x, ["f_index"], order=order) as it:
            return seen + [(int(value), it.index) for value in it]

    for order in "CF":
        assert visit(vkt, order) == visit(np, order)


@pytest.mark.parametrize("order", "CFAK")
def test_orders_of_a_column_major_tensor(order):
    host = counting((2, 3))
    t, host = vkt.asarray(host).T, host.T
    assert t.tobytes(order) == host.tobytes(order)
    ours, theirs = vkt.nditer(t, order=order), np.nditer(host, order=order)
    assert list(map(math.trunc, ours)) == list(map(int, theirs))
    ours.reset()
    assert (ours.value.item(), ours.itersize) == (host[0, 0], theirs.itersize)


def test_a_0d_tensor_that_cannot_hold_the_result_is_replaced_as_a_scalar_is():
    count = total = vkt.arange(4).sum()
    count /= 4
    total += vkt.arange(2)
    assert (count.item(), total.tolist()) == (1.5, [6, 7])


def test_the_index_tricks_pickle_by_their_public_names():
    for trick in vkt.r_, vkt.c_, vkt.mgrid, vkt.ogrid:
        stream = pickle.dumps(trick)
        assert pickle.loads(stream) is trick
        assert b"_numpy" not in stream

"""No operation allocates more than its result and scratch of the same order."""

import numpy as np
import pytest
from helpers import BUFFER, TEXTURE, assert_same, cases, counting
from numpy2 import numpy2

import vkt
from vkt._primitives import indexing
from vkt._storage import operand

SIDE = 1024


@pytest.fixture
def peak(monkeypatch):
    """Runs a function, and gives its result and the most that `bytes_in_use` rose by."""
    seen, new_buffer = [], operand.new_buffer

    def watched(device, *arguments):
        storage = new_buffer(device, *arguments)
        seen.append(device.stats().bytes_in_use)
        return storage

    def measure(function):
        before = vkt.device().stats().bytes_in_use
        monkeypatch.setattr(operand, "new_buffer", watched)
        return function(), max(seen) - before

    return measure


@pytest.mark.parametrize(
    "call",
    [
        "f.T.take(i)",
        "xp.take_along_axis(f[::-1, 1:], i, None)",
        "u @ f[0]",
        "f[0] @ u",
        "xp.vecdot(c, c)",
        "xp.vecdot(c, f[0])",
        "xp.tensordot(f, f.T)",
        "xp.tensordot(u.T, f[::-1])",
    ],
)
def test_a_small_result_copies_no_operand(rng, peak, call):
    u = rng.integers(0, 3, (SIDE, SIDE), "u1")
    hosts = {"u": u, "f": u.astype("f4"), "c": (u + 1j * u.T).astype("c8")}
    hosts["i"] = rng.integers(-(SIDE - 1) * SIDE, (SIDE - 1) * SIDE, 50)
    tensors = {name: vkt.asarray(host) for name, host in hosts.items()}
    result, most = peak(lambda: eval(call, {"xp": vkt, **tensors}))
    assert most < u.nbytes // 4
    assert_same(result, eval(call, {"xp": numpy2, **hosts}))


@pytest.mark.parametrize(
    "call",
    ["u[0][u]", "u[0][host]", "u[r[:, None], r]", "u.T.take(u)", "xp.take_along_axis(u, u, 1)"],
)
def test_a_lookup_of_bytes_keeps_few_indices(rng, peak, monkeypatch, call):
    monkeypatch.setattr(indexing, "MIN_SLAB", 2**10)
    u, r = rng.integers(0, 256, (SIDE, SIDE), "u1"), rng.permutation(SIDE)
    tensors = {"u": vkt.asarray(u), "r": vkt.asarray(r)}
    result, most = peak(lambda: eval(call, {"xp": vkt, "host": u, **tensors}))
    assert most < 3 * u.nbytes
    assert_same(result, eval(call, {"xp": numpy2, "host": u, "u": u, "r": r}))


def test_an_assignment_of_bytes_keeps_few_indices(rng, peak):
    host, rows = np.zeros((2 * SIDE, SIDE), "u1"), rng.integers(0, SIDE, 2 * SIDE)
    u, r = vkt.asarray(host), vkt.asarray(rows)
    _, most = peak(lambda: u.__setitem__((r[:, None], r[:SIDE]), 1))
    assert most < 1.5 * host.nbytes
    host[rows[:, None], rows[:SIDE]] = 1
    assert_same(u, host)


@pytest.fixture
def small_slabs(monkeypatch):
    monkeypatch.setattr(indexing, "MAX_SCATTERED", 5)


@pytest.mark.usefixtures("small_slabs")
@pytest.mark.parametrize(
    ("key", "placement", "upload"),
    cases(
        ["s_[i]", "s_[:, i, j]", "s_[j, ::-1, i[:, :1]]", "s_[1:, m]", "s_[j[:1], m]"],
        [BUFFER, TEXTURE],
        [np.asarray, vkt.asarray],
        count=10,
    ),
)
def test_slabs_read_and_write_as_one(rng, key, placement, upload):
    whole = counting((4, 6, 5), "u1")
    tensor = placement.upload(whole)
    host, view = whole.swapaxes(1, 2), tensor.swapaxes(1, 2)
    arrays = {"i": rng.integers(-4, 4, (3, 7)), "j": rng.integers(0, 4, 7)}
    arrays["m"] = rng.random((5, 6)) < 0.6
    ours = eval(key, {"s_": np.s_} | {name: upload(each) for name, each in arrays.items()})
    theirs = eval(key, {"s_": np.s_} | arrays)
    assert_same(view[ours], host[theirs])
    view[ours] = values = rng.integers(0, 256, host[theirs].shape, "u1")
    offsets = counting(whole.shape, int).swapaxes(1, 2)[theirs]
    for offset, value in zip(offsets.flat, values.flat, strict=True):
        whole.flat[offset] = value
    assert_same(tensor, whole)


@pytest.mark.usefixtures("small_slabs")
@pytest.mark.parametrize("bad", [12, -13])
def test_a_fault_in_the_last_slab_stops_the_first(bad):
    tensor = vkt.zeros((2, 12))
    tensor[vkt.asarray([1]), vkt.asarray([*range(11), bad])] = 1
    with pytest.raises(IndexError, match=f"index {bad} is out of bounds for axis 1"):
        vkt.synchronize()
    assert_same(tensor, np.zeros((2, 12), "f4"))


@pytest.mark.usefixtures("small_slabs")
def test_a_slab_does_not_change_the_indices_of_the_next():
    tensor = vkt.arange(11, -1, -1)
    tensor[tensor] = vkt.arange(12) // 2
    assert_same(tensor, np.arange(11, -1, -1) // 2)


def test_a_flat_index_is_checked_against_the_whole_view():
    result = vkt.asarray(counting((2, 3, 4)) + 1).T.take(vkt.asarray([1, 24, -1]))
    with pytest.raises(IndexError, match="index 24 is out of bounds for axis 0 with size 24"):
        vkt.synchronize()
    assert result.tolist() == [13, 0, 24]


@pytest.mark.parametrize(
    "call",
    [
        "xp.vecdot(c[:, None], c)",
        "xp.vecdot(c[:, None], u)",
        "xp.tensordot(u.reshape(9, 3, 4), c.reshape(9, 4, 3).T)",
    ],
)
def test_a_product_of_matrices_converts_its_operands(rng, call):
    u, v = rng.integers(0, 9, (2, 9, 12), "u1")
    c = (u - 1j * v).astype("c8")
    result = eval(call, {"xp": vkt, "u": vkt.asarray(u), "c": vkt.asarray(c)})
    np.testing.assert_array_equal(
        result.numpy(), eval(call, {"xp": numpy2, "u": u, "c": c}), strict=True
    )

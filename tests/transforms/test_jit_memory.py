"""A jitted function needs no more memory than the plain one, and keeps nothing alive."""

import gc
import weakref
from dataclasses import dataclass, replace

import numpy as np
import pytest
from errands import private_device
from helpers import assert_same

import vkt

MIB = 1 << 20
SIDE = 512  # a float32 matrix of this side takes 1 MiB


@pytest.fixture
def device():
    with private_device() as private, private:
        yield private


def in_use(device):
    gc.collect()
    device.synchronize()
    return device.stats().bytes_in_use


@pytest.fixture
def peak_of(device, monkeypatch):
    """Gives a call's result, and the most MiB that it had allocated at once."""
    pool, seen = device._runtime.buffers, []
    take = pool.take
    monkeypatch.setattr(
        pool, "take", lambda *a: (take(*a), seen.append(device.stats().bytes_in_use))[0]
    )

    def measure(function, *arguments):
        before, seen[:] = in_use(device), []
        return function(*arguments), (max(seen) - before) / MIB

    return measure


def accumulated(x, steps=12):
    t = x
    for i in range(steps):
        t = t + (x * i).cumsum(axis=1)
    return t


def repeated_far_apart(x):
    total = vkt.zeros(())
    for k in [*range(8), *range(8)]:
        total = total + (x + k).cumsum(axis=1)[:, -1].cumsum()[-1] * total.clip(1, 1)
    return total


def results_come_last(x):
    scale = vkt.concat([x, x, x, x, x, x]).cumsum(axis=1).max()
    return [(x + k).cumsum(axis=1) + scale for k in range(6)]


def large_then_many(x):
    scale = vkt.concat([x] * 8).cumsum(axis=1).max()
    parts = [(x + k + scale).cumsum(axis=1) for k in range(12)]
    return vkt.maximum(sum(parts[:6]), sum(parts[6:]))


def one_large_result(x):
    scale = vkt.concat([x] * 3).cumsum(axis=1).max()
    return vkt.broadcast_to(x, (6, *x.shape)) + scale


@pytest.mark.parametrize(
    "function",
    [accumulated, repeated_far_apart, results_come_last, large_then_many, one_large_result],
)
def test_a_trace_and_its_replays_need_no_more_than_the_plain_call(peak_of, function):
    whole = vkt.ones((SIDE + 1, SIDE), dtype="i4").astype("f4")
    expected, plain = peak_of(function, whole[:SIDE])
    jitted = vkt.jit(function)
    for x in whole[:SIDE], whole[1:]:
        got, needed = peak_of(jitted, x)
        assert needed <= plain + 0.25
        assert_same(
            vkt.stack(list(got) if type(got) is list else [got]).ravel(), np.ravel(expected)
        )


def test_a_long_loop_fits_where_the_plain_call_does(device):
    if "SwiftShader" in device.name:
        pytest.skip("it is slow there, and the test above has a shorter loop")
    device.memory_limit = 96 * MIB
    x = vkt.ones((1024, 1024))
    assert_same(vkt.jit(accumulated)(x, 100), accumulated(x, 100).numpy())


def test_what_fusion_removes_is_never_allocated(device):
    points = vkt.random.default_rng(0).random((2048, 3))
    nearest = vkt.jit(lambda p: ((p[:, None] - p[None]) ** 2).sum(-1).min(1))
    device.memory_limit = 16 * MIB  # the differences would take 48
    assert nearest(points).tolist() == [0] * 2048


def test_a_temporary_past_the_devices_limit_is_no_error_if_it_is_fused_away(device):
    def nearest(p):
        return ((p[:, None] - p[None]) ** 2).sum(-1).min(1)

    count = 16384
    if "SwiftShader" in device.name:  # it would take three minutes
        count, device._limits = 1024, replace(device.limits, max_allocation_size=8 * MIB)
    points = vkt.random.default_rng(0).random((count, 3))
    with pytest.raises(vkt.LimitError):
        nearest(points)
    assert vkt.jit(nearest)(points).tolist() == [0] * count
    assert device.stats().bytes_reserved < 64 * MIB


class Plain:
    def __init__(self):
        self.weight, self.table = (
            vkt.ones((SIDE, SIDE)),
            np.random.default_rng().random(SIDE**2, "f4"),
        )
        self.layers = [{"weight": self.weight}]

    @vkt.jit
    def forward(self, x):
        return (x * self.layers[0]["weight"]).ravel() + self.table


class Hashed(Plain):
    def __hash__(self):
        return 1

    def __eq__(self, other):
        return isinstance(other, Hashed)


class Unhashable(Plain):
    __hash__ = None


@dataclass(init=False)
class Record(Plain):
    weight: vkt.vTensor


class Wrapping(Plain):
    def __init__(self):
        super().__init__()
        self.forward = vkt.jit(lambda x: x * self.weight)


@pytest.mark.parametrize("kind", [Plain, Hashed, Unhashable, Record, Wrapping])
def test_a_jitted_method_does_not_keep_its_object_alive(device, kind):
    x, before, models = vkt.ones(SIDE), in_use(device), []
    for _ in range(3):
        model = kind()
        model.forward(x), model.forward(x)
        models.append(weakref.ref(model))
        del model
    assert in_use(device) - before < MIB / 8
    assert [each() for each in models] == [None] * 3


def test_an_object_with_slots_is_freed_too_and_at_once(device):
    class Slotted:
        __slots__ = ("weight",)

        @vkt.jit
        def forward(self):
            return self.weight + 1

    gc.disable()
    try:
        for k in range(3):
            model = Slotted()
            model.weight = vkt.full(4, k)
            assert model.forward().tolist() == [k + 1] * 4
            weight = weakref.ref(model.weight.storage)
            del model
            assert weight() is None
    finally:
        gc.enable()


def test_traces_share_one_upload_of_a_constant(device):
    table = np.arange(SIDE**2, dtype="f4")
    first, second = vkt.jit(lambda x, k: x + table + k), vkt.jit(lambda x: x * table)
    x, before = vkt.ones(1), in_use(device)
    uploaded = device.stats().bytes_uploaded
    for k in range(4):
        first(x, k)
    second(x)
    assert in_use(device) - before < 1.1 * MIB
    assert device.stats().bytes_uploaded - uploaded < 1.1 * MIB


def test_an_array_that_keeps_changing_leaves_one_upload(device):
    batch = np.zeros(SIDE**2, "f4")
    jitted, x, before = vkt.jit(lambda x: x + batch), vkt.ones(1), in_use(device)
    for k in range(4):
        batch[:] = k
        assert jitted(x)[0].item() == k + 1
    assert in_use(device) - before < 1.1 * MIB


def test_a_method_that_is_an_argument_does_not_keep_its_object_alive(device):
    apply, model = vkt.jit(lambda method, x: method(x)), Plain()
    apply(model.forward, vkt.ones(SIDE)), apply(model.forward, vkt.ones(SIDE))
    model = weakref.ref(model)
    gc.collect()
    assert model() is None


def test_host_arrays_that_do_not_all_fit_are_uploaded_in_turn(device):
    tables = [np.full(SIDE**2, k, "f4") for k in range(20)]
    jitted = vkt.jit(lambda x: sum((x * table).sum() for table in tables))
    device.memory_limit = 16 * MIB
    assert [jitted(vkt.ones(1)).item() for _ in range(2)] == [sum(range(20)) * SIDE**2] * 2


def test_a_call_that_runs_out_of_memory_leaves_the_old_state(device):
    model = Plain()
    device.memory_limit = 16 * MIB

    def grow():
        model.weight = vkt.concat([model.weight] * 32)

    with pytest.raises(vkt.OutOfMemoryError):
        vkt.jit(grow)()
    assert model.weight.sum().item() == SIDE**2

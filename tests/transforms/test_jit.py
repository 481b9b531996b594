"""A jitted function behaves as the plain one does, on first and later calls."""

import gc
import threading
import weakref
from collections import namedtuple

import numpy as np
import pytest
from helpers import TEXTURES, assert_same, counting, device_with, traced

import vkt
from vkt._transforms.jit import cache


def test_results_are_fresh_and_nests_keep_their_shape():
    Pair = namedtuple("Pair", "low high")

    def step(state, scale, *, label):
        total = state["a"][0] + state["a"][1] * scale
        return {"pair": Pair(total, [total + 1, None]), "label": label, "same": state["b"]}

    jitted, traces = traced(step)
    b = vkt.zeros(2)
    hosts = [counting((2, 5)) + k for k in range(3)]
    results = [jitted({"a": tuple(vkt.asarray(a)), "b": b}, 3, label="x") for a in hosts]
    for a, result in zip(hosts, results, strict=True):
        assert_same(result["pair"].low, a[0] + a[1] * 3)
        assert_same(result["pair"].high[0], a[0] + a[1] * 3 + 1)
        assert (result["pair"].high[1], result["label"]) == (None, "x")
        assert result["same"] is b
    assert len(traces) == 1


def test_equal_results_have_storages_of_their_own_and_views_share_one():
    def twice(x):
        y = x + 1
        return y, x + 1, y[1:], x[::2], vkt.asarray([1, 2])

    jitted, x = vkt.jit(twice), vkt.arange(6)
    for _ in range(2):
        first, second, tail, evens, constant = jitted(x)
        assert first.storage is tail.storage is not second.storage
        assert evens.storage is x.storage
        assert constant.tolist() == [1, 2]
        constant[0] = 9


@pytest.mark.parametrize("steps", [1, 5], ids=["direct", "recorded"])
def test_offsets_are_run_time_parameters(steps):
    def bump(row):
        for _ in range(steps):
            row[1:] += row[:-1].max()
        return row[2:]

    jitted, traces = traced(bump)
    a = counting((6, 12))
    x = vkt.asarray(a)
    for i in 2, 0, 5, 3:
        tail = jitted(x[i])
        assert_same(tail, bump(a[i]))
        assert tail.offset == x[i, 2:].offset
    assert_same(x, a)
    assert len(traces) == 1


def test_overlap_among_arguments_is_part_of_the_signature():
    def add_twice(a, b):
        a += b
        a += b

    jitted, traces = traced(add_twice)
    host = counting(64)
    x = vkt.asarray(host)
    for first, second in (0, 16), (32, 8), (0, 4), (8, 8), (4, 0), (20, 24):
        jitted(x[first : first + 8], x[second : second + 8])
        add_twice(host[first : first + 8], host[second : second + 8])
        assert_same(x, host)
    assert len(traces) == 4


def test_as_strided_and_offset_see_the_real_place():
    x = vkt.arange(32)
    absolute = vkt.jit(lambda t: t.as_strided((2,), (1,), 3) + t.offset)
    beyond = vkt.jit(lambda t: t.as_strided((8,), (1,)) + 0)
    windows, traces = traced(lambda t: t.as_strided((3, 2), (1, 1)).sum(axis=1))
    for start in 0, 8, 16:
        assert absolute(x[start : start + 4]).tolist() == [3 + start, 4 + start]
        assert beyond(x[start : start + 4]).tolist() == list(range(start, start + 8))
        assert windows(x[start : start + 4]).tolist() == [2 * start + k for k in (1, 3, 5)]
    assert len(traces) == 1
    with pytest.raises(ValueError, match="storage"):
        beyond(x[28:])


def test_an_index_out_of_range_is_reported_on_any_call():
    jitted, traces = traced(lambda x, i: x[i] + 1)
    x = vkt.arange(4)
    for _ in range(2):
        assert jitted(x, vkt.asarray([3, 0])).tolist() == [4, 1]
        with pytest.raises(IndexError, match="index 4 is out of bounds"):
            jitted(x, vkt.asarray([4, 0])).tolist()
    assert len(traces) == 1


@pytest.mark.parametrize(
    "read",
    [
        lambda x: x if x.sum() > 0 else -x,
        lambda x: x.numpy(),
        lambda x: x[x > 0],
        lambda x: np.asarray(x) + 1,
        lambda x: float(x[0]),
        lambda x: range(x.argmax()),
        lambda x: x.to("staged"),
    ],
)
def test_reading_a_value_while_tracing_points_at_the_line(read):
    x = vkt.ones(3, device=device_with())

    def write_then_read(x):
        x += 1
        return read(x)

    with pytest.raises(vkt.Error, match=r"vkt\.where") as caught:
        vkt.jit(write_then_read)(x)
    assert f"{__file__}:{read.__code__.co_firstlineno}:" in str(caught.value)
    assert "lambda x:" in str(caught.value)
    assert (x + 1).tolist() == [2, 2, 2]


def test_bad_arguments_are_named():
    identity = vkt.jit(lambda *x: [each + 1 for each in x])
    with pytest.raises(TypeError, match=r"ndarray.*vkt\.asarray"):
        identity(np.ones(2))
    with pytest.raises(TypeError, match="type set"):
        identity({1})
    with pytest.raises(TypeError, match="takes a function"):
        vkt.jit(3)
    with pytest.raises(vkt.Error, match="one device"):
        identity(vkt.ones(1, device=device_with()), vkt.ones(1, device=device_with("staged")))


@pytest.mark.parametrize("placement", TEXTURES[::2], ids=str)
def test_textures(placement):
    def blend(image, other):
        image[:, 1:] = (image[:, :-1] + other[:, 1:]) / 2
        return (image * 2).copy(), image.sum(axis=0)

    jitted, traces = traced(blend)
    for k in range(2):
        a, b = counting((3, 5, 6)) * 2 + 4 * k, counting((3, 5, 6)) * 4
        x = placement.upload(a)
        doubled, sums = jitted(x, placement.upload(b))
        wanted = blend(a, b)
        for got, expected in (x, a), (doubled, wanted[0]), (sums, wanted[1]):
            assert_same(got, expected)
        assert (doubled.storage_type, doubled.memory_layout) == (x.storage_type, x.memory_layout)
    assert len(traces) == 1


def test_users_kernels():
    scale = vkt.Kernel("""
        #version 450
        layout(local_size_x = 8) in;
        layout(binding = 0) readonly buffer In { float x[]; };
        layout(binding = 1) writeonly buffer Out { float y[]; };
        layout(push_constant) uniform Push { float k; };
        void main() { uint i = gl_GlobalInvocationID.x; if (i < y.length()) y[i] = k * x[i]; }
    """)
    squared = vkt.ElementwiseKernel("T x, T k", "T y", "y = x * x + k", "squared")

    def mixed(x, k):
        y = vkt.empty_like(x)
        scale(x, y, threads=x.size, push={"k": k})
        scale(squared(y + 1, k)[::-1], x, threads=x.size, push=[k + 1])

    a = counting((40, 4))
    x, (jitted, traces) = vkt.asarray(a), traced(mixed)
    for i, k in (0, 1.0), (16, 2.0), (1, 3.0), (33, 4.0):
        jitted(x[i], k)
        a[i] = (k + 1) * ((k * a[i] + 1) ** 2 + k)[::-1]
    assert_same(x, a)
    assert len(traces) == 2  # a binding's offset has to be aligned


def test_jitted_functions_nest_and_take_empty_tensors():
    inner = vkt.jit(lambda x: x * 2)
    outer = vkt.jit(lambda x: (inner(inner(x) + 1), x.sum(), x[:0].sum()))
    for n in 3, 0, 3:
        y, total, nothing = outer(vkt.ones(n))
        assert (y.tolist(), total.item(), nothing.item()) == ([6] * n, n, 0)


def test_the_cache_is_bounded_and_holds_no_tensor(monkeypatch):
    monkeypatch.setattr(cache, "_MAX_TRACES", 3)
    jitted, traces = traced(lambda x, k: (x + k).cumsum().cumsum().cumsum())
    x, device = vkt.ones(4), vkt.device()
    for k in 0, 1, 2, 0, 3, 0, 1:
        jitted(x, k)
    assert len(traces) == 5
    gc.collect()
    held = device.stats().bytes_in_use
    for k in range(4, 30):
        jitted(x, k)
    gc.collect()
    assert device.stats().bytes_in_use == held
    storage = weakref.ref(x.storage)
    del x
    assert storage() is None


@pytest.mark.filterwarnings("ignore:.*jitted function slow")  # it uses events
def test_threads_share_a_function_and_only_the_tracing_one_is_traced():
    started, finished, seen = threading.Event(), threading.Event(), []

    def slow(x):
        started.set()
        finished.wait(60)
        return (x + 1).cumsum().cumsum().cumsum()

    def meanwhile():
        started.wait(60)
        seen.append(vkt.arange(3).sum().item())
        finished.set()
        seen.extend(jitted(vkt.full(2, k)).tolist() for k in range(50))

    jitted, thread = vkt.jit(slow), threading.Thread(target=meanwhile)
    thread.start()
    ours = [jitted(vkt.full(2, k)).tolist() for k in range(50)]
    thread.join()
    assert seen == [3, *ours]
    assert ours == [[k + 1, 4 * (k + 1)] for k in range(50)]

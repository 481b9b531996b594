"""A jitted function behaves as the plain one does, on first and later calls."""

import gc
import math
import threading
import weakref
from collections import namedtuple
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import TEXTURES, assert_same, counting, device_with

import vkt
from vkt._jit import function as cache


def traced(function):
    """The jitted function, with a list that grows by one for each trace."""
    traces = []

    def noting(*args, **kwargs):
        traces.append(None)
        return function(*args, **kwargs)

    return vkt.jit(noting), traces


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


def test_captured_tensors_are_read_at_their_current_values():
    weights, total = vkt.ones(4), vkt.zeros(4)

    def accumulate(x):
        total[...] += x * weights

    jitted, traces = traced(accumulate)
    jitted(vkt.ones(4))
    weights[...] = 10
    jitted(vkt.ones(4))
    assert (total.tolist(), len(traces)) == ([11] * 4, 1)


def test_a_variable_that_is_bound_anew_is_noticed():
    class Model:
        @vkt.jit
        def forward(self, x):
            return x * self.weight + bias + table["row"] + shift

    model, x = Model(), vkt.ones(2)
    model.weight = bias = kept = vkt.ones(2)
    table, shift = {"row": vkt.zeros(2)}, 0
    assert model.forward(x).tolist() == [2, 2]
    model.weight = kept + 1
    assert model.forward(x).tolist() == [3, 3]
    bias = kept * 5
    assert model.forward(x).tolist() == [7, 7]
    table["row"] = kept * 10
    assert model.forward(x).tolist() == [17, 17]
    shift = 100
    assert model.forward(x).tolist() == [117, 117]


class Layer:
    gain = 1.0

    def __init__(self, weight):
        self.weight, self.mask = weight, None

    @property
    def scaled(self):
        return self.weight * self.gain

    def __call__(self, x):
        return x * self.scaled * (1 if self.mask is None else self.mask)


def test_state_is_followed_through_objects_containers_and_helpers():
    def helper(x):
        return activation(x) + options["shift"] + offsets

    def forward(x):
        for layer in model.layers:
            x = layer(x)
        return helper(x)

    def check():
        before = len(traces)
        for _ in range(2):
            assert_same(jitted(x), forward(x).numpy())
        assert len(traces) == before + 1

    x, twos = vkt.ones(2), vkt.full(2, 2.0)
    model = first = SimpleNamespace(layers=[Layer(x)])
    activation, options, offsets = vkt.positive, {"shift": np.float32(0)}, np.zeros(2, "f4")
    jitted, traces = traced(forward)
    check()
    for name, value in ("weight", twos), ("gain", 3.0), ("mask", twos[:]):
        setattr(model.layers[0], name, value)
        check()
    model.layers.append(Layer(twos))
    check()
    options["shift"] = np.float32(5)
    check()
    activation = vkt.negative
    check()
    offsets = offsets + 1
    check()
    model = SimpleNamespace(layers=[Layer(twos), *first.layers])
    check()


def test_a_failed_trace_leaves_good_values_in_what_it_kept():
    kept, x, image = {}, vkt.ones(3), TEXTURES[0].upload(counting(3))

    def failing(x):
        x += 1
        image[...] += 1
        kept.update(table=vkt.arange(3) * 2, total=(x + image).sum(), view=x[1:])
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        vkt.jit(failing)(x)
    assert kept["table"].tolist() == [0, 2, 4]
    assert kept["total"].item() == counting(3).sum() + 9
    assert kept["view"].storage is x.storage
    assert x.tolist() == [1, 1, 1]
    assert_same(image, counting(3))


def test_captured_tensors_that_the_function_swaps_are_swapped_on_each_call():
    grid = SimpleNamespace(old=vkt.ones(2), new=vkt.zeros(2))

    @vkt.jit
    def step():
        grid.new[...] = grid.old + grid.old
        grid.old, grid.new = grid.new, grid.old

    for _ in range(3):
        step()
    assert grid.old.tolist() == [8, 8]


def test_a_function_that_keeps_tensors_runs_once_on_a_captured_argument():
    state, sums = vkt.arange(500), [vkt.asarray(0)]

    def step(x):
        x[1:] = state[:-1]
        sums.append(sums[-1] + state.sum())

    vkt.jit(step)(state)
    assert state.tolist() == [0, *range(499)]
    assert [each.item() for each in sums] == [0, sum(range(499))]


def test_an_argument_may_also_be_captured():
    def shifted(x):
        x[1:] = state[:-1] * 2
        return state + 0

    jitted, state = vkt.jit(shifted), vkt.arange(5)
    for aliased in True, False, True:
        state[...] = vkt.arange(5) if aliased else state
        result = jitted(state if aliased else vkt.zeros(5, "i8"))
        assert result.tolist() == [0, 0, 2, 4, 6]


def test_changes_to_an_arguments_lists_and_dicts_reach_the_caller():
    def step(state, log):
        state["x"] = state["x"] * 2
        log[0][0] = state["x"] + 1

    jitted, traces = traced(step)
    state, log = {"x": vkt.ones(2)}, [[vkt.ones(2)]]
    for k in 2, 4, 8:
        jitted(state, log)
        assert (state["x"].tolist(), log[0][0].tolist()) == ([k, k], [k + 1, k + 1])
    assert len(traces) == 1


def test_a_function_that_keeps_tensors_is_traced_until_it_stops():
    made = {}

    def lazily(x):
        if not made:
            made["table"] = vkt.arange(3) * 2
        return x + made["table"]

    jitted, traces = traced(lazily)
    assert [jitted(vkt.full(3, k)).tolist() for k in range(4)] == [
        [k, k + 2, k + 4] for k in range(4)
    ]
    assert len(traces) == 2

    log, x = [], vkt.arange(4)
    keeping = vkt.jit(lambda t: log.extend([t + len(log), t[1:]]))
    with pytest.warns(RuntimeWarning, match="traced on every call"):
        [keeping(x) for _ in range(8)]
    assert [t.tolist()[0] for t in log[::2]] == list(range(0, 16, 2))
    assert all(t.storage is x.storage for t in log[1::2])


@pytest.mark.parametrize("kind", [float, np.float32, np.float64])
@pytest.mark.parametrize("dtype", ["f4", "f2", "c8"])
def test_a_float_is_a_run_time_parameter(kind, dtype):
    def update(xp, x, rate):
        assert isinstance(rate, kind)
        y = x * (1 - rate / 2) - rate**2
        y[0] = -rate
        return xp.cumsum(y) + xp.full(3, rate, dtype=dtype), rate * 2

    jitted, traces = traced(update)
    x = vkt.asarray(counting(3, dtype))
    for rate in map(kind, (0.5, -1.25, 0.0, 3.0)):
        result, doubled = jitted(vkt, x, rate)
        assert_same(result, update(vkt, x, rate)[0].numpy())
        assert (type(doubled), doubled) == (type(rate * 2), rate * 2)
    assert len(traces) == 1


@pytest.mark.parametrize(
    "read",
    [
        lambda r: 1.0 if r > 1 else 2.0,
        lambda r: math.sqrt(r + 1),
        np.exp,
        lambda r: np.float32(2) * r,
        lambda r: np.ones(2, "f4") * r,
        lambda r: int(r * 4),
        lambda r: max(r, 1.0),
        lambda r: r.is_integer(),
        lambda r: float(f"{r:.0f}"),
        lambda r: vkt.asarray([r, r]),
        lambda r: vkt.linspace(0, r, 2),
        lambda r: abs((r - 1) ** 0.5),
    ],
)
def test_a_float_that_is_read_is_static(read):
    def plain(x, r, other):
        return x * read(r) + other

    jitted, traces = traced(plain)
    x = vkt.ones(2)
    for r, other in (2.0, 1.0), (0.25, 1.0), (2.0, 5.0), (0.25, 7.0):
        assert_same(jitted(x, r, other), plain(x, r, other).numpy())
    assert len(traces) <= 2


def test_a_float_is_static_if_its_arithmetic_fails_or_an_object_may_hold_it():
    def guarded(x, r):
        try:
            return x * (1 / r)
        except ZeroDivisionError:
            return x * 0

    jitted, boxed = vkt.jit(guarded), vkt.jit(lambda r: SimpleNamespace(half=r / 2))
    assert [jitted(vkt.ones(1), r).item() for r in (0.0, 2.0)] == [0, 0.5]
    assert [boxed(r).half for r in (1.0, 3.0)] == [0.5, 1.5]


def test_ints_bools_and_strings_are_static():
    jitted, traces = traced(lambda x, k: x + k if k != "no" else x * 0)
    x = vkt.zeros(1, "bool")
    results = [jitted(x, k) for k in (1, True, 1.0, 2, "no", 1, True)]
    assert [t.dtype.name for t in results[:3]] == ["int64", "bool", "float32"]
    assert [t.item() for t in results] == [1, 1, 1, 2, 0, 1, 1]
    assert len(traces) == 5


def test_random_numbers_are_new_on_each_call_and_the_plain_functions():
    def noisy(rng, x):
        rng.random(7)  # unused, but it moves the stream
        return x + rng.normal(size=5), rng.integers(9, size=3), rng.random(5) - rng.random(5)

    jitted, traces = traced(noisy)
    ours, theirs, x = vkt.random.default_rng(1), vkt.random.default_rng(1), vkt.ones(5)
    for _ in range(3):
        for got, wanted in zip(jitted(ours, x), noisy(theirs, x), strict=True):
            assert_same(got, wanted.numpy())
    assert len(traces) == 1


def test_a_generator_that_the_function_seeds_starts_as_it_does_without_jit():
    def draw(seed):
        rng = vkt.random.default_rng(seed)
        return rng.random(4) - rng.random(4)

    def lazily():
        return kept.setdefault("rng", vkt.random.default_rng(1)).random(4)

    jitted, traces = traced(draw)
    assert [jitted(1).tolist() for _ in range(2)] == [draw(1).tolist()] * 2
    assert jitted(None).tolist() != jitted(None).tolist()
    assert len(traces) == 2
    kept, jitted = {}, vkt.jit(lazily)
    wanted = vkt.random.default_rng(1).random((3, 4))
    assert [jitted().tolist() for _ in range(3)] == wanted.tolist()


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
    monkeypatch.setattr(cache, "_MOST_TRACES", 3)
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

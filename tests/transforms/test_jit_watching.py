"""The watcher's messages and limits, its modes, and how it shares Python with other tools."""

import cProfile
import gc
import sys
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import traced

import vkt
from vkt._transforms.jit.state import accesses, collector, guards, watcher


def test_the_warning_has_the_line_and_the_cure_and_comes_after_the_work():
    cache = SimpleNamespace(values=vkt.zeros(2), position=0)

    def append(value):
        cache.values[cache.position] = value
        cache.position += 1

    with pytest.raises(RuntimeWarning) as caught:  # the suite's filter makes it an error
        vkt.jit(append)(7.0)
    line = append.__code__.co_firstlineno + 2
    assert str(caught.value).startswith(f"{__file__}:{line}: the jitted function append changes")
    assert "0-d tensor" in str(caught.value)
    assert str(caught.value).endswith("\n    cache.position += 1")
    assert cache.values.tolist() == [7, 0]


@pytest.mark.parametrize(
    ("module", "limit", "cause"),
    [
        (watcher, "_MAX_INSTRUCTIONS", "instructions"),
        (guards, "_MAX_GUARDS", "attributes"),
        (guards, "_MAX_ITEMS", "items"),
        (accesses, "_MAX_ARRAY_BYTES", "arrays"),
    ],
)
def test_each_limit_warns_once(monkeypatch, module, limit, cause):
    monkeypatch.setattr(module, limit, 3)
    sizes, table = [1, 2, 3, 4], np.ones(4, "f4")
    jitted = vkt.jit(lambda x, _: x * table * sum(sizes))
    with pytest.warns(RuntimeWarning, match=f"more than vkt can watch .*{cause}") as caught:
        results = [jitted(vkt.ones(4), k).tolist() for k in (0, 0, 1)]
    assert (results, len(caught)) == ([[10] * 4] * 3, 1)


def test_an_object_that_cannot_be_inspected_warns_and_does_not_fail():
    class Hostile:
        gain = 2

        def __getattribute__(self, name):
            if name == "__dict__":
                raise RuntimeError("no dict")
            return object.__getattribute__(self, name)

    hostile = Hostile()
    with pytest.warns(RuntimeWarning, match="no dict"):
        assert vkt.jit(lambda x: x * hostile.gain)(vkt.ones(1)).item() == 2


def test_off_runs_the_plain_function_and_a_bad_mode_is_named(monkeypatch):
    jitted = vkt.jit(lambda x: x[x > 0].tolist())
    monkeypatch.setenv("VKT_JIT", "off")
    assert jitted(vkt.arange(3)) == [1, 2]
    monkeypatch.setenv("VKT_JIT", "of")
    with pytest.raises(ValueError, match="VKT_JIT is on, off or check, not 'of'"):
        jitted(vkt.arange(3))


def test_check_has_the_plain_bits_and_no_false_alarms(monkeypatch):
    monkeypatch.setenv("VKT_JIT", "check")
    add = vkt.Kernel(
        "layout(binding = 0) buffer Y { float y; }; layout(push_constant) uniform P { float k; };"
        "void main() { y += k; }"
    )
    inner = vkt.jit(lambda x: vkt.tanh(x) / 3, fast_math=True)

    def step(x, rate, rng):
        total = (inner(x) * rng.random(x.shape) + np.ones(64, "f4")).sum(keepdims=True)
        add(total, groups=1, push=[rate])
        return total * rate + x[vkt.arange(1)]

    jitted, rows = vkt.jit(step), vkt.random.default_rng(0).normal(size=(3, 64))
    ours, theirs = vkt.random.default_rng(1), vkt.random.default_rng(1)
    for k, row in enumerate(rows):
        got = jitted(row, k + 0.5, ours).item()
        with monkeypatch.context() as plain:
            plain.setenv("VKT_JIT", "off")
            assert got == step(row, k + 0.5, theirs).item()
        row.device._runtime.plans.clear()


@pytest.mark.parametrize("reload", [False, True])
def test_a_trace_follows_a_kernels_reload(tmp_path, reload):
    path, source = tmp_path / "k.comp", "layout(binding = 0) buffer Y { int y; }; void main() {%s}"
    path.write_text(source % "y = 1;")
    kernel, y = vkt.Kernel(path, reload=reload), vkt.zeros(2, dtype=vkt.int32)
    jitted, traces = traced(lambda y: kernel(y, groups=1))
    made_inside = vkt.jit(lambda y: vkt.Kernel(path)(y, groups=1))
    for value in 1, 1, 25, 25:
        if path.read_text() != (text := source % f"y = {value};"):
            path.write_text(text)
            assert reload or kernel.reload()
        jitted(y[:1]), made_inside(y[1:])
        assert y.tolist() == [value, value]
    assert len(traces) == 2


@pytest.mark.parametrize(
    "use",
    [lambda y: y + 1, lambda y: y.tolist(), lambda y: y.copy(), lambda y: y.__setitem__(0, 1)],
)
@pytest.mark.parametrize("storage_type", ["buffer", "texture_2d"])
@pytest.mark.parametrize("target", ["new", "argument", "captured"])
def test_another_thread_cannot_use_what_a_trace_has_not_written(use, storage_type, target):
    def hand_over(argument):
        y = {"new": argument.copy(), "argument": argument, "captured": x}[target]
        y *= 2
        kept.append(y)
        return pool.submit(use, y).result()

    kept, x = [], vkt.asarray([1.0, 2.0, 3.0], storage_type=storage_type)
    with ThreadPoolExecutor(1) as pool:
        with pytest.raises(vkt.Error, match=r"trace of vkt\.jit"):
            vkt.jit(hand_over)(x)
        assert pool.submit(kept[0].tolist).result() == ([2, 4, 6] if target == "new" else [1, 2, 3])


@pytest.fixture
def model():
    state = SimpleNamespace(gain=2)

    def check(call=lambda f, x: f(x)):
        jitted, traces = traced(lambda x: x * state.gain)
        for state.gain in 2, 2, 5:
            assert call(jitted, vkt.ones(1)).item() == state.gain
        assert len(traces) == 2

    return check


def test_a_debugger_goes_on_getting_its_events(model):
    def debugger(frame, event, _):
        seen.append((frame.f_code.co_name, event))
        sys.settrace(debugger)  # as coverage.py's does
        return debugger if frame.f_code.co_name == "noting" else None

    seen, before = [], sys.gettrace()
    sys.settrace(debugger)
    try:
        model()
        assert sys.gettrace() is debugger
    finally:
        sys.settrace(before)
    assert seen.count(("noting", "line")) == 4
    assert seen.count(("noting", "return")) == 2


def test_a_call_from_a_debuggers_prompt_is_watched(model):
    def debugger(*_):
        model()
        done.append(True)

    done, before = [], sys.gettrace()
    sys.settrace(debugger)
    try:
        (lambda: None)()
    finally:
        sys.settrace(before)
    assert done


def test_a_trace_under_a_profiler_is_right_after_one_without():
    def scaled(x):
        return x * state.gain

    state, x = SimpleNamespace(gain=2), vkt.ones(1)
    vkt.jit(scaled)(x)
    (jitted, traces), is_hidden = traced(scaled), sys.version_info[:2] == (3, 12)
    with pytest.warns(RuntimeWarning, match="profiler") if is_hidden else nullcontext():
        results = [cProfile.Profile().runcall(jitted, x).item() for state.gain in (2, 2, 5)]
    assert (results, len(traces)) == ([2, 2, 5], 3 if is_hidden else 2)


def test_a_breakpoint_inside_ends_the_watch_with_a_warning():
    state, before = SimpleNamespace(gain=2), sys.gettrace()
    jitted = vkt.jit(lambda x: sys.settrace(before) or x * state.gain)
    with pytest.warns(RuntimeWarning, match="as a debugger does"):
        jitted(vkt.ones(1))
    state.gain = 5
    assert jitted(vkt.ones(1)).item() == 5


def test_other_traces_leave_the_collectors_callbacks_in_their_places():
    """A collection that is under way would skip some of them."""
    before = [*gc.callbacks]
    collector.follow("first")
    during = [*gc.callbacks]
    collector.follow("second")
    assert gc.callbacks == during != before
    collector.unfollow("first")
    assert gc.callbacks == during
    collector.unfollow("second")
    assert gc.callbacks == before


def test_finalizers_and_callbacks_of_the_collector_are_no_part_of_the_function():
    class Timed:
        def __del__(self):
            times.append(time.time())

    times, callback = [], lambda *_: times.append(time.time())
    gc.callbacks.append(callback)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            vkt.jit(lambda x: (Timed() and gc.collect(0), x + 1))(vkt.ones(1))
        assert gc.callbacks[-1] is callback
    finally:
        gc.callbacks.remove(callback)
    assert len(times) >= 3


def by_identity(weight, moments):
    return lambda x: x * moments.get(id(x), 1)


def by_comparison(weight, _):
    return lambda x: x * (5 if x is weight else 1)


def with_a_swallowed_read(*_):
    def step(x):
        try:
            return x * x.item() * 5
        except Exception:
            return x

    return step


@pytest.mark.parametrize("make", [by_identity, by_comparison, with_a_swallowed_read])
def test_what_no_trace_can_do_runs_as_the_plain_function(make):
    weight, other = vkt.ones(1), vkt.zeros(1) + 2
    plain = make(weight, {id(weight): 5})
    jitted = vkt.jit(plain)
    with pytest.warns(RuntimeWarning, match="runs as the plain function") as caught:
        results = [jitted(x).item() for x in (weight, other, weight)]
    assert (results, len(caught)) == ([5, plain(other).item(), 5], 1)


def test_state_that_the_caller_changes_before_every_call_is_named():
    state = SimpleNamespace(position=0)
    jitted, x = vkt.jit(lambda x: x + state.position), vkt.zeros(1)
    with pytest.warns(RuntimeWarning, match="position.* keeps changing") as caught:
        results = [jitted(x).item() for state.position in range(40)]
    assert (results, len(caught)) == (list(range(40)), 1)


def test_a_first_call_that_must_run_plain_changes_state_once():
    state = SimpleNamespace(total=vkt.ones(1), names=[])

    def step(x):
        state.names.append("step")
        state.total += 1
        return x + 0

    with pytest.warns(RuntimeWarning, match="adds to"):
        assert vkt.jit(step)(state.total).item() == 2
    assert (state.total.item(), state.names) == (2, ["step"])


def test_another_thread_may_read_an_argument_that_is_not_written():
    with ThreadPoolExecutor(1) as pool:
        jitted = vkt.jit(lambda x: x * pool.submit(x.item).result())
        with pytest.warns(RuntimeWarning, match="traced on every call"):
            assert jitted(vkt.full(1, 3)).item() == 9


def test_threads_that_trace_at_once_share_a_table_that_the_first_one_fills():
    tables, start = {}, threading.Barrier(4)

    @vkt.jit
    def step(x):
        if "rotary" not in tables:
            tables["rotary"] = vkt.arange(3) * 2
        return x + tables["rotary"]

    def work(k):
        start.wait()
        return step(vkt.full(3, k)).tolist()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(4))) == [[k, k + 2, k + 4] for k in range(4)]

"""`vkt.profile`: what it records, and that its times agree with one another."""

import json
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import pytest
from helpers import assert_same, counting, device_with
from strict_driver import Counting, Reversing, Wrapper

import vkt
from vkt._kernels.launch import plan
from vkt._storage import host
from vkt._vulkan import stream, timestamps
from vkt._vulkan.api import vk


def profiled(function, *args):
    with vkt.profile() as p:
        function(*args)
    return p


def calls(p):
    return {name: row.calls for name, row in p.kernels.items()}


@pytest.fixture
def x():
    return vkt.asarray(counting((6, 8)))


class Ticking(Wrapper):
    """Gives timestamps that count the dispatches before them, and checks the rules of queries."""

    def __init__(self, first=0, bits=64):
        self.now, self.bits = first, bits
        self.values, self.reset = {}, set()
        self.fenced, self.overlapping = True, 0

    def vkCmdPipelineBarrier(self, *arguments):
        self.fenced = True
        vk.vkCmdPipelineBarrier(*arguments)

    def vkCmdDispatch(self, *arguments):
        self.now += 10
        self.overlapping += not self.fenced
        self.fenced = False
        vk.vkCmdDispatch(*arguments)

    def vkQueueSubmit(self, *arguments):
        self.now += 1000  # the device idles between batches
        return vk.vkQueueSubmit(*arguments)

    def vkCmdResetQueryPool(self, commands, pool, first, count):
        self.reset |= {(pool, query) for query in range(first, first + count)}
        vk.vkCmdResetQueryPool(commands, pool, first, count)

    def vkCmdWriteTimestamp(self, commands, stage, pool, query):
        self.reset.remove((pool, query))
        self.values[pool, query] = self.now % 2**self.bits
        vk.vkCmdWriteTimestamp(commands, stage, pool, query)

    def vkGetQueryPoolResults(self, device, pool, first, count, size, data, stride, flags):
        result = vk.vkGetQueryPoolResults(device, pool, first, count, size, data, stride, flags)
        data[0:count] = [self.values.pop((pool, first + i)) for i in range(count)]
        return result


def test_calls_bytes_and_times_add_up(x):
    begun = time.perf_counter()
    with vkt.profile() as p:
        for _ in range(3):
            y = x + 1
        total = vkt.sum(y)
    elapsed = time.perf_counter() - begun
    assert total.item() == (counting((6, 8)) + 1).sum()
    assert [event.name for event in p.events] == ["add", "add", "add", "sum"]
    add = p.kernels["add"]
    assert (add.calls, add.bytes, p.kernels["sum"].bytes) == (3, 6 * x.nbytes, x.nbytes + 4)
    assert add.device_time == pytest.approx(sum(event.device_time for event in p.events[:3]))
    assert add.gb_per_s == pytest.approx(add.bytes / add.device_time / 1e9)
    assert 0 < add.device_time < p.device_time < elapsed
    for event in p.events:
        assert (event.device, event.thread) == (x.device, threading.get_ident())
        assert 0 < event.host_start <= event.device_start < elapsed
    heading, columns, *rows = str(p).splitlines()
    assert x.device.name in heading
    assert all(word in columns for word in ("kernel", "calls", "device", "bytes", "GB/s"))
    assert [row.split()[:2] for row in rows] == [[n, str(c)] for n, c in calls(p).items()]


@pytest.mark.parametrize(
    ("work", "elements"),
    [
        (lambda x: x + x, 48 + 48),
        (lambda x: x + x[0], 48 + 8 + 48),
        (lambda x: x[::2, ::-2] + 1, 12 + 12),
        (lambda x: vkt.broadcast_to(x[0], (100, 8)) + 1, 8 + 800),
        (lambda x: x.as_strided((5, 4), (1, 1), 0) + 1, 8 + 20),
        (lambda x: vkt.add(x, 1, out=x), 48 + 48),
        (lambda x: x.copy(), 48 + 48),
        (lambda x: vkt.zeros(5), 5),
        (lambda x: x.to(storage_type="texture_2d"), 48 + 48),
    ],
)
def test_bytes_are_the_distinct_ones_read_and_written(x, work, elements):
    (event,) = profiled(work, x).events
    assert event.bytes == 4 * elements


NAMED = {
    "mean": vkt.mean,
    "max": vkt.max,
    "argmin": vkt.argmin,
    "prod": vkt.prod,
    "any": vkt.any,
    "count_nonzero": vkt.count_nonzero,
    "std": vkt.std,
    "triu": vkt.triu,
    "arange": lambda x: vkt.arange(5),
    "copy": lambda x: x.T.contiguous(),
    "cast": lambda x: x.astype(vkt.int32),
    "fill": lambda x: x.__setitem__((..., 0), 1),
    "random.normal": lambda x: vkt.random.default_rng(0).normal(size=4),
}


@pytest.mark.parametrize("name", NAMED)
def test_kernels_have_the_names_of_their_functions(x, name):
    assert profiled(NAMED[name], x).events[-1].name == name


def test_kernels_with_the_same_code_keep_their_own_names(x):
    mask = x > 3
    assert calls(profiled(lambda: (mask & mask, vkt.logical_and(mask, mask)))) == {
        "bitwise_and": 1,
        "logical_and": 1,
    }


@pytest.mark.parametrize("tag", [None, "staged"])
@pytest.mark.parametrize("size", [3, 1_500_000])
def test_uploads_and_downloads_show(tag, size):
    values = counting((size,))
    with vkt.profile() as p:
        back = vkt.asarray(values, device=device_with(tag)).numpy()
    assert_same(back, values)
    assert [(event.name, event.bytes) for event in p.events] == [
        ("upload", values.nbytes),
        ("download", values.nbytes),
    ]
    for row in p.kernels.values():
        assert row.gb_per_s <= row.bytes / row.host_time / 1e9
        if tag:
            assert row.device_time > 0


def test_a_kernels_dense_copies_and_write_back_show(x):
    source = """
        layout(binding = 0) readonly buffer In { float a[]; };
        layout(binding = 1) writeonly buffer Out { float b[]; };
        void main() { b[gl_GlobalInvocationID.x] = 2 * a[gl_GlobalInvocationID.x]; }"""
    double, out = vkt.Kernel(source, name="double"), vkt.zeros((6, 8))
    assert calls(profiled(lambda: double(x, out, threads=48))) == {"double": 1}
    p = profiled(lambda: double(x.T, out.T, threads=48))
    assert [event.name for event in p.events] == ["copy", "copy", "double", "copy"]
    assert {event.bytes for event in p.events} == {2 * x.nbytes}
    assert p.kernels["double"].device_time > 0
    assert vkt.benchmark(double, x, out, threads=48, max_time=0).name == "double"
    assert_same(out, 2 * counting((6, 8)))


def test_nothing_is_recorded_for_no_work(x):
    p = profiled(lambda: (x.T, x[:0] + 1))
    assert (p.events, p.kernels, p.device_time) == ((), {}, None)
    assert "nothing" in str(p)


def test_the_trace_has_a_track_for_each_thread_and_device(tmp_path):
    tensors = [vkt.ones(8, device=device_with(tag)) for tag in (None, "staged")]
    ready = threading.Barrier(4)

    def work(x):
        ready.wait()
        for _ in range(50):
            x = x + 1
        return x

    with vkt.profile() as p, ThreadPoolExecutor(4) as pool:
        results = list(pool.map(work, tensors * 2))
    for result in results:
        assert_same(result, np.full(8, 51, "f4"))
    assert Counter(event.device for event in p.events) == {x.device: 100 for x in tensors}
    assert all(f"{x.device} (" in str(p) for x in tensors)
    p.save_trace(tmp_path / "trace.json")
    entries = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    tracks = {e["tid"]: e["args"]["name"] for e in entries if e["name"] == "thread_name"}
    assert Counter(name.split()[0] for name in tracks.values()) == {"host": 4, "device": 2}
    for track, name in tracks.items():
        slices = [e for e in entries if e["ph"] == "X" and e["tid"] == track]
        assert len(slices) == (100 if name.startswith("device") else 50)
        assert all(a["ts"] + a["dur"] <= b["ts"] + 1e-4 for a, b in pairwise(slices))
    on_devices = sum(e["dur"] for e in entries if e.get("cat") == "device")
    assert on_devices == pytest.approx(p.device_time * 1e6, abs=0.2)
    with pytest.raises(FileNotFoundError, match="absent"):
        p.save_trace(tmp_path / "absent" / "trace.json")


def test_profiles_nest_and_survive_an_exception(x):
    outer, inner = vkt.profile(), vkt.profile()

    def fail():
        with outer:
            x + 1
            with inner:
                x * 2
                raise KeyError

    with pytest.raises(KeyError):
        fail()
    x + 1
    assert (calls(outer), calls(inner)) == ({"add": 1, "multiply": 1}, {"multiply": 1})
    assert min(outer.device_time, inner.device_time) > 0
    assert plan.watchers == host.watchers == x.device._runtime.stream.listeners == []


def test_misuse_is_named():
    with vkt.profile() as p, pytest.raises(RuntimeError, match="has ended"):
        p.kernels  # noqa: B018
    with pytest.raises(RuntimeError, match="another"), p:
        pass


def test_a_block_may_end_while_other_threads_work(x, monkeypatch):
    driver, done = Counting().install(monkeypatch), threading.Event()

    def work():
        while not done.is_set():
            (x + 1).numpy()

    with ThreadPoolExecutor(2) as pool:
        running = [pool.submit(work) for _ in range(2)]
        try:
            for _ in range(30):
                assert profiled(vkt.multiply, x, 2).kernels["multiply"].calls == 1
        finally:
            done.set()
        for each in running:
            each.result()
    assert (driver.live["QueryPool"], x.device._runtime.stream.listeners) == (0, [])


def test_a_long_run_reuses_its_query_pools_and_destroys_them(x, monkeypatch):
    driver, most = Counting().install(monkeypatch), 0
    with vkt.profile() as p:
        for _ in range(6000):
            x += 1
            most = max(most, driver.live["QueryPool"])
    assert_same(x, counting((6, 8)) + 6000)
    assert calls(p) == {"add": 6000}
    assert all(event.device_time >= 0 for event in p.events)
    assert driver.live["QueryPool"] == 0 < most < 12


@pytest.mark.parametrize(("first", "bits"), [(2**63 + 1, 64), (2**36 - 1995, 36), (0, 12)])
def test_ticks_are_scaled_unwrapped_and_free_of_idle_time(x, monkeypatch, first, bits):
    driver = Ticking(first, bits).install(monkeypatch)
    monkeypatch.setattr(timestamps, "clock_of", lambda _: timestamps.Clock(52e-9, bits))
    monkeypatch.setattr(timestamps, "POOL_SIZE", 6)
    monkeypatch.setattr(stream, "BATCH_WORK", 3 * stream.COMMAND_WORK)
    with vkt.profile() as p:
        kept = [x + 1 for _ in range(100)]  # independent, so nothing else keeps them apart
    assert [event.device_time for event in p.events] == pytest.approx([520e-9] * len(kept))
    assert (driver.overlapping, driver.values) == (0, {})


def test_a_queue_without_timestamps_gives_all_but_device_times(x, monkeypatch, tmp_path):
    driver = Counting().install(monkeypatch)
    monkeypatch.setattr(timestamps, "clock_of", lambda _: timestamps.Clock(1e-9, 0))
    p = profiled(vkt.add, x, 1)
    add = p.kernels["add"]
    assert (add.calls, add.bytes, add.device_time, add.gb_per_s) == (1, 2 * x.nbytes, None, None)
    assert "add" in str(p)
    p.save_trace(tmp_path / "trace.json")
    assert '"device' not in (tmp_path / "trace.json").read_text()
    assert vkt.benchmark(vkt.add, x, 1, max_time=0).device is None
    assert "QueryPool" not in driver.live


def test_profiling_keeps_the_order_of_dependent_commands(x, monkeypatch):
    Reversing().install(monkeypatch)
    with vkt.profile():
        y = ((x + 1) * 2 + x).copy()
    assert_same(y, 3 * counting((6, 8)) + 2)


def test_a_lost_device_ends_the_profile_and_hides_no_exception(x, monkeypatch):
    commands = x.device._runtime.stream
    for raised, expected in (None, vkt.DeviceLostError), (KeyError, KeyError):
        with monkeypatch.context() as patch:
            patch.setattr(commands, "lock", commands.lock)
            patch.setattr(commands, "listeners", [])
            p = vkt.profile()
            with pytest.raises(expected), p:  # noqa: PT012
                x + 1
                commands.close(vkt.DeviceLostError, "lost")
                if raised:
                    raise raised
        assert (calls(p), p.device_time, plan.watchers) == ({"add": 1}, None, [])


def test_an_index_error_is_left_for_the_next_wait(x):
    profiled(lambda: x[vkt.asarray([9])])
    with pytest.raises(IndexError):
        vkt.synchronize()

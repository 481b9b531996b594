"""`vkt.benchmark`. Where a test needs times, they come from a clock that it moves itself."""

from functools import partial

import numpy as np
import pytest
from helpers import device_with, run_python, without_driver
from strict_driver import Counting

import vkt
from vkt._kernels.launch import plan
from vkt._profiling import benchmarking


class Clock:
    def __init__(self, monkeypatch):
        self.now, self.calls = 0.0, 0
        monkeypatch.setattr(benchmarking, "perf_counter", lambda: self.now)

    def spend(self, seconds, first=0.0):
        self.now += seconds + (0 if self.calls else first)
        self.calls += 1


def test_host_device_and_total_times_agree():
    x, out = vkt.ones(1000), vkt.zeros(1000)
    result = vkt.benchmark(vkt.add, x, x, out=out, max_time=0.1, max_samples=7)
    assert out.tolist() == [2] * 1000
    assert 1 <= len(result.total.samples) <= 7
    timings = result.host, result.device, result.total
    for host, device, total in zip(*(timing.samples for timing in timings), strict=True):
        assert 0 < host < total
        assert 0 < device < total
    for timing in timings:
        assert timing.median == np.median(timing.samples)
        assert timing.spread == np.subtract(*np.percentile(timing.samples, (75, 25)))
    assert [line.split()[0] for line in str(result).splitlines()] == [
        *("add:", "median", "host", "device", "total")
    ]


@pytest.mark.parametrize("seconds", [1e-6, 1e-4, 0.003, 0.07, 0.3])
def test_the_first_call_is_left_out_and_the_time_is_bounded(monkeypatch, seconds):
    clock = Clock(monkeypatch)
    result = vkt.benchmark(clock.spend, seconds, first=5)
    assert result.total.samples == pytest.approx([seconds] * len(result.total.samples))
    assert 3 <= len(result.total.samples) <= 200
    assert clock.now - 5 - seconds <= 1 + 1e-6
    assert (result.calls_per_sample > 1) == (seconds < 1e-3)


def test_a_slow_function_is_called_twice(monkeypatch):
    clock = Clock(monkeypatch)
    result = vkt.benchmark(partial(clock.spend, 60))
    assert (clock.calls, result.total.samples, result.total.spread) == (2, (60,), 0)
    assert result.name == "spend"


def test_numpy_opens_no_device(tmp_path):
    source = """
        import numpy as np, vkt
        result = vkt.benchmark(np.add, np.ones(9), 1, max_time=0.02)
        print(result.device, result.host == result.total, "device" in str(result))
    """
    assert run_python(source, env=without_driver(tmp_path)) == "None True False"


def test_numpy_gets_no_device_time_beside_pending_work():
    vkt.ones(8) + 1
    assert vkt.benchmark(np.ones, 3, max_time=0.01).device is None


def test_it_follows_the_operands_device_and_leaves_launches_unwatched():
    x = vkt.ones(8, device=device_with("staged"))
    watched = []
    result = vkt.benchmark(lambda: (watched.extend(plan.watchers), (x + x).numpy()), max_time=0)
    assert (result.device.median > 0, watched) == (True, [])


def test_it_works_inside_a_profile():
    x = vkt.ones(8)
    with vkt.profile() as p:
        result = vkt.benchmark(vkt.add, x, x, max_time=0)
    assert p.kernels["add"].calls == 2
    assert min(p.events[1].device_time, result.device.median) > 0


def test_an_exception_passes_through_and_leaves_nothing(monkeypatch):
    x, steps = vkt.ones(8), iter([1, 2, 3, 0])
    driver = Counting().install(monkeypatch)
    with pytest.raises(ZeroDivisionError):
        vkt.benchmark(lambda: (x + x, 1 / next(steps)), max_time=1000)
    assert (driver.live["QueryPool"], x.device._runtime.stream.listeners) == (0, [])
    with pytest.raises(IndexError):
        vkt.benchmark(x.__getitem__, vkt.asarray([8]))


def test_bad_arguments_are_named():
    with pytest.raises(TypeError, match=r"not benchmark\(f\(x\)\)"):
        vkt.benchmark(np.ones(3))
    for name, values in {"max_time": (-1, np.nan, "1"), "max_samples": (0, 1.5, None)}.items():
        for value in values:
            with pytest.raises(ValueError, match=name):
                vkt.benchmark(int, **{name: value})

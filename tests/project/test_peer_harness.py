"""The benchmark shows a peer's faults as faults, never as times."""

import os
import re
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import vkt
from benchmarks import comparison
from benchmarks.client import Worker, WorkerError
from benchmarks.harness import FAST_MATH, FASTEST, VKT, Bench, Measurement, Row
from benchmarks.job import Job, WrongResultError
from benchmarks.workloads import WORKLOADS

PEER = """
import itertools, os, time
from benchmarks import programs
from benchmarks.peers import Way

DISTRIBUTION = "numpy"
MISSING = {"nbody": "it has no broadcasting"}
FAULTS = {
    "none": lambda u: u,
    "wrong": lambda u: u + 0.001,
    "wrong later": lambda u, calls=itertools.count(): u + (next(calls) > 0),
    "failed": lambda u: 1 / 0,
    "crashed": lambda u: os._exit(3),
    "timed out": lambda u: time.sleep(60),
}

def connect(device_name):
    return FAULTS[device_name]

def stencil(fault, grid):
    yield Way(lambda: grid, lambda u: u, "idle")
    yield Way(lambda: fault(programs.stencil(None, grid)), lambda u: u, "honest")
"""


@pytest.fixture
def start(tmp_path, monkeypatch):
    (tmp_path / "faulty_peer.py").write_text(PEER)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    return lambda fault: closing(Worker("faulty_peer", Path(sys.executable), fault))


def race(worker, workload="stencil", ours=1):
    bench = Bench(vkt.device(), 1, {"peer": worker})
    return bench.race({VKT: Job(lambda: np.full(1, ours), np.full(1, 1)), **bench.peers(workload)})


def test_only_a_right_variant_is_raced_and_our_own_fault_fails_the_row(start):
    with start("none") as worker:
        measurement = race(worker)
        assert measurement.median(FASTEST) == measurement.median("peer") > 0
        assert re.fullmatch(
            r"honest; left out: float32 .* for .* \(idle\)", measurement.notes["peer"]
        )
        with pytest.raises(WrongResultError, match="vkt"):
            race(worker, ours=2)


@pytest.mark.parametrize("fault", ["wrong", "wrong later", "failed", "crashed", "timed out"])
def test_a_fault_is_no_time_and_the_next_row_goes_on(start, fault):
    with start(fault) as worker:
        timeout = worker.timeout
        worker.timeout = 0.5 if fault == "timed out" else timeout
        measurement = race(worker)
        assert measurement.failures["peer"].kind == fault.removesuffix(" later")
        assert (list(measurement.samples), measurement.median(FASTEST)) == ([VKT], None)
        worker.release()
        worker.timeout = timeout
        missing = race(worker, "nbody").failures["peer"]
        assert (missing.kind, str(missing)) == ("missing", "it has no broadcasting")


def test_a_peer_without_the_device_does_not_start(start):
    with pytest.raises(WorkerError, match="another device"):
        start("another device")


def test_a_tolerance_lets_no_nan_and_no_other_shape_or_dtype_through():
    agrees, exact = WORKLOADS["layer_norm"].agrees, np.ones(3)
    assert agrees(np.float32([1, 1, 1.00001]), exact)
    for result in np.float32([1, 1, np.nan]), np.float32([1]), exact:
        assert not agrees(result, exact)


def test_the_comparison_is_with_the_fastest_peer_of_each_row():
    times = {
        "dense_copy": {VKT: [1], "a": [8], "b": [9], "NumPy": [0.1]},
        "sum_all": {VKT: [2], "a": [3], "b": [1]},
        "view": {VKT: [1], "a": [100]},
    }
    results = [
        (Row(name, name, "", (), None), Measurement(samples, peers=("a", "b")))
        for name, samples in times.items()
    ]
    assert comparison.mean_speedup(results) == pytest.approx(2)
    assert comparison.bandwidth_shares(results) == {"dense_copy": 1, "sum_all": 0.25}


def test_the_headline_is_the_median_of_the_runs():
    rows = [Row(name, name, "", (), None) for name in ("add", "softmax")]

    def results(peer):
        times = {VKT: [1], "a": [8 * peer]}, {VKT: [2], FAST_MATH: [0.5], "a": [peer]}
        return [(row, Measurement(t, peers=("a",))) for row, t in zip(rows, times, strict=True)]

    runs = [results(2), results(0.5), results(1)]
    assert comparison.median_rows(runs) == runs[2]
    assert comparison.headline(runs)[1:] == [
        "- exact: 2.00× (1.00 to 4.00); without the best row 0.50× (0.25 to 1.00)",
        "- with fast_math: 4.00× (2.00 to 8.00); without the best row 2.00× (1.00 to 4.00)",
    ]

"""Every variant that `vkt tune` could pick, for a GPU or a CPU, gives NumPy's results here."""

from contextlib import nullcontext

import numpy as np
import pytest
from helpers import FULL_SWEEP, TARGET_TAGS, TUNINGS, assert_same, cases, device_with, random_array

import vkt
from vkt._kernels.launch import plan, tuning
from vkt._kernels.launch.variants import KNOBS
from vkt._profiling.workloads import WORKLOADS


def dtypes(*usual, more):
    return usual + more if FULL_SWEEP else usual


def rows(rng):
    for dtype in dtypes("i4", more=("u1", "i2", "i8")):
        a, b = random_array(rng, (2, 4500), dtype)
        assert_same(vkt.asarray(a) - vkt.asarray(b), a - b)


def transposes(rng):
    for dtype in dtypes("f4", more=("u1", "f2", "c8")):
        a = random_array(rng, (509, 500), dtype)
        assert_same(vkt.asarray(a).T.contiguous(), a.T)


def sums(rng):
    for dtype in dtypes("f4", more=("i1", "f2", "i8")):
        a = rng.integers(-1, 2, (301, 1056)).astype(dtype)
        for axis in None, 0:
            assert_same(vkt.sum(vkt.asarray(a), axis), a.sum(axis))
        if FULL_SWEEP:
            assert_same(vkt.max(vkt.asarray(a)[:, 1:], 1), a[:, 1:].max(1))


def workgroups(rng):
    transposes(rng)
    sums(rng)
    a = random_array(rng, 5000, "i4")
    assert_same(vkt.sort(vkt.asarray(a)), np.sort(a))
    assert_same(vkt.cumulative_sum(vkt.asarray(a)), np.cumsum(a))


def products(rng, kinds=None):
    for dtype in kinds or dtypes("f4", more=("i1", "c8")):
        a, b = (rng.integers(-3, 4, shape).astype(dtype) for shape in ((139, 76), (76, 264)))
        x, y = vkt.asarray(a), vkt.asarray(b)
        np.testing.assert_array_equal((x @ y).numpy(), a @ b)
        if FULL_SWEEP:
            np.testing.assert_array_equal((y.T @ x.T).numpy(), b.T @ a.T)


EXERCISES = {
    "rows": rows,
    "transposes": transposes,
    "sum loads": sums,
    "sum parts": sums,
    "workgroups": workgroups,
    "products": products,
    "float16 products": lambda rng: products(rng, ["f2"]),
}


def listed(kind, name):
    return list(dict.fromkeys([KNOBS[name].read(TUNINGS[kind]), *getattr(KNOBS[name], kind)]))


@pytest.mark.parametrize(
    ("kind", "name", "tag"), cases(TUNINGS, KNOBS, [None, "minimum"][: 1 + FULL_SWEEP], count=8)
)
def test_each_candidate_runs_in_its_own_way_and_is_right(rng, retune, monkeypatch, kind, name, tag):
    knob, runs, dispatches = KNOBS[name], {}, []

    def watch(runtime, steps, operands):
        shaders = [step for step in steps if isinstance(step, plan.Dispatch)]
        dispatches.extend((step.pipeline.handle, step.groups) for step in shaders)
        return nullcontext()

    monkeypatch.setattr(plan, "watchers", [watch])
    for candidate in listed(kind, name):
        with retune(knob.set(TUNINGS[kind], candidate), tag) as device:
            EXERCISES[name](rng)
        runs[knob.read(tuning.tuning_for(device._runtime))] = tuple(dispatches)
        dispatches.clear()
    if not (tag and name == "products"):  # two may shrink to the same blocks
        assert len(set(runs.values())) == len(runs)


@pytest.mark.parametrize("kind", TUNINGS)
def test_the_knobs_combine(rng, retune, kind):
    for _ in range(3 if FULL_SWEEP else 1):
        chosen = TUNINGS[kind]
        for knob in KNOBS.values():
            options = getattr(knob, kind)
            chosen = knob.set(chosen, options[rng.integers(len(options))])
        with retune(chosen):
            for exercise in rows, transposes, sums:
                exercise(rng)


@pytest.mark.parametrize("tag", TARGET_TAGS)
def test_nothing_that_the_tuner_tries_is_left_out(tag):
    assert EXERCISES.keys() == KNOBS.keys() == WORKLOADS.keys()
    device = device_with(tag)
    runtime, kind = device._runtime, "cpu" if device.kind == "software" else "gpu"
    for name, knob in KNOBS.items():
        tested = [tuning.fitted(runtime, knob.set(TUNINGS[kind], c)) for c in listed(kind, name)]
        assert set(tuning.candidates(runtime, name)) <= set(map(knob.read, tested))
        assert len(set(map(knob.label, listed(kind, name)))) == len(listed(kind, name))

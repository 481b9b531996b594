"""The FFT's passes, in each variant and at the device's limits, and its tables."""

from itertools import product

import numpy as np
import pytest
from helpers import FULL_SWEEP, assert_same, cases, confirm_absent, device_with
from spectra import assert_transforms, error_of, signal

import vkt
from vkt._kernels.fft import planner, tables
from vkt._kernels.fft.passes import Room, Transform, passes_of
from vkt._kernels.launch import host_tables, splitting

KINDS = "fft", "ifft", "rfft", "irfft"
wide = pytest.mark.skipif(not FULL_SWEEP, reason="needs VKT_TEST_SWEEP=full")


def check(rng, device, name, n, axis=1, batch=3, real="f4"):
    terms = n // 2 + 1 if name == "irfft" else n
    a = signal(rng, name, (batch, terms) if axis else (terms, batch), real)
    assert_transforms(name, a, device, n=n, axis=axis)


def dispatches(function, x):
    before = x.device.stats().dispatches
    function(x)
    return x.device.stats().dispatches - before


@pytest.mark.parametrize(
    ("name", "n"), [("fft", 7 * 11 * 13), ("rfft", 34), ("irfft", 34), ("rfft", 17), ("irfft", 17)]
)
def test_prime_factors(rng, name, n):
    check(rng, None, name, n)


@pytest.mark.parametrize(
    ("name", "n", "axis", "passes"),
    [
        ("ifft", 2048, 1, 1),  # it fills the 16 KiB
        ("rfft", 60, 0, 1),
        ("irfft", 17, 1, 1),
        ("fft", 6400, 1, 2),
    ],
)
def test_a_gpu_takes_few_passes(rng, tuned, name, n, axis, passes):
    device = tuned("gpu", "minimum")
    before = device.stats().dispatches
    check(rng, device, name, n, axis)
    assert device.stats().dispatches - before == passes


@pytest.mark.parametrize(("n", "axis", "batch"), [(100, 1, 3), (100, 0, 11)])
def test_lines_of_a_run_that_is_no_multiple_of_eight(rng, tuned, n, axis, batch):
    check(rng, tuned("lines"), "ifft", n, axis, batch)


def test_double_precision(rng):
    if not confirm_absent(vkt.device(), "f8"):
        check(rng, None, "rfft", 2 * 8**5, batch=1, real="f8")


@wide
@pytest.mark.parametrize(
    ("variant", "tag", "name", "n", "axis", "real"),
    cases(
        ["cpu", "gpu", "lines"],
        [None, "minimum"],
        KINDS,
        [1, 2, 3, 6, 16, 19, 26, 45, 74, 243, 1000, 1009, 2018, 3125, 4096, 4099, 6250, 30_030],
        [0, 1],
        ["f4", "f8"],
        count=0,
        full_count=90,
    ),
)
def test_lengths(rng, tuned, variant, tag, name, n, axis, real):
    device = tuned(variant, tag)
    if not confirm_absent(device, real):
        check(rng, device, name, n, axis, 9, real)


@wide
@pytest.mark.parametrize(("name", "n"), [("fft", 2**24), ("irfft", 2**24), ("fft", 1_000_003)])
def test_long_rows_stay_accurate(rng, name, n):
    check(rng, None, name, n, batch=1)


def test_every_tile_fits_the_shaders_stages():
    longest = planner._MAX_TILE_BYTES // 8
    room, stages = Room(16, longest, longest // 4), {False: 0, True: 0}
    for kind, n in product(["complex", "hermitian"], range(1, 2 * longest + 1)):
        first = passes_of(Transform(kind, n, False, 1), room, real_source=False)[0]
        stages[first.chirps] = max(stages[first.chirps], len(first.radices))
    assert stages == {False: planner._MAX_STAGES, True: 4}  # a convolution runs each twice


def test_work_cut_into_pieces(rng, retune, monkeypatch):
    x = vkt.asarray(signal(rng, "fft", (3, 64, 2)), device=retune())[:, ::-1]
    expected = vkt.fft.fft(x, axis=1).numpy()
    retune()
    monkeypatch.setattr(splitting, "MAX_ELEMENTS", 64)
    assert dispatches(lambda x: vkt.fft.fft(x, axis=1), x) > 10
    assert_same(vkt.fft.fft(x, axis=1), expected)


def test_columns_past_a_shaders_reach_become_rows(rng, retune, monkeypatch):
    a = signal(rng, "fft", (8, 40))
    monkeypatch.setattr(splitting, "MAX_REACH", 1024)
    result = vkt.fft.fft(vkt.asarray(a, device=retune()), axis=0)
    assert result._operand.geometry.strides == (1, 8)
    assert error_of(result, np.fft.fft(a.astype("c16"), axis=0)) < 2


def test_a_new_length_or_kind_compiles_no_shader(retune):
    x = vkt.ones((3, 64), device=retune())
    vkt.fft.rfft(x, 4)
    sources = set()
    for n in 5, 17, 64:
        vkt.fft.irfft(vkt.fft.rfft(x, n), n)
    for (function, _), steps in x.device._runtime.plans.items():
        if function is planner._plan_steps:
            sources |= {dispatch.recipe.source for step in steps for dispatch in step.plan}
    assert len(sources) == 1


def test_tables_are_uploaded_once_and_go_with_the_plans(retune):
    device = retune()
    x = vkt.ones(17, "c8", device=device)
    device.empty_cache()
    before = device.stats()
    vkt.fft.fft(x)
    uploaded = device.stats().bytes_uploaded
    vkt.fft.ifft(x)
    assert device.stats().bytes_uploaded == uploaded > before.bytes_uploaded
    retune().empty_cache()
    assert device.stats().bytes_in_use <= before.bytes_in_use


def test_the_cache_of_tables_is_bounded_and_keeps_the_largest(retune, monkeypatch):
    device, dtype = retune(), np.dtype("c8")
    monkeypatch.setattr(host_tables, "_MAX_BYTES", 1000)
    large = host_tables.on_device(device, tables.Chirps(1009, 2048), dtype)
    host_tables.on_device(device, tables.Twiddles((4,), 16), dtype)
    assert host_tables.on_device(device, tables.Chirps(1009, 2048), dtype) is large
    for order in range(17, 40):
        host_tables.on_device(device, tables.Twiddles((4,), order), dtype)
    kept = host_tables.planned(device._runtime, host_tables._Cache).tables.values()
    assert sum(table.storage.buffer_length for table in kept) < 2000


def test_a_trace_keeps_the_tables_that_it_made(rng, retune):
    a = signal(rng, "fft", (3, 17))
    x, jitted = vkt.asarray(a, device=retune()), vkt.jit(lambda x: vkt.fft.fft(x + x))
    expected = jitted(x).numpy()
    assert_same(vkt.fft.fft(x + x), expected)
    retune()
    vkt.full(4096, np.nan, device=device_with())  # over any memory that was freed
    assert_same(jitted(x), expected)
    assert error_of(jitted(x), np.fft.fft(2 * a.astype("c16"))) < 2

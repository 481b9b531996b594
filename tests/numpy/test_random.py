"""vkt.random against published answers, a model on the host, and its own pinned stream."""

import copy
import math
import pickle
from concurrent.futures import ThreadPoolExecutor

import ml_dtypes
import numpy as np
import pytest
from helpers import (
    BUFFER,
    FLOATS,
    INTEGERS,
    PLACEMENTS,
    TARGET_TAGS,
    TEXTURE,
    assert_same,
    cases,
    confirm_absent,
    device_with,
)

import vkt
from vkt._kernels.elementwise.evaluation import evaluate
from vkt._kernels.elementwise.planner import HEAVY, Expression
from vkt._kernels.launch import splitting
from vkt.random import Generator, default_rng

# Counter, key and result, from Random123's kat_vectors.
KNOWN_ANSWERS = [
    ([0] * 4, [0] * 2, [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]),
    ([0xFFFFFFFF] * 4, [0xFFFFFFFF] * 2, [0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD]),
    (
        [0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344],
        [0xA4093822, 0x299F31D0],
        [0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1],
    ),
]


def philox(counter, key):
    """On Python's integers, or object arrays of them."""
    (a, b, c, d), (low, high) = counter, key
    for _ in range(10):
        p, q = a * 0xD2511F53, c * 0xCD9E8D57
        a, b, c, d = q >> 32 ^ b ^ low, q % 2**32, p >> 32 ^ d ^ high, p % 2**32
        low, high = (low + 0x9E3779B9) % 2**32, (high + 0xBB67AE85) % 2**32
    return [a, b, c, d]


def halves(seed, count, start=0):
    """The two 64-bit halves of each block of a stream."""
    words = np.random.SeedSequence(seed).generate_state(4).tolist()
    places = np.arange(count).astype(object) + start
    a, b, c, d = philox((places % 2**32, places >> 32, *words[2:]), words[:2])
    return a | b << 32, c | d << 32


def fraction(bits, dtype):
    digits = ml_dtypes.finfo(dtype).nmant + 1
    return ((bits >> 64 - digits).astype("f8") / 2**digits).astype(dtype)


def model_normal(first, second, dtype):
    """The shader's arithmetic, operation for operation."""
    real = np.dtype(dtype).type
    steps, terms = (3, 6) if real is np.float32 else (4, 10)
    e = np.array([64 - (bits | 1).bit_length() for bits in first], object)
    bits = (first | 1) << e
    doubled = bits >> 32 < 0xB504F334
    m = fraction(bits, real) * (1 + doubled).astype(real)
    inverse = np.full_like(m, 0.5)
    for _ in range(steps + 1):
        inverse *= 2 - (m + 1) * inverse
    s, series = (m - 1) * inverse, np.zeros_like(m)
    for i in reversed(range(terms)):
        series = series * (s * s) + real(1 / (2 * i + 1))
    half_square = (e + doubled).astype(real) * real(math.log(2)) - 2 * (s * series)
    if real is np.float32:
        y = (0x5F3759DF - (2 * half_square).view("u4") // 2).astype("u4").view(real)
    else:
        y = ((0x5FE6EB50 - (2 * half_square).view("u8") // 2**33) * 2**32).view(real)
    for _ in range(steps):
        y *= 1.5 - half_square * y * y
    x, series = (1 - fraction(second, real)) * real(math.pi / 2), np.ones_like(m)
    for i in reversed(range(terms)):
        series = 1 - x * x * real(1 / ((2 * i + 2) * (2 * i + 3))) * series
    return (2 * half_square * y * (x * series)) * (1 - 2 * (second & 1)).astype(real)


def on_device(body, dtype, *inputs):
    """An expression over random.glsl, on the rows of arrays of 64-bit integers."""
    out = vkt.empty(len(inputs[0]), dtype)
    operands = [vkt.asarray(np.array(each, "u8"))._operand for each in inputs]
    evaluate(Expression(body, ("random/random.glsl",), HEAVY), out._operand, *operands)
    return out


def test_philox_gives_the_published_answers():
    assert all(philox(counter, key) == result for counter, key, result in KNOWN_ANSWERS)
    rows = np.array([c + k + r for c, k, r in KNOWN_ANSWERS], "u4").view("u8")
    for column, part in (3, "xy"), (4, "zw"):
        result = on_device(f"return philox(uvec4(x0, x1), x2).{part};", "u8", *rows.T[:3])
        assert_same(result, rows[:, column])


@pytest.mark.parametrize("tag", TARGET_TAGS)
def test_the_stream_never_changes(tag):
    rng, device = default_rng(2025), device_with(tag)
    drawn = [
        rng.random(3, device=device),
        rng.uniform(-2, 5, 3, device=device),
        rng.normal(1, 3, 3, device=device),
        rng.standard_normal(3, device=device),
    ]
    assert np.array([each.numpy() for each in drawn]).view("u4").tolist() == [
        [0x3DED4230, 0x3F05662B, 0x3F605E70],
        [0xBF511860, 0x3F3442D0, 0x409CD637],
        [0xBF56D1AC, 0x409F68B6, 0xC00A350C],
        [0x3F6ACAE6, 0xBEF279A3, 0x3FAD0A57],
    ]
    assert rng.integers(-(10**15), 10**15, 3, device=device).tolist() == [
        -810141523736209,
        737625518921499,
        -981244948978791,
    ]
    if not confirm_absent(device, "f8"):
        assert rng.standard_normal(2, "f8", device=device).tolist() == [
            -0.6092130783368876,
            -1.908826971584739,
        ]


@pytest.mark.parametrize(("dtype", "tag"), cases(FLOATS, TARGET_TAGS, count=6))
def test_floats_are_the_model_s(dtype, tag):
    rng, device, count = default_rng(7), device_with(tag), 5000
    if confirm_absent(device, dtype):
        return
    real = np.dtype("f8" if dtype.itemsize == 8 else "f4").type
    assert_same(rng.random(count, dtype, device=device), fraction(halves(7, count)[0], dtype))

    normal = model_normal(*halves(7, count, count), real)
    drawn = rng.normal(0.3, 1.7, count, dtype=dtype, device=device)
    assert_same(drawn, (real(0.3) + real(1.7) * normal).astype(dtype))

    spread = (-3 + 11 * fraction(halves(7, count, 2 * count)[0], real)).astype(dtype)
    spread[spread == 8] = 8 - 4 * float(ml_dtypes.finfo(dtype).eps)
    assert_same(rng.uniform(-3, 8, count, dtype=dtype, device=device), spread)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_normal_is_box_and_muller_s_transform_out_to_the_tails(dtype):
    if confirm_absent(vkt.device(), dtype):
        return
    first, second = halves(1, 2000)
    first[:128] = [2**n - 1 for n in range(64)] + [2**64 - 2**n for n in range(64)]
    second[:4] = 0, 1, 2**64 - 1, 2**63
    real = {"f4": "floatBitsToUint(normal_float", "f8": "unpackDouble2x32(normal_double"}[dtype]
    drawn = on_device(f"return {real}(uvec4(x0, x1)));", dtype, first, second)
    assert_same(drawn, model_normal(first, second, dtype))
    digits = np.finfo(dtype).nmant + 1
    cut = [max((bits | 1).bit_length() - digits, 0) for bits in first]
    u = np.array([((bits | 1) >> n << n) / 2**64 for bits, n in zip(first, cut, strict=True)])
    angle = (1 - fraction(second, dtype).astype("f8")) * np.pi / 2
    exact = np.sqrt(-2 * np.log(u)) * np.sin(angle) * (1 - 2 * (second & 1)).astype("f8")
    np.testing.assert_allclose(drawn.numpy(), exact, rtol=6 * np.finfo(dtype).eps)


def test_distributions():
    rng, count = default_rng(3), 200_000
    normal = np.sort(rng.standard_normal(count).numpy())
    cumulative = [0.5 * math.erfc(-x / math.sqrt(2)) for x in normal.tolist()]
    # A range that is three quarters of 2^64 shows the bias of a remainder or a short product.
    wide = rng.integers(3 * 2**62, size=count, dtype="u8").numpy()
    for sample in cumulative, np.sort(rng.random(count).numpy()), np.sort(wide) / (3.0 * 2**62):
        assert np.abs(sample - np.arange(count) / count).max() < 1.95 / math.sqrt(count)
    thirds = np.bincount((wide % np.uint64(3)).astype(int)) / count
    np.testing.assert_allclose(thirds, 1 / 3, atol=0.005)


@pytest.mark.parametrize(("dtype", "tag"), cases(["?", *INTEGERS], TARGET_TAGS, count=9))
def test_integers_are_the_model_s(dtype, tag):
    least, most = (0, 1) if dtype == "?" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    first, second = halves(5, 500)
    for low, last in (least, most), (least // 3, most // 7), (most, most), (0, 1):
        expected = (low + ((first | second << 64) * (last - low + 1) >> 128)).astype(dtype)
        for end in False, True:
            rng = default_rng(5)
            drawn = rng.integers(low, last + (not end), 500, dtype, end, device=device_with(tag))
            assert_same(drawn, expected)


def test_the_largest_block_stays_in_range():
    ones = [2**64 - 1] * 4
    most = [0, 9, 2**32, 2**64 - 1]
    assert on_device("return up_to(uvec4(x0, x0), x1);", "u8", ones, most).tolist() == most
    assert on_device("return floatBitsToUint(fraction_float(x0));", "f4", ones).numpy().max() < 1


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_upper_ends_are_left_out(dtype):
    rng = default_rng(0)
    if not confirm_absent(vkt.device(), dtype):
        assert rng.random(50_000, dtype).numpy().max() < 1
        next_up = 1 + float(ml_dtypes.finfo(dtype).eps)
        assert_same(rng.uniform(1, next_up, 100, dtype=dtype), np.ones(100, dtype))
        assert_same(rng.uniform(2, 2, 100, dtype=dtype), np.full(100, 2, dtype))


def test_defaults():
    rng = default_rng()
    for drawn in rng.random(), rng.uniform(), rng.normal(), rng.standard_normal():
        assert (drawn.shape, drawn.dtype) == ((), np.float32)
    assert_same(rng.integers(1), np.int64(0))
    assert_same(rng.integers(0, 1e0, (2, 0)), np.zeros((2, 0), "i8"))
    assert rng.normal(size=(0, 3)).shape == (0, 3)
    assert rng.random((1,) * 32).ndim == 32
    assert default_rng(rng) is rng
    assert isinstance(rng, Generator)
    if not confirm_absent(vkt.device(), "f8"):
        assert rng.normal(np.zeros(3)).dtype == np.float64


@pytest.mark.parametrize("placement", [BUFFER, TEXTURE], ids=str)
def test_parameters_broadcast(placement):
    device = device_with("minimum")
    low, high = np.arange(6, dtype="i2").reshape(2, 3), [[10.5], [20.0], [30.0]]
    tensor, wide = placement.upload(low, device).T, np.array(high, "f4")
    unit = default_rng(4).random((4, 3, 2)).numpy()
    drawn = default_rng(4).uniform(tensor, high, (4, 3, 2))
    assert drawn.device is device
    assert_same(drawn, low.T + (wide - low.T) * unit)
    unit = default_rng(4).standard_normal((3, 2)).numpy()
    assert_same(default_rng(4).normal(wide, tensor), wide + low.T * unit)


@pytest.mark.parametrize(
    ("placement", "method"), cases(PLACEMENTS, ["random", "standard_normal"], count=9)
)
def test_filling_a_view(placement, method):
    host = np.zeros((5, 6, 7), "f2")
    tensor = placement.upload(host)
    view = tensor[1:, ::-2].T
    assert getattr(default_rng(9), method)(out=view) is view
    host[1:, ::-2].T[...] = getattr(default_rng(9), method)(view.shape, "f2").numpy()
    assert_same(tensor, host)


def test_draws_follow_each_other_and_compile_nothing(monkeypatch):
    rng, device = default_rng(11), vkt.device()
    rng.bit_generator.advance(start := 2**32 - 100)
    parts = [rng.random(3)]
    compiled = device.stats().shaders_compiled
    monkeypatch.setattr(splitting, "MAX_ELEMENTS", 50)
    parts += [rng.random(size) for size in (None, (7, 31), 0, 29)]
    default_rng(12).random(5)
    device._runtime.plans.clear()
    assert device.stats().shaders_compiled == compiled
    drawn = np.concatenate([part.numpy().ravel() for part in parts])
    assert_same(drawn, fraction(halves(11, 250, start)[0], "f4"))


def test_seeds():
    seeds = [0, 1, 2**32, 2**64, 2**200, [1, 2], (2, 1), np.arange(5), np.uint8(9), None, None]
    drawn = {int(default_rng(seed).integers(2**62)) for seed in seeds}
    assert len(drawn) == len(seeds)
    assert int(default_rng(np.random.SeedSequence(2**200)).integers(2**62)) in drawn


def test_a_copy_goes_on_from_the_same_place():
    rng = default_rng()
    rng.random(5)
    copies = copy.deepcopy(rng), pickle.loads(pickle.dumps(rng))
    expected = rng.random(4).numpy()
    for each in copies:
        assert_same(each.random(4), expected)


def test_threads_never_draw_the_same_block():
    rng = default_rng(6)
    with ThreadPoolExecutor(4) as pool:
        parts = list(pool.map(lambda _: rng.integers(2**62, size=7).numpy(), range(100)))
    whole = default_rng(6).integers(2**62, size=700).numpy()
    assert_same(np.sort(np.concatenate(parts)), np.sort(whole))


BAD_CALLS = [
    lambda rng: rng.random(-1),
    lambda rng: rng.random(2.5),
    lambda rng: rng.random(3, "i4"),
    lambda rng: rng.standard_normal(3, "c8"),
    lambda rng: rng.uniform(1, 0),
    lambda rng: rng.uniform(0, np.inf),
    lambda rng: rng.uniform([0, 0], [1, 1, 1]),
    lambda rng: rng.normal(0, -1),
    lambda rng: rng.normal(0, [1, -1]),
    lambda rng: rng.normal(1j),
    lambda rng: rng.normal([[0, 0]], size=2),
    lambda rng: rng.integers(0),
    lambda rng: rng.integers(3, 2, endpoint=True),
    lambda rng: rng.integers(257, dtype="u1"),
    lambda rng: rng.integers(-1, 3, dtype="u8"),
    lambda rng: rng.integers(2**63 + 1),
    lambda rng: rng.integers(5, dtype="f4"),
]


@pytest.mark.parametrize("call", BAD_CALLS)
def test_bad_input_raises_what_numpy_raises_and_draws_nothing(call):
    with pytest.raises((TypeError, ValueError, OverflowError)) as expected:
        call(np.random.default_rng(0))
    rng = default_rng(0)
    with pytest.raises(expected.type):
        call(rng)
    assert_same(rng.random(2), default_rng(0).random(2).numpy())


def test_bad_seeds_outputs_and_devices():
    rng, out = default_rng(0), vkt.zeros(3)
    for error, words, call in [
        (ValueError, "negative", lambda: default_rng(-1)),
        (TypeError, "int", lambda: default_rng(1.5)),
        (TypeError, "bounds", lambda: rng.integers("3")),
        (TypeError, "vTensor", lambda: rng.random(out=np.zeros(3))),
        (TypeError, "float16", lambda: rng.random(dtype="f2", out=out)),
        (ValueError, r"\(3,\)", lambda: rng.random(4, out=out)),
        (ValueError, "share", lambda: rng.random(out=vkt.broadcast_to(out, (2, 3)))),
        (ValueError, "mix", lambda: rng.normal(out, device=device_with("staged+minimum"))),
        (
            vkt.UnsupportedError,
            "float32",
            lambda: rng.random(1, "f8", device=device_with("minimum")),
        ),
    ]:
        with pytest.raises(error, match=words):
            call()
    assert_same(rng.random(2), default_rng(0).random(2).numpy())

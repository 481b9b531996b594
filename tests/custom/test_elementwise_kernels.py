"""`ElementwiseKernel`, and the generator's several outputs and tables beneath it."""

import numpy as np
import pytest
from helpers import (
    BUFFER,
    DTYPES,
    PLACEMENTS,
    TEXTURE,
    VARIANTS,
    assert_same,
    cases,
    confirm_absent,
    counting,
    device_with,
    random_array,
    work_done,
)
from random_views import pick, random_recipe

import vkt
from vkt import ElementwiseKernel
from vkt._kernels.launch import splitting

SQUARED = ElementwiseKernel("T x, T y", "T z", "T d = x - y; z = d * d", "squared")
BOTH = ElementwiseKernel("T x, T y", "T total, T gap", "total = x + y; gap += x - y", "both")
TAKE = ElementwiseKernel("raw T table, I k", "T y", "y = table[k]", "take")


def test_tensors_arrays_and_numbers_broadcast():
    x, y = counting((2, 5)), counting((5,))
    assert_same(SQUARED(vkt.asarray(x), y), ((x - y) ** 2))
    assert_same(SQUARED(x, 5), (x - 5) ** 2)
    assert_same(SQUARED(np.int8(5), x), (x - 5) ** 2)
    out = vkt.empty((3, 2, 5))
    assert SQUARED(x, 0.5, out) is out
    assert_same(out, np.broadcast_to((x - 0.5) ** 2, out.shape))
    assert_same(SQUARED(x[:0], 1), x[:0])


def test_a_repeated_call_is_one_dispatch_of_a_cached_plan(monkeypatch):
    device, host = device_with(), counting((3, 4, 5))
    x, y = TEXTURE.upload(host, device), vkt.asarray(host.T.copy(), device=device).T[::-1]
    assert SQUARED(x, x).storage_type is x.storage_type
    SQUARED(x, y)
    monkeypatch.setattr(ElementwiseKernel, "_expression", None)
    before = work_done(device)
    with vkt.profile() as profile:
        result = SQUARED(x, y)
    assert np.subtract(work_done(device), before).tolist() == [1, 0, 0, 0]
    assert "squared" in str(profile)
    assert_same(result, (host - host[::-1]) ** 2)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_dtype(rng, dtype):
    device = device_with()
    if confirm_absent(device, dtype):
        return
    kernel = ElementwiseKernel("raw T x, T y, bool c", "T z", "z = c ? x[i] : y")
    x, y, c = (random_array(rng, 40, each) for each in (dtype, dtype, bool))
    arguments = [vkt.asarray(each, device=device) for each in (x, y, c)]
    if dtype.kind in "iu" and dtype.itemsize == 8 and not device.features.int64:
        with pytest.raises(vkt.UnsupportedError, match="64-bit integer"):
            kernel(*arguments)
    else:
        assert_same(kernel(*arguments), np.where(c, x, y), any_nan=True)


def test_64_bit_integers_are_native_or_refused(rng):
    x, y = (random_array(rng, 9, "i8") for _ in "xy")
    if vkt.device().features.int64:
        assert_same(SQUARED(x, y), (x - y) * (x - y))
        assert_same(TAKE(x, np.array([2, 2**32 + 1, -(2**40)])), np.array([x[2], 0, 0]))
    with pytest.raises(vkt.UnsupportedError, match=r"'T' in squared .* use int32"):
        SQUARED(vkt.asarray(x, device=device_with("minimum")), y)


def test_a_type_that_the_device_lacks_is_refused_in_a_body():
    kernel = ElementwiseKernel("T x", "T y", "y = x * 0.1lf", "tenth")
    with pytest.raises(vkt.UnsupportedError, match=r"(?si)tenth.*float64"):
        kernel(vkt.ones(3, device=device_with("minimum")))


def test_outputs_convert_as_in_c():
    kernel = ElementwiseKernel("X x", "Z z, bool big", "z = x * 1.5; z *= 2.5; big = z")
    x, z = np.array([0, 3, 100], "f4"), vkt.empty(3, dtype=vkt.uint8)
    _, big = kernel(x, z, vkt.empty(3, dtype=vkt.bool))
    assert_same(z, np.array([0, 10, 375 % 256], "u1"))
    assert_same(big, x != 0)


def _check_lines(lines, preamble="", dtype="f4"):
    """Each line of GLSL sets `r`. They share one kernel, so that there is one compile."""
    x = np.repeat(np.array([-2, 0, 1, 3], dtype), 4)
    m, n = np.tile([[True, True, False, False], [True, False, True, False]], 4)
    body = "\n".join(
        f"{{ float r = 0; {line}; y[{k} * 16 + i] = r; }}" for k, line in enumerate(lines)
    )
    kernel = ElementwiseKernel(
        "T x, bool m, bool n, raw bool table", "raw float32 y", body, preamble=preamble
    )
    results = kernel(x, m, n, m, vkt.empty((len(lines), 16))).numpy()
    for (line, oracle), result in zip(lines.items(), results, strict=True):
        expected = oracle(x.astype(float), m.astype(int), n.astype(int))
        np.testing.assert_allclose(result, np.asarray(expected, float), 1e-6, err_msg=line)


@pytest.mark.parametrize("dtype", ["f4", "i2"])
def test_bools_and_numbers_mix_as_in_c(dtype):
    lines = {
        "r = x * m + (x > 0) * x": lambda x, m, n: x * m + (x > 0) * x,
        "r = m + n - -m / 2.0 + ~n": lambda x, m, n: m + n + m / 2 + ~n,
        "r = (m & 1) | n << 2 ^ m % 2": lambda x, m, n: m | n << 2 ^ m,
        "r = m == 1 | x > 0 & n": lambda x, m, n: m | (x > 0) & n,
        "r = (m < n) + (0 < x < 1) + (x != m)": lambda x, m, n: 0 + (m < n) + (x <= 0) + (x != m),
        "r += m; r *= !x + 2; r -= true": lambda x, m, n: m * ((x == 0) + 2) - 1,
        "r = max(m, n) + min(x, m) + exp(m)": lambda x, m, n: (m | n) + np.fmin(x, m) + np.exp(m),
        "r = isnan(x) + signbit(x) * abs(m)": lambda x, m, n: (x < 0) * m,
        "r = mix(m, 3.0, n) + mix(m, n, 0.5)": lambda x, m, n: np.where(n, 3, m) + (m + n) / 2,
        "if (x) r = 1; else if (m + n) r = 2": lambda x, m, n: np.where(x, 1, 2 * (m | n)),
        "r = x ? m : x && n || i % 2 ? 5 : n": lambda x, m, n: np.where(x, m, np.where(n, 1, 5)),
        "int k = 3; while (k--) r += m; do r++; while (0)": lambda x, m, n: 3 * m + 1,
        "for (int m = n + 1; m; m--) r += m; r *= m": lambda x, m, n: (1 + 2 * n) * m,
        "switch (m) { case 1: r = n; break; default: r = 7; }": lambda x, m, n: np.where(m, n, 7),
        "bool b = x, c = 0.5; int k = b; b = k - 1; r = b + c": lambda x, m, n: (x == 0) + 1,
        "bool b = m; b |= x > 0; b &= n; b -= 1; r = b": lambda x, m, n: 1 - ((m | (x > 0)) & n),
        "float w[2] = float[2](4, 6); r = w[m] * table[!n]": lambda x, m, n: 4 + 2 * m,
        "bvec2 v = bvec2(m, n); r = v.x + 2 * v[1] + any(v)": lambda x, m, n: m + 2 * n + (m | n),
        "r = twice(m) + count(x) + odd(i) * 8": lambda x, m, n: 2 * m + (x != 0) + 8 * (1 - n),
        "Pair p = Pair(x, m); r = p.on * 2 + p.size": lambda x, m, n: 2 * (x != 0) + m,
        "r = TIMES(x > 0, 3) + POSITIVE(x) * MASKED": lambda x, m, n: (x > 0) * (3 + x * m),
        "r = (float)m / 2 + (T)(x > 0) * (int)-1.5": lambda x, m, n: m / 2 - (x > 0),
        "r = (bool)x + (int32) (float)table[i] + (m) - n": lambda x, m, n: (x != 0) + 2 * m - n,
        "r = PICK(x, 2, 3) * ON": lambda x, m, n: np.where(x, 2, 3),
    }
    preamble = """
        #define TIMES(a, b) ((a) * (b))
        #define POSITIVE(a) (a > 0)
        #define PICK(c, a, b) ((c) ? a : b)
        #define MASKED (x * table[i])
        #define ON true
        struct Pair { bool on; float size; };
        float twice(float m) { return 2 * m; }
        int count(bool b) { return b; }
        bool odd(int k) { return k & 1; }
    """
    _check_lines(lines, preamble, dtype)


def test_glsl_s_own_bools_keep_their_meaning():
    lines = {
        "r = mix(1.0, x, m)": lambda x, m, n: np.where(m, x, 1),
        "if (mix(m, n, x > 0) == m) r = 1": lambda x, m, n: np.where(x > 0, n, m) == m,
        "bvec2 v = isnan(vec2(x)); r = float(v == not(v) ^^ m)": lambda x, m, n: m,
        "bvec2 v = SAME(notEqual(bvec2(m), bvec2(n))); r = float(all(v))": lambda x, m, n: m ^ n,
        "float w[SIZE]; r = w.length()": lambda x, m, n: 4 + 0 * x,
        "r = SUM * 3; if (2 * LARGE && m) r = 0": lambda x, m, n: 7 * (1 - (2 * x > 2) * m),
        "if (DOUBLED(x > 2) AND n) r = 1": lambda x, m, n: (2 * x > 2) * n,
        "bool x = m; { float m = 2; r = x ? m * m : 0; }": lambda x, m, n: 4 * m,
        "r = which(m) + which(x) + which(vec2(x))": lambda x, m, n: 7 + 0 * x,
        "while (bool b = r < 2) r++": lambda x, m, n: 2 + 0 * x,
        "flag x = n; if (x) r = 1": lambda x, m, n: n,
        "DECLARE; if (x) r = 1": lambda x, m, n: n,
        "EACH(k) { r += k; } r += 1": lambda x, m, n: 4 + 0 * x,
        "\n#if 1\nbool b = m;\n#else\nint b;\n#endif\nif (b) r = 1": lambda x, m, n: m,
    }
    preamble = """
        #define SAME(a) (a)
        #define PICK(c, a, b) ((c) ? a : b)
        #define SUM 1 + 2
        #define LARGE x > 2
        #define DOUBLED(a) 2 * a
        #define AND &&
        #define flag bool
        #define DECLARE bool x = n
        #define EACH(k) for (int k = 0; k < 3; k++)
        const int SIZE = PICK(true, 4, 2);
        int which(bool a) { return 1; }
        int which(float a) { return 2; }
        int which(vec2 a) { return 4; }
    """
    _check_lines(lines, preamble)


def test_a_mask_keeps_nan_and_takes_bool_and_complex_values():
    masked = ElementwiseKernel("T x, bool m", "T z, int32 n", "z = x * m; n = m + m")
    x, m = np.array([np.inf, np.nan, -2, -2], "f4"), np.array([0, 0, 0, 1], bool)
    z, n = masked(x, m)
    assert_same(z, np.array([np.nan, np.nan, -0.0, -2], "f4"), any_nan=True)
    assert n.tolist() == [0, 0, 0, 2]
    assert masked(np.full(4, 1 + 2j, "c8"), m)[0].tolist() == [0, 0, 0, 1 + 2j]
    assert_same(SQUARED(m, x < 0), m ^ (x < 0))
    marks = ElementwiseKernel("T x", "raw bool y", "y[min(i, 3)] += x")
    assert marks(x * np.float32([1, 1, 0, 1]), vkt.asarray(m)).tolist() == [True, True, False, True]


def test_literals_keep_double_precision():
    if not confirm_absent(vkt.device(), "f8"):
        x = np.arange(5.0)
        kernel = ElementwiseKernel("T x", "T y", "float h = 0.5; y = x * 0.1; y *= M_PI * h")
        np.testing.assert_allclose(kernel(x).numpy(), x * 0.1 * np.pi / 2, rtol=1e-15)


def test_complex_operators_are_complex(rng):
    x, y = rng.normal(size=(2, 30, 2)).astype("f4").view("c8")[..., 0]
    np.testing.assert_allclose(SQUARED(x, y).numpy(), (x - y) ** 2, rtol=1e-5)
    body = "T t = -x * 2 / y + 1; t *= conj(y); z = t - exp(x) * T(0, 1); z += 3; r = abs(x) * x.y"
    z, r = ElementwiseKernel("T x, T y", "T z, float32 r", body)(x, y)
    np.testing.assert_allclose(z.numpy(), (-x * 2 / y + 1) * y.conj() - np.exp(x) * 1j + 3, 1e-4)
    np.testing.assert_allclose(r.numpy(), abs(x) * x.imag, 1e-5)


@pytest.mark.parametrize("tag", [None, "minimum"])
def test_plain_maths_is_vkt_s(tag):
    body = "a = tanh(x); b = pow(x, 3); c = fast_exp(x / 1e4) + sqrt(vec3(4)).y + sqrt(9)"
    kernel = ElementwiseKernel("T x", "T a, T b, T c, int32 d", body + "; d = remainder(-7, 3)")
    host = np.array([-1e4, -2, 1e-6, 95], "f4")
    x = vkt.asarray(host, device=device_with(tag))
    a, b, c, d = kernel(x)
    assert_same(a, vkt.tanh(x).numpy())
    np.testing.assert_allclose(b.numpy(), host**3, 1e-6)
    np.testing.assert_allclose(c.numpy(), np.exp(host / 1e4) + 5, 1e-4)
    assert d.tolist() == [2] * 4


@pytest.mark.parametrize(("name", "dtype"), cases(VARIANTS, ["u1", "i4"], count=3))
def test_several_outputs_on_random_views(rng, tuned, name, dtype):
    device = tuned(name, "minimum" if dtype == "u1" else None)
    for textures in (), (), (), (2, 3), (3,), (0, 2):
        shape = tuple(pick(rng, [3, 4, 37, 64]) for _ in range(2))
        hosts, bases, arrays, tensors = [], [], [], []
        for k in range(4):
            base, key, axes = random_recipe(rng, shape)
            fits = k in textures and np.prod(base[:-1]) <= 4096
            hosts.append(random_array(rng, base, dtype))
            bases.append((PLACEMENTS[3] if fits else BUFFER).upload(hosts[-1], device))
            arrays.append(hosts[-1][key].transpose(axes))
            tensors.append(bases[-1][key].transpose(axes))
        BOTH(*tensors)
        x, y, total, gap = arrays
        total[...] = x + y
        gap += x - y
        assert_same(bases[2], hosts[2])
        assert_same(bases[3], hosts[3])


@pytest.mark.parametrize("name", VARIANTS)
def test_several_outputs_take_one_dispatch_on_the_wide_paths(rng, tuned, name):
    device, host = tuned(name), random_array(rng, (2, 66, 70), "i4")
    for x in (
        vkt.asarray(host, device=device),
        vkt.asarray(host.swapaxes(1, 2).copy(), device=device).mT,
        TEXTURE.upload(host, device),
    ):
        total, gap = (
            vkt.ones(x.shape, dtype=x.dtype, storage_type=x.storage_type, device=device)
            for _ in "ab"
        )
        before = device.stats().dispatches
        BOTH(x, 7, total, gap)
        assert device.stats().dispatches == before + 1
        assert_same(total, host + 7)
        assert_same(gap, host - 6)


def test_an_output_keeps_what_the_body_does_not_write():
    kernel = ElementwiseKernel("T x", "T z", "if (x < 2) continue; z = x")
    assert kernel(counting((4,)), vkt.full(4, 9.0)).tolist() == [9, 9, 2, 3]
    assert kernel(counting((4,))).tolist() == [0, 0, 2, 3]


@pytest.mark.parametrize("tag", [None, "minimum"])
def test_many_inputs_and_textures(rng, tag):
    names = [f"x{k}" for k in range(12)]
    body = "y = " + " + ".join(f"{k} * {name}" for k, name in enumerate(names))
    kernel = ElementwiseKernel(", ".join(f"T {name}" for name in names), "T y", body)
    hosts = random_array(rng, (12, 3, 5, 7), "i4")
    pairs = zip([TEXTURE] * 5 + [BUFFER] * 7, hosts, strict=True)
    result = kernel(*(placement.upload(host, device_with(tag)) for placement, host in pairs))
    assert_same(result, sum(k * host for k, host in enumerate(hosts)))


@pytest.mark.parametrize("placement", [BUFFER, TEXTURE], ids=str)
def test_raw_inputs_are_row_major_and_zero_outside(rng, placement):
    host = random_array(rng, (3, 5, 7), "i2")
    table, flat = placement.upload(host)[::-1, 1:, ::2].T, host[::-1, 1:, ::2].T.ravel()
    k = np.array([*range(-3, 52), 2**31 - 1, -(2**31)], "i4")
    assert_same(TAKE(table, k), np.where((k >= 0) & (k < 48), flat[k % 48], 0).astype("i2"))
    assert not TAKE(table[:0], k).numpy().any()


@pytest.mark.parametrize("placement", [BUFFER, TEXTURE], ids=str)
def test_raw_outputs_stay_inside_their_views(placement):
    body = "int k = i - 2; y[k] = x[i]; y[k] *= 2; y[k]++; if (--y[k] > 9) y[k] += y.size()"
    kernel = ElementwiseKernel("raw T x", "raw T y", body)
    host = np.zeros((2, 3, 6), "u1")
    base = placement.upload(host, device_with("minimum"))
    x = np.arange(20, dtype="u1")
    kernel(x, base[:, 1, ::-1][:, 1:5], size=20)
    doubled = 2 * x[2:10]
    host[:, 1, ::-1][:, 1:5] = (doubled + 8 * (doubled > 9)).reshape(2, 4)
    assert_same(base, host)
    assert kernel(x, base[:0], size=20).size == 0


def test_index_and_size_over_several_dispatches(tuned, monkeypatch):
    monkeypatch.setattr(splitting, "MAX_ELEMENTS", 500)
    kernel = ElementwiseKernel("T x, raw T y", "T z", "z = x + 2 * y[_ind.size() - i - 1]")
    host = counting((30, 41))
    x = vkt.asarray(host, device=tuned("cpu"))
    assert_same(kernel(x.T, x), host.T + 2 * host.ravel()[::-1].reshape(41, 30))
    counted = ElementwiseKernel("", "int32 y", "y = i * i")
    assert_same(counted(size=1200), np.arange(1200, dtype="i4") ** 2)


def test_atomics(rng):
    body = "atomicAdd(&n[k], 1); atomicAdd(total[k], x); atomicMin(least[k], x)"
    kernel = ElementwiseKernel("int32 k, T x", "raw int32 n, raw T total, raw T least", body)
    k, x = rng.integers(-1, 6, 999).astype("i4"), rng.integers(-99, 99, 999).astype("f4")
    n, total, least = kernel(k, x, vkt.zeros(5, dtype=vkt.int32), vkt.zeros(5), vkt.zeros(5))
    assert n.tolist() == [(k == j).sum() for j in range(5)]
    assert total.tolist() == [x[k == j].sum() for j in range(5)]
    assert least.tolist() == [x[k == j].min() for j in range(5)]


def test_aliasing():
    host = counting((70, 70), "i4")
    x, y = vkt.asarray(host), vkt.asarray(host)
    BOTH(x.T, y[::-1], y, x)
    assert_same(y, host.T + host[::-1])
    assert_same(x, host + host.T - host[::-1])
    x = vkt.asarray(host).reshape(-1)
    TAKE(x, x[::-1].copy(), x)
    assert_same(x, host.ravel()[::-1])
    ElementwiseKernel("T x", "raw T y", "y[i + 1] = x")(x, x)
    assert_same(x[1:], host.ravel()[:0:-1])
    with pytest.raises(ValueError, match="'total' and 'gap' of both share elements"):
        BOTH(x[:5], 1, x[:5], x[4:9])
    with pytest.raises(ValueError, match="cannot write"):
        BOTH(x[:5], 1, x[5:10], vkt.broadcast_to(x[20], (5,)))


def test_names_do_not_collide():
    preamble = """
        #define TILE 3 // naïve
        #define NAMED(BUFFER) (BUFFER * TILE)
        struct Place { T lane, x, SCALAR; };
        const T params = 2, RANK = 1;
        T compute(T x0, out T stride) { stride = x0 + RANK; return NAMED(x0); }
        T main(T y1) { T start; T address = compute(y1, start); return address + start; }
    """
    kernel = ElementwiseKernel(
        "T in, T x0, T max, raw T y1",
        "T out, T load_out",
        """Place push = Place(in, x0, params);
        out = main(push.lane) + push.x * push.SCALAR + vec2(max(max, 1)).x;
        for (int i = 0; i < 2; i++) load_out += y1[i] * half_""".replace("\n", "\r\n"),
        preamble=preamble,
        loop_prep="T half_ = 0.5;",
    )
    x = counting((4,))
    out, more = kernel(x, 10, x, x + 1)
    assert_same(out, 4 * x + 21 + np.maximum(x, 1))
    assert more.tolist() == [1.5] * 4


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("z = y[i] + typo;", "'typo'.*undeclared"),
        ("x = y[0];", "x.*const"),
        ("z = vec3(x);", "cannot convert this value to float"),
        ("z = (x + 1;", "never closed"),
        ("z = x);", "no partner"),
        ("z = y;", r"only as y.size\(\) or y\[index\]"),
        ("y[i] += 1;", "'y' is an input"),
        ("z = _ind.get()[0];", r"only as _ind.size\(\)"),
        ('printf("%f", x);', "printf"),
        ("z = x +", "syntax error"),
        ("z = x * isnan(vec2(x));", "boolean expression"),
        ("if (vec2(x)) z = 1;", "wrong operand types"),
    ],
)
def test_a_mistake_shows_the_user_s_line(line, message):
    body = f"z = y[\n0]; /* two\nlines */\n    {line}\n"
    with pytest.raises(vkt.CompileError, match=f"operation:4: .*{message}") as caught:
        ElementwiseKernel("T x, raw T y", "T z", body, "wrong")(vkt.ones(3), vkt.ones(3))
    assert f"4 | {line}" in str(caught.value)
    assert "wrong" in str(caught.value)
    assert "my_" not in str(caught.value)


def test_a_macro_can_index_a_raw_array():
    preamble = "#define AT(k) x[k]\nT twice(const in T x) { return 2 * x; }"
    kernel = ElementwiseKernel("raw T x", "T y", "y = twice(AT(i + 1))", preamble=preamble)
    assert kernel(counting((3,)), size=3).tolist() == [2, 4, 0]


def test_a_macro_may_start_with_any_name():
    preamble = """
        #define TAU M_PI * 2
        #define ONE exp(0.0)
        #define DOUBLED twice
        T twice(T x) { return 2 * x; }
    """
    kernel = ElementwiseKernel("T x", "T y", "y = DOUBLED(x) + ONE + TAU", preamble=preamble)
    np.testing.assert_allclose(kernel(counting((2,))), np.array([1, 3]) + 2 * np.pi, 1e-6)


def test_a_mistake_in_the_preamble():
    kernel = ElementwiseKernel("T x", "T y", "y = f(x)", preamble="\nT f(T v) { return w; }")
    with pytest.raises(vkt.CompileError, match=r"preamble:2: .*\n +2 \| T f\(T v\)"):
        kernel(vkt.ones(3))


def test_what_is_returned():
    x = counting((3,))
    assert ElementwiseKernel("T x", "T y", "y = x", no_return=True)(x, out := vkt.empty(3)) is None
    (alone,) = ElementwiseKernel("T x", "T y", "y = x", return_tuple=True)(x, block_size=64)
    assert out.tolist() == alone.tolist() == [0, 1, 2]


F, I = np.ones(3, "f4"), np.ones(3, "i4")  # noqa: E741


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: SQUARED(F), TypeError, "takes 2 arguments .* missing 'y'"),
        (lambda: BOTH(F, F, vkt.ones(3)), TypeError, "missing 'gap'"),
        (lambda: SQUARED(F, I), TypeError, "'y' of squared has type T, which 'x' made float32"),
        (lambda: SQUARED(I, I, vkt.ones(3)), TypeError, "'x' .* which 'z' made float32"),
        (lambda: SQUARED(I, 0.5), TypeError, "'y' of squared is int32, which cannot hold a float"),
        (lambda: SQUARED(I, 2**31), OverflowError, "'y' of squared is int32"),
        (lambda: SQUARED(F, "1"), TypeError, "'y' of squared"),
        (lambda: SQUARED(F, F, F), TypeError, "output 'z' of squared takes a vTensor"),
        (lambda: SQUARED(F, F[:2]), ValueError, r"x \(3,\), y \(2,\)"),
        (lambda: SQUARED(F, F, vkt.ones(1)), ValueError, r"'z' of squared has shape \(1,\)"),
        (lambda: SQUARED(F, F, size=3), ValueError, "only where every array is raw"),
        (lambda: SQUARED(1.0, 2.0), ValueError, "pass size="),
        (lambda: SQUARED(F, F, stream=1), TypeError, "stream"),
        (lambda: TAKE(1.0, I), TypeError, "'table' of take is raw"),
        (lambda: ElementwiseKernel("int8 x", "T y", "")(F), TypeError, "'x' .* declared int8"),
        (lambda: ElementwiseKernel("T x", "U y", "")(F), TypeError, "type U of parameter 'y'"),
        (lambda: ElementwiseKernel("T x", "raw T y", "")(F), ValueError, "'y' .* raw output"),
        (lambda: ElementwiseKernel("T x", "T x", ""), ValueError, "'x' twice"),
        (lambda: ElementwiseKernel("T i", "T y", ""), ValueError, "'i'"),
        (lambda: ElementwiseKernel("x", "T y", ""), ValueError, "'x' in in_params"),
        (lambda: ElementwiseKernel("real x", "T y", ""), TypeError, "'x' has the type 'real'"),
        (lambda: ElementwiseKernel("T x", "T y", "", "a b"), ValueError, "identifier"),
        (lambda: ElementwiseKernel("T x", "T y", "", options=["-G"]), TypeError, "options"),
    ],
)
def test_bad_input(call, error, message):
    with pytest.raises(error, match=message):
        call()

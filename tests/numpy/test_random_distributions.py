"""The distributions' streams, parameters and errors.

Their statistics are tested against SciPy's, in tests/interop/libraries/test_distributions.py.
"""

import inspect
import math
import zlib

import numpy as np
import pytest
from helpers import FULL_SWEEP, TEXTURE, assert_same, cases, confirm_absent, device_with, traced

import vkt
from vkt._compiler import glslang
from vkt._compiler.opcodes import Decoration, Op
from vkt._compiler.spirv import Module
from vkt._kernels.elementwise.evaluation import evaluate
from vkt._kernels.elementwise.planner import HEAVY, Expression
from vkt.random import default_rng

# Parameters that reach each branch, and the CRC-32 of 600 samples in single and double precision.
STREAMS = {
    "beta": (([0.01, 2, 1e6], [0.02, 0.5, 3e6]), 0xB6E720C9, 0x5AD04643),
    "binomial": (([10, 1000, 10**15], [0.7, 0.3, 0.999]), 0xD11660E5, 0xE8140ACE),
    "chisquare": (([0.1, 3, 1e5],), 0xE5CC4ACC, 0x21944462),
    "choice": (([10**12] * 3,), 0x0072A125, 0x0072A125),
    "exponential": (([0, 1, 1e20],), 0x8FFAA2C4, 0x7ABE27C3),
    "f": (([0.1, 5, 1e5], [1, 20, 1e4]), 0xF1EC6BF4, 0x8B85D581),
    "gamma": (([0.01, 2.5, 1e9], [1, 2, 3]), 0x8F5D0545, 0xA2C4C389),
    "geometric": (([1, 0.3, 1e-12],), 0x30CF83B0, 0xBE50457B),
    "gumbel": (([0, 1, 2], [1, 2, 3]), 0x79939AEA, 0x6264A531),
    "hypergeometric": (
        ([3, 70, 10**9 - 1], [4, 30, 10**8], [2, 60, 10**7]),
        0xF9E84F7F,
        0xF9E84F7F,
    ),
    "laplace": (([0, 1, 2], [1, 2, 3]), 0x8F232C36, 0xFED6371E),
    "logistic": (([0, 1, 2], [1, 2, 3]), 0x90F79E97, 0xD055D18B),
    "lognormal": (([0, 1, 2], [1, 0.1, 40]), 0x11CBD6C6, 0xC56B7F1D),
    "logseries": (([0, 0.6, 1 - 1e-12],), 0x60C76E92, 0xD1BE0423),
    "negative_binomial": (([0.5, 3, 1e6], [0.5, 0.01, 0.9]), 0x78631D70, 0x9FD0B6BB),
    "noncentral_chisquare": (([0.1, 3, 5], [1, 0, 1e5]), 0xF486D59E, 0xF1E6D6C2),
    "noncentral_f": (([0.5, 5, 9], [2, 20, 1], [100, 3, 0]), 0x59229479, 0xB0E6C895),
    "pareto": (([0.05, 3, 1e9],), 0x0F21568A, 0xF505A3D0),
    "poisson": (([0.5, 30, 1e18],), 0x47E489A2, 0x8A2224F9),
    "power": (([0.01, 1, 5],), 0xB7668248, 0x43381B97),
    "rayleigh": (([1, 2, 3],), 0x5D34B672, 0x2CA350DE),
    "standard_cauchy": ((), 0x426E719F, 0x27D9077B),
    "standard_t": (([0.2, 5, 1e9],), 0x9C860782, 0x43590B74),
    "triangular": (([0, 1, 2], [0, 2, 4], [4, 4, 4]), 0x3790ACD6, 0xC90822ED),
    "vonmises": (([0, 3, -20], [0, 4, 1e9]), 0xA66EF9F4, 0xC00A3EC3),
    "wald": (([3, 1e6, 1], [2, 1, 1e4]), 0x8B5F5714, 0xEAB4EF04),
    "weibull": (([0, 0.05, 5],), 0x39226AC9, 0xDFB5FAA9),
    "zipf": (([1.001, 2, 50],), 0x1D9FE662, 0x06A2803E),
}
IN_DOUBLE = STREAMS if FULL_SWEEP else ["vonmises", "zipf"]


def columns(name, *parameters):
    """Return what lists of three parameters would give, by the one shader that numbers take."""
    drawn = [
        getattr(default_rng(2025), name)(*(each[k] for each in parameters), size=(200, 3))
        for k in range(3)
    ]
    return np.stack([each.numpy()[:, k] for k, each in enumerate(drawn)], 1)


def checksum(name, mode):
    with vkt.precision(mode):
        samples = columns(name, *STREAMS[name][0])
    assert samples.dtype in ("i8", "f8" if mode == "double" else "f4")
    return zlib.crc32(samples.tobytes())


@pytest.mark.parametrize("name", STREAMS)
def test_streams_never_change(name):
    assert checksum(name, "mixed") == STREAMS[name][1]
    if name in IN_DOUBLE and not confirm_absent(vkt.device(), "f8"):
        assert checksum(name, "double") == STREAMS[name][2]


@pytest.mark.parametrize(
    ("name", "tag"),
    cases(STREAMS, ["apple-m1", "minimum"], where=lambda name, _: FULL_SWEEP or name == "wald"),
)
def test_streams_are_the_same_on_other_devices(name, tag):
    with device_with(tag):
        assert checksum(name, "mixed") == STREAMS[name][1]


@pytest.mark.parametrize("name", STREAMS if FULL_SWEEP else ["noncentral_f"])
def test_a_sampler_has_only_operations_that_every_device_rounds_alike(name):
    """Software drivers agree where GPUs would not: on division, roots and fused products."""
    source = vkt.glsl(checksum, name, "mixed")
    module = Module(glslang.compile_glsl(source[source.index("#version") :])[0])
    arithmetic = [args[1] for op, args in module.code if op in (Op.FAdd, Op.FSub, Op.FMul)]
    loose = [x for x in arithmetic if Decoration.NoContraction not in module.decorations(x)]
    assert len(loose) <= 1  # the product in `fraction_float`, which is exact
    assert Op.FDiv not in {op for op, _ in module.code}
    # GLSL.std.450 numbers its approximate functions from Radians to InverseSqrt, and then Fma.
    assert not {args[3] for op, args in module.code if op == Op.ExtInst} & {*range(11, 33), 50}


def test_streams_of_vectors_and_orders_never_change():
    rng = default_rng(2025)
    drawn = [
        rng.multinomial(1000, [0.2, 0.3, 0.5]),
        rng.multivariate_hypergeometric([100, 200, 300], 60),
        rng.permutation(5),
        rng.choice(10**12, 3, replace=False),
        rng.choice(3, 5, p=[0.2, 0.3, 0.5]),
        rng.choice(4, 3, replace=False, p=[0.1, 0.2, 0.3, 0.4]),
        rng.permuted([[0, 1, 2], [0, 1, 2]], axis=1),
    ]
    assert [each.tolist() for each in drawn] == [
        [195, 307, 498],
        [8, 15, 37],
        [3, 2, 1, 0, 4],
        [933808614569, 158567260679, 927438659006],
        [0, 2, 1, 2, 1],
        [3, 1, 2],
        [[2, 1, 0], [0, 1, 2]],
    ]
    assert rng.bytes(3) == b">A\x05"
    np.testing.assert_allclose(
        rng.dirichlet([0.5, 2, 3]).numpy(), [0.0049319, 0.4951197, 0.4999484], 1e-5
    )


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_the_portable_functions_are_accurate(dtype):
    if confirm_absent(vkt.device(), dtype):
        return
    small, wide = np.geomspace(1e-15, 0.99, 400), np.geomspace(1e-15, 1e15, 800)
    both = np.r_[small, -small]
    rows = {
        "p_inverse": (wide, np.reciprocal),
        "p_sqrt": (wide, np.sqrt),
        "p_log": (wide, np.log),
        "p_log1p": (both, np.log1p),
        "p_exp": (80 * both, np.exp),
        "p_expm1": (80 * both, np.expm1),
        "p_sine": (both, lambda x: np.sin(x * np.pi / 2)),
        "p_atan": (wide, np.arctan),
    }
    x = np.array([values for values, _ in rows.values()], dtype)
    read, write = {
        "f4": ("uintBitsToFloat", "floatBitsToUint"),
        "f8": ("packDouble2x32", "unpackDouble2x32"),
    }[dtype]
    chosen = "".join(f"x1 == {k}u ? {name}({read}(x0)) : " for k, name in enumerate(rows))
    expression = Expression(f"return {write}({chosen}0);", ("random/samplers.glsl",), HEAVY)
    out, numbers = vkt.empty(x.shape, dtype), vkt.arange(len(rows), dtype="u4")[:, None]
    evaluate(expression, out._operand, vkt.asarray(x)._operand, numbers._operand)
    for (name, (_, exact)), given, found in zip(rows.items(), x, out.numpy(), strict=True):
        tolerance = 8 * np.finfo(dtype).eps
        np.testing.assert_allclose(found, exact(given.astype("f8")), tolerance, err_msg=name)


@pytest.mark.parametrize("name", ["Generator", "RandomState"])
def test_every_member_is_there_with_numpys_parameters(name):
    ours, theirs = getattr(vkt.random, name), getattr(np.random, name)
    assert {*np.random.__all__} <= {*dir(vkt.random)}
    for member in (each for each in dir(theirs) if each[0] != "_"):
        if callable(method := getattr(ours, member)) and np.__version__ >= "2.4":
            wanted = [*inspect.signature(getattr(theirs, member)).parameters]
            assert [*inspect.signature(method).parameters][: len(wanted)] == wanted


def test_ends_of_the_range():
    nan, inf = math.nan, math.inf
    for name, parameters, expected in [
        ("gamma", ([0, inf, nan], [1, 1, 1]), [0, inf, nan]),
        ("vonmises", ([1, nan, 0], [inf, 1, nan]), [1, nan, nan]),
        ("weibull", ([0, inf, nan],), [0, 1, nan]),
        ("triangular", ([1e9] * 3, [1e9, 1e9 + 1, 1e9 + 2], [1e9 + 2] * 3), [1e9] * 3),
        ("exponential", ([0, inf, nan],), [0, inf, nan]),
        ("poisson", ([0, 1e-30, 1e-300],), [0, 0, 0]),
        ("binomial", ([0, 2**63 - 1, 2**63 - 1], [0.5, 0, 1]), [0, 0, 2**63 - 1]),
        ("hypergeometric", ([0, 50, 50], [0, 0, 70], [0, 30, 120]), [0, 30, 50]),
        ("negative_binomial", ([1, 5, 1e9], [1, 1, 1]), [0, 0, 0]),
        ("geometric", ([1, 1e-35, 1e-300],), [1, 2**63 - 1, 2**63 - 1]),
        ("logseries", ([0, 1e-30, 1e-300],), [1, 1, 1]),
        ("zipf", ([100, 1e30, inf],), [1, 1, 1]),
    ]:
        np.testing.assert_array_equal(columns(name, *parameters), np.tile(expected, (200, 1)), name)


def test_tiny_concentrations_give_corners_and_not_the_centre():
    d = default_rng(0).dirichlet([0.005] * 4, 20000).numpy()
    assert not np.isnan(d).any()
    assert (d.max(1) < 0.3).mean() < 1e-3
    assert (d.max(1) > 0.99).mean() > 0.9
    assert not default_rng(0).dirichlet([1e-3, 0, 1e-3, 0], 20000)[:, 1::2].any()
    assert not default_rng(0).dirichlet([0] * 4, 20000).any()


BAD = [
    *[(name, (0,)) for name in ("chisquare", "pareto", "power", "standard_t", "geometric")],
    *[(name, (-1,)) for name in ("exponential", "rayleigh", "weibull", "standard_gamma")],
    *[(name, (1, -1)) for name in ("gamma", "gumbel", "laplace", "logistic", "lognormal")],
    *[(name, (1, -1)) for name in ("vonmises", "noncentral_chisquare", "binomial")],
    *[(name, bad) for name in ("beta", "f", "wald") for bad in [(0, 1), (1, 0)]],
    *[(name, (math.nan,)) for name in ("poisson", "geometric", "logseries", "zipf")],
    *[("noncentral_f", bad) for bad in [(0, 1, 1), (1, 0, 1), (1, 1, -1)]],
    *[("triangular", bad) for bad in [(1, 0, 2), (0, 3, 2), (1, 1, 1)]],
    *[("binomial", bad) for bad in [(-1, 0.5), (3, 1.5), (3, math.nan)]],
    *[("negative_binomial", bad) for bad in [(0, 0.5), (1, 0), (math.nan, 0.5), (1e18, 1e-3)]],
    *[("hypergeometric", bad) for bad in [(-1, 5, 2), (5, -1, 2), (5, 5, -1), (5, 5, 11)]],
    *[("poisson", (bad,)) for bad in (-1, 1e19, math.inf, [3, math.nan])],
    *[("logseries", (1,)), ("zipf", (1,)), ("integers", ([3, 0],)), ("integers", ([1, 5], 5))],
    *[("dirichlet", (bad,)) for bad in ([1, -1], [[1, 2]])],
    *[("multinomial", bad) for bad in [(-1, [1.0]), (3, [0.7, 0.7, 0]), (3, [-0.1, 1]), (3, 0.5)]],
    *[("multivariate_hypergeometric", bad) for bad in [([1, -1], 0), ([1, 2], 4), ([1.5], 1)]],
    *[("multivariate_hypergeometric", bad) for bad in [([1, 2], -1), ([[1]], 1), ([2**62] * 2, 1)]],
]


@pytest.mark.parametrize("form", ["host", "tensors", "first as a tensor"][: 2 + FULL_SWEEP])
def test_bad_parameters_raise_what_numpy_raises_and_draw_nothing(form):
    rng = default_rng(0)
    for name, parameters in BAD if FULL_SWEEP or form == "host" else BAD[::7]:
        with pytest.raises(ValueError):  # noqa: PT011 - NumPy's words vary
            getattr(np.random.default_rng(0), name)(*parameters)
        count = {"host": 0, "tensors": 3}.get(form, 1)
        given = [*map(vkt.asarray, parameters[:count]), *parameters[count:]]
        with pytest.raises(ValueError, match=name.removeprefix("standard_")):
            getattr(rng, name)(*given)
    assert rng.bit_generator.state == default_rng(0).bit_generator.state


def test_parameters_may_be_views_of_textures_and_need_no_doubles():
    p = np.float64([0.5, 0.125, 2**-30])
    expected = columns("geometric", p)
    tensor = TEXTURE.upload(p[::-1].astype("f4"), device := device_with("minimum"))[::-1]
    drawn = default_rng(2025).geometric(tensor, (200, 3))
    assert drawn.device is device
    assert_same(drawn, expected)
    with device:
        assert_same(default_rng(2025).geometric(p, (200, 3)), expected)


def test_shapes_are_numpys():
    for name, parameters, size in [
        ("laplace", ([[1], [2]], [1, 2, 3]), None),
        ("gamma", (1, 2), (0, 3)),
        ("dirichlet", ([1, 2, 3],), (2, 0)),
        *[("multinomial", ([[3], [4]], [[0.5, 0.5]] * 3), None)] * FULL_SWEEP,
        ("multinomial", (3, [1.0]), 2),
        ("multinomial", (3, [0.2, 0.3, 0.5]), 0),
        ("multivariate_hypergeometric", ([], 0), 2),
        ("integers", ([[1], [2]], [5, 6, 7]), (4, 2, 3)),
    ]:
        ours, theirs = (getattr(xp.random.default_rng(0), name) for xp in (vkt, np))
        assert ours(*parameters, size=size).shape == np.shape(theirs(*parameters, size=size)), name
    with pytest.raises(ValueError, match="broadcast"):
        default_rng(0).gamma([1, 2], size=3)


def test_the_standard_forms_fill_out():
    out = vkt.zeros((2, 3), "f2")
    view = out.T
    assert default_rng(0).standard_gamma(2, out=view) is view
    assert_same(view, default_rng(0).gamma(2, size=(3, 2)).numpy().astype("f2"))
    assert default_rng(0).standard_exponential(out=out) is out
    assert_same(out, default_rng(0).exponential(size=(2, 3)).numpy().astype("f2"))
    with pytest.raises(ValueError, match="broadcast"):
        default_rng(0).standard_gamma([1, 2], out=out)


def test_floats_follow_the_precision_mode():
    rng = default_rng(0)
    with vkt.precision("single"):
        assert rng.normal(np.zeros(2)).dtype == rng.random(2, float).dtype == "f4"
    if not confirm_absent(vkt.device(), "f8"):
        with vkt.precision("double"):
            for drawn in rng.random(), rng.uniform(), rng.normal(), rng.standard_normal():
                assert drawn.dtype == "f8"


def test_arrays_of_bounds_give_what_single_bounds_give():
    low, high = [0, 2**63, 5], [2**64, 2**63 + 7, 6]
    rng = default_rng(0)
    expected = [rng.integers(a, b, dtype="u8").item() for a, b in zip(low, high, strict=True)]
    assert default_rng(0).integers(low, high, dtype="u8").tolist() == expected
    expected = default_rng(0).integers([-3, 0], [4, 127], (50, 2), "i1", endpoint=True).numpy()
    bounds = vkt.asarray([-3, 0], "i1"), np.float32([4.5, 127])
    assert_same(default_rng(0).integers(*bounds, (50, 2), "i1", endpoint=True), expected)
    with pytest.raises(ValueError, match="high is out of bounds"):
        rng.integers(vkt.asarray([5, 129]), dtype="i1")


def test_the_last_outcome_takes_what_is_left_but_not_rounding():
    rng = default_rng(0)
    counts = rng.multinomial(10**12, vkt.asarray([0.1] * 7 + [0.3 - 1e-6, 0])).numpy()
    assert (counts.sum(), counts[-1]) == (10**12, 0)
    np.testing.assert_allclose(rng.multinomial(10**12, [0.25, 0]).numpy(), [0.25e12, 0.75e12], 1e-4)


def test_jit_draws_what_the_plain_function_draws():
    def step(rng, x):
        chosen = rng.choice(x, 4, p=x / x.sum())
        return rng.exponential(x) + 1, chosen, rng.permutation(x)

    jitted, traces = traced(step)
    ours, theirs, x = default_rng(1), default_rng(1), vkt.asarray([1.0, 2, 29])
    for _ in range(3):
        for got, wanted in zip(jitted(ours, x), step(theirs, x), strict=True):
            assert_same(got, wanted.numpy())
    assert len(traces) == 1


def test_under_jit_a_bad_rate_raises_at_the_next_wait():
    draw = vkt.jit(default_rng(0).poisson)
    assert draw(vkt.zeros(2)).tolist() == [0, 0]
    counts = draw(vkt.asarray([3, math.nan]))
    with pytest.raises(ValueError, match="NaN"):
        counts.numpy()


def test_multivariate_normal_checks_its_covariance():
    rng, line = default_rng(0), [[1, 3], [3, 9]]
    samples = rng.multivariate_normal([0, 1], line, (5, 20)).numpy()
    assert (samples.shape, samples.dtype) == ((5, 20, 2), "f4")
    np.testing.assert_allclose(samples[..., 1], 3 * samples[..., 0] + 1, atol=0.02)
    for cov in [[1, 2], [2, 1]], [[1, 0.5], [0, 1]]:
        with pytest.warns(RuntimeWarning, match="semidefinite"):
            rng.multivariate_normal([0, 0], cov)
        with pytest.raises(ValueError, match="semidefinite"):
            rng.multivariate_normal([0, 0], cov, check_valid="raise")
        assert rng.multivariate_normal([0, 0], cov, check_valid="ignore").shape == (2,)
    with pytest.raises(np.linalg.LinAlgError):
        rng.multivariate_normal([0, 0], [[1, 2], [2, 1]], method="cholesky")
    with pytest.raises(ValueError, match="shapes"):
        rng.multivariate_normal([0, 0, 0], line)

"""Drivers simplify x * 0, x - x and their kin as if there were no NaN, infinity or -0."""

import numpy as np
import pytest
from helpers import COMPLEXES, FLOATS, assert_same, cases, confirm_absent
from spirv_tools import assert_valid

import vkt
from vkt._compiler.folding import without_folding
from vkt._kernels.launch.recipe import Recipe
from vkt._vulkan.float_controls import FloatControls
from vkt._vulkan.quirks import Folding, quirks_of

pytestmark = pytest.mark.filterwarnings("ignore:.*encountered in:RuntimeWarning")

SPECIALS = [np.nan, np.inf, -np.inf, 0.0, -0.0, 1, -1, 2]


def specials(dtype):
    if np.dtype(dtype).kind == "c":
        return np.array([complex(a, b) for a in SPECIALS for b in SPECIALS], dtype)
    return np.array(SPECIALS, dtype)


def check(function, *arrays):
    """`function` takes the namespace first. It must give NumPy's bits, jitted or not."""
    expected, tensors = function(np, *arrays), [vkt.asarray(each) for each in arrays]
    assert_same(function(vkt, *tensors), expected, "eagerly", any_nan=True)
    jitted = vkt.jit(lambda *tensors: function(vkt, *tensors))
    assert_same(jitted(*tensors), expected, "under jit", any_nan=True)


def test_a_mask_keeps_nan():
    check(lambda xp, x: x * (x > 0), np.float32([np.nan, -np.inf, 2, -1]))


def test_a_value_less_itself_is_not_always_zero():
    check(lambda xp, x: (x - x) == 0, np.float32([np.nan, -np.inf, 2, -1]))


def operand_pairs(x, row):
    """Once they are fused, a compiler can tell that these are constants, masks or x again."""
    known = [(row - row).astype(x.dtype), (row == row).astype(x.dtype)]
    known += [-known[0], (x.real > 0).astype(x.dtype)]
    return [(x, x), (x, -x), *((x, each) for each in known), *((each, x) for each in known)]


def on_pairs(name, dtype):
    def function(xp, x, row):
        result = None
        for number, pair in enumerate(operand_pairs(x, row)):
            value = getattr(xp, name)(*pair)
            result = value if result is None else xp.where(row == number, value, result)
        return result

    x, row = np.meshgrid(specials(dtype), np.arange(10, dtype="i4"))
    check(function, x, row)


@pytest.mark.parametrize(
    ("name", "dtype"),
    cases(
        ["add", "subtract", "multiply", "equal", "not_equal", "less_equal"],
        [*FLOATS, *COMPLEXES],
        count=6,
        where=lambda name, dtype: name != "less_equal" or dtype.kind != "c",
    ),
)
def test_constant_and_repeated_operands(name, dtype):
    if not confirm_absent(vkt.device(), dtype):
        on_pairs(name, dtype)


def test_quotients_of_constant_and_repeated_operands():
    on_pairs("divide", "f4")


def repeated(xp, x, count):
    return xp.broadcast_to(x[:, None], (len(x), count))


@pytest.mark.parametrize(
    "function",
    [
        lambda xp, x: xp.sum(repeated(xp, x, 2), axis=1),
        lambda xp, x: xp.var(repeated(xp, x, 2), axis=1),
        lambda xp, x: xp.sum(xp.stack([x, -x]), axis=0),
        lambda xp, x: x * xp.eye(len(x), dtype=x.dtype),
        lambda xp, x: (t := repeated(xp, x, 64)) / (t - xp.sum(t * (t > 5), axis=1)[:, None]),
    ],
    ids=["short sum", "short var", "opposites", "eye", "rows"],
)
def test_identities_and_masks(function):
    check(function, specials("f4"))


@pytest.mark.parametrize("length", [3, 1024])
def test_a_common_factor_stays_in_its_products(length):
    """inf * 0 + inf * 1 is NaN, and inf * (0 + 1) is not."""
    weights = np.ones(length, "f4")
    weights[0] = 0
    check(lambda xp, x, w: repeated(xp, x, length) @ w + 1, specials("f4"), weights)


def test_a_complex_square_overflows_only_where_it_must():
    check(lambda xp, z: xp.square(z), np.complex64([3e38, 3e38j, 1 + 2j]))


@pytest.mark.parametrize("exponent", [1, 2])
def test_a_finite_part_outlives_an_infinite_one(exponent):
    check(lambda xp, z: z**exponent, np.complex64([complex(np.inf, 1), complex(2, -np.inf)]))


# Each is GLSL and Python alike.
BODIES = (
    """
    x * T(0), x + T(0), T(0) - x, x - x, x + (-x), x / x, T(0) / x, x / T(0), (x + T(1)) - x,
    x * T(2) + x * T(-2), x * T(x > T(0)), T(x == x), T(x != x), T(isnan(x - x)),
    fma(x,T(0),T(1)), dot(vec2(x,1),vec2(0,1)), (vec2(x,1) * mat2(1))[1], twice(x) - twice(x)
""".replace(",\n   ", ",")
    .strip()
    .split(", ")
)
IN_PYTHON = {
    "isnan": np.isnan,
    "fma": lambda a, b, c: a * b + c,
    "vec2": lambda a, b: [np.float32(a), np.float32(b)],
    "dot": lambda a, b: a[0] * b[0] + a[1] * b[1],
    "twice": lambda a: a * 2,
}


class _Identity:
    def __rmul__(self, v):
        return [v[0] + v[1] * 0, v[0] * 0 + v[1]]


def check_bodies(dtype):
    x = specials(dtype)
    operation = "".join(f"y[{k} * x_size + i] = {body};" for k, body in enumerate(BODIES))
    preamble = f"const int x_size = {x.size}; T twice(T a) {{ return a * T(2); }}"
    y = vkt.zeros((len(BODIES), x.size), dtype=dtype)
    vkt.ElementwiseKernel("T x", "raw T y", operation, preamble=preamble)(vkt.asarray(x), y)
    names = IN_PYTHON | {"x": x, "T": x.dtype.type, "mat2": lambda _: _Identity()}
    for body, found in zip(BODIES, y.numpy(), strict=True):
        assert_same(found, eval(body, names).astype(dtype), body, any_nan=True)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_an_elementwise_body(dtype):
    if not confirm_absent(vkt.device(), dtype):
        check_bodies(dtype)


def test_a_reduction_s_bodies():
    x = specials("f4")
    kernel = vkt.ReductionKernel(
        "T x", "T y, T z", "x - x", "a + b", "y = a; z = a * 0.0 + 0.0 / (a + 1.0)", "0"
    )
    for found in kernel(vkt.asarray(x)[:, None], axis=1):
        assert_same(found, x - x, any_nan=True)


def test_a_device_that_promises_nothing_gets_valid_shaders(monkeypatch, retune):
    physical, spirv = retune()._runtime.physical, Recipe.spirv

    def validated(recipe):
        assert_valid(module := spirv(recipe))
        return module

    monkeypatch.setattr(Recipe, "spirv", validated)
    monkeypatch.setattr(physical, "quirks", physical.quirks._replace(folding=Folding.ANYTHING))
    check(lambda xp, x: x * (x > 0), specials("f4"))
    check_bodies("f4")


def test_only_a_driver_that_would_fold_pays():
    module = b"not even read"
    assert without_folding(module, Folding.NOTHING, composed=True) is module
    assert without_folding(module, Folding.CONSTANTS, composed=False) is module


@pytest.mark.parametrize(
    ("driver", "promised", "expected"),
    [
        ("llvmpipe Mesa 22.3.6 (LLVM 15.0.6)", (32, 64), (Folding.CONSTANTS, True)),
        (
            "llvmpipe Mesa 25.2.8-0ubuntu0.24.04.1 (LLVM 20.1.2)",
            (32, 64),
            (Folding.CONSTANTS, False),
        ),
        ("llvmpipe Mesa 26.2.3 (LLVM 23.1.1)", (32, 64), (Folding.QUOTIENTS, False)),
        ("radv Mesa 22.3.6", (32, 64), (Folding.IMPRECISE, False)),
        ("NVIDIA 580.65", (16, 32, 64), (Folding.NOTHING, False)),
        ("another", (32,), (Folding.ANYTHING, False)),
    ],
)
def test_drivers_are_told_apart(driver, promised, expected):
    assert quirks_of(driver, FloatControls(specials=promised), float64=True)[:2] == expected

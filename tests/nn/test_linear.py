"""Linear layers against NumPy: half-precision weights, one rounding, textures and errors."""

import numpy as np
import pytest
from helpers import BFLOAT16, FULL_SWEEP, VARIANTS, assert_same, cases

import vkt
from vkt import nn

FLOATS = np.dtype("f4"), np.dtype("f2"), BFLOAT16
# Of the input, and then the number of outputs. Some have whole chunks, and some ragged ends.
SHAPES = (200, 27), (1, 128, 136), (67, 9), (3, 5, 24, 40), (40, 72, 136), (9000, 16), (9, 2100, 8)


def whole(rng, shape, dtype):
    return rng.integers(-3, 4, shape).astype(dtype)


def affine(x, w, b):
    """These are whole numbers, so any order of summing gives the same."""
    dtype = x.dtype if x.dtype == w.dtype else "f4"
    return (x.astype("f4") @ w.astype("f4").T + b.astype("f4") + 0).astype(dtype)


def check(rng, device, shape, inputs, weights, *, transposed=False):
    *shape, outputs = shape
    x, w = whole(rng, shape, inputs), whole(rng, (outputs, shape[-1]), weights)
    b = whole(rng, outputs, weights) + weights.type(4)
    with device:
        weight = vkt.asarray(w.T.copy()).T if transposed else vkt.asarray(w)
        with vkt.profile() as profile:
            result = nn.linear(vkt.asarray(x), weight, vkt.asarray(b))
    assert_same(result, affine(x, w, b))
    assert not {"cast", "copy"} & {*profile.kernels}


@pytest.mark.parametrize(
    ("variant", "shape", "inputs", "weights", "transposed"),
    [
        ("lines", (200, 27), *FLOATS[:2], False),
        *cases(VARIANTS, SHAPES, FLOATS, FLOATS, [False, True], count=1, full_count=120)
        * FULL_SWEEP,
    ],
)
def test_operands_are_read_as_they_are(rng, retune, variant, shape, inputs, weights, transposed):
    check(rng, retune(VARIANTS[variant]), shape, inputs, weights, transposed=transposed)


@pytest.mark.parametrize("function", [nn.linear, vkt.jit(nn.linear)], ids=["eager", "jit"])
def test_the_bias_is_added_before_the_one_rounding(function):
    x, w = vkt.ones((2, 2), "f2"), vkt.asarray([[2048, 1]] * 8, dtype="f2")
    assert_same(function(x, w, vkt.full(8, -2048, "f2")), np.ones((2, 8), "f2"))


def test_jit_keeps_the_kernel_for_a_row_of_halves(rng, retune):
    def gated(x, w, v):
        return nn.linear(x * 2, w) * nn.linear(x * 2, v)

    with retune(VARIANTS["gpu"]):
        x = vkt.asarray(rng.normal(size=64).astype("f4"))
        w, v = vkt.asarray(rng.normal(size=(2, 64, 128)).astype("f2")).mT
        with vkt.profile() as profile:
            result = vkt.jit(gated)(x, w, v)
        assert_same(result, gated(x, w, v).numpy())
    assert "matmul_vector+multiply" in profile.kernels


def test_a_texture_gives_a_texture(rng):
    x, w, b = (whole(rng, shape, "f4") for shape in ((3, 5), (6, 5), 6))
    result = nn.linear(vkt.asarray(x, storage_type="texture_2d"), w, b)
    assert result.storage_type is vkt.StorageType.TEXTURE_2D
    np.testing.assert_array_equal(result.numpy(), affine(x, w, b))


@pytest.mark.parametrize(
    ("function", "shapes", "words"),
    [
        (nn.linear, [(2, 3), (4, 5)], r"input has shape \(2, 3\).*\(4, 5\) needs 5 features"),
        (nn.linear, [(), (4, 1)], r"input has shape \(\)"),
        (nn.linear, [(3,), (2, 4, 3)], r"weight has shape \(2, 4, 3\), and needs 1 or 2"),
        (nn.linear, [(3,), (4, 3), (3,)], r"bias has shape \(3,\).*result's \(4,\)"),
        (nn.bilinear, [(3,), (2,), (4, 3, 5)], r"input2 has shape \(2,\).* needs 5 features"),
        (nn.bilinear, [(2, 3), (1, 5), (4, 3, 5)], r"\(2, 3\) and input2 has \(1, 5\)"),
    ],
)
def test_a_bad_shape_is_named(function, shapes, words):
    with pytest.raises(ValueError, match=words):
        function(*map(vkt.empty, shapes))

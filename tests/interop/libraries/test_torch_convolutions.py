"""Convolutions, their transposes and all their gradients, against PyTorch's."""

import inspect
import random

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from helpers import FULL_SWEEP

import vkt
from vkt import nn


def compare(name, shapes, dtypes=("f4",) * 3, **options):
    rng = np.random.default_rng(0)
    arrays = [rng.normal(size=s).astype(dtype) for s, dtype in zip(shapes, dtypes, strict=False)]
    theirs = [torch.tensor(array, dtype=torch.float64, requires_grad=True) for array in arrays]
    expected = getattr(F, name)(*theirs, **options)
    result, pullback = vkt.vjp(
        lambda *x: getattr(nn, name)(*x, **options), *map(vkt.asarray, arrays)
    )
    cotangent = rng.normal(size=expected.shape).astype(result.dtype)
    wanted = expected, *torch.autograd.grad(expected, theirs, torch.tensor(cotangent).double())
    gradients = pullback(vkt.asarray(cotangent))
    assert [each.dtype for each in gradients] == [array.dtype for array in arrays]
    for ours, right in zip((result, *gradients), wanted, strict=True):
        assert ours.shape == right.shape
        rtol = np.finfo(ours.dtype).eps
        atol = 2e-6 * max(float(right.detach().abs().max()), 1)
        np.testing.assert_allclose(ours.numpy(), right.detach().numpy(), rtol=rtol, atol=atol)


@pytest.mark.parametrize("seed", range(200 if FULL_SWEEP else 3))
def test_random_options(seed):
    draw, transposed = random.Random(seed), seed % 3 != 0
    axes, groups = draw.choice([1, 2, 2, 3]), draw.choice([1, 1, 2, 3])
    inputs, outputs = draw.choices([1, 2, 4, 9], k=2)
    taps, stride, padding, dilation = (
        draw.choices(values, k=axes)
        for values in ([1, 2, 3, 5], [1, 2, 2, 4], [0, 1, 2], [1, 1, 2])
    )
    sizes = ((k - 1) * d + draw.randint(5, 7) for k, d in zip(taps, dilation, strict=True))
    x = *draw.choice([(), (1,), (3,)]), groups * inputs, *sizes
    w = (groups * inputs, outputs, *taps) if transposed else (groups * outputs, inputs, *taps)
    options = {"stride": stride, "padding": padding, "dilation": dilation, "groups": groups}
    if transposed:
        options["output_padding"] = [*map(draw.randrange, map(max, stride, dilation))]
    compare(f"conv{'_transpose' * transposed}{axes}d", [x, w, groups * outputs], **options)


@pytest.mark.filterwarnings("ignore:Using padding='same'")
@pytest.mark.parametrize("padding", ["same", "valid"][: 1 + FULL_SWEEP])
def test_named_padding_with_an_even_kernel(padding):
    compare("conv1d", [(2, 4, 9), (4, 4, 4)], padding=padding, dilation=1)


def test_half_weights_beside_float32():
    compare("conv1d", [(2, 4, 9), (4, 4, 3), 4], ("f4", "f2", "f2"))


def test_an_inference_batch_norm_is_fused():
    def block(layers, x, w, *statistics):
        return layers.relu(layers.batch_norm(layers.conv2d(x, w, padding=1), *statistics) + x)

    rng = np.random.default_rng(0)
    arrays = [rng.random(s, np.float32) for s in [(2, 8, 5, 6), (8, 8, 3, 3), *[8] * 4]]
    tensors, jitted = [*map(vkt.asarray, arrays)], vkt.jit(block)
    with vkt.profile() as profile:
        result = jitted(nn, *tensors)
    np.testing.assert_allclose(result.numpy(), block(F, *map(torch.tensor, arrays)), rtol=1e-5)
    # Each channel's factor is worked out beforehand, however small the layer is.
    factor, convolution = sorted(line.split()[0] for line in str(profile).splitlines()[2:])
    assert "sqrt" in factor
    assert convolution.partition("+")[2] == "subtract+multiply+add+maximum"


@pytest.mark.parametrize("name", [name for name in nn.__all__ if name.startswith("conv")])
def test_the_parameters_are_those_that_torch_documents(name):
    documented = getattr(F, name).__doc__.strip().partition(" ->")[0]
    ours = inspect.signature(getattr(nn, name)).parameters.values()
    listed = (p.name if p.default is p.empty else f"{p.name}={p.default}" for p in ours)
    assert f"{name}({', '.join(listed)})" == documented

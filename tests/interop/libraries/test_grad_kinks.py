"""At ties, kinks, poles and the edges of domains, the gradients are PyTorch's."""

import numpy as np
import pytest
import torch
from helpers import FULL_SWEEP

import vkt

UNARY = """
    abs acos acosh angle asin asinh atan atanh ceil cos cosh deg2rad erf exp exp2 expm1 floor i0 log
    log10 log1p log2 nan_to_num negative rad2deg reciprocal round sign sin sinc sinh sqrt square tan
    tanh trunc
"""
BINARY = "atan2 copysign divide fmax fmin fmod hypot logaddexp logaddexp2 maximum minimum nextafter"
BINARY += " pow remainder"
ARITIES = dict.fromkeys(UNARY.split(), 1) | dict.fromkeys(BINARY.split(), 2) | {"clip": 3}
# Each reduction or scan, with PyTorch's namesake.
ALONG_ROWS = {
    "max": (vkt.max, torch.amax),
    "prod": (vkt.prod, torch.prod),
    "std": (vkt.std, lambda x, dim: x.std(dim, correction=0)),
    "cumprod": (vkt.cumprod, torch.cumprod),
    "cummin": (vkt.minimum.accumulate, lambda x, dim: x.cummin(dim)[0]),
    "logcumsumexp": (vkt.logaddexp.accumulate, torch.logcumsumexp),
    "sort": (vkt.sort, lambda x, dim: x.sort(dim=dim, stable=True)[0]),
}


def grid(count):
    """Each combination of so many values, as a row for each of them."""
    values = np.array([-2, -1, -0.5, 0, 0.5, 1, 2], "f4")
    return np.reshape(np.meshgrid(*[values] * count), (count, -1))


def compare(rng, ours, theirs, x):
    result, pull_back = vkt.vjp(ours, vkt.asarray(x))
    cotangent = rng.uniform(1, 2, result.shape).astype("f4")
    leaf = torch.tensor(x, requires_grad=True)
    [expected] = torch.autograd.grad(theirs(leaf), leaf, torch.tensor(cotangent))
    np.testing.assert_allclose(pull_back(cotangent)[0].numpy(), expected.numpy(), 1e-5, 2e-6)


@pytest.mark.parametrize("name", list(ARITIES)[:: 1 if FULL_SWEEP else -4])
def test_element_wise(rng, name):
    ours, theirs = getattr(vkt, name), getattr(torch, name)
    x = grid(ARITIES[name])
    if name in ("divide", "fmod", "remainder"):
        x = x[:, x[1] != 0]
    compare(rng, lambda x: ours(*x), lambda x: theirs(*x), x)


@pytest.mark.parametrize("name", ALONG_ROWS)
def test_reductions_and_scans(rng, name):
    ours, theirs = ALONG_ROWS[name]
    compare(rng, lambda x: ours(x, 0), lambda x: theirs(x, 0), grid(4))

"""Gradients through products, `fft` and `linalg`, against PyTorch's."""

import numpy as np
import pytest
import torch
from algebra_gradients import DECOMPOSITIONS, PRODUCTS, TRANSFORMS, inner, noise
from helpers import FULL_SWEEP, confirm_absent

import vkt

CASES = {case.name: case for case in (*PRODUCTS, *TRANSFORMS, *DECOMPOSITIONS)}
DTYPES = {"f": ["f4", "f8"], "c": ["c8", "c16"]}
EVERY = [(x.name, dtype) for x in CASES.values() for kind in x.kinds for dtype in DTYPES[kind]]
SAMPLE = [
    ("real_by_complex", "c8"),
    ("hfft_14_1_forward", "c8"),
    ("slogdet", "c8"),
    ("eigh", "c8"),
    ("qr_3x5", "f4"),
]


def assert_close(actual, expected):
    for ours, theirs in zip(actual, expected, strict=True):
        wanted = theirs.detach().resolve_conj().numpy()
        tolerance = 2000 * np.finfo(ours.dtype).eps * np.abs(wanted).max(initial=1)
        np.testing.assert_allclose(ours.numpy(), wanted, rtol=0, atol=tolerance)


@pytest.mark.parametrize(("name", "dtype"), EVERY if FULL_SWEEP else SAMPLE)
def test_first_and_second_derivatives_are_pytorchs(rng, name, dtype):
    if confirm_absent(vkt.device(), dtype):
        return
    case, kind = CASES[name], np.dtype(dtype).kind
    arguments = case.arguments(kind)
    directions = [noise(rng, x.shape, kind) for x in arguments]
    theirs = [torch.tensor(x, requires_grad=True) for x in arguments]
    first = torch.autograd.grad(case.loss(torch, *theirs), theirs, create_graph=True)
    second = torch.autograd.grad(inner(first, map(torch.tensor, directions)), theirs)

    ours, along = ([vkt.asarray(x, dtype) for x in each] for each in (arguments, directions))
    assert_close(case.gradients(ours), first)
    assert_close(case.hessian_times(ours, along), second)


@pytest.mark.parametrize(
    "function",
    [lambda xp, a: xp.linalg.cholesky(a), lambda xp, a: abs(xp.linalg.eigh(a, "U")[1])],
    ids=["cholesky", "eigh"],
)
def test_a_symmetric_argument_gets_pytorchs_gradient(rng, function):
    a, weights = rng.standard_normal((2, 4, 4))
    a = a @ a.T + np.eye(4)
    theirs = torch.tensor(a, requires_grad=True)
    expected = torch.autograd.grad(function(torch, theirs), theirs, torch.tensor(weights))
    _, pullback = vkt.vjp(lambda x: function(vkt, x), vkt.asarray(a, "f4"))
    assert_close(pullback(vkt.asarray(weights, "f4")), expected)

"""Compares a function of `vkt.nn` with the one of that name in `torch.nn.functional`."""

import numpy as np
import torch

import vkt


def compare(name, *arrays, order=2, tolerance=1e-5, **options):
    """Check the results; from order 1 the pullback, and at 2 its own. Return the first result."""
    __tracebackhide__ = True
    rng = np.random.default_rng(0)

    def check(what, tensors, references):
        for tensor, reference in zip(tensors, references, strict=True):
            wanted, note = reference.detach().numpy(), f"{what} with {options}"
            assert (tensor.shape, tensor.dtype) == (wanted.shape, wanted.dtype), note
            np.testing.assert_allclose(tensor.numpy(), wanted, tolerance, tolerance, err_msg=note)

    def call(*tensors):
        return _several(getattr(vkt.nn, name)(*tensors, **options))

    ours = [vkt.asarray(array) for array in arrays]
    theirs = [torch.tensor(array, requires_grad=True) for array in arrays]
    results = _several(getattr(torch.nn.functional, name)(*theirs, **options))
    check("the result", call(*ours), results)

    def pulled_back(cotangent):
        return vkt.vjp(lambda *tensors: call(*tensors)[0], *ours)[1](cotangent)

    if order >= 1:
        g = rng.standard_normal(results[0].shape).astype(arrays[0].dtype)
        cotangent = torch.tensor(g, requires_grad=True)
        gradients = torch.autograd.grad(results[0], theirs, cotangent, create_graph=order > 1)
        check("the gradient", pulled_back(vkt.asarray(g)), gradients)
    if order >= 2:
        h = rng.standard_normal(arrays[0].shape).astype(arrays[0].dtype)
        _, pullback = vkt.vjp(lambda each: pulled_back(each)[0], vkt.asarray(g))
        second = torch.autograd.grad(gradients[0], cotangent, torch.tensor(h))
        check("the second derivative", pullback(vkt.asarray(h)), second)
    return results[0]


def _several(result):
    return result if isinstance(result, tuple) else (result,)

"""Compares a function of `vkt.nn` with the one of that name in `torch.nn.functional`."""

import numpy as np
import torch

import vkt


def compare(name, *arrays, tolerance=1e-5, **options):
    """Check every result."""
    __tracebackhide__ = True
    theirs = [torch.tensor(array, requires_grad=True) for array in arrays]
    ours = [vkt.asarray(array) for array in arrays]
    expected = _several(getattr(torch.nn.functional, name)(*theirs, **options))

    def call(*tensors):
        return _several(getattr(vkt.nn, name)(*tensors, **options))

    def check(tensors, references):
        for tensor, reference in zip(tensors, references, strict=True):
            wanted = reference.detach().numpy()
            assert (tensor.shape, tensor.dtype) == (wanted.shape, wanted.dtype), options
            np.testing.assert_allclose(
                tensor.numpy(), wanted, tolerance, tolerance, err_msg=str(options)
            )

    check(call(*ours), expected)


def _several(result):
    return result if isinstance(result, tuple) else (result,)

"""Gradients through views, writes and indexing are PyTorch's."""

import numpy as np
import pytest
import torch
from helpers import BUFFER, FULL_SWEEP, TEXTURE, cases

import vkt

ROWS = np.array([[3, 0], [3, -1]])
COLUMNS = np.array([[1, 1, 4], [0, 2, 2], [5, 5, 5], [3, 0, 3]])


def along(x, indices):
    if isinstance(x, torch.Tensor):
        return x.take_along_dim(torch.tensor(indices), 1)
    return vkt.take_along_axis(x, indices, 1)


def write_through_views(x):
    y = x + 1
    y.T[1:3] += x[:, 3:5].T
    y[0, ::2] = 0
    y[2:, 4:] = x[0, :2]
    return y


def write_by_index(x):
    y = x + 1
    y[[2, 0], 1:4] = x[:2, :3] * 2
    y[COLUMNS[:, 0] > 2] = x[1]
    return y


def write_by_mask(x):
    y = x + 1
    y[x.real > 0] = x[0, 0]
    return y


FUNCTIONS = {
    "rows": lambda x: x[ROWS],
    "pairs": lambda x: x.T[ROWS, ROWS[0]],
    "mask": lambda x: x[x.real > 0],
    "along": lambda x: along(x, COLUMNS),
    "one_each": lambda x: along(x, COLUMNS[:, :1]),
    "along_broadcast": lambda x: along(x[:1], COLUMNS),
    "write_through_views": write_through_views,
    "write_by_index": write_by_index,
    "write_by_mask": write_by_mask,
}
KINDS = [(BUFFER, "f4"), (BUFFER, "c8"), (TEXTURE, "f4"), (BUFFER, "f2")]


@pytest.mark.parametrize(
    ("name", "kind"), cases(list(FUNCTIONS), KINDS[: None if FULL_SWEEP else 1])
)
def test_first_and_second_derivatives(rng, name, kind):
    placement, dtype = kind
    real, imaginary = rng.integers(-2, 3, (2, 4, 6)) / 2  # so that even float16 is exact
    array = (real + 1j * imaginary if dtype == "c8" else real).astype(dtype)

    def loss(x):
        y = FUNCTIONS[name](x)
        return (y * y).real.sum()

    leaf = torch.tensor(array, requires_grad=True)
    [first] = torch.autograd.grad(loss(leaf), leaf, create_graph=True)
    [second] = torch.autograd.grad(first[1:].real.sum(), leaf)

    x = placement.upload(array)
    found = vkt.grad(loss)(x), vkt.grad(lambda x: vkt.grad(loss)(x)[1:].real.sum())(x)
    for ours, theirs in zip(found, (first, second), strict=True):
        np.testing.assert_array_equal(ours.numpy().conj(), theirs.detach().numpy())

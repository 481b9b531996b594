"""Attention, with PyTorch as the oracle for values and for first and second derivatives."""

import inspect

import numpy as np
import pytest
import torch
from helpers import FULL_SWEEP, cases
from torch.nn.attention import SDPBackend, sdpa_kernel

import vkt

attention = vkt.nn.scaled_dot_product_attention

# The leading axes of the query, the key, the value and the mask, and whether heads are grouped.
BATCHES = {
    "unbatched": ((), (), (), (), False),
    "heads": ((2, 3), (2, 3), (2, 3), (2, 1), False),
    "grouped": ((2, 6), (2, 2), (2, 2), (6,), True),
    "grouped_differently": ((6,), (2,), (3,), (1,), True),
    "one_key_head": ((2, 4), (1, 1), (2, 2), (), True),
    "broadcast": ((2, 1, 3), (2, 1), (3,), (2, 1, 1), False),
}


def problem(batch, mask, sizes=(4, 4), lengths=(5, 7)):
    """Return the arrays that have gradients, the other ones, and the options."""
    rng, (*leading, grouped) = np.random.default_rng(0), BATCHES[batch]
    ends = (lengths[0], sizes[0]), (lengths[1], sizes[0]), (lengths[1], sizes[1]), lengths
    *arrays, bias = (
        rng.normal(size=first + last).astype("f4")
        for first, last in zip(leading, ends, strict=True)
    )
    options = {"enable_gqa": grouped, "is_causal": mask == "causal"}
    options["scale"] = 0.7 if mask == "floats" else None
    return arrays + [bias] * (mask == "floats"), [bias > 0] * (mask == "bools"), options


def in_torch(arrays, others, options):
    tensors = [torch.tensor(array, dtype=torch.float64, requires_grad=True) for array in arrays]
    with sdpa_kernel(SDPBackend.MATH):
        function = torch.nn.functional.scaled_dot_product_attention
        return function(*tensors, *map(torch.tensor, others), **options), tensors


def assert_near(found, expected):
    for tensor, wanted in zip(found, expected, strict=True):
        assert tensor.shape == wanted.shape
        error = 2e-5 * max(wanted.abs().max().item(), 1)
        np.testing.assert_allclose(tensor.numpy(), wanted.detach().numpy(), rtol=0, atol=error)


def test_the_signature():
    schema = torch.ops.aten.scaled_dot_product_attention.default._schema
    ours = inspect.signature(attention).parameters.values()
    assert [(each.name, each.kind is each.KEYWORD_ONLY) for each in ours] == [
        (each.name, each.kwarg_only) for each in schema.arguments
    ]
    assert [each.default for each in ours][3:] == [x.default_value for x in schema.arguments[3:]]


@pytest.mark.parametrize(
    ("batch", "mask", "sizes", "lengths"),
    cases(
        BATCHES,
        [None, "causal", "bools", "floats"] if FULL_SWEEP else ["floats"],
        [(4, 4), (5, 11), (32, 8)] if FULL_SWEEP else [(4, 4)],
        [(5, 7), (1, 50), (33, 18)] if FULL_SWEEP else [(5, 7)],
        where=lambda batch, *_: FULL_SWEEP or batch.startswith("grouped"),
        full_count=30,
    ),
)
def test_values_and_gradients(batch, mask, sizes, lengths):
    arrays, others, options = problem(batch, mask, sizes, lengths)
    expected, tensors = in_torch(arrays, others, options)
    output, pullback = vkt.vjp(
        lambda *inputs: attention(*inputs, *others, **options), *map(vkt.asarray, arrays)
    )
    gradients = torch.autograd.grad(expected, tensors, expected)
    assert_near([output, *pullback(output)], [expected, *gradients])


@pytest.mark.parametrize(
    ("batch", "mask", "jitted"),
    [("grouped", "floats", False)]
    + [("broadcast", "bools", False), ("heads", "causal", True)] * FULL_SWEEP,
)
def test_second_derivatives(batch, mask, jitted):
    arrays, others, options = problem(batch, mask)
    numbers = tuple(range(len(arrays)))

    def loss(*inputs):
        return (attention(*inputs, *others, **options) ** 2).sum()

    def penalty(*inputs):
        return sum((each**2).sum() for each in vkt.grad(loss, numbers)(*inputs))

    output, tensors = in_torch(arrays, others, options)
    first = torch.autograd.grad((output**2).sum(), tensors, create_graph=True)
    expected = torch.autograd.grad(sum((each**2).sum() for each in first), tensors)
    if mask == "causal":  # no query sees the last keys
        arrays[1][..., -1, :] = arrays[2][..., -1, :] = np.nan
    second = vkt.jit(vkt.grad(penalty, numbers)) if jitted else vkt.grad(penalty, numbers)
    assert_near(second(*map(vkt.asarray, arrays)), expected)

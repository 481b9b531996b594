"""Checks of `vkt.grad` against central differences, which the host takes in double precision."""

import numpy as np

import vkt

STEP = 1e-6
TOLERANCES = {"f4": 2e-4, "c8": 2e-4, "f8": 2e-7, "c16": 2e-7}


def sample(rng, shape, dtype="f8", low=0.15, high=0.95):
    """Values that single precision holds exactly, in double precision."""
    real, imaginary = rng.uniform(low, high, (2, *shape)).astype("f4").astype("f8")
    return np.asarray(real + 0.5j * imaginary if np.dtype(dtype).kind == "c" else real)


def squares(x):
    return (x * x).sum()


def inexact_leaves(result):
    if isinstance(result, (tuple, list)):
        return [leaf for each in result for leaf in inexact_leaves(each)]
    is_array = isinstance(result, (vkt.vTensor, np.ndarray, np.generic))
    return [result] if is_array and result.dtype.kind in "fc" else []


def weighted_sum(result, weights):
    """A real number that depends on each float of a result. NaNs in the result do not count."""
    total = 0
    for leaf, weight in zip(inexact_leaves(result), weights, strict=True):
        weight = weight if leaf.dtype.kind == "c" else weight.real
        if isinstance(leaf, vkt.vTensor):
            weight = vkt.asarray(weight, leaf.dtype)
        total = total + (leaf * weight).real.sum()
    return total


def check_gradient(rng, function, hosts, dtype="f8", oracle=None):
    """`function(*tensors)` has the gradient that `oracle(*arrays)` shows along random directions.

    Without an oracle, the differences are those of the function itself.
    """
    __tracebackhide__ = True

    def evaluate(arrays):
        if oracle:
            return oracle(*[np.array(each) for each in arrays])
        return [leaf.numpy() for leaf in inexact_leaves(function(*map(vkt.asarray, arrays)))]

    weights = [sample(rng, leaf.shape, "c16", -1, 1) for leaf in inexact_leaves(evaluate(hosts))]
    assert weights, "the function gives no floats"
    tensors = [
        vkt.asarray(each, dtype if np.iscomplexobj(each) else _real(dtype)) for each in hosts
    ]
    loss = vkt.grad(lambda given: weighted_sum(function(*[x.copy() for x in given]), weights))
    gradients = loss(tensors)
    for number, (host, tensor, gradient) in enumerate(zip(hosts, tensors, gradients, strict=True)):
        assert (gradient.shape, gradient.dtype) == (tensor.shape, tensor.dtype)
        for _ in range(2):
            direction = sample(rng, host.shape, host.dtype, -1, 1)
            after, before = (
                weighted_sum(
                    evaluate([*hosts[:number], host + step * direction, *hosts[number + 1 :]]),
                    weights,
                )
                for step in (STEP, -STEP)
            )
            terms = (gradient.numpy() * direction).real
            actual, expected = terms.sum(), (after - before) / (2 * STEP)
            bound = TOLERANCES[dtype] * (abs(terms).sum() + abs(after) / 10 + 0.1)
            assert abs(actual - expected) <= bound, f"argument {number}: {actual}, not {expected}"


def check_second_order(rng, function, hosts, dtype="f8"):
    """The gradient of a function, and of its square so that no cotangent is constant, has one."""
    __tracebackhide__ = True
    leaves = inexact_leaves(function(*map(vkt.asarray, hosts)))
    weights = [sample(rng, leaf.shape, "c16", -1, 1) for leaf in leaves]

    def loss(given):
        total = weighted_sum(function(*[x.copy() for x in given]), weights)
        return total + total * total / 8

    check_gradient(rng, lambda *given: vkt.grad(loss)(list(given)), hosts, dtype)


def _real(dtype):
    return np.empty(0, dtype).real.dtype

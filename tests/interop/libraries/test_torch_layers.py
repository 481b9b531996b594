"""Activations, norms, embeddings and losses have PyTorch's signatures, values and gradients."""

import inspect
import re
from functools import partial

import ml_dtypes
import numpy as np
import pytest
import torch
from helpers import BFLOAT16, FULL_SWEEP, cases, confirm_absent
from layer_calls import ACTIVATIONS, CALLS, LAYERS, LOSSES, arguments, evaluate
from torch.nn import functional

import vkt
from vkt._nn import activations, dropout, embedding, losses, normalization

NAMES = [
    name
    for module in (activations, dropout, embedding, losses, normalization)
    for name in module.__all__
]
SINGLE, DOUBLE, HALF = map(np.dtype, ("f4", "f8", "f2"))
KINKS = [0, 0.5, 1, 3, 6, 20, 21, 100, 1e4, 1e12]
# Another dtype, or `jit`, needs shaders of its own.
SOME = CALLS if FULL_SWEEP else ["cross_entropy(x, CLASSES)"]
OTHER_DTYPES = [HALF, BFLOAT16, DOUBLE] if FULL_SWEEP else [HALF]


def by_torch(call, arrays, dtype, rng):
    """Return a cotangent, and by name the result, the gradients and the arguments afterwards."""
    wide = torch.float64 if dtype == DOUBLE else torch.float32
    tensors = {
        name: torch.tensor(a, dtype=wide if a.dtype.kind == "f" else None)
        for name, a in arrays.items()
    }
    varied = {name: x.requires_grad_() for name, x in tensors.items() if name.islower()}
    result = evaluate(call, functional, tensors)
    cotangent = rng.integers(1, 9, result.shape) / 4
    gradients = torch.autograd.grad(result, [*varied.values()], torch.tensor(cotangent, dtype=wide))
    found = {"result": result, **{f"d{name}": g for name, g in zip(varied, gradients, strict=True)}}
    return cotangent, {name: x.detach().numpy() for name, x in (found | tensors).items()}


def by_vkt(call, arrays, dtype, cotangent, transform):
    tensors = {
        name: vkt.asarray(a, dtype if a.dtype.kind == "f" else None) for name, a in arrays.items()
    }

    def both(tensors, cotangent):
        varied = {name: x for name, x in tensors.items() if name.islower()}
        result, pullback = vkt.vjp(lambda them: evaluate(call, vkt.nn, tensors | them), varied)
        [gradients] = pullback(cotangent.astype(result.dtype))
        return {"result": result, **{f"d{name}": g for name, g in gradients.items()}}

    return transform(both)(tensors, vkt.asarray(cotangent, dtype)) | tensors


def check(call, arrays, dtype, rng, transform=lambda f: f, *, relative=False):
    if confirm_absent(vkt.device(), dtype):
        return
    cotangent, expected = by_torch(call, arrays, dtype, rng)
    found = by_vkt(call, arrays, dtype, cotangent, transform)
    tolerance = float(ml_dtypes.finfo(dtype).eps) * (2 if dtype.itemsize == 2 else 32)
    for name, wanted in expected.items():
        assert found[name].shape == wanted.shape, name
        scale = 1 if relative else abs(wanted[np.isfinite(wanted)]).max(initial=1)
        with np.errstate(over="ignore"):
            rounded = wanted.astype(found[name].dtype).astype("f8")
        got = found[name].numpy().astype("f8")
        np.testing.assert_allclose(got, rounded, tolerance, tolerance * scale, err_msg=name)


def test_each_function_is_called():
    assert {re.match(r"\w+", call)[0] for call in CALLS} == set(NAMES)


@pytest.mark.parametrize("name", [n for n in NAMES if inspect.isfunction(getattr(functional, n))])
def test_signatures(name):
    ours, theirs = (
        [(p.name, p.default) for p in inspect.signature(getattr(m, name)).parameters.values()]
        for m in (vkt.nn, functional)
    )
    assert ours == theirs


@pytest.mark.parametrize("call", CALLS)
def test_values_and_gradients(rng, call):
    check(call, arguments(call, rng), SINGLE, rng)


@pytest.mark.parametrize("call", ACTIVATIONS)
def test_kinks_and_large_inputs(rng, call):
    x = np.r_[KINKS, np.negative(KINKS)]
    check(call, {"x": x}, SINGLE, rng, relative=True)


@pytest.mark.parametrize(
    "call",
    [call for call in ACTIVATIONS if not re.match("gelu|silu|mish|softsign|hardswish", call)],
)
def test_infinities_give_no_nan_from_an_unused_branch(rng, call):
    check(call, {"x": np.array([np.inf, -np.inf, 3e38 / 4, -3e38 / 4])}, SINGLE, rng, relative=True)


@pytest.mark.parametrize(
    "call", [c for c in LAYERS + LOSSES if re.match("(log_)?softmax|cross_", c)]
)
def test_large_scores(rng, call):
    arrays = arguments(call, rng)
    check(call, {n: a + 1e4 if n in ("x", "maps") else a for n, a in arrays.items()}, SINGLE, rng)


def is_comparable(call, dtype):
    """PyTorch's slope of `hardsigmoid` is a float32, and a loss's slope of 1e12 is no float16."""
    overflows = call.startswith("binary_cross_entropy(p * SOME_ROWS") and dtype == HALF
    return not overflows and (call, dtype) != ("hardsigmoid(x)", DOUBLE)


@pytest.mark.parametrize(("call", "dtype"), cases(SOME, OTHER_DTYPES, where=is_comparable))
def test_other_dtypes(rng, call, dtype):
    check(call, arguments(call, rng), dtype, rng)


@pytest.mark.parametrize("call", SOME)
def test_under_jit(rng, call):
    check(call, arguments(call, rng), SINGLE, rng, vkt.jit)


@pytest.mark.parametrize(
    "call",
    [
        "gelu(x[:0])",
        "softmax(x[:, :0], 1)",
        "log_softmax(x[0, 0], -1)",
        "prelu(x[0, 0], per_map[:1])",
        "layer_norm(x[:0], [6], gain)",
        "rms_norm(x[:0], [6])",
        "group_norm(maps[:0], 2)",
        "batch_norm(maps[:0], MEAN, VAR, training=True)",
        "embedding(CLASSES[:0], x)",
        "embedding(CLASSES[2], x)",
        "embedding_bag(WORDS[:0], x, STARTS[:1])",
        "local_response_norm(maps[:0], 2)",
        "multi_margin_loss(x[0], WORDS[0], reduction='none')",
        "dropout(x[:0])",
        "cross_entropy(x[:0], CLASSES[:0])",
        "cross_entropy(x[0], p[0])",
        "nll_loss(x[:0], CLASSES[:0], reduction='sum')",
        "mse_loss(x[:0], y[:0])",
        "kl_div(x[0, 0], p[0, 0], reduction='batchmean')",
        "cosine_embedding_loss(x[0], y[0], SIGNS[0, 1])",
    ],
)
def test_empty_and_unbatched_inputs(rng, call):
    check(call, arguments(call, rng), SINGLE, rng)


@pytest.mark.parametrize(
    "call",
    [
        "gelu(x)",
        "mish(x)",
        "softmax(x, -1)",
        "layer_norm(x, [6])",
        "batch_norm(x, None, None, x[0], x[1], training=True)",
        "cross_entropy(x, CLASSES, label_smoothing=0.25)",
        "binary_cross_entropy(x / 16 + 0.5, Q)",
    ],
)
def test_second_derivatives(rng, call):
    arrays = {
        n: a.astype("f4" if a.dtype.kind == "f" else "i8") for n, a in arguments(call, rng).items()
    }
    x, tensors = (
        torch.tensor(arrays["x"], requires_grad=True),
        {n: torch.tensor(a) for n, a in arrays.items()},
    )
    [slopes] = torch.autograd.grad(
        (evaluate(call, functional, tensors | {"x": x}) ** 3).sum(), x, create_graph=True
    )
    expected = torch.autograd.grad((slopes**2).sum(), x)[0].numpy()
    ours = {name: vkt.asarray(a) for name, a in arrays.items()}
    first = vkt.grad(lambda x: (evaluate(call, vkt.nn, ours | {"x": x}) ** 3).sum())
    found = vkt.grad(lambda x: (first(x) ** 2).sum())(ours["x"])
    np.testing.assert_allclose(found.numpy(), expected, 1e-4, 1e-5 * abs(expected).max())


def test_alpha_dropout_keeps_the_mean_and_the_variance(rng):
    vkt.random.seed(0)
    result = vkt.nn.alpha_dropout(rng.standard_normal(10_000, "f4"), 0.3, True).numpy()
    np.testing.assert_allclose([result.mean(), result.var()], [0, 1], atol=0.05)
    assert abs(np.unique(result, return_counts=True)[1].max() - 3000) < 200


def test_gumbel_softmax_draws_by_the_softmax_and_has_the_soft_gradient():
    chances = np.array([0.1, 0.2, 0.7], "f4")
    logits, found = vkt.asarray(np.log(np.tile(chances, (5000, 1)).T)), []
    for hard in True, False:
        vkt.random.seed(0)
        result, pullback = vkt.vjp(partial(vkt.nn.gumbel_softmax, hard=hard, dim=0), logits)
        found.append((result.numpy(), pullback(logits)[0].numpy()))
    (drawn, gradient), (soft, soft_gradient) = found
    np.testing.assert_allclose(drawn.mean(1), chances, atol=0.02)
    np.testing.assert_array_equal(drawn, soft == soft.max(0))
    np.testing.assert_array_equal(gradient, soft_gradient)
    assert gradient.any()


@pytest.mark.parametrize("offsets", [[1, 2], [0, 2, 1], [0, 4]])
def test_bad_offsets_are_raised_at_the_next_wait(offsets):
    with pytest.raises(ValueError, match="offsets must rise from 0"):
        vkt.nn.embedding_bag([0, 1, 0], vkt.ones((2, 3)), offsets).numpy()

"""Whole programs, as users of PyTorch and JAX write them, have PyTorch's gradients."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from helpers import BFLOAT16, BUFFER, FULL_SWEEP, TEXTURE, cases, confirm_absent
from torch.nn.attention import SDPBackend, sdpa_kernel

import vkt

TOKENS = np.array([[1, 5, 1, 0], [7, 7, 2, 1]])


def torch_grad(function):
    def gradient(tensors, *args):
        given = [x.view_as(x) if x.requires_grad else x.detach().requires_grad_() for x in tensors]
        found = torch.autograd.grad(function(given, *args), given, create_graph=True)
        return list(found)

    return gradient


def checkpoint(function):
    kept = vkt.custom_vjp(function)
    kept.defvjp(
        lambda *args: (function(*args), args), lambda args, g: vkt.vjp(function, *args)[1](g)
    )
    return kept


TORCH = SimpleNamespace(
    xp=torch, np=torch, nn=torch.nn.functional, grad=torch_grad, checkpoint=lambda f: f
)
VKT = SimpleNamespace(xp=vkt, np=np, nn=vkt.nn, grad=vkt.grad, checkpoint=checkpoint)


def written(lib, x):
    """Return a tensor that PyTorch lets a program write to while its old values are needed."""
    return x.clone() if lib is TORCH else x


def mlp(p, lib):
    x, w, v, u = p
    hidden = lib.nn.relu(lib.nn.linear(x, w, u[0]))
    return (lib.xp.tanh(hidden @ v + u[1]) ** 2).mean()


def rnn(p, lib):
    x, w, v, u = p
    state, states = lib.xp.zeros_like(x[0]), lib.xp.zeros_like(x)
    for t in range(len(x)):
        state[...] = lib.xp.tanh(written(lib, state) @ w + x[t] @ v)
        state[:2] *= u[0, :2] if t % 2 else 0.5
        states[t] = state
    return (states * u).sum()


def transformer(p, lib):
    table, w, v, u = p
    tokens = lib.xp.asarray(TOKENS)
    x = lib.nn.embedding(tokens, table) + u[:4]
    q, k = ((lib.nn.rms_norm(x, (8,), u[4]) @ m).reshape(2, 4, 2, 4).swapaxes(1, 2) for m in (w, v))
    mixed = lib.nn.scaled_dot_product_attention(q, k, k, is_causal=True)
    x = x + lib.nn.gelu(mixed.swapaxes(1, 2).reshape(2, 4, 8))
    logits = lib.nn.layer_norm(x, (8,), u[5], u[6]) @ table.T
    return lib.nn.cross_entropy(logits[:, :-1].reshape(-1, 8), tokens[:, 1:].reshape(-1))


def cached_decoding(p, lib):
    x, w, v, u = p
    cache, token = lib.xp.zeros_like(x).reshape(2, 4, 8), x[0]
    for t in range(4):
        cache[0, t] = token @ w
        cache[1, lib.xp.asarray([t])] = (token @ v)[None]
        keys, values = written(lib, cache)[:, : t + 1]
        token = token + lib.nn.softmax(keys @ token, -1) @ values
    return token @ u[0]


def gradient_penalty(p, lib):
    [slope] = lib.grad(lambda x: 64 * mlp([*x, *p[1:]], lib))(p[:1])
    return mlp(p, lib) + ((lib.xp.sqrt((slope**2).sum(1) + 0.01) - 1) ** 2).mean()


def hessian_vector(p, lib):
    return sum((g * d).sum() for g, d in zip(lib.grad(transformer)(p, lib), p[::-1], strict=True))


def maml(p, lib):
    adapted = p[1:]
    for _ in range(2):
        found = lib.grad(lambda q: mlp([p[0], *q], lib))(adapted)
        adapted = [each - 0.5 * g for each, g in zip(adapted, found, strict=True)]
    return mlp([p[0].T, *adapted], lib)


def waves(p, lib):
    u, speed, velocity = p[0] * 1, p[1] ** 2, p[2] * 1
    for _ in range(3):
        sides = u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2]
        velocity[1:-1, 1:-1] += speed[1:-1, 1:-1] * (sides - 4 * u[1:-1, 1:-1])
        u += 0.25 * velocity
        u[0], u[-1] = u[1], 0
        u[:, 0] = u[:, -2]
    return ((u - p[3]) ** 2).mean()


def checkpointed(p, lib):
    x, w, v, u = p
    block = lib.checkpoint(lambda x, w, v: x + lib.xp.tanh(x @ w) @ v)
    twice = lib.checkpoint(lambda x, w, v: block(block(x, w, v), v, w))
    return (twice(block(x, w, v), w, u) ** 2).mean()


def through_numpy(p, lib):
    x, w, v, u = p
    joined = lib.np.concatenate([lib.np.sin(x), lib.np.einsum("ij,kj->ik", w, v)])
    chosen = lib.np.where(joined > 0, joined, lib.np.exp(joined))
    return lib.np.sum(lib.np.stack([chosen[:8], lib.np.roll(u, 1, 0)]) ** 2) + lib.np.trace(x)


PROGRAMS = [
    mlp,
    rnn,
    transformer,
    cached_decoding,
    gradient_penalty,
    hessian_vector,
    maml,
    waves,
    checkpointed,
    through_numpy,
]
WAYS = ["eager", "jit(grad)", "grad(jit)", "check", "flat", "texture"]
WAYS += ["f8", "f2", "bf16", "single", "double"]
TOLERANCES = {"f8": 1e-10, "f2": 0.02, "bf16": 0.15}


@pytest.mark.parametrize(
    ("program", "way"),
    cases(PROGRAMS, WAYS) if FULL_SWEEP else cases([waves, checkpointed], WAYS[:1]),
)
def test_gradients(rng, program, way, monkeypatch):
    dtype = {"f8": "f8", "f2": "f2", "bf16": BFLOAT16}.get(way, "f4")
    if confirm_absent(vkt.device(), dtype):
        return
    arrays = (rng.standard_normal((4, 8, 8)) / 2).astype(dtype)
    with sdpa_kernel(SDPBackend.MATH):  # the others have no second derivative
        expected = torch_grad(program)(torch.tensor(arrays.astype("f8")), TORCH)
    given = [(TEXTURE if way == "texture" else BUFFER).upload(each) for each in arrays]
    if way == "flat":
        given = list(vkt.asarray(arrays))

    def loss(p):
        return program(p, VKT)

    gradient = vkt.grad(vkt.jit(loss) if way == "grad(jit)" else loss)
    if way in ("jit(grad)", "check", "flat"):
        monkeypatch.setenv("VKT_JIT", "check" if way == "check" else "on")
        gradient = vkt.jit(gradient)
        gradient(given)
    with vkt.precision(way if way in ("single", "double") else "mixed"):
        found = gradient(given)
    for ours, theirs in zip(found, expected, strict=True):
        assert ours.dtype == dtype
        theirs = theirs.detach().numpy()
        error = TOLERANCES.get(way, 2e-5) * abs(theirs).max()
        np.testing.assert_allclose(ours.numpy().astype("f8"), theirs, 0, error)

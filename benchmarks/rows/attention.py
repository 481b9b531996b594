"""Attention: its time, and how its memory grows with the length."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import Any

import numpy as np

import vkt
from benchmarks.harness import NUMPY, VKT, Bench, Measurement, at_most, row
from benchmarks.job import Job
from vkt._kernels.launch.plan import watchers

HEADS, KEY_HEADS, SIZE, LENGTH = 9, 3, 64, 512
COMPOSED = "vkt, storing the scores"
TENTH = "a tenth of the length"

attention = partial(vkt.nn.scaled_dot_product_attention, enable_gqa=True)


def _inputs(queries: int, keys: int, dtype: str = "float32") -> list[np.ndarray]:
    rng = np.random.default_rng(0)
    shapes = (HEADS, queries, SIZE), (KEY_HEADS, keys, SIZE), (KEY_HEADS, keys, SIZE)
    return [rng.normal(size=shape).astype(dtype) for shape in shapes]


def _composed(query: Any, key: Any, value: Any, mask: Any) -> Any:
    """For NumPy's arrays and for tensors."""
    groups = query.reshape(KEY_HEADS, -1, *query.shape[1:])
    scores = np.where(mask, groups @ key[:, None].swapaxes(-1, -2) * SIZE**-0.5, -np.inf)
    weights = np.exp(scores - scores.max(-1, keepdims=True))
    return (weights / weights.sum(-1, keepdims=True) @ value[:, None]).reshape(query.shape)


def _agrees(result: Any, expected: Any) -> bool:
    return bool(np.allclose(np.asarray(result, "f4"), expected, rtol=0, atol=2e-3))


def _gradient(function: Callable[..., vkt.vTensor]) -> Callable[..., Any]:
    return vkt.grad(lambda *inputs: (function(*inputs) ** 2).sum(), (0, 1, 2))


def _race(bench: Bench, arrays: list[np.ndarray], mask: np.ndarray, causal: bool) -> Measurement:
    wide, tensors = [x.astype("f4") for x in arrays], [vkt.asarray(x) for x in (*arrays, mask)]
    expected, composed = _composed(*wide, mask), vkt.jit(_composed)
    ours = partial(attention, *tensors[: 3 if causal else 4], is_causal=causal)
    return bench.race(
        {
            VKT: bench.on_device(ours, expected, agrees=_agrees),
            COMPOSED: bench.on_device(lambda: composed(*tensors), expected, agrees=_agrees),
            NUMPY: Job(lambda: _composed(*wide, mask), expected, agrees=_agrees),
        }
    )


@row("causal attention, 512 tokens")
def attention_prompt(bench: Bench) -> Measurement:
    """Nine query heads and three key heads of 64 features, in float32."""
    return _race(bench, _inputs(LENGTH, LENGTH), np.tri(LENGTH, dtype=bool), causal=True)


@row("attention of one query, 512 of 2,048 keys")
def attention_decoding(bench: Bench) -> Measurement:
    """The same heads in float16, with a mask that hides the empty end of a cache."""
    return _race(bench, _inputs(1, 4 * LENGTH, "float16"), np.arange(4 * LENGTH) < LENGTH, False)


@row("gradients of causal attention, 512 tokens")
def attention_backward(bench: Bench) -> Measurement:
    """The forward and the backward pass, jitted, for the gradients of all three inputs."""
    tensors = [vkt.asarray(x) for x in _inputs(LENGTH, LENGTH)]
    mask = vkt.asarray(np.tri(LENGTH, dtype=bool))
    functions = {VKT: partial(attention, is_causal=True), COMPOSED: partial(_composed, mask=mask)}
    steps = {name: partial(vkt.jit(_gradient(f)), *tensors) for name, f in functions.items()}
    expected = np.concatenate([x.numpy() for x in steps[COMPOSED]()])
    options = {"read": lambda found: np.concatenate([x.numpy() for x in found]), "agrees": _agrees}
    return bench.race({name: bench.on_device(f, expected, **options) for name, f in steps.items()})


def _growth(bench: Bench, function: Callable[..., Any]) -> Measurement:
    """Measure the most that a call's tensors and inputs hold, at any of its launches."""

    def peak(length: int) -> list[float]:
        before, seen = bench.device.stats().bytes_in_use, []
        tensors = [vkt.asarray(x) for x in _inputs(length, length)]

        def watch(*_: object) -> Any:
            seen.append(bench.device.stats().bytes_in_use)
            return nullcontext()

        watchers.append(watch)
        try:
            function(*tensors)
        finally:
            watchers.remove(watch)
        bench.device.synchronize()
        return [max(seen) - before]

    return Measurement({TENTH: peak(LENGTH // 2), VKT: peak(5 * LENGTH)}, unit="B")


@row("attention's memory, 2,560 tokens", at_most(11, TENTH))
def attention_memory(bench: Bench) -> Measurement:
    """The peak of a causal call, with its inputs, against that at 256 tokens."""
    return _growth(bench, partial(attention, is_causal=True))


@row("attention's memory with gradients, 2,560 tokens", at_most(11, TENTH))
def attention_backward_memory(bench: Bench) -> Measurement:
    """The same for the forward and the backward pass."""
    return _growth(bench, _gradient(partial(attention, is_causal=True)))

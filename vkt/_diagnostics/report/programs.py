"""Whole programs, for `vkt report` and benchmarks/. `xp` is the array library.

The peers of the benchmark load this file without vkt, so it must import nothing of it.
"""

from __future__ import annotations

import math
from typing import Any

CHAIN, STENCIL_STEPS = 1000, 50
EPSILON, SOFTENING, TIME_STEP = 1e-5, 0.01, 0.1


def chain(xp: Any, total: Any, step: Any) -> Any:
    for _ in range(CHAIN):
        total = total + step
    return total


def gelu(xp: Any, x: Any) -> Any:
    return 0.5 * x * (1 + xp.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x)))


def softmax(xp: Any, x: Any) -> Any:
    powers = xp.exp(x - xp.amax(x, axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


def layer_norm(xp: Any, x: Any, weight: Any, bias: Any) -> Any:
    centred = x - x.mean(axis=-1, keepdims=True)
    variance = (centred * centred).mean(axis=-1, keepdims=True)
    return centred / xp.sqrt(variance + EPSILON) * weight + bias


def neighbours_mean(u: Any) -> Any:
    return 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])


def relax(u: Any) -> Any:
    """Jacobi's iteration in place, with the border held fixed."""
    for _ in range(STENCIL_STEPS):
        u[1:-1, 1:-1] = neighbours_mean(u)
    return u


def preprocess(xp: Any, image: Any, mean: Any, deviation: Any) -> Any:
    """Crop the middle square of a uint8 HWC picture, mirror and normalise it, and make it CHW."""
    side, left = image.shape[0], (image.shape[1] - image.shape[0]) // 2
    pixels = xp.to_float32(xp.flip(image[:, left : left + side], (1,)))
    return xp.dense(xp.moveaxis((pixels / 255 - mean) / deviation, -1, 0))


def nbody(xp: Any, position: Any, velocity: Any, mass: Any) -> list[Any]:
    """Return the positions and velocities after one step of softened gravity between all pairs."""
    offset = position[None, :, :] - position[:, None, :]
    squared = (offset * offset).sum(axis=-1) + SOFTENING
    pull = mass / (squared * xp.sqrt(squared))
    velocity = velocity + TIME_STEP * (offset * pull[:, :, None]).sum(axis=1)
    return [position + TIME_STEP * velocity, velocity]

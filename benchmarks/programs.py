"""Whole programs, each written once. `xp` is the array library: NumPy or vkt."""

import math
from typing import Any

import numpy as np

from benchmarks.inputs import CHAIN

Array = Any

EPSILON = 1e-5
STENCIL_STEPS = 50
CROP_TOP, CROP_LEFT, CROP_SIDE = 28, 448, 1024
SOFTENING, TIME_STEP = 0.01, 0.1


def chain(xp: Any, total: Array, step: Array) -> Array:
    for _ in range(CHAIN):
        total = total + step
    return total


def gelu(xp: Any, x: Array) -> Array:
    return 0.5 * x * (1 + xp.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x)))


def softmax(xp: Any, x: Array) -> Array:
    powers = xp.exp(x - x.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


def layer_norm(xp: Any, x: Array, weight: Array, bias: Array) -> Array:
    centred = x - x.mean(axis=-1, keepdims=True)
    variance = (centred * centred).mean(axis=-1, keepdims=True)
    return centred / xp.sqrt(variance + EPSILON) * weight + bias


def neighbours_mean(u: Array) -> Array:
    return 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])


def relax(u: Array) -> Array:
    """Jacobi's iteration in place, with the border held fixed."""
    for _ in range(STENCIL_STEPS):
        u[1:-1, 1:-1] = neighbours_mean(u)
    return u


def stencil(xp: Any, grid: Array) -> Array:
    return relax(grid.copy())


def crop(image: Array) -> Array:
    return image[CROP_TOP : CROP_TOP + CROP_SIDE, CROP_LEFT : CROP_LEFT + CROP_SIDE]


def preprocess(xp: Any, image: Array, mean: Array, deviation: Array) -> Array:
    """Crop and mirror a uint8 HWC picture, and normalise it into a dense float32 CHW one."""
    pixels = (crop(image)[:, ::-1].astype(xp.float32) / 255 - mean) / deviation
    planes = xp.moveaxis(pixels, -1, 0)
    return np.ascontiguousarray(planes) if xp is np else planes.contiguous()


def nbody(xp: Any, position: Array, velocity: Array, mass: Array) -> list[Array]:
    """The positions and velocities after one step of softened gravity between all pairs."""
    offset = position[None, :, :] - position[:, None, :]
    squared = (offset * offset).sum(axis=-1) + SOFTENING
    pull = mass / (squared * xp.sqrt(squared))
    velocity = velocity + TIME_STEP * (offset * pull[:, :, None]).sum(axis=1)
    return [position + TIME_STEP * velocity, velocity]

"""ResNet-18's weights, a picture and its logits. A peer's worker uses this too, so no vkt here."""

from functools import cache
from math import prod, sqrt
from types import SimpleNamespace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from examples import resnet


@cache
def weights() -> dict[str, np.ndarray]:
    """Random ones, which take as long as trained ones and need no download."""
    rng = np.random.default_rng(0)

    def drawn(name: str, shape: tuple[int, ...]) -> np.ndarray:
        values = 2 * rng.random(shape, np.float32) - 1
        if len(shape) > 1:
            return values * sqrt(4 / prod(shape[1:]))
        return values / 4 + name.endswith(("weight", "var"))

    return resnet.folded({name: drawn(name, shape) for name, shape in resnet.shapes().items()})


def picture() -> np.ndarray:
    return np.random.default_rng(1).standard_normal((1, 3, 224, 224), np.float32)


class _InAnyLayout(np.ndarray):
    def to(self, memory_layout: str) -> np.ndarray:
        return np.asarray(self)


def _windows(x: np.ndarray, side: int, stride: int, padding: int, value: float) -> np.ndarray:
    padded = np.pad(x, [(0, 0)] * 2 + [(padding, padding)] * 2, constant_values=value)
    return sliding_window_view(padded, (side, side), (2, 3))[:, :, ::stride, ::stride]


def _conv2d(
    x: np.ndarray, kernel: np.ndarray, bias: np.ndarray, stride: int, padding: int
) -> np.ndarray:
    windows = _windows(x, kernel.shape[-1], stride, padding, 0)
    return np.einsum("nchwij,ocij->nohw", windows, kernel, optimize=True) + bias[:, None, None]


def _max_pool2d(x: np.ndarray, side: int, stride: int, padding: int) -> np.ndarray:
    return _windows(x, side, stride, padding, -np.inf).max(axis=(4, 5)).view(_InAnyLayout)


_LAYERS = SimpleNamespace(
    conv2d=_conv2d,
    max_pool2d=_max_pool2d,
    relu=lambda x: np.maximum(x, 0),
    linear=lambda x, weight, bias: x @ weight.T + bias,
)


def expected() -> np.ndarray:
    return resnet.logits(_LAYERS, weights(), picture())


def agrees(logits: np.ndarray, wanted: np.ndarray) -> bool:
    """Half precision would be ten times as far off."""
    return (
        np.shape(logits) == wanted.shape and abs(logits - wanted).max() <= 1e-4 * abs(wanted).max()
    )

"""ResNet-18 for inference. `nn` is `vkt.nn`; the benchmark's peers bring their own."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

WIDTHS, CLASSES = (64, 128, 256, 512), 1000
STATISTICS, EPSILON = ("running_mean", "running_var", "weight", "bias"), 1e-5
# Of kernels and pictures. Channels that lie together are read several at a time.
LAYOUT = "channels_packed"


def logits(nn: Any, weights: dict[str, Any], pictures: Any) -> Any:
    """Score each class for normalised pictures of shape (N, 3, H, W), with `folded` weights."""

    def conv(x: Any, name: str, stride: int = 1) -> Any:
        kernel, bias = weights[f"{name}.weight"], weights[f"{name}.bias"]
        return nn.conv2d(x, kernel, bias, stride=stride, padding=kernel.shape[-1] // 2)

    def block(x: Any, name: str, stride: int) -> Any:
        shortcut = conv(x, f"{name}.downsample.0", stride) if stride > 1 else x
        x = nn.relu(conv(x, f"{name}.conv1", stride))
        return nn.relu(conv(x, f"{name}.conv2") + shortcut)

    x = nn.relu(conv(pictures, "conv1", stride=2))
    x = nn.max_pool2d(x, 3, stride=2, padding=1).to(memory_layout=LAYOUT)
    for stage in range(1, len(WIDTHS) + 1):
        x = block(x, f"layer{stage}.0", stride=min(stage, 2))
        x = block(x, f"layer{stage}.1", stride=1)
    return nn.linear(x.mean((2, 3)), weights["fc.weight"], weights["fc.bias"])


def folded(checkpoint: dict[str, Any]) -> dict[str, Any]:
    """Once trained, a batch norm only scales and shifts, which the convolution before it can do."""
    weights = {name: checkpoint[name] for name in ("fc.weight", "fc.bias")}
    for conv, norm, _ in convolutions():
        mean, variance, scale, shift = (checkpoint[f"{norm}.{name}"] for name in STATISTICS)
        factor = scale / (variance + EPSILON) ** 0.5
        weights[f"{conv}.weight"] = checkpoint[f"{conv}.weight"] * factor[:, None, None, None]
        weights[f"{conv}.bias"] = shift - mean * factor
    return weights


def convolutions() -> Iterator[tuple[str, str, tuple[int, ...]]]:
    """Each one's name, its batch norm's and its kernel's shape, as in timm and torchvision."""
    yield "conv1", "bn1", (WIDTHS[0], 3, 7, 7)
    for stage, (before, width) in enumerate(pairwise((WIDTHS[0], *WIDTHS)), 1):
        for name, inputs in (f"layer{stage}.0", before), (f"layer{stage}.1", width):
            yield f"{name}.conv1", f"{name}.bn1", (width, inputs, 3, 3)
            yield f"{name}.conv2", f"{name}.bn2", (width, width, 3, 3)
            if inputs != width:
                yield f"{name}.downsample.0", f"{name}.downsample.1", (width, inputs, 1, 1)


def shapes() -> dict[str, tuple[int, ...]]:
    """Of all that a checkpoint must hold, by name."""
    found = {"fc.weight": (CLASSES, WIDTHS[-1]), "fc.bias": (CLASSES,)}
    for conv, norm, shape in convolutions():
        found |= {f"{conv}.weight": shape} | {f"{norm}.{name}": shape[:1] for name in STATISTICS}
    return found

"""Train a small convolutional network on scikit-learn's handwritten digits, and plot its loss."""

import argparse
import math
import sys
import time
from pathlib import Path

import numpy as np

import vkt
from vkt import nn

BATCH = 64
RATE = 0.01  # at first; it then falls steadily to 0
# Each convolution's channels in and out, and whether pooling then halves the picture.
LAYERS = {"first": (1, 16, False), "second": (16, 32, True), "third": (32, 64, True)}

Tensors = dict[str, vkt.vTensor]


def new_network() -> tuple[Tensors, Tensors]:
    """The weights, which are learnt, and the running statistics of the batch norms."""
    weights, statistics = {}, {}
    for name, (inputs, outputs, _) in LAYERS.items():
        weights[name] = vkt.random.randn(outputs, inputs, 3, 3) * math.sqrt(2 / (9 * inputs))
        weights[f"{name} scale"], weights[f"{name} shift"] = vkt.ones(outputs), vkt.zeros(outputs)
        statistics[name] = vkt.stack([vkt.zeros(outputs), vkt.ones(outputs)])
    weights["last"], weights["last bias"] = vkt.zeros((10, outputs * 2 * 2)), vkt.zeros(10)
    return weights, statistics


def scores(weights: Tensors, statistics: Tensors, x: vkt.vTensor, training: bool) -> vkt.vTensor:
    """Ten scores for each image of a batch of shape (N, 1, 8, 8)."""
    for name, (_, _, pools) in LAYERS.items():
        mean, variance = statistics[name]
        scale, shift = weights[f"{name} scale"], weights[f"{name} shift"]
        x = nn.conv2d(x, weights[name], padding=1)
        x = nn.relu(nn.batch_norm(x, mean, variance, scale, shift, training))
        x = nn.max_pool2d(x, 2) if pools else x
    return nn.linear(x.reshape(len(x), -1), weights["last"], weights["last bias"])


def loss_of(
    weights: Tensors, statistics: Tensors, images: vkt.vTensor, labels: vkt.vTensor
) -> vkt.vTensor:
    found = scores(weights, statistics, images, training=True)
    return nn.cross_entropy(found, labels, label_smoothing=0.1)


def new_moments(weights: Tensors) -> Tensors:
    """Adam's running means of each weight's gradient and of its square."""
    return {name: vkt.zeros((2, *weight.shape)) for name, weight in weights.items()}


@vkt.jit
def train_step(
    weights: Tensors,
    statistics: Tensors,
    moments: Tensors,
    batch: tuple[vkt.vTensor, vkt.vTensor],
    rate: float,
    step: float,  # from 1. A float can change from call to call, where an int would trace again
) -> vkt.vTensor:
    """Take one step of Adam, in place, and return the loss before it."""
    loss, gradients = vkt.value_and_grad(loss_of)(weights, statistics, *batch)
    for name, weight in weights.items():
        mean, square = moments[name]
        mean += 0.1 * (gradients[name] - mean)
        square += 0.001 * (gradients[name] ** 2 - square)
        weight -= rate / (1 - 0.9**step) * mean / (vkt.sqrt(square / (1 - 0.999**step)) + 1e-8)
    return loss


def load_digits() -> list[vkt.vTensor]:
    """Images to train on, images to hold out, and the labels of each."""
    try:
        from sklearn import datasets, model_selection
    except ImportError:
        sys.exit("error: the digits come with scikit-learn: pip install scikit-learn")
    digits = datasets.load_digits()
    images, labels = (digits.images[:, None] / 16).astype(np.float32), digits.target
    parts = model_selection.train_test_split(
        images, labels, test_size=0.2, random_state=0, stratify=labels
    )
    return [vkt.asarray(part) for part in parts]


def plot(losses: list[np.ndarray], title: str, path: Path) -> None:
    from matplotlib.figure import Figure

    axes = Figure(layout="tight").subplots()
    axes.plot(np.arange(np.size(losses)) / len(losses[0]), np.ravel(losses))
    axes.set(xlabel="epoch", ylabel="cross-entropy of each batch", title=title)
    path.parent.mkdir(parents=True, exist_ok=True)
    axes.figure.savefig(path, format="png")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, default=8)
    parser.add_argument("--seed", type=int, default=0, help="of the weights and the batches")
    parser.add_argument("--output", type=Path, default=Path("out/train_digits.png"))
    arguments = parser.parse_args()
    if arguments.epochs < 1 or arguments.seed < 0:
        parser.error("--epochs must be at least 1, and --seed at least 0")

    vkt.random.seed(arguments.seed)
    images, held_out, labels, answers = load_digits()
    weights, statistics = new_network()
    moments = new_moments(weights)
    batches, step, losses = len(images) // BATCH, 0, []
    print(f"Training on {len(images):,} images, on {vkt.device().name}", flush=True)
    for epoch in range(1, arguments.epochs + 1):
        start, found = time.perf_counter(), []
        for chosen in vkt.random.permutation(len(images))[: batches * BATCH].reshape(-1, BATCH):
            rate, step = RATE * (1 - step / (arguments.epochs * batches)), step + 1
            batch = images[chosen], labels[chosen]
            found.append(train_step(weights, statistics, moments, batch, rate, float(step)))
        losses.append(vkt.stack(found).numpy())  # the epoch's one wait for the device
        seconds = time.perf_counter() - start
        print(f"epoch {epoch:2}  loss {losses[-1].mean():.4f}  {seconds:5.2f} s", flush=True)

    guesses = scores(weights, statistics, held_out, training=False).argmax(axis=1)
    right = int((guesses == answers).sum())
    verdict = f"{right / len(held_out):.1%} right: {right} of {len(held_out)} held-out images"
    print(verdict)
    plot(losses, verdict, arguments.output)
    print(f"Wrote {arguments.output}")


if __name__ == "__main__":
    try:
        main()
    except (vkt.Error, OSError) as error:
        sys.exit(f"error: {error}")

"""Training: the network of examples/train_digits.py, on random images."""

import numpy as np

import vkt
from benchmarks import soak
from benchmarks.harness import VKT, Bench, Measurement, at_most, row
from benchmarks.job import WrongResultError
from examples import train_digits as digits

FORWARD = "the forward pass"
EARLY = "after 100 steps"


def _start(size: int) -> tuple:
    """The first four arguments of `train_step`, with one batch of some size."""
    vkt.random.seed(0)
    weights, statistics = digits.new_network()
    batch = vkt.random.rand(size, 1, 8, 8), vkt.random.randint(10, size=size)
    return weights, statistics, digits.new_moments(weights), batch


@row("a training step", at_most(3.5, FORWARD))
def training_step(bench: Bench) -> Measurement:
    """The loss, its gradient and a step of Adam for 256 images, beside the loss alone. Both jitted.

    After a first step the rate is 0, which takes the same work and keeps the loss checkable.
    """
    weights, statistics, _, batch = state = _start(256)
    digits.train_step(*state, digits.RATE, 1.0)
    expected = digits.loss_of(weights, statistics, *batch).numpy()
    forward = vkt.jit(digits.loss_of)
    work = {
        VKT: lambda: digits.train_step(*state, 0.0, 2.0),
        FORWARD: lambda: forward(weights, statistics, *batch),
    }
    check = {"read": vkt.asnumpy, "agrees": lambda loss, wanted: np.isclose(loss, wanted, 1e-4)}
    return bench.race({name: bench.on_device(run, expected, **check) for name, run in work.items()})


def _memory_in_training(measure: str) -> Measurement:
    """One of the measures of `soak.Sample`, early and late in learning a batch by heart."""
    state, samples = _start(16), {}
    for step in range(1, 1001):
        loss = digits.train_step(*state, digits.RATE, float(step))
        if step in (100, 1000):
            if not loss.item() < 0.6:  # label smoothing keeps it above 0.5
                raise WrongResultError(f"the loss is still {loss.item():.3g} after {step} steps")
            samples[step] = getattr(soak.sample(), measure)
    return Measurement({VKT: [samples[1000]], EARLY: [samples[100]]}, unit="B")


@row("device memory over 1,000 training steps", at_most(1, EARLY))
def training_device_memory(bench: Bench) -> Measurement:
    """`bytes_reserved` after 1,000 jitted steps on 16 images, and after the first 100."""
    bench.device.empty_cache()
    return _memory_in_training("device_reserved")


@row("host memory over 1,000 training steps", at_most(1.02, EARLY))
def training_host_memory(bench: Bench) -> Measurement:
    """Resident bytes after 1,000 jitted steps on 16 images, and after the first 100."""
    return _memory_in_training("host_rss")

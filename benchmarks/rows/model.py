"""A real model: examples/gpt2.py, which is one piece of code for NumPy and for vkt."""

from dataclasses import replace

import numpy as np

import vkt
from benchmarks.harness import NUMPY, VKT, Bench, Measurement, row
from benchmarks.job import Job
from examples import checkpoints, gpt2

LENGTH, TOKENS = 128, 8


def _checkpoint() -> tuple[gpt2.Config, dict[str, np.ndarray], str]:
    """The model, and what the report must say if it is not the trained one."""
    try:
        folder = checkpoints.download(gpt2.DEFAULT)
        config = checkpoints.read_config(folder, gpt2.Config)
        return config, checkpoints.read_weights(np, folder, config), ""
    except (checkpoints.CheckpointError, ImportError) as error:
        config = gpt2.Config()
        remark = f", with random weights of the same shapes, for want of the model ({error})"
        return config, config.random_weights(np.random.default_rng(0)), remark


def _agrees(logits: np.ndarray, expected: np.ndarray) -> bool:
    return gpt2.difference(logits, expected) <= gpt2.TOLERANCE


@row("distilgpt2, a token")
def model(bench: Bench) -> Measurement:
    """Each of the last tokens of a text of 128, with a key-value cache, in float32 and jitted.

    A token is uploaded and its logits are downloaded. The remarks give tokens per second.
    """
    config, weights, remark = _checkpoint()
    text = np.random.default_rng(0).integers(config.vocab_size, size=LENGTH).tolist()
    start = LENGTH - TOKENS
    reference = gpt2.GPT2(np, config, weights, LENGTH)
    expected = np.stack([reference.read(text[: i + 1], 0) for i in range(start, LENGTH)])

    def job(model: gpt2.GPT2) -> Job:
        def run() -> list[np.ndarray]:
            return [model.read([text[i]], i) for i in range(start, LENGTH)]

        model.read(text[:start], 0)
        return Job(run, expected, read=np.stack, agrees=_agrees, per=TOKENS)

    tensors = {name: vkt.asarray(weight) for name, weight in weights.items()}
    measurement = bench.race(
        {
            VKT: job(gpt2.GPT2(vkt, config, tensors, LENGTH)),
            NUMPY: job(gpt2.GPT2(np, config, weights, LENGTH)),
        }
    )
    rates = {name: 1 / measurement.median(name) for name in measurement.samples}
    notes = {name: f"{rate:.1f} tokens per second{remark}" for name, rate in rates.items()}
    return replace(measurement, notes=notes)

"""A chat model: examples/llama.py, against llama.cpp on the same driver."""

import json
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import vkt
from benchmarks import llama_cpp
from benchmarks.harness import VKT, Bench, Measurement, faster, row
from benchmarks.job import Job
from examples import checkpoints, gpt2, llama

# llama.cpp rounds the part of its cache that it reads up to a multiple of this length.
LENGTH, PROMPT, TOKENS = 256, 64, 16


def _checkpoint() -> tuple[llama.Config, dict[str, vkt.vTensor], str]:
    """The model, and what the report must say if it is not the trained one."""
    try:
        folder = checkpoints.download(llama.DEFAULT)
        config = checkpoints.read_config(folder, llama.Config)
        return config, checkpoints.read_weights(vkt, folder, config, "float16"), ""
    except (checkpoints.CheckpointError, ImportError) as error:
        config, rng = llama.Config(), vkt.random.default_rng(0)
        weights = {
            name: (rng.standard_normal(shape) / shape[-1] ** 0.5).astype("float16")
            for name, shape in config.shapes().items()
        }
        return config, weights, f", with random weights, for want of the model ({error})"


def _agrees(logits: np.ndarray, expected: np.ndarray) -> bool:
    return gpt2.difference(logits, expected) <= gpt2.TOLERANCE


def _race(bench: Bench, generated: int) -> Measurement:
    """Tokens read one by one are checked against the same read in chunks, and the reverse."""
    config, weights, remark = _checkpoint()
    model = llama.Llama(config, weights, LENGTH)
    text = np.random.default_rng(0).integers(config.vocab_size, size=PROMPT + generated).tolist()

    def in_chunks() -> np.ndarray:
        return model.read(text, 0)

    def one_by_one() -> np.ndarray:
        return [model.read([text[i]], i) for i in range(len(text) - TOKENS, len(text))][-1]

    whole = in_chunks()
    job = (
        Job(one_by_one, whole, per=TOKENS)
        if generated
        else Job(in_chunks, one_by_one(), per=PROMPT)
    )
    contenders = {VKT: replace(job, agrees=_agrees)}
    with TemporaryDirectory() as folder:
        if prefix := llama_cpp.prefix():
            path = Path(folder, "model.npz")
            arrays = {name: weight.numpy() for name, weight in weights.items()}
            np.savez(path, config=json.dumps(config._asdict()), **arrays)
            peer = llama_cpp.LlamaBench(prefix, path, bench.device.name, PROMPT, generated)
            contenders[llama_cpp.NAME] = peer
        # Each of llama.cpp's samples loads the model again.
        measurement = replace(bench, repeats=min(bench.repeats, 3)).race(contenders)
    notes = {
        name: f"{1 / measurement.median(name):.1f} tokens per second"
        for name in measurement.samples
    }
    return replace(measurement, notes=notes | {VKT: notes[VKT] + remark})


@row("SmolLM2-135M, a token", faster(2, llama_cpp.NAME))
def chat_token(bench: Bench) -> Measurement:
    """Each of 16 tokens after a prompt of 64, with float16 weights and a cache for 256.

    A token is uploaded and its logits are downloaded. llama.cpp's time is llama-bench's, with
    every layer on the same Vulkan device.
    """
    return _race(bench, TOKENS)


@row("SmolLM2-135M, a token of a prompt", faster(3, llama_cpp.NAME))
def chat_prompt(bench: Bench) -> Measurement:
    """A prompt of 64 tokens, with float16 weights, divided by their number."""
    return _race(bench, 0)

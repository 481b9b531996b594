"""examples/chat.py and its model, on a tiny random checkpoint. Nothing is downloaded."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import FULL_SWEEP, run
from safetensors.numpy import save_file
from torch.nn import functional

import vkt
from examples import checkpoints, llama

SCRIPT = Path(llama.__file__).with_name("chat.py")
CONFIG = llama.Config(258, 256, 16, 24, 4, 2, 2)
START, END = 256, 257


@pytest.fixture
def weights():
    rng = np.random.default_rng(0)
    return {
        name: (rng.normal(size=shape) / np.prod(shape[1:]) ** 0.5).astype("f2")
        for name, shape in CONFIG.shapes().items()
    }


@pytest.fixture
def folder(weights, tmp_path):
    """The tokenizer has a token for each byte, and the two that mark a turn."""
    save_file(weights, tmp_path / "model.safetensors")
    (tmp_path / "config.json").write_text(json.dumps(CONFIG._asdict()))
    printable = [*range(33, 127), *range(161, 173), *range(174, 256)]
    others = [byte for byte in range(256) if byte not in printable]
    vocab = {chr(b): b for b in printable} | {chr(256 + i): b for i, b in enumerate(others)}
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    marks = {START: "<|im_start|>", END: "<|im_end|>"}
    bytewise = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True}
    tokenizer = {
        "version": "1.0",
        "pre_tokenizer": bytewise,
        "decoder": bytewise,
        "model": {"type": "BPE", "vocab": vocab, "merges": []},
        "added_tokens": [{"id": k, "content": marks[k], "special": True, **flags} for k in marks],
    }
    (tmp_path / "tokenizer.json").write_text(json.dumps(tokenizer))
    return tmp_path


def torch_logits(weights, tokens):
    """At every position, in float64, with no cache, and with the rotation in complex numbers."""
    w = {name[6:-7]: torch.tensor(weight).double() for name, weight in weights.items()}
    half = CONFIG.head_size // 2
    angles = torch.arange(len(tokens))[:, None] * CONFIG.rope_theta ** -(torch.arange(half) / half)

    def norm(name, x):
        return functional.rms_norm(x, w[name].shape, w[name], CONFIG.rms_norm_eps)

    def rotated(x):
        turned = torch.complex(*x.chunk(2, -1)) * torch.exp(1j * angles)
        return torch.cat([turned.real, turned.imag], -1)

    x = w["embed_tokens"][tokens]
    for layer in (f"layers.{i}" for i in range(CONFIG.num_hidden_layers)):
        y = norm(f"{layer}.input_layernorm", x)
        q, k, v = (
            (y @ w[f"{layer}.self_attn.{n}_proj"].T).unflatten(1, (-1, 2 * half)).transpose(0, 1)
            for n in "qkv"
        )
        y = functional.scaled_dot_product_attention(
            rotated(q), rotated(k), v, is_causal=True, enable_gqa=True
        )
        x = x + y.transpose(0, 1).flatten(1) @ w[f"{layer}.self_attn.o_proj"].T
        y = norm(f"{layer}.post_attention_layernorm", x)
        y = functional.silu(y @ w[f"{layer}.mlp.gate_proj"].T) * (y @ w[f"{layer}.mlp.up_proj"].T)
        x = x + y @ w[f"{layer}.mlp.down_proj"].T
    return (norm("norm", x) @ w["embed_tokens"].T).numpy()


def test_one_trace_for_tokens_and_one_for_chunks_give_pytorchs_logits(rng, weights, folder):
    tokens, traces = rng.integers(CONFIG.vocab_size, size=48).tolist(), []

    class Traced(llama.Llama):
        def forward(self, tokens, positions):
            traces.append(len(tokens))
            return super().forward(tokens, positions)

    config = checkpoints.read_config(folder, llama.Config)
    model = Traced(config, checkpoints.read_weights(vkt, folder, config, "float16"), len(tokens))
    expected = torch_logits(weights, tokens)
    for start, end in (0, 41), (41, 42), (42, 43), (43, 44), (44, 48):
        logits = model.read(tokens[start:end], start)
        np.testing.assert_allclose(logits, expected[end - 1], rtol=0, atol=1e-4)
    assert traces == [llama.CHUNK, 1]


@pytest.mark.skipif(not FULL_SWEEP, reason="it compiles the model's shaders again")
def test_a_chat_remembers_its_turns_until_the_context_is_full(weights, folder):
    def reply(history, question):
        history += [START, *b"user\n", *question, END, *b"\n", START, *b"assistant\n"]
        for _ in range(5):
            history.append(int(torch_logits(weights, history)[-1].argmax()))
        text = bytes(history[-5:]).decode(errors="replace").rstrip("\ufffd")
        history += [END, *b"\n"]
        return text + "\n"

    opening = [START, *b"system\nHi", END, *b"\n"]
    history = opening.copy()
    expected = reply(history, b"one") + reply(history, b"two") + reply(opening, b"three")
    options = "--system Hi --context 90 --tokens 5 --temperature 0".split()  # noqa: SIM905
    result = subprocess.run(
        [sys.executable, SCRIPT, "--folder", folder, *options],
        input=b"one\n\n" + b"x" * 90 + b"\ntwo\nthree\n",
        capture_output=True,
        check=True,
    )
    assert result.stdout.decode() == expected
    assert b"takes 121 tokens" in result.stderr
    assert result.stderr.count(b"starts afresh") == 1


def test_too_long_a_prompt_is_an_error(folder):
    result = run(sys.executable, SCRIPT, "x" * 30, "--folder", folder, "--context", 99)
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.endswith("tokens, and --context is 99\n")

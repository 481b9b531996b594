"""examples/generate_text.py from end to end, on a tiny random model. Nothing is downloaded."""

import json
import re
import shutil
import sys

import numpy as np
import pytest
from helpers import run
from tiny_gpt2 import CONFIG, SCRIPT, write_checkpoint

from examples import checkpoints, gpt2


@pytest.fixture
def folder(tmp_path):
    """The tokenizer has a token for each byte, so that characters span tokens."""
    write_checkpoint(tmp_path)
    printable = [*range(33, 127), *range(161, 173), *range(174, 256)]
    others = [byte for byte in range(256) if byte not in printable]
    vocab = {chr(b): b for b in printable} | {chr(256 + i): b for i, b in enumerate(others)}
    bytewise = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True}
    model = {"type": "BPE", "vocab": {**vocab, "<|endoftext|>": 256}, "merges": []}
    tokenizer = {"version": "1.0", "pre_tokenizer": bytewise, "decoder": bytewise, "model": model}
    (tmp_path / "tokenizer.json").write_text(json.dumps({**tokenizer, "added_tokens": []}))
    return tmp_path


def test_it_streams_the_likeliest_tokens_and_gives_both_rates(folder):
    tokens = list(b"Hello")
    model = gpt2.GPT2(np, CONFIG, checkpoints.read_weights(np, folder, CONFIG), CONFIG.n_positions)
    while len(tokens) < CONFIG.n_positions:
        tokens.append(int(model.read(tokens, 0).argmax()))
    options = "--folder", folder, "--tokens", 27, "--temperature", 0
    result = run(sys.executable, SCRIPT, "Hello", *options)
    assert (result.returncode, result.stderr) == (0, "")
    text, report = result.stdout.split("\n\nvkt ")
    assert text == bytes(tokens).decode(errors="replace").rstrip("\ufffd")
    assert len(re.findall(r"[\d.]+ tokens per second", report)) == 2
    assert "The logits agree" in report


def test_wrong_logits_are_an_error(folder):
    copy = shutil.copytree(SCRIPT.parent, folder / "examples")
    source = (copy / "gpt2.py").read_text()
    (copy / "gpt2.py").write_text(source.replace("0.044715", "(0.044715 + (self.xp is np))"))
    result = run(sys.executable, copy / SCRIPT.name, "Hello", "--folder", folder, "--tokens", 27)
    assert result.returncode == 1
    assert "differ from NumPy's" in result.stderr


def test_too_long_a_prompt_is_an_error(folder):
    result = run(sys.executable, SCRIPT, "x" * 30, "--folder", folder, "--tokens", 3)
    assert result.returncode == 1
    assert result.stderr.startswith("error: the prompt's 30 tokens and 3 new ones are more than")


def test_no_network_is_an_error(tmp_path):
    env = {"HF_HUB_OFFLINE": 1, "HF_HOME": tmp_path, "HF_HUB_CACHE": tmp_path}
    result = run(sys.executable, SCRIPT, env=env)
    assert result.returncode == 1
    assert result.stderr.startswith("error: cannot download distilbert/distilgpt2: ")

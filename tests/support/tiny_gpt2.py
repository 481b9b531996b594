"""A tiny random GPT-2 checkpoint, for the tests of examples/gpt2.py."""

import json
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

from examples import gpt2

SCRIPT = Path(gpt2.__file__).with_name("generate_text.py")

CONFIG = gpt2.Config(vocab_size=257, n_positions=32, n_embd=24, n_head=3, n_layer=2)


def write_checkpoint(folder):
    """Its tokenizer.json is empty. Gives the weights."""
    weights = CONFIG.random_weights(np.random.default_rng(0))
    named = {f"transformer.{name}": weight for name, weight in weights.items()}
    save_file(named, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps(CONFIG._asdict()))
    (folder / "tokenizer.json").touch()
    return weights

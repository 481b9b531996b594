"""examples/gpt2.py on a tiny random model, read from a safetensors file."""

import json
import sys

import numpy as np
import pytest
from helpers import run
from tiny_gpt2 import CONFIG, SCRIPT, write_checkpoint

import vkt
from examples import checkpoints, gpt2


def without_cache(weights, tokens):
    """The logits at every position, in float64, a head at a time."""
    w = {name: weight.astype(np.float64) for name, weight in weights.items()}

    def linear(name, x):
        return x @ w[f"{name}.weight"] + w[f"{name}.bias"]

    def norm(name, x):
        x = (x - x.mean(1)[:, None]) / np.sqrt(x.var(1)[:, None] + CONFIG.layer_norm_epsilon)
        return x * w[f"{name}.weight"] + w[f"{name}.bias"]

    def attend(q, k, v):
        e = np.tril(np.exp(q @ k.T / np.sqrt(q.shape[1])))
        return e @ v / e.sum(1)[:, None]

    x, n = w["wte.weight"][tokens] + w["wpe.weight"][: len(tokens)], CONFIG.n_head
    for i in range(CONFIG.n_layer):
        parts = np.hsplit(linear(f"h.{i}.attn.c_attn", norm(f"h.{i}.ln_1", x)), 3 * n)
        x += linear(f"h.{i}.attn.c_proj", np.hstack([attend(*parts[h::n]) for h in range(n)]))
        y = linear(f"h.{i}.mlp.c_fc", norm(f"h.{i}.ln_2", x))
        y /= 1 + np.exp(-np.sqrt(8 / np.pi) * (y + 0.044715 * y**3))
        x += linear(f"h.{i}.mlp.c_proj", y)
    return norm("ln_f", x) @ w["wte.weight"].T


def test_one_trace_for_all_tokens_gives_numpys_logits(rng, tmp_path):
    weights, traces = write_checkpoint(tmp_path), []
    tokens = rng.integers(CONFIG.vocab_size, size=CONFIG.n_positions).tolist()

    class Traced(gpt2.GPT2):
        def forward(self, tokens, position):
            traces.append(len(tokens))
            return super().forward(tokens, position)

    def logits(kind, xp, prompt):
        config = checkpoints.read_config(tmp_path, gpt2.Config)
        model = kind(xp, config, checkpoints.read_weights(xp, tmp_path, config), len(tokens))
        return np.stack(list(model.replay(tokens, prompt)))

    # A longer prompt on the device takes many more shaders, so the script's test has that.
    ours, numpys = logits(Traced, vkt, 1)[4:], logits(gpt2.GPT2, np, 5)
    assert traces == [1]
    assert ours.dtype == numpys.dtype == np.float32
    for expected in numpys, without_cache(weights, tokens)[4:]:
        np.testing.assert_allclose(ours, expected, rtol=0, atol=1e-5 * np.abs(expected).max())


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("config.json", "[1", r"cannot read .*config\.json"),
        ("config.json", '{"model_type": "bert"}', "model_type bert, not gpt2"),
        ("config.json", '{"n_head": 3}', "lacks vocab_size"),
        ("config.json", json.dumps(CONFIG._replace(n_layer=3)._asdict()), r"no h\.2\.ln_1"),
        ("config.json", json.dumps(CONFIG._replace(n_embd=6)._asdict()), r"shape \(257, 6\)"),
        ("model.safetensors", "cut short", r"cannot read .*model\.safetensors"),
    ],
    ids=["not JSON", "other model", "no sizes", "more layers", "other width", "bad weights"],
)
def test_a_bad_checkpoint_is_named(file, content, message, tmp_path):
    write_checkpoint(tmp_path)
    (tmp_path / file).write_text(content)
    with pytest.raises(checkpoints.CheckpointError, match=message):
        checkpoints.read_weights(vkt, tmp_path, checkpoints.read_config(tmp_path, gpt2.Config))


def test_the_script_names_bad_arguments(tmp_path):
    for arguments, message in (
        (["", "--folder", tmp_path], "the prompt is empty"),
        (["--folder", tmp_path / "absent"], "absent is not a folder"),
        (["--folder", tmp_path], "lacks config.json, tokenizer.json, model.safetensors"),
    ):
        result = run(sys.executable, SCRIPT, *arguments)
        assert result.returncode != 0
        assert result.stderr.endswith(f"{message}\n")
        assert "Traceback" not in result.stderr

"""GPT-2 with a key-value cache: one piece of code, which runs on NumPy and on vkt."""

import math
from collections.abc import Iterator, Sequence
from types import ModuleType
from typing import NamedTuple

import numpy as np

import vkt

Array = np.ndarray | vkt.vTensor

DEFAULT = "distilbert/distilgpt2"
TOLERANCE = 1e-4  # of the largest logit, since the two libraries add in different orders


class Config(NamedTuple):
    """A model's sizes, as its config.json names them. The defaults are distilgpt2's."""

    vocab_size: int = 50257
    n_positions: int = 1024
    n_embd: int = 768
    n_head: int = 12
    n_layer: int = 6
    layer_norm_epsilon: float = 1e-5

    REQUIRED = (
        ("model_type", "gpt2"),
        ("activation_function", "gelu_new"),
        ("scale_attn_weights", True),
        ("scale_attn_by_inverse_layer_idx", False),
        ("tie_word_embeddings", True),
    )

    def shapes(self) -> dict[str, tuple[int, ...]]:
        """Of every weight, by name. A linear layer's is (inputs, outputs)."""
        width = self.n_embd
        block = {
            "ln_1": (width,),
            "attn.c_attn": (width, 3 * width),
            "attn.c_proj": (width, width),
            "ln_2": (width,),
            "mlp.c_fc": (width, 4 * width),
            "mlp.c_proj": (4 * width, width),
        }
        layers = {f"h.{i}.{name}": block[name] for i in range(self.n_layer) for name in block}
        shapes = {"wte.weight": (self.vocab_size, width), "wpe.weight": (self.n_positions, width)}
        for name, shape in {**layers, "ln_f": (width,)}.items():
            shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[-1:]}
        return shapes

    def random_weights(self, rng: np.random.Generator) -> dict[str, np.ndarray]:
        """An untrained model's, which write nonsense at the same speed."""
        return {
            name: rng.standard_normal(shape, np.float32) / math.sqrt(math.prod(shape[:-1]))
            for name, shape in self.shapes().items()
        }


class GPT2:
    """A model of `xp`'s arrays, with room for a text of `length` tokens."""

    def __init__(
        self, xp: ModuleType, config: Config, weights: dict[str, Array], length: int
    ) -> None:
        self.xp, self.config, self.weights, self.length = xp, config, weights, length
        shape = config.n_head, length, config.n_embd // config.n_head
        self.keys = [xp.zeros(shape, dtype=xp.float32) for _ in range(config.n_layer)]
        self.values = [xp.zeros(shape, dtype=xp.float32) for _ in range(config.n_layer)]
        self.step = vkt.jit(self.forward) if xp is vkt else self.forward

    def read(self, tokens: Sequence[int], position: int) -> np.ndarray:
        """Take in the tokens from `position` on, and give the logits of the one that follows."""
        # jit would trace again for each value of an int. A 0-d tensor is data, like the tokens.
        return np.asarray(self.step(self.xp.asarray(tokens), self.xp.asarray(position)))

    def replay(self, tokens: Sequence[int], prompt: int) -> Iterator[np.ndarray]:
        """The logits after the first `prompt` tokens, and after each later one."""
        yield self.read(tokens[:prompt], 0)
        for position in range(prompt, len(tokens)):
            yield self.read([tokens[position]], position)

    def forward(self, tokens: Array, position: Array) -> Array:
        positions = position + self.xp.arange(len(tokens))
        x = self.weights["wte.weight"][tokens] + self.weights["wpe.weight"][positions]
        for i in range(self.config.n_layer):
            x = x + self.attention(i, self.norm(f"h.{i}.ln_1", x), positions)
            hidden = self.linear(f"h.{i}.mlp.c_fc", self.norm(f"h.{i}.ln_2", x))
            x = x + self.linear(f"h.{i}.mlp.c_proj", self.gelu(hidden))
        return self.weights["wte.weight"] @ self.norm("ln_f", x[-1])

    def attention(self, i: int, x: Array, positions: Array) -> Array:
        xp, keys, values = self.xp, self.keys[i], self.values[i]
        heads, length, width = keys.shape
        qkv = self.linear(f"h.{i}.attn.c_attn", x).reshape(-1, 3, heads, width)
        q, k, v = qkv.transpose(1, 2, 0, 3)
        keys[:, positions] = k
        values[:, positions] = v
        # Masking the future, rather than slicing it off, keeps every shape the same.
        scores = q @ keys.swapaxes(1, 2) / math.sqrt(width)
        scores = xp.where(xp.arange(length) <= positions[:, None], scores, -math.inf)
        e = xp.exp(scores - scores.max(axis=-1, keepdims=True))
        mixed = e / e.sum(axis=-1, keepdims=True) @ values
        return self.linear(f"h.{i}.attn.c_proj", mixed.swapaxes(0, 1).reshape(x.shape))

    def linear(self, name: str, x: Array) -> Array:
        return x @ self.weights[f"{name}.weight"] + self.weights[f"{name}.bias"]

    def norm(self, name: str, x: Array) -> Array:
        x = x - x.mean(axis=-1, keepdims=True)
        x = x / self.xp.sqrt((x * x).mean(axis=-1, keepdims=True) + self.config.layer_norm_epsilon)
        return x * self.weights[f"{name}.weight"] + self.weights[f"{name}.bias"]

    def gelu(self, x: Array) -> Array:
        return 0.5 * x * (1 + self.xp.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x)))


def difference(logits: np.ndarray, expected: np.ndarray) -> float:
    """The largest, as a share of the largest logit."""
    return float(np.abs(logits - expected).max() / np.abs(expected).max())

"""A model of Llama's design, such as SmolLM2, with a key-value cache."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

import vkt
from vkt import nn, vTensor

DEFAULT = "HuggingFaceTB/SmolLM2-135M-Instruct"
CHUNK = 64  # tokens of a prompt that are read at a time


class Config(NamedTuple):
    """A model's sizes, as its config.json names them. The defaults are SmolLM2-135M's."""

    vocab_size: int = 49152
    max_position_embeddings: int = 8192
    hidden_size: int = 576
    intermediate_size: int = 1536
    num_attention_heads: int = 9
    num_key_value_heads: int = 3
    num_hidden_layers: int = 30
    rms_norm_eps: float = 1e-5
    rope_theta: float = 100000

    REQUIRED = (
        ("model_type", "llama"),
        ("hidden_act", "silu"),
        ("attention_bias", False),
        ("mlp_bias", False),
        ("rope_interleaved", False),
        ("rope_scaling", None),
        ("tie_word_embeddings", True),
    )

    @property
    def head_size(self) -> int:
        return self.hidden_size // self.num_attention_heads

    def shapes(self) -> dict[str, tuple[int, ...]]:
        """Of every weight, by name. A linear layer's is (outputs, inputs)."""
        width, inner = self.hidden_size, self.intermediate_size
        block = {
            "input_layernorm": (width,),
            "self_attn.q_proj": (width, width),
            "self_attn.k_proj": (self.num_key_value_heads * self.head_size, width),
            "self_attn.v_proj": (self.num_key_value_heads * self.head_size, width),
            "self_attn.o_proj": (width, width),
            "post_attention_layernorm": (width,),
            "mlp.gate_proj": (inner, width),
            "mlp.up_proj": (inner, width),
            "mlp.down_proj": (width, inner),
        }
        shapes = {"embed_tokens": (self.vocab_size, width), "norm": (width,)}
        for i in range(self.num_hidden_layers):
            shapes |= {f"layers.{i}.{name}": shape for name, shape in block.items()}
        return {f"model.{name}.weight": shape for name, shape in shapes.items()}


class Llama:
    """A model with room for `length` tokens. Weights may be half floats; all else is float32."""

    def __init__(self, config: Config, weights: dict[str, vTensor], length: int) -> None:
        self.config, self.weights, self.length = config, weights, length
        shape = config.num_key_value_heads, length, config.head_size
        self.keys = [vkt.zeros(shape, "float32") for _ in range(config.num_hidden_layers)]
        self.values = [vkt.zeros(shape, "float32") for _ in range(config.num_hidden_layers)]
        rates = config.rope_theta ** -(np.arange(0, config.head_size, 2) / config.head_size)
        self.rates = vkt.asarray([-rates, rates], dtype="float32")  # a sign for each half of a head
        self.step = vkt.jit(self.forward)

    def read(self, tokens: Sequence[int], position: int) -> np.ndarray:
        """Take in the tokens from `position` on, and give the logits of the one that follows."""
        # Positions are data, so there is one trace for a token and one for a chunk.
        size = 1 if len(tokens) == 1 else CHUNK
        for start in range(0, len(tokens), size):
            chunk = np.minimum(np.arange(start, start + size), len(tokens) - 1)  # repeats the last
            logits = self.step(vkt.asarray(np.take(tokens, chunk)), vkt.asarray(position + chunk))
        return logits.numpy()

    def forward(self, tokens: vTensor, positions: vTensor) -> vTensor:
        angles = positions.astype("float32")[:, None, None] * self.rates
        rotation = vkt.cos(angles), vkt.sin(angles)
        # Masking the future, rather than slicing it off, keeps every shape the same.
        mask = vkt.arange(self.length) <= positions[:, None]
        x = nn.embedding(tokens, self.weights["model.embed_tokens.weight"]).astype("float32")
        for i in range(self.config.num_hidden_layers):
            y = self.norm(f"layers.{i}.input_layernorm", x)
            q, k, v = (self.heads(f"layers.{i}.self_attn.{n}_proj", y) for n in "qkv")
            self.keys[i][:, positions] = rotated(k, *rotation)
            self.values[i][:, positions] = v
            y = nn.scaled_dot_product_attention(
                rotated(q, *rotation), self.keys[i], self.values[i], mask, enable_gqa=True
            )
            x = x + self.linear(f"layers.{i}.self_attn.o_proj", y.swapaxes(0, 1).reshape(x.shape))

            y = self.norm(f"layers.{i}.post_attention_layernorm", x)
            gate, up = (self.linear(f"layers.{i}.mlp.{n}_proj", y) for n in ("gate", "up"))
            x = x + self.linear(f"layers.{i}.mlp.down_proj", nn.silu(gate) * up)
        return self.linear("embed_tokens", self.norm("norm", x[-1]))

    def heads(self, name: str, x: vTensor) -> vTensor:
        return self.linear(name, x).reshape(len(x), -1, self.config.head_size).swapaxes(0, 1)

    def linear(self, name: str, x: vTensor) -> vTensor:
        return nn.linear(x, self.weights[f"model.{name}.weight"])

    def norm(self, name: str, x: vTensor) -> vTensor:
        weight = self.weights[f"model.{name}.weight"]
        return nn.rms_norm(x, weight.shape, weight, self.config.rms_norm_eps)


def rotated(x: vTensor, cos: vTensor, sin: vTensor) -> vTensor:
    """Rotary position embedding: turn each pair of a head's two halves by an angle of its own."""
    halves = x.reshape(*x.shape[:-1], 2, -1)
    return (halves * cos + halves[..., ::-1, :] * sin).reshape(x.shape)

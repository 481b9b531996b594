"""llama.cpp's Vulkan back end as a peer. tools/setup_llama_cpp.sh installs it.

This file also runs as a script in the peer's Python, which has `gguf` and no vkt, to write a model.
"""

import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.client import ROOT, WorkerError

NAME = "llama.cpp"
_TIMEOUT = 300  # seconds for one run, which loads the model and may compile shaders
# lavapipe emulates matrix units and half floats, and llama.cpp reads a prompt 7× as fast without.
_ON_A_CPU = {"GGML_VK_DISABLE_COOPMAT": "1", "GGML_VK_DISABLE_F16": "1"}
_TENSORS = {
    "model.": "",
    "layers": "blk",
    "embed_tokens": "token_embd",
    "input_layernorm": "attn_norm",
    "post_attention_layernorm": "ffn_norm",
    "self_attn.o_proj": "attn_output",
    r"self_attn.(\w)_proj": r"attn_\1",
    r"mlp.(\w+)_proj": r"ffn_\1",
    "^norm": "output_norm",
}


def prefix() -> Path | None:
    """Where it is installed, if it is."""
    return Path(path) if (path := os.environ.get("VKT_BENCH_LLAMA_CPP")) else None


def _run(command: list, **variables: str) -> subprocess.CompletedProcess:
    options = {"cwd": ROOT, "env": os.environ | variables, "timeout": _TIMEOUT}
    try:
        done = subprocess.run([*map(str, command)], capture_output=True, text=True, **options)  # noqa: PLW1510
    except subprocess.TimeoutExpired:
        raise WorkerError("timed out", f"{command[0]} took over {_TIMEOUT} s") from None
    except OSError as error:
        raise WorkerError("missing", f"cannot start {command[0]}: {error.strerror}") from None
    if done.returncode:
        raise WorkerError("failed", done.stderr.strip().rpartition("\n")[2])
    return done


@dataclass
class LlamaBench:
    """A contender that is one run of llama-bench, after its own warm-up. It times random tokens."""

    prefix: Path
    model: Path  # an .npz of a config and its weights, beside which the GGUF file is written
    device_name: str
    prompt: int = 0  # tokens, which are timed unless there are any `generated`
    generated: int = 0
    note: str = ""
    _index: int | None = None

    def check(self) -> None:
        if self._index is None:
            _run([self.prefix / "venv/bin/python", "-m", __name__, self.model])
            self._index = self._find_device()

    def _find_device(self) -> int:
        """It takes a CPU device only when it is given that by its index in Vulkan's list."""
        for index in range(8):
            listed = self._bench("--list-devices", index=index).stdout
            if re.search(rf"Vulkan0: {re.escape(self.device_name)}", listed):
                return index
        raise WorkerError("missing", f"it does not find {self.device_name}")

    def _bench(self, *options: object, index: int | None) -> subprocess.CompletedProcess:
        command = [self.prefix / "bin/llama-bench", *options]
        variables = _ON_A_CPU if "llvmpipe" in self.device_name else {}
        return _run(command, GGML_VK_VISIBLE_DEVICES=str(index), **variables)

    def sample(self) -> float:
        work = ["-p", self.prompt, "-n", 0]
        if self.generated:
            work = ["-p", 0, "-d", self.prompt, "-n", self.generated]
        options = "-m", self.model.with_suffix(".gguf"), "-dev", "Vulkan0", "-ngl", 999, "-r", 1
        done = self._bench(*options, *work, "-fa", 1, "-o", "json", "-v", index=self._index)
        if not re.search(r"offloaded (\d+)/\1 layers to GPU", done.stderr):
            raise WorkerError("wrong", "it did not put every layer on the device")
        [result] = json.loads(done.stdout)
        return 1 / result["avg_ts"]


def write_gguf(source: Path) -> None:
    """In float16, with no tokenizer, which llama-bench does not use."""
    import gguf

    weights = dict(np.load(source))
    config = json.loads(weights.pop("config").item())
    writer = gguf.GGUFWriter(source.with_suffix(".gguf"), "llama")
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_F16)
    writer.add_tokenizer_model("none")
    half = config["hidden_size"] // config["num_attention_heads"] // 2
    for name, weight in weights.items():
        theirs, values = name, weight
        for pattern, replacement in _TENSORS.items():
            theirs = re.sub(pattern, replacement, theirs)
        if re.search(r"attn_[qk]\.", theirs):  # its rotation pairs neighbours, not halves
            values = (
                weight.reshape(-1, 2, half, weight.shape[1]).swapaxes(1, 2).reshape(weight.shape)
            )
        writer.add_tensor(theirs, values.astype("f2" if values.ndim == 2 else "f4"))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    write_gguf(Path(sys.argv[1]))

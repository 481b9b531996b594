"""A model's files, as Hugging Face's hub has them: sizes, tokenizer and weights."""

import json
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

import vkt

CONFIG, TOKENIZER, WEIGHTS = FILES = "config.json", "tokenizer.json", "model.safetensors"


class CheckpointError(Exception):
    """The model cannot be had, or is not one that the example runs."""


def download(name: str, files: Sequence[str] = FILES) -> Path:
    """The folder of a model of the hub, which is fetched the first time."""
    from huggingface_hub import hf_hub_download  # a folder needs none of it

    try:
        paths = [Path(hf_hub_download(name, file)) for file in files]
    except Exception as error:  # the classes depend on the version, and on its HTTP library
        reason = str(error).partition("\n")[0]
        raise CheckpointError(f"cannot download {name}: {reason}") from None
    return paths[0].parent


def read_config(folder: Path, kind: Any) -> Any:
    """Fill a named tuple. Its `REQUIRED` rules out variants that would give wrong text."""
    if not folder.is_dir():
        raise CheckpointError(f"{folder} is not a folder")
    if missing := [file for file in FILES if not (folder / file).is_file()]:
        raise CheckpointError(f"{folder} lacks {', '.join(missing)}")
    try:
        settings = dict(json.loads((folder / CONFIG).read_bytes()))
    except (OSError, TypeError, ValueError) as error:
        raise CheckpointError(f"cannot read {folder / CONFIG}: {error}") from None
    for key, value in kind.REQUIRED:
        if settings.get(key, value) != value:
            raise CheckpointError(f"{folder / CONFIG} has {key} {settings[key]}, not {value}")
    if missing := [key for key in kind._fields if key not in settings]:
        raise CheckpointError(f"{folder / CONFIG} lacks {', '.join(missing)}")
    return kind(*(settings[key] for key in kind._fields))


def read_tokenizer(folder: Path) -> Any:
    from tokenizers import Tokenizer

    try:
        tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
    except Exception as error:  # it has no narrower class
        raise CheckpointError(f"cannot read {folder / TOKENIZER}: {error}") from None
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer  # from 1.0 on


def read_weights(xp: ModuleType, folder: Path, config: Any, dtype: str = "float32") -> dict:
    return read_tensors(xp, folder / WEIGHTS, config.shapes(), dtype)


def read_tensors(xp: ModuleType, path: Path, shapes: dict, dtype: str = "float32") -> dict:
    """Those that `shapes` names. Each library reads the file for itself."""
    from safetensors import SafetensorError
    from safetensors.numpy import load_file

    try:
        found = vkt.load(path) if xp is vkt else load_file(path)
    except (OSError, TypeError, ValueError, SafetensorError) as error:
        raise CheckpointError(f"cannot read {path}: {error}") from None
    found = {name.removeprefix("transformer."): weight for name, weight in found.items()}
    for name, shape in shapes.items():
        if name not in found or found[name].shape != shape:
            raise CheckpointError(f"{path} has no {name} of shape {shape}")
    return {name: found.pop(name).astype(dtype, copy=False) for name in shapes}

"""Tells a file's format, from its name or from its first bytes."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Literal, TypeAlias, get_args

from .paths import name_of

Format: TypeAlias = Literal["npy", "npz", "safetensors"]
FORMATS: tuple[Format, ...] = get_args(Format)
SIGNATURE_BYTES = 9  # fewer than the shortest file of any format

_MISTAKEN = {
    b"\x1f\x8b": "it is compressed, so open it with gzip.open",
    b"version ": "it is a Git LFS pointer, so fetch the file with git lfs pull",
    b"{": "if it is an index of shards, pass its path, which must end in .json",
}


def check_format(format: object) -> None:
    if format is not None and format not in FORMATS:
        raise ValueError(f"format must be 'npy', 'npz' or 'safetensors', not {format!r}")


def format_by_suffix(file: object) -> Format | None:
    name = name_of(file).lower()
    if not isinstance(file, Path):  # it may compress what it is given
        name = re.sub(r"\.(gz|bz2|xz|zst)$", "", name)
    return next((format for format in FORMATS if name.endswith(f".{format}")), None)


def unknown_suffix() -> ValueError:
    return ValueError(
        "the name must end in .npy, .npz or .safetensors, which chooses the format; or pass format="
    )


def format_by_signature(start: bytes) -> Format | None:
    if start.startswith(b"\x93NUMPY"):
        return "npy"
    # Safetensors has no magic number: it starts with a length, which may spell zip's, then JSON.
    if start[4:8] == bytes(4) and start[8:9] in (b"{", b" ", b"\t", b"\r", b"\n"):
        return "safetensors"
    return "npz" if start.startswith((b"PK\x03\x04", b"PK\x05\x06")) else None


def describe(start: bytes) -> str:
    """Say what a file of the wrong format starts with, and what it may be."""
    hints = [hint for magic, hint in _MISTAKEN.items() if start.startswith(magic)]
    return "; ".join([f"it starts with {start!r}", *hints])

"""Safetensors files, which their library writes and validates."""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Any

from ..._dtypes import as_dtype
from ..._errors import UnsupportedError
from ..._kernels.elementwise.transfer import download
from ..._storage.operand import Operand
from ..._vulkan.device import Device
from .elements import ArrayHeader, read_elements
from .paths import errors_about

_METADATA = "__metadata__"
_DTYPES = {
    "BOOL": "bool",
    **{f"I{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"U{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
    **{f"F{bits}": f"float{bits}" for bits in (16, 32, 64)},
    "BF16": "bfloat16",
    "C64": "complex64",
}


def _library() -> Any:
    try:
        import safetensors.numpy
    except ImportError as error:
        raise ImportError(
            ".safetensors files need the safetensors library, which is vkt's extra "
            "[safetensors]: pip install safetensors",
            name="safetensors",
        ) from error
    return safetensors


def load(path: Path, device: Device) -> dict[str, Operand]:
    # The library would give the data through a map of the file, whose pages add up in the
    # process's memory, and which kills the process if the file shrinks. So that is read here.
    with path.open("rb") as file:
        _validate(path)
        entries = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        entries.pop(_METADATA, None)
        start, headers = file.tell(), {}
        for key, entry in entries.items():
            with errors_about(f"entry {key!r}"):
                headers[key] = _array_header(entry, device)
        loaded = {}
        for key, (offset, header) in sorted(headers.items(), key=lambda item: item[1][0]):
            file.seek(start + offset)
            with errors_about(f"entry {key!r}"):
                loaded[key] = read_elements(file, header, device)
    return dict(sorted(loaded.items()))


def _validate(path: Path) -> None:
    """Have the library check the header, and that the entries cover the file exactly."""
    library = _library()
    try:
        with library.safe_open(path, framework="numpy"):
            pass
    except library.SafetensorError as error:
        raise ValueError(f"it is truncated, damaged or not a safetensors file: {error}") from None


def _array_header(entry: dict[str, Any], device: Device) -> tuple[int, ArrayHeader]:
    if entry["dtype"] not in _DTYPES:
        raise UnsupportedError(f"a tensor cannot have dtype {entry['dtype']}")
    header = ArrayHeader(
        tuple(entry["shape"]), as_dtype(_DTYPES[entry["dtype"]]), sys.byteorder == "big"
    )
    begin, end = entry["data_offsets"]
    header.check(end - begin, device)
    return begin, header


def check_savable(key: str, source: Operand) -> None:
    _library()
    if key == _METADATA:
        raise ValueError("safetensors keeps this name for itself")
    if source.dtype.name not in _DTYPES.values():
        raise UnsupportedError(f"safetensors has no {source.dtype}; use .npz")


def save(path: Path, sources: dict[str, Operand]) -> None:
    """The library takes all the arrays at once, so this does not stream."""
    library = _library()
    arrays = {key: download(source) for key, source in sources.items()}
    try:
        library.numpy.save_file(arrays, path)
    except library.SafetensorError as error:
        raise OSError(str(error)) from None

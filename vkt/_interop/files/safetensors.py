"""Safetensors: the header's length in 8 bytes, a JSON header, then the entries' bytes, gapless.

The format's library saves only from arrays that are all on the host at once, and validates only
paths, so it is the tests' oracle and no more.
"""

from __future__ import annotations

import json
import re
import sys
from typing import Any, NamedTuple

from ..._dtypes import named_dtype
from ..._errors import UnsupportedError
from ..._storage.operand import Operand
from ..._vulkan.device import Device
from . import json_objects
from .elements import ArrayHeader, check_length, read_elements, write_elements
from .entries import check_each, choose
from .formats import describe
from .paths import errors_about
from .streams import Reader, Writer

LONGEST_HEADER = 100_000_000
_LARGEST_OFFSET = 1 << 62
_METADATA = "__metadata__"
# In the order in which the library stores them. The widest come first, so that all are aligned.
_CODES = {
    "uint64": "U64",
    "int64": "I64",
    "float64": "F64",
    "complex64": "C64",
    "float32": "F32",
    "uint32": "U32",
    "int32": "I32",
    "bfloat16": "BF16",
    "float16": "F16",
    "uint16": "U16",
    "int16": "I16",
    "int8": "I8",
    "uint8": "U8",
    "bool": "BOOL",
}
_DTYPES = {code: name for name, code in _CODES.items()}
_NARROW_FLOAT = re.compile(r"F[468](_\w+)?")


class Entry(NamedTuple):
    """Entries sort by their place in the data."""

    begin: int
    end: int
    code: str
    sizes: tuple[int, ...]

    def checked(self, device: Device) -> ArrayHeader:
        if _NARROW_FLOAT.fullmatch(self.code):
            raise UnsupportedError(f"a tensor cannot have dtype {self.code}")
        if self.code not in _DTYPES:
            raise ValueError(f"its dtype {self.code!r} is unknown, or the header is damaged")
        header = ArrayHeader(self.sizes, named_dtype(_DTYPES[self.code]), sys.byteorder == "big")
        header.check(self.end - self.begin, device)
        return header


def load(file: Reader, keys: list[str] | None, device: Device) -> dict[str, Operand]:
    entries = read_header(file)
    keys = choose(entries, keys)
    headers = check_each(keys, lambda key: entries[key].checked(device))
    loaded, position = {}, 0
    for key in sorted(keys, key=entries.__getitem__):  # a pipe cannot go back
        with errors_about(f"entry {key!r}"):
            file.skip(entries[key].begin - position)
            loaded[key] = read_elements(file, headers[key], device)
        position = entries[key].end
    total = _data_length(entries)
    check_length(position + file.skip_rest(total - position + 1), total, "the data")
    return {key: loaded[key] for key in keys}


def read_header(file: Reader) -> dict[str, Entry]:
    """Return the entries, sorted by key, and leave the file at their data."""
    start = file.read(8)
    if (length := int.from_bytes(start, "little")) > LONGEST_HEADER:
        raise ValueError(
            f"it is damaged or not a safetensors file, since its header claims {length:,} bytes "
            f"and the limit is {LONGEST_HEADER:,}: {describe(start)}"
        )
    fits = len(start) == 8 and (file.left is None or length <= file.left)
    if not fits or len(text := file.read(length)) < length:
        raise ValueError("it is truncated: it ends inside its header")
    with errors_about("its header is damaged"):
        fields = json_objects.as_dict(json_objects.parse(text.decode()), "it")
        _check_metadata(fields.pop(_METADATA, None))
        entries = {key: _entry(key, fields[key]) for key in sorted(fields)}
        _check_gapless(entries)
    if file.left is not None:
        check_length(file.left, _data_length(entries), "the data")
    return entries


def _check_metadata(metadata: Any) -> None:
    if metadata is not None and not (
        isinstance(metadata, tuple) and all(isinstance(value, str) for _, value in metadata)
    ):
        raise ValueError(f"{_METADATA} must map strings to strings")


def _entry(key: str, value: object) -> Entry:
    key.encode()  # refuses lone surrogates
    match json_objects.as_dict(value, f"entry {key!r}"):
        case {"dtype": str(code), "shape": list(sizes), "data_offsets": list([begin, end])} if all(
            type(number) is int and number >= 0 for number in (*sizes, begin, end)
        ):
            if not begin <= end <= _LARGEST_OFFSET:
                raise ValueError(f"entry {key!r} cannot reach from byte {begin:,} to {end:,}")
            return Entry(begin, end, code, tuple(sizes))
    raise ValueError(f"entry {key!r} needs a dtype, a shape and two data_offsets, in whole numbers")


def _check_gapless(entries: dict[str, Entry]) -> None:
    position = 0
    for key in sorted(entries, key=entries.__getitem__):
        if (begin := entries[key].begin) != position:
            fault = "overlaps another" if begin < position else "follows a hole"
            raise ValueError(f"entry {key!r} {fault}: it starts at {begin:,}, not {position:,}")
        position = entries[key].end


def _data_length(entries: dict[str, Entry]) -> int:
    return max((entry.end for entry in entries.values()), default=0)


def check_savable(key: str, source: Operand) -> None:
    if key == _METADATA:
        raise ValueError("safetensors keeps this name for itself")
    if source.dtype.name not in _CODES:
        raise UnsupportedError(f"safetensors has no {source.dtype}; use .npz")


def save(file: Writer, sources: dict[str, Operand]) -> None:
    order = list(_CODES)
    fields, end = {}, 0
    for key in sorted(sources, key=lambda key: (order.index(sources[key].dtype.name), key)):
        _, geometry, dtype = sources[key]
        begin, end = end, end + geometry.size * dtype.itemsize
        fields[key] = {
            "dtype": _CODES[dtype.name],
            "shape": geometry.sizes,
            "data_offsets": (begin, end),
        }
    header = json.dumps(fields, ensure_ascii=False, separators=(",", ":")).encode()
    header += b" " * (-len(header) % 8)
    if len(header) > LONGEST_HEADER:
        raise ValueError(
            f"its header would take {len(header):,} bytes, and safetensors allows "
            f"{LONGEST_HEADER:,}; use fewer or shorter keys"
        )
    file.write(len(header).to_bytes(8, "little") + header)
    for key in fields:
        write_elements(file, sources[key])

"""A checkpoint in several safetensors files, whose JSON index maps each key to its shard."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..._storage.operand import Operand
from ..._vulkan.device import Device
from . import json_objects, safetensors
from .entries import check_each, choose
from .paths import errors_about
from .streams import Reader, open_reader


def load(index: Reader, folder: Path, keys: list[str] | None, device: Device) -> dict[str, Operand]:
    shard_of = _read_weight_map(index)
    keys = choose(shard_of, keys)
    needed: dict[str, list[str]] = {}
    for key in keys:
        needed.setdefault(shard_of[key], []).append(key)
    # Every header first, so that a fault in the last shard is found before anything is loaded.
    # The shards are then opened again, since there may be more than a process can hold open.
    entries = {}
    for shard, its_keys in needed.items():
        with _open_shard(folder, shard) as file:
            present = safetensors.read_header(file)
            for key in its_keys:
                if key not in present:
                    raise ValueError(f"it has no entry {key!r}, though the index says so")
                entries[key] = present[key]
    check_each(keys, lambda key: entries[key].checked(device))
    loaded: dict[str, Operand] = {}
    for shard, its_keys in needed.items():
        with _open_shard(folder, shard) as file:
            loaded |= safetensors.load(file, its_keys, device)
    return {key: loaded[key] for key in keys}


def _read_weight_map(index: Reader) -> dict[str, str]:
    if (index.left or 0) > safetensors.LONGEST_HEADER:
        raise ValueError(f"it has {index.left:,} bytes, too many for an index of shards")
    fields = json_objects.as_dict(json_objects.parse(index.read()), "it")
    if "weight_map" not in fields:
        raise ValueError("it has no weight_map, so it is not an index of safetensors shards")
    shard_of = json_objects.as_dict(fields["weight_map"], "its weight_map")
    for key, shard in shard_of.items():
        if not _stays_inside(shard):
            raise ValueError(
                f"entry {key!r} names {shard!r}, but a shard must be inside the index's folder: "
                "a relative path with no '..', backslash or colon"
            )
    return dict(sorted(shard_of.items()))


def _stays_inside(shard: object) -> bool:
    """Judge the name alone, and alike on every system. Links are the folder's owner's choice."""
    if not isinstance(shard, str) or any(character in shard for character in "\\:\0"):
        return False
    # Windows drops the dots and spaces that end a name.
    return all(part == "." or part.rstrip(". ") for part in shard.split("/"))


@contextmanager
def _open_shard(folder: Path, shard: str) -> Iterator[Reader]:
    with errors_about(f"shard {shard!r}"), open_reader(folder / shard) as file:
        yield file

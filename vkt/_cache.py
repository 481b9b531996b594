"""Shaders, pipelines and tunings on disk. Whatever goes wrong here is only a miss.

An entry whose key ends in a whole digest can be made again, and may be dropped for room.
"""

from __future__ import annotations

import hashlib
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

from ._sharing import patiently

_MAX_BYTES = 256 << 20
_DIGEST = hashlib.sha256().digest_size


def directory() -> Path:
    if chosen := os.environ.get("VKT_CACHE_DIR"):
        return _expanded(chosen)
    usual = {"darwin": "~/Library/Caches", "win32": os.environ.get("LOCALAPPDATA")}
    root = os.environ.get("XDG_CACHE_HOME") or usual.get(sys.platform) or "~/.cache"
    return _expanded(root) / "vkt"


def _expanded(path: str) -> Path:
    """A container's user often has no home, or one that is absent or not theirs to write in."""
    home, whole = map(os.path.expanduser, ("~", path))  # Path's raises without a home
    first, *rest = Path(path).parts or [""]
    usable = home != "~" and (os.access(home, os.W_OK) or os.access(whole, os.F_OK))
    if first == "~" and not usable:
        return _temporary_home().joinpath(*rest)
    return Path(whole)


@cache
def _temporary_home() -> Path:
    import tempfile

    user = os.getuid() if hasattr(os, "getuid") else 0
    with suppress(OSError):
        folder = Path(tempfile.gettempdir(), f"vkt-{user}")
        folder.mkdir(mode=0o700, exist_ok=True)
        if folder.lstat().st_uid == user:  # else another user could plant shaders
            return folder
    return Path(os.devnull)  # under which every entry is a miss


def path_of(key: str) -> Path:
    return directory() / f"{key}.vkt"


def _checksum(key: str, data: bytes) -> bytes:
    # With the key in it, a whole entry under the wrong name is damaged too.
    return hashlib.sha256(key.encode() + data).digest()


def read(key: str) -> bytes | None:
    try:
        entry = patiently(path_of(key).read_bytes)
    except OSError:
        return None
    data = entry[_DIGEST:]
    return data if entry[:_DIGEST] == _checksum(key, data) else None


def write(key: str, data: bytes) -> None:
    """Write under another name and rename, so that processes need no lock."""
    folder = directory()
    draft = folder / f"{key}.{os.urandom(8).hex()}.tmp"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(_checksum(key, data) + data)
        patiently(draft.replace, path_of(key))
        if key.startswith("0"):  # one write in sixteen
            _prune(folder)
    except OSError:
        with suppress(OSError):
            draft.unlink()


def made_once(origin: bytes, make: Callable[[], bytes]) -> bytes:
    """Return what `make` gives, which must depend only on `origin`."""
    key = hashlib.sha256(origin).hexdigest()
    if not (data := read(key)):
        write(key, data := make())
    return data


def remove(key: str) -> None:
    with suppress(OSError):
        patiently(path_of(key).unlink)


def _prune(folder: Path) -> None:
    pattern = "*" + "[0-9a-f]" * 2 * _DIGEST + ".vkt"
    entries = []
    for path in folder.glob(pattern):
        with suppress(OSError):  # another process has dropped it
            entries.append((path.stat(), path))
    excess = sum(stat.st_size for stat, _ in entries) - _MAX_BYTES
    for stat, path in sorted(entries, key=lambda entry: entry[0].st_mtime):
        if excess <= 0:
            break
        with suppress(OSError):  # or, on Windows, is reading it
            path.unlink(missing_ok=True)
            excess -= stat.st_size

"""Writes a result to a file that the user named."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

from .._sharing import patiently


def write_whole(path: str | os.PathLike[str], data: bytes) -> None:
    """Write all of the data, or else leave what was there."""
    target = Path(path)
    if target.exists() and not target.is_file():  # a pipe or a device must not be replaced
        target.write_bytes(data)
        return
    target = target.resolve()
    draft = target.with_name(f".vkt-{os.urandom(8).hex()}.tmp")
    try:
        draft.write_bytes(data)
        if target.exists():
            draft.chmod(target.stat().st_mode)
        patiently(draft.replace, target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        with suppress(OSError):
            draft.chmod(0o600)  # Windows deletes no read-only file
        with suppress(OSError):
            draft.unlink()

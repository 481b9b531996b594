"""Replaces a file so that a reader, or a crash, finds all of the old one or all of the new."""

from __future__ import annotations

import errno
import os
import stat
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from ..._sharing import patiently
from .paths import check_regular, errors_about_file


def replace(path: Path, write: Callable[[BinaryIO], object]) -> None:
    """Have `write` fill a file beside `path`, and then rename that to `path`."""
    target = Path(os.path.realpath(path))
    old = _status_if_writable(target)
    # The name is not made from the target's, which may be as long as a name can be.
    temporary = target.with_name(f".vkt-{os.urandom(8).hex()}.tmp")
    try:
        temporary.touch(0o600 if old else 0o666, exist_ok=False)
        mode = stat.S_IMODE((old or temporary.stat()).st_mode)
        with temporary.open("wb") as file:
            write(file)
            file.flush()
            if old and hasattr(os, "chown"):
                for owner in (-1, old.st_gid), (old.st_uid, -1):
                    with suppress(OSError):  # changing the owner needs privileges
                        os.chown(temporary, *owner)
            if mode != stat.S_IMODE(temporary.stat().st_mode):  # FAT refuses any chmod
                temporary.chmod(mode)
            os.fsync(file.fileno())
        patiently(temporary.replace, target)
    except BaseException:
        with suppress(OSError):
            temporary.unlink()
        raise
    _flush_folder(target.parent)


def write_bytes(path: str | os.PathLike[str], data: bytes) -> None:
    """Replace a file's contents. A pipe or a device, such as /dev/stdout, is written directly."""
    target = Path(path)
    with errors_about_file("write", target):
        if target.exists() and not target.is_file():
            target.write_bytes(data)
        else:
            replace(target, lambda file: file.write(data))


def _status_if_writable(target: Path) -> os.stat_result | None:
    try:
        status = check_regular(target)
    except FileNotFoundError:
        return None
    if not os.access(target, os.W_OK):  # a rename would ignore the file's permissions
        raise OSError(errno.EACCES, os.strerror(errno.EACCES))
    return status


def _flush_folder(folder: Path) -> None:
    """Make the rename outlast a power cut, where the system can: Windows opens no folder."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)

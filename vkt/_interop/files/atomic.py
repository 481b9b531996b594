"""Replaces a file so that a reader, or a crash, finds all of the old one or all of the new."""

from __future__ import annotations

import errno
import os
import stat
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ..._sharing import patiently
from .paths import check_regular


def replace(path: Path, write: Callable[[Path], None]) -> None:
    """Have `write` fill a file beside `path`, and then put that in its place."""
    target = Path(os.path.realpath(path))
    old = _status_if_writable(target)
    # The name is not made from the target's, which may be as long as a name can be.
    draft = target.with_name(f".vkt-{os.urandom(8).hex()}.tmp")
    try:
        draft.touch(0o600 if old else 0o666, exist_ok=False)
        mode = stat.S_IMODE((old or draft.stat()).st_mode)
        write(draft)
        with draft.open("r+b") as file:  # only now, since `write` may have made the file anew
            if old and hasattr(os, "chown"):
                for owner in (-1, old.st_gid), (old.st_uid, -1):
                    with suppress(OSError):  # not everyone may give a file away
                        os.chown(draft, *owner)
            if mode != stat.S_IMODE(draft.stat().st_mode):  # FAT refuses any chmod
                draft.chmod(mode)
            os.fsync(file.fileno())
        patiently(draft.replace, target)
    except BaseException:
        with suppress(OSError):
            draft.unlink()
        raise
    _flush_folder(target.parent)


def _status_if_writable(target: Path) -> os.stat_result | None:
    try:
        status = target.stat()
    except FileNotFoundError:
        return None
    check_regular(status)
    if not os.access(target, os.W_OK):  # a rename would not ask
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

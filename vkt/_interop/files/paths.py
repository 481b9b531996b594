"""Paths, the format that a suffix chooses, and errors that name the file."""

from __future__ import annotations

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from ..._errors import LimitError, UnsupportedError

PathLike: TypeAlias = "str | bytes | os.PathLike[str] | os.PathLike[bytes]"


def as_path(path: PathLike, function: str) -> Path:
    if not isinstance(path, (str, bytes, os.PathLike)):
        raise TypeError(f"{function} takes a file's path first, not {type(path).__name__}")
    return Path(os.fsdecode(path))


def suffix_of(path: Path) -> str:
    for suffix in ".npy", ".npz", ".safetensors":
        if path.name.lower().endswith(suffix):
            return suffix
    raise ValueError("the name must end in .npy, .npz or .safetensors, which chooses the format")


def check_regular(status: os.stat_result) -> None:
    """A pipe would block a load, and a save would put a file in a device's place."""
    if stat.S_ISDIR(status.st_mode):
        raise OSError(errno.EISDIR, os.strerror(errno.EISDIR))
    if not stat.S_ISREG(status.st_mode):
        raise ValueError("it is not a regular file")


@contextmanager
def errors_about(subject: str) -> Iterator[None]:
    """Put `subject` before the message of an error that the data is to blame for."""
    try:
        yield
    except (ValueError, UnsupportedError) as error:
        kind = type(error) if isinstance(error, (LimitError, UnsupportedError)) else ValueError
        raise kind(f"{subject}: {error}").with_traceback(error.__traceback__) from None


@contextmanager
def errors_about_file(verb: str, path: Path) -> Iterator[None]:
    """Make errors name the path that the user gave, and not a temporary file or none."""
    subject = f"cannot {verb} {str(path)!r}"
    try:
        with errors_about(subject):
            yield
    except OSError as error:
        if error.errno is None:
            raise OSError(f"{subject}: {error}") from error
        raise OSError(error.errno, error.strerror, str(path)) from None

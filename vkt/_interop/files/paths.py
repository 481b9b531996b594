"""Paths and file objects as arguments, and errors that name the file."""

from __future__ import annotations

import errno
import io
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol, TypeAlias

from ..._errors import LimitError, UnsupportedError

PathLike: TypeAlias = "str | bytes | os.PathLike[str] | os.PathLike[bytes]"


class Readable(Protocol):
    def read(self, count: int, /) -> bytes | None: ...


class Writable(Protocol):
    def write(self, data: bytes, /) -> object: ...


def as_file(file: Any, verb: str) -> Any:
    """Return a `Path`, or the file object if it is open and binary."""
    if isinstance(file, (str, bytes, os.PathLike)):
        return Path(os.fsdecode(file))
    method, mode = ("read", "rb") if verb == "load" else ("write", "wb")
    if not hasattr(file, method):
        raise TypeError(
            f"{verb} takes a file object that can {method} or a file's path first, "
            f"not {type(file).__name__}"
        )
    subject = f"cannot {verb} {label_of(file)}"
    # tempfile and codecs wrap a text file in classes of their own.
    if isinstance(file, io.TextIOBase) or isinstance(getattr(file, "encoding", None), str):
        raise TypeError(f"{subject}: it is in text mode; open it in binary mode, {mode!r}")
    if getattr(file, "closed", False) is True:
        raise ValueError(f"{subject}: it is closed")
    return file


def name_of(file: object) -> str:
    """Return the path, or a file object's name, which may be empty."""
    name = file if isinstance(file, Path) else getattr(file, "name", None)
    return os.fsdecode(name) if isinstance(name, (str, bytes, os.PathLike)) else ""


def label_of(file: object) -> str:
    """Return what messages call the file."""
    return repr(name) if (name := name_of(file)) else f"<{type(file).__name__}>"


def check_regular(path: Path) -> os.stat_result:
    """A pipe would block a load, and a save would put a file in a device's place."""
    status = path.stat()
    if stat.S_ISDIR(status.st_mode):
        raise OSError(errno.EISDIR, os.strerror(errno.EISDIR), str(path))
    if not stat.S_ISREG(status.st_mode):
        raise ValueError("it is not a regular file")
    return status


class EndOfStreamError(EOFError, ValueError):
    """An `EOFError` as from `np.load`, and a `ValueError` as for an empty file's path."""


# The errors that the data is to blame for, subclasses first.
_KINDS = (
    LimitError,
    UnsupportedError,
    EndOfStreamError,
    io.UnsupportedOperation,
    KeyError,
    ValueError,
)


def reworded(error: Exception, before: str = "", after: str = "") -> Exception:
    kind = next(kind for kind in _KINDS if isinstance(error, kind))
    message = error.args[0] if kind is KeyError and error.args else error  # `str` would quote it
    return kind(f"{before}{message}{after}").with_traceback(error.__traceback__)


@contextmanager
def errors_about(subject: str) -> Iterator[None]:
    """Put `subject` before the message of an error that the data is to blame for."""
    try:
        yield
    except _KINDS as error:
        raise reworded(error, f"{subject}: ") from None


@contextmanager
def errors_about_file(verb: str, file: object) -> Iterator[None]:
    """Make errors name the file that the user gave, and not a temporary file or none."""
    subject = f"cannot {verb} {label_of(file)}"
    try:
        with errors_about(subject):
            yield
    except OSError as error:
        # A file object's errors are its owner's, and a load opens only files that the user knows.
        if not isinstance(file, Path) or (verb == "load" and error.filename):
            raise
        if error.errno is None:
            raise OSError(f"{subject}: {error}") from error
        raise OSError(error.errno, error.strerror, str(file)) from None

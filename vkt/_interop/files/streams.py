"""Gives any binary file object the manners of a buffered file. Nothing here closes one."""

from __future__ import annotations

import errno
import gzip
import io
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from shutil import copyfileobj
from tempfile import SpooledTemporaryFile
from typing import Any

from .paths import check_regular

# A file object allocates what it is asked for, before it knows how much there is.
_LONGEST_READ = 4 << 20


class Reader:
    """Reads in full, and never ahead of what is asked, so that more can follow in the stream."""

    def __init__(self, file: Any, end: int | None = None) -> None:
        self._file, self._peeked, self._seekable = file, b"", _can_seek(file)
        # A decompressor can find its end too, but only by unpacking everything.
        if end is None and self._seekable and _is_plain(file):
            start = self.tell()
            end = self.seek(0, os.SEEK_END)
            self.seek(start)
        self._end = end

    @property
    def left(self) -> int | None:
        """How many bytes remain, if that is known without reading them."""
        return None if self._end is None else max(self._end - self.tell(), 0)

    def peek(self, count: int) -> bytes:
        data = self.read(count)
        self._peeked = data + self._peeked
        return data

    def read(self, count: int = -1) -> bytes:
        """Return `count` bytes, or fewer at the end of the file."""
        if count < 0:
            count = sys.maxsize if self.left is None else self.left
        data = self._read_some(count)
        if not 0 < len(data) < count:
            return data
        gathered = bytearray(data)
        while data := self._read_some(count - len(gathered)):
            gathered += data
        return bytes(gathered)

    def _read_some(self, count: int) -> bytes:
        if self._peeked or not count:
            data, self._peeked = self._peeked[:count], self._peeked[count:]
            return data
        with _stream_errors("reading", "rb"):
            if (data := self._file.read(min(count, _LONGEST_READ))) is None:
                raise _would_block()
        return bytes(data)

    def skip(self, count: int) -> None:
        if not self._seekable:
            self._discard(count)
        elif count:
            self.seek(self.tell() + count)

    def skip_rest(self, most: int) -> int:
        """Go to the end, and return how far that was. An endless stream is left after `most`."""
        if not self._seekable:
            return self._discard(most)
        start = self.tell()
        return self.seek(0, os.SEEK_END) - start

    def _discard(self, count: int) -> int:
        done = 0
        while data := self._read_some(count - done):
            done += len(data)
        return done

    def verify_checksum(self) -> None:
        """Gzip does so only when it meets its end. To look for that in a pipe might block."""
        if isinstance(self._file, gzip.GzipFile) and self._seekable:
            with suppress(EOFError):  # it may still be being written
                self._file.peek(1)

    def seekable(self) -> bool:
        return self._seekable

    def tell(self) -> int:
        return int(self._file.tell()) - len(self._peeked)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        if whence == os.SEEK_CUR:
            offset -= len(self._peeked)
        self._peeked = b""
        with _stream_errors("reading", "rb"):
            self._file.seek(offset, whence)
        return self.tell()

    @contextmanager
    def rewound_on_error(self) -> Iterator[None]:
        """Let the caller try again, with other keys or another device."""
        start = self.tell() if self._seekable else None
        try:
            yield
        except Exception:
            if start is not None:
                with suppress(Exception):
                    self.seek(start)
            raise

    @contextmanager
    def with_random_access(self) -> Iterator[Reader]:
        """Yield this reader if it can seek, and otherwise a temporary copy of the rest."""
        if self._seekable:
            yield self
            return
        with SpooledTemporaryFile(_LONGEST_READ) as copy:
            copyfileobj(self, copy)
            copy.seek(0)
            yield Reader(copy)


@contextmanager
def open_reader(path: Path) -> Iterator[Reader]:
    check_regular(path)
    with path.open("rb") as file:
        yield Reader(file)


class Writer:
    """Writes in full, and seeks only where earlier bytes can be overwritten."""

    def __init__(self, file: Any) -> None:
        self._file = file
        self._seekable = _is_plain(file) and _can_seek(file) and not _appends(file)

    def write(self, data: bytes | memoryview) -> int:
        rest = memoryview(data)
        while rest:
            with _stream_errors("writing", "wb"):
                # Only the io module's classes are bound to take any buffer.
                count = self._file.write(rest if isinstance(self._file, io.IOBase) else bytes(rest))
            if count is None and not isinstance(self._file, io.RawIOBase):
                break  # it keeps no count
            if not count:
                raise _would_block()
            rest = rest[count:]
        return len(data)

    def flush(self) -> None:
        if hasattr(self._file, "flush"):
            self._file.flush()

    def tell(self) -> int:
        if not self._seekable:  # `zipfile` then puts each checksum after its data
            raise io.UnsupportedOperation("tell")
        return int(self._file.tell())

    def seek(self, offset: int) -> None:
        self._file.seek(offset)


def _system_file(file: Any) -> io.FileIO | None:
    raw = getattr(file, "raw", file)
    return raw if isinstance(raw, io.FileIO) else None


def _is_plain(file: Any) -> bool:
    return isinstance(file, io.BytesIO) or _system_file(file) is not None


def _can_seek(file: Any) -> bool:
    try:
        # These say that they can, whatever is beneath them; the last does so on Windows.
        if isinstance(file, gzip.GzipFile):
            return _can_seek(file.fileobj)
        if isinstance(file, io.BufferedReader):
            return _can_seek(file.raw)
        if (raw := _system_file(file)) and not stat.S_ISREG(os.fstat(raw.fileno()).st_mode):
            return False
        file.tell()
        return bool(file.seekable()) if hasattr(file, "seekable") else hasattr(file, "seek")
    except (AttributeError, NotImplementedError, OSError):
        return False


def _appends(file: Any) -> bool:
    if (raw := _system_file(file)) is None:
        return False
    if sys.platform == "win32":
        return "a" in raw.mode
    import fcntl

    return bool(fcntl.fcntl(raw, fcntl.F_GETFL) & os.O_APPEND)  # the mode misses a shell's >>


def _would_block() -> OSError:
    return BlockingIOError(errno.EAGAIN, "the file object is not ready, and must be a blocking one")


@contextmanager
def _stream_errors(use: str, mode: str) -> Iterator[None]:
    try:
        yield
    except EOFError as error:  # a decompressor's
        raise ValueError(f"it is truncated: {str(error) or 'the data ends early'}") from None
    except OSError as error:
        if isinstance(error, io.UnsupportedOperation) or error.errno == errno.EBADF:
            message = f"it is not open for {use}; open it with mode {mode!r}"
            raise io.UnsupportedOperation(message) from error
        raise

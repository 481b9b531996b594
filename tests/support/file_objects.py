"""Binary file objects as users have them: each opener is a context manager."""

# ruff: noqa: SIM115 (files are opened here for a `with` elsewhere)

import bz2
import gzip
import io
import mmap
import os
import tarfile
import tempfile
import threading
import zipfile
from contextlib import contextmanager, nullcontext, suppress


class Trickle(io.RawIOBase):
    """Unbuffered, unable to seek, and good for seven bytes a call."""

    def __init__(self, data=b""):
        self.data = io.BytesIO(data)

    def readinto(self, buffer):
        return self.data.readinto(memoryview(buffer)[:7])

    def write(self, data):
        return self.data.write(data[:7])


class OnlyRead:
    def __init__(self, data):
        self.read = io.BytesIO(data).read


class OnlyWrite:
    """Keeps no count, as a web framework's response does not."""

    def __init__(self):
        self.data = b""

    def write(self, data):
        assert isinstance(data, bytes)
        self.data += data


def stored(path, data):
    path.write_bytes(data)
    return path


@contextmanager
def filled(file, data):
    with file:
        file.write(data)
        file.seek(0)
        yield file


@contextmanager
def pipe_from(data, buffering=-1):
    def feed():
        with suppress(OSError), os.fdopen(write_end, "wb") as file:  # the reader may give up
            file.write(data)

    read_end, write_end = os.pipe()
    (thread := threading.Thread(target=feed)).start()
    try:
        with os.fdopen(read_end, "rb", buffering) as file:
            yield file
    finally:
        thread.join()


@contextmanager
def gzip_over_pipe(data, _):
    with pipe_from(gzip.compress(data)) as pipe, gzip.open(pipe) as file:
        yield file


@contextmanager
def mapped(data, _):
    with filled(mmap.mmap(-1, len(data)), data) as file:
        yield file


@contextmanager
def zip_member(data, path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("member", data)
    with zipfile.ZipFile(path) as archive, archive.open("member") as file:
        yield file


@contextmanager
def tar_member(data, path, mode):
    with tarfile.open(path, "w:gz") as archive:
        member = tarfile.TarInfo("member")
        member.size = len(data)
        archive.addfile(member, io.BytesIO(data))
    with tarfile.open(path, mode) as archive:
        yield archive.extractfile(archive.next())


# Each takes the bytes to read, and a path that it may use.
READERS = {
    "BytesIO": lambda data, _: io.BytesIO(data),
    "open": lambda data, path: stored(path, data).open("rb"),
    "unbuffered": lambda data, path: stored(path, data).open("rb", buffering=0),
    "named temporary": lambda data, _: filled(tempfile.NamedTemporaryFile(), data),
    "spooled": lambda data, _: filled(tempfile.SpooledTemporaryFile(), data),
    "mmap": mapped,
    "gzip": lambda data, path: gzip.GzipFile(stored(path, gzip.compress(data))),
    "bz2": lambda data, path: bz2.BZ2File(stored(path, bz2.compress(data))),
    "zip member": zip_member,
    "tar member": lambda data, path: tar_member(data, path, "r:gz"),
    "streamed tar member": lambda data, path: tar_member(data, path, "r|gz"),
    "pipe": lambda data, _: pipe_from(data),
    "unbuffered pipe": lambda data, _: pipe_from(data, 0),
    "gzip over a pipe": gzip_over_pipe,
    "short reads": lambda data, _: Trickle(data),
    "only read": lambda data, _: nullcontext(OnlyRead(data)),
}


@contextmanager
def into_object(file, contents, path):
    yield file
    path.write_bytes(contents(file))


@contextmanager
def into_temporary(file, path):
    with file:
        yield file
        file.seek(0)
        path.write_bytes(file.read())


@contextmanager
def into_gzip(path):
    with gzip.open(path, "wb") as file:
        yield file
    path.write_bytes(gzip.decompress(path.read_bytes()))


@contextmanager
def into_zip_member(path):
    with zipfile.ZipFile(io.BytesIO(), "w") as archive:
        with archive.open("member", "w") as file:
            yield file
        path.write_bytes(archive.read("member"))


@contextmanager
def into_pipe(path):
    def drain():
        with os.fdopen(read_end, "rb") as file:
            path.write_bytes(file.read())

    read_end, write_end = os.pipe()
    (thread := threading.Thread(target=drain)).start()
    try:
        with os.fdopen(write_end, "wb", buffering=0) as file:
            yield file
    finally:
        thread.join()


# Each takes a path, which in the end holds what was written.
WRITERS = {
    "BytesIO": lambda path: into_object(io.BytesIO(), io.BytesIO.getvalue, path),
    "open": lambda path: path.open("wb"),
    "unbuffered": lambda path: path.open("wb", buffering=0),
    "append": lambda path: path.open("ab"),
    "named temporary": lambda path: into_temporary(tempfile.NamedTemporaryFile(), path),
    "spooled": lambda path: into_temporary(tempfile.SpooledTemporaryFile(), path),
    "gzip": into_gzip,
    "zip member": into_zip_member,
    "pipe": into_pipe,
    "short writes": lambda path: into_object(Trickle(), lambda file: file.data.getvalue(), path),
    "only write": lambda path: into_object(OnlyWrite(), lambda file: file.data, path),
}
if os.name == "posix":
    WRITERS["a shell's >>"] = lambda path: os.fdopen(
        os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND), "wb"
    )

"""NumPy's zip archive of .npy files."""

from __future__ import annotations

import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, cast
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from ..._errors import UnsupportedError
from ..._storage.operand import Operand
from ..._vulkan.device import Device
from . import npy
from .elements import ArrayHeader, read_elements
from .entries import check_each, choose
from .paths import errors_about
from .streams import Reader, Writer

# The most that a byte can grow to, by the methods that NumPy writes. `zipfile` unpacks the other
# methods with no bound on memory.
_MAX_GROWTH = {ZIP_STORED: 1, ZIP_DEFLATED: 1032}
_ENCRYPTED = 1
_END_RECORD_BYTES = 22
_LONGEST_NAME = 0xFFFF


def load(
    stream: Reader, keys: list[str] | None, device: Device, *, more_may_follow: bool
) -> dict[str, Operand]:
    with stream.with_random_access() as file, _zip_errors():  # the directory comes last
        start, end = file.tell(), file.seek(0, os.SEEK_END)
        with ZipFile(cast(IO[bytes], file)) as archive:
            if more_may_follow and not _is_alone(archive, file, start, end):
                raise ValueError(
                    "more was appended or comes first, but an .npz must fill its stream"
                )
            loaded = _load_members(archive, end, keys, device)
        file.seek(end)
    return loaded


def _is_alone(archive: ZipFile, file: Reader, start: int, end: int) -> bool:
    """`zipfile` finds a file's last archive, wherever the position was and whatever follows."""
    first = min((member.header_offset for member in archive.infolist()), default=archive.start_dir)
    file.seek(end - len(archive.comment) - _END_RECORD_BYTES)
    return first == start and file.read(4) == b"PK\x05\x06"


def _load_members(
    archive: ZipFile, size: int, keys: list[str] | None, device: Device
) -> dict[str, Operand]:
    members = {
        member.filename.removesuffix(".npy"): member
        for member in archive.infolist()
        if member.file_size or not member.filename.endswith("/")  # not a folder
    }
    keys = choose(members, keys)
    if sum(members[key].compress_size for key in keys) > size:
        raise BadZipFile(f"its members claim more than its {size:,} bytes")

    def read_header(key: str) -> tuple[ArrayHeader, int]:
        with _zip_errors():
            _check_member(members[key], size)
            with archive.open(members[key]) as data:
                return npy.read_header(Reader(data, members[key].file_size), device), data.tell()

    # Every header first, so that a fault in the last is found before anything is loaded. Both
    # passes go forwards, since a decompressor beneath would start again for each step back.
    headers = check_each(sorted(keys, key=lambda key: members[key].header_offset), read_header)
    loaded = {}
    for key, (header, start) in headers.items():
        with errors_about(f"entry {key!r}"), _zip_errors(), archive.open(members[key]) as data:
            data.read(start)
            # The last byte checks the CRC.
            loaded[key] = read_elements(Reader(data, members[key].file_size), header, device)
    return {key: loaded[key] for key in keys}


def _check_member(member: ZipInfo, archive_size: int) -> None:
    if member.flag_bits & _ENCRYPTED or member.compress_type not in _MAX_GROWTH:
        raise UnsupportedError("it is encrypted, or compressed by another method than deflate")
    if not 0 <= member.header_offset < archive_size:
        raise BadZipFile("the entry starts outside it")
    if member.file_size > member.compress_size * _MAX_GROWTH[member.compress_type]:
        raise BadZipFile(
            f"{member.compress_size:,} bytes cannot unpack to the {member.file_size:,} it claims"
        )


@contextmanager
def _zip_errors() -> Iterator[None]:
    try:
        yield
    except (BadZipFile, EOFError, NotImplementedError, zlib.error) as error:
        detail = str(error) or "the data ends early"
        raise ValueError(f"the zip archive is truncated or damaged: {detail}") from None


def check_savable(key: str, source: Operand) -> None:
    name = f"{key}.npy"
    if ZipInfo(name).filename != name or len(name.encode()) > _LONGEST_NAME:
        raise ValueError("a zip archive cannot keep this name")
    npy.check_savable(source)


def save(file: Writer, sources: dict[str, Operand], *, compressed: bool = False) -> None:
    with ZipFile(cast(IO[bytes], file), "w") as archive:
        for key, source in sources.items():
            # A ZipInfo's date is fixed, so the same tensors give the same file.
            entry = ZipInfo(f"{key}.npy")
            entry.compress_type = ZIP_DEFLATED if compressed else ZIP_STORED
            with archive.open(entry, "w", force_zip64=True) as member:
                npy.save(Writer(member), source)

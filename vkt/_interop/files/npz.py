"""NumPy's zip archive of .npy files."""

from __future__ import annotations

import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from ..._errors import UnsupportedError
from ..._storage.operand import Operand
from ..._vulkan.device import Device
from . import npy
from .elements import read_elements
from .paths import errors_about

# The most that a byte can grow to, by the methods that NumPy writes. `zipfile` unpacks the other
# methods with no bound on memory.
_MAX_GROWTH = {ZIP_STORED: 1, ZIP_DEFLATED: 1032}
_ENCRYPTED = 1
_LONGEST_NAME = 0xFFFF


def load(path: Path, device: Device) -> dict[str, Operand]:
    with path.open("rb") as file, _zip_errors(), ZipFile(file) as archive:
        members = {
            member.filename.removesuffix(".npy"): member
            for member in archive.infolist()
            if member.file_size or not member.filename.endswith("/")  # not a folder
        }
        size = os.fstat(file.fileno()).st_size
        if sum(member.compress_size for member in members.values()) > size:
            raise BadZipFile(f"its members claim more than its {size:,} bytes")
        # Every header first, so that a fault in the last is found before anything is loaded.
        headers = {}
        for key, member in members.items():
            with errors_about(f"entry {key!r}"), _zip_errors():
                _check_member(member, size)
                with archive.open(member) as data:
                    headers[key] = npy.read_header(data, member.file_size, device), data.tell()
        loaded = {}
        for key, (header, start) in headers.items():
            with errors_about(f"entry {key!r}"), _zip_errors(), archive.open(members[key]) as data:
                data.read(start)
                loaded[key] = read_elements(data, header, device)  # the last byte checks the CRC
        return loaded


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


def save(path: Path, sources: dict[str, Operand]) -> None:
    with ZipFile(path, "w") as archive:
        for key, source in sources.items():
            # A ZipInfo's date is fixed, so the same tensors give the same file.
            with archive.open(ZipInfo(f"{key}.npy"), "w", force_zip64=True) as member:
                npy.write(member, source)

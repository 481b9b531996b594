"""NumPy's text files and raw files. NumPy parses and formats them on the host."""

from __future__ import annotations

import gzip
import os
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from ..._compiler.sources import text_of
from ..._dtypes import Array, DTypeLike, default_float
from ..._errors import UnsupportedError
from ..._numpy.arguments import Value
from ..._numpy.conversion import asnumpy
from ..._numpy.creation import asarray
from ..._tensor.tensor import vTensor
from ..._vulkan.device import DeviceLike
from .atomic import replace
from .loading import check_not_tracing

__all__ = ["fromfile", "genfromtxt", "loadtxt", "savetxt"]


def loadtxt(
    fname: Any,
    dtype: DTypeLike | None = None,
    *args: Any,
    device: DeviceLike = None,
    **options: Any,
) -> vTensor:
    """Read a table of numbers from text.

    Args:
        fname: A path, a file object, or lines. A path may end in `.gz`. Unless `encoding` is
            given, that of a path is detected.
        dtype: The type of the elements; by default the default float.
        *args: As for NumPy's function: `comments`, `delimiter` and so on.
        device: The device; by default the current one.
        **options: NumPy's options by name, such as `skiprows`, `usecols` and `unpack`.

    Returns:
        A tensor with a row for each line.

    Examples:
        >>> vkt.loadtxt(["x,y", "1,2", "3,4"], delimiter=",", skiprows=1)
        vTensor([[1., 2.],
                 [3., 4.]], dtype=float32)
    """
    dtype = default_float() if dtype is None else dtype
    table = np.loadtxt(_lines(fname, options), dtype, *args, **options)
    return _uploaded(table, "loadtxt", device)


def genfromtxt(
    fname: Any,
    dtype: DTypeLike | None = "default",
    *args: Any,
    device: DeviceLike = None,
    **options: Any,
) -> vTensor:
    """Read a table of numbers from text in which some may be missing.

    Args:
        fname: As for `loadtxt`.
        dtype: The type of the elements; by default the default float. None infers it.
        *args: As for NumPy's function: `comments`, `delimiter` and so on.
        device: The device; by default the current one.
        **options: NumPy's options by name, such as `skip_header` and `filling_values`.

    Returns:
        A tensor with a row for each line. A missing float is NaN.

    Differences from NumPy:
        A tensor has no named fields and no mask, so `names` and `usemask` do not work.

    Examples:
        >>> vkt.genfromtxt(["1,,3"], delimiter=",")
        vTensor([ 1., nan,  3.], dtype=float32)
    """
    dtype = default_float() if isinstance(dtype, str) and dtype == "default" else dtype
    table = np.genfromtxt(_lines(fname, options), dtype, *args, **options)
    return _uploaded(table, "genfromtxt", device)


def fromfile(
    file: Any,
    dtype: DTypeLike | None = float,
    count: int = -1,
    sep: str = "",
    offset: int = 0,
    *,
    device: DeviceLike = None,
) -> vTensor:
    """Read a file that holds only elements, as `tofile` writes it.

    Args:
        file: A path, or an open file.
        dtype: The elements' type and byte order.
        count: How many to read; by default all.
        sep: What stands between numbers in a text file. By default the file is binary.
        offset: How many bytes to skip first.
        device: The device; by default the current one.

    Returns:
        A vector.

    Examples:
        >>> vkt.arange(3).tofile("raw.bin")
        >>> vkt.fromfile("raw.bin", vkt.int64)
        vTensor([0, 1, 2], dtype=int64)
    """
    check_not_tracing(file)
    return _uploaded(np.fromfile(file, dtype, count, sep, offset), "fromfile", device)


def savetxt(fname: Any, X: Value, *args: Any, **options: Any) -> None:
    """Write a vector or a matrix as text. This waits for the device.

    Args:
        fname: A file object, or a path, which is replaced atomically and may end in `.gz`.
        X: The tensor.
        *args: As for NumPy's function: `fmt`, `delimiter` and so on.
        **options: NumPy's options by name, such as `header`. The `encoding` is by default UTF-8.

    Examples:
        >>> vkt.savetxt("table.csv", vkt.eye(2), fmt="%d", delimiter=",")
        >>> open("table.csv").read()
        '1,0\\n0,1\\n'
    """
    table, options = asnumpy(X), {"encoding": "utf-8", **options}
    if not isinstance(fname, (str, os.PathLike)):
        np.savetxt(fname, table, *args, **options)
        return

    def write(file: BinaryIO) -> None:
        if Path(fname).suffix == ".gz":
            with gzip.GzipFile(Path(fname).stem, "wb", fileobj=file) as packed:
                np.savetxt(packed, table, *args, **options)
        else:
            np.savetxt(file, table, *args, **options)

    replace(Path(fname), write)


def _lines(source: Any, options: dict[str, Any]) -> Any:
    """Decode a path's file, since spreadsheets write byte-order marks and UTF-16."""
    if not isinstance(source, (list, tuple)):
        check_not_tracing(source)
    if not isinstance(source, (str, os.PathLike)) or options.get("encoding"):
        return source
    with np.lib.npyio.DataSource(None).open(str(Path(source).absolute()), "rb") as file:
        return text_of(file.read()).split("\n")


def _uploaded(table: Array, function: str, device: DeviceLike) -> vTensor:
    if (dtype := np.asarray(table).dtype).kind not in "biufc":
        raise UnsupportedError(
            f"{function} read elements of dtype {dtype}, and a tensor holds only numbers; choose "
            f"the columns with usecols=, or call numpy.{function}"
        )
    return asarray(table, device=device)

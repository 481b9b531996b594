"""`vkt.load`."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from ..._errors import Error
from ..._storage.operand import Operand
from ..._tensor.options import check_option
from ..._tensor.tensor import wrap
from ..._tracing import tracer
from ..._tracing.trees import MAPPINGS
from ..._vulkan.device import Device, DeviceLike
from ..._vulkan.device import device as find_device
from . import formats
from .formats import Format
from .paths import EndOfStreamError, PathLike, Readable, as_file, errors_about_file, label_of

if TYPE_CHECKING:
    from .streams import Reader


def load(
    path: PathLike | Readable,
    mmap_mode: Literal["r", "c"] | None = None,
    allow_pickle: bool = False,
    *,
    device: DeviceLike = None,
    keys: Iterable[str] | None = None,
    format: Format | None = None,
) -> Any:
    """Load a `.npy`, `.npz` or `.safetensors` file, or a sharded checkpoint, onto a device.

    The data streams in pieces of 4 MiB, so a file may be larger than the host's memory. Nothing is
    ever unpickled, and every header is checked against the file's size before any tensor is
    allocated. Where the size is unknown, as in a pipe or a compressed stream, a tensor is allocated
    once its first piece has come. Only `.npz` has checksums, so in the other formats a changed
    element goes unnoticed.

    It reads `.npy` versions 1.0 to 3.0, in either element order and byte order, and what
    `np.savez` and `np.savez_compressed` write. The metadata of `.safetensors` is left out.

    Args:
        path: A path, whose suffix chooses the format. One that ends in `.json` is an index of
            safetensors shards, such as `model.safetensors.index.json`. Or a binary file object,
            whose first bytes tell the format. That is read from its position and left open, just
            after the data. More may follow a `.npy` in it, but not the other formats.
        mmap_mode: For NumPy's programs. The data is copied all the same, so a mode that would
            write to the file is refused.
        allow_pickle: For NumPy's programs, and ignored.
        device: Where to put the tensors; by default the current device.
        keys: The entries to load; by default all. The others are neither read nor checked.
        format: `"npy"`, `"npz"` or `"safetensors"`, whatever the file is called.

    Returns:
        A tensor for `.npy`, and otherwise a dict of them: in the order of `keys`, or else in the
            file's order for `.npz` and sorted for `.safetensors`. Each is a row-major buffer.
            That of `.npz` has `files`, and may stand in a `with`, as NumPy's result does.

    Raises:
        ValueError: The format is another one, or the file is truncated or damaged.
        KeyError: The file lacks one of `keys`.
        UnsupportedError: It holds objects, strings, a structured array, 8-bit floats, or float64
            that the device lacks; or its zip is encrypted, or uses bzip2 or LZMA. `keys` can
            leave such entries out.
        EOFError: The file object is at its end.
        OSError: The file or a shard cannot be read.
        Error: `vkt.jit` is tracing.

    Differences from NumPy:
        It has no `mmap_mode` or `allow_pickle`, and loads an `.npz`'s entries at once.

    Examples:
        >>> np.save("squares.npy", np.arange(4) ** 2)
        >>> vkt.load("squares.npy").tolist()
        [0, 1, 4, 9]
        >>> np.savez("pets.npz", names=["cat", "dog"], ages=[3, 5])
        >>> with open("pets.npz", "rb") as file:
        ...     vkt.load(file, keys=["ages"])["ages"].tolist()
        [3, 5]
    """
    file, keys = as_file(path, "load"), _as_keys(keys)
    formats.check_format(format)
    check_option("load", "mmap_mode", mmap_mode, None, "r", "c")
    check_not_tracing(file)
    chosen = find_device(device)
    with errors_about_file("load", file):
        read = _load_path if isinstance(file, Path) else _load_stream
        loaded = read(file, format, keys, chosen)
    if isinstance(loaded, dict):
        kind = _Archive if isinstance(loaded, _Archive) else dict
        return kind({key: wrap(operand) for key, operand in loaded.items()})
    return wrap(loaded)


class _Archive(dict[str, Any]):
    """A dict that serves as NumPy's `NpzFile` too, though its file is closed already."""

    @property
    def files(self) -> list[str]:
        return list(self)

    def close(self, *_: object) -> None:
        """There is nothing to close."""

    __exit__ = close

    def __enter__(self) -> _Archive:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


MAPPINGS.add(_Archive)


def check_not_tracing(file: object) -> None:
    if tracer():
        raise Error(
            f"cannot load {label_of(file)} while vkt.jit is tracing, since later calls would not "
            "read it again; load it outside the jitted function"
        )


def _as_keys(keys: Iterable[str] | None) -> list[str] | None:
    if keys is None:
        return None
    listed = [keys] if isinstance(keys, (str, bytes)) or not isinstance(keys, Iterable) else [*keys]
    for key in listed:
        if not isinstance(key, str):
            raise TypeError(f"keys must be strings, not {key!r}")
    return list(dict.fromkeys(map(str.__str__, listed)))


def _load_path(
    path: Path, format: Format | None, keys: list[str] | None, device: Device
) -> Operand | dict[str, Operand]:
    from . import shards, streams  # these bring tempfile and more, which are slow to import

    with streams.open_reader(path) as file:
        if path.suffix.lower() == ".json" and format in (None, "safetensors"):
            start = file.peek(formats.SIGNATURE_BYTES)
            if format is None or formats.format_by_signature(start) != format:
                return shards.load(file, path.parent, keys, device)
        if not (format := format or formats.format_by_suffix(path)):
            raise formats.unknown_suffix()
        return _load_format(file, format, keys, device, more_may_follow=False)


def _load_stream(
    stream: Readable, format: Format | None, keys: list[str] | None, device: Device
) -> Operand | dict[str, Operand]:
    from .streams import Reader

    file = Reader(stream)
    with file.rewound_on_error():
        if not (start := file.peek(formats.SIGNATURE_BYTES)):
            raise EndOfStreamError("no data is left in it; if it was just written, seek(0) first")
        if not (format := format or formats.format_by_signature(start)):
            raise ValueError(
                f"it is truncated, or not .npy, .npz or .safetensors: {formats.describe(start)}"
            )
        return _load_format(file, format, keys, device, more_may_follow=True)


def _load_format(
    file: Reader, format: Format, keys: list[str] | None, device: Device, *, more_may_follow: bool
) -> Operand | dict[str, Operand]:
    from . import npy, npz, safetensors

    if format == "safetensors":
        return safetensors.load(file, keys, device)
    if format == "npz":
        return _Archive(npz.load(file, keys, device, more_may_follow=more_may_follow))
    if keys is not None:
        raise ValueError("a .npy file holds one tensor with no key, so leave keys= out")
    return npy.load(file, device, more_may_follow=more_may_follow)

"""`vkt.save`."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from ..._numpy.arguments import operand_of
from ..._storage.operand import Operand
from ..._tensor.tensor import vTensor
from ..._tracing import tracer
from ..._vulkan.deferred import raise_deferred
from .atomic import replace
from .formats import Format, check_format, format_by_suffix, unknown_suffix
from .paths import PathLike, Writable, as_file, errors_about, errors_about_file, label_of


def save(
    path: PathLike | Writable,
    tensors: vTensor | Mapping[str, vTensor],
    /,
    allow_pickle: bool = True,
    *,
    format: Format | None = None,
) -> None:
    """Write a tensor to a `.npy` file, or a dict of them to a `.npz` or `.safetensors` file.

    This waits for the device. Any view or texture can be saved, and is written row-major and
    little-endian. The data streams in pieces of 4 MiB, so it may be larger than the host's memory.

    A path is replaced atomically: after an error, a Ctrl-C or a crash the old file is whole. Only
    a killed process can leave a hidden temporary file beside it. The new file has the old one's
    permissions, and its owner and group where the system allows. A symbolic link is followed, and
    other hard links keep the old contents.

    A file object is written from its position, flushed and left open. It need not be able to seek.
    Bad arguments leave it untouched, but a later error leaves what was written.

    Args:
        path: A path or a binary file object. The suffix of its name chooses the format. A file
            object with no such suffix gets `.npy` for a tensor and `.npz` for a mapping.
        tensors: One tensor for `.npy`; for the others, a mapping from strings to tensors.
        allow_pickle: For NumPy's programs, and ignored.
        format: `"npy"`, `"npz"` or `"safetensors"`, whatever the file is called.

    Raises:
        ValueError: The format is another one, or cannot hold a key.
        TypeError: It got a dict for `.npy`, or one tensor for the others.
        UnsupportedError: The format has no such dtype. `.npy` and `.npz` lack bfloat16, and
            `.safetensors` lacks complex128.
        OSError: The file cannot be written, as when it is read-only.
        Error: `vkt.jit` is tracing.

    Differences from NumPy:
        It appends `.npy` only to a name with no suffix, and also does the work of `np.savez`. It
        refuses bfloat16, which `np.save` turns into untyped bytes.

    Examples:
        >>> vkt.save("model.npz", {"weights": vkt.ones((2, 3)), "step": vkt.asarray(7)})
        >>> vkt.load("model.npz")["step"].item()
        7
        >>> import io
        >>> vkt.save(file := io.BytesIO(), {"step": vkt.asarray(7)}, format="safetensors")
        >>> vkt.load(io.BytesIO(file.getvalue()))["step"].item()
        7
    """
    file = as_file(path, "save")
    check_format(format)
    is_bare = isinstance(file, Path) and "." not in file.name and not file.is_dir()
    if is_bare and not format and not isinstance(tensors, Mapping):
        file = file.with_suffix(".npy")
    _save(file, tensors, format)


def savez(file: PathLike | Writable, *args: Any, allow_pickle: bool = True, **kwds: Any) -> None:
    """Write tensors to a `.npz` file, as `save` does with a dict.

    Args:
        file: A binary file object, or a path, to which `.npz` is appended if it lacks that.
        *args: Tensors to store under the keys `arr_0`, `arr_1` and so on.
        allow_pickle: For NumPy's programs, and ignored.
        **kwds: Tensors to store under their keywords.

    Examples:
        >>> vkt.savez("state", vkt.ones(2), step=7)
        >>> vkt.load("state.npz").files
        ['step', 'arr_0']
    """
    _save(_as_npz(file), _keyed(args, kwds), "npz")


def savez_compressed(
    file: PathLike | Writable, *args: Any, allow_pickle: bool = True, **kwds: Any
) -> None:
    """Write tensors to a `.npz` file whose entries are deflated.

    Args:
        file: A binary file object, or a path, to which `.npz` is appended if it lacks that.
        *args: Tensors to store under the keys `arr_0`, `arr_1` and so on.
        allow_pickle: For NumPy's programs, and ignored.
        **kwds: Tensors to store under their keywords.

    Examples:
        >>> vkt.savez_compressed("state", x=vkt.zeros(1000))
        >>> vkt.load("state.npz")["x"].shape
        (1000,)
    """
    _save(_as_npz(file), _keyed(args, kwds), "npz", compressed=True)


def _as_npz(path: PathLike | Writable) -> Any:
    file = as_file(path, "save")
    return Path(f"{file}.npz") if isinstance(file, Path) and file.suffix != ".npz" else file


def _keyed(args: tuple[Any, ...], kwds: dict[str, Any]) -> dict[str, Any]:
    numbered = {f"arr_{number}": value for number, value in enumerate(args)}
    for key in numbered.keys() & kwds.keys():
        raise ValueError(f"the keyword {key} is also the key of a positional argument")
    return kwds | numbered


def _save(file: Any, tensors: Any, format: Format | None, **options: bool) -> None:
    from . import npy, npz, safetensors  # zipfile is slow to import
    from .streams import Writer

    if tracing := tracer():
        tracing.read()
    raise_deferred()  # an earlier call's fault, which is not the file's
    with errors_about_file("save", file):
        format = format or format_by_suffix(file) or _default_format(file, tensors)
        if format == "npy":
            source = _one(tensors, label_of(file))
            npy.check_savable(source)
            write = partial(npy.save, source=source)
        else:
            archive = npz if format == "npz" else safetensors
            sources = _several(tensors, label_of(file))
            for key, each in sources.items():
                with errors_about(f"entry {key!r}"):
                    key.encode()  # refuses lone surrogates
                    archive.check_savable(key, each)
            write = partial(archive.save, sources=sources, **options)
        if isinstance(file, Path):
            replace(file, lambda temporary: write(Writer(temporary)))
        else:
            write(writer := Writer(file))
            writer.flush()


def _default_format(file: object, tensors: object) -> Format:
    if isinstance(file, Path):
        raise unknown_suffix()
    return "npz" if isinstance(tensors, Mapping) else "npy"


def _one(tensor: object, name: str) -> Operand:
    if isinstance(tensor, Mapping):
        raise TypeError(f"{name} holds one tensor; save a dict as .npz or .safetensors")
    return operand_of(tensor, name)


def _several(tensors: object, name: str) -> dict[str, Operand]:
    if not isinstance(tensors, Mapping):
        raise TypeError(
            f"{name} holds a dict of tensors, not a {type(tensors).__name__}; "
            "pass {'name': tensor}, or save one tensor as .npy"
        )
    for key in tensors:
        if not isinstance(key, str):
            raise TypeError(f"the keys of {name} must be strings, not {key!r}")
    # A member of a string enum would format as its name, and not as the string that it equals.
    return {
        str.__str__(key): operand_of(tensor, f"entry {key!r} of {name}")
        for key, tensor in tensors.items()
    }

"""The errors that are vkt's own. Bad shapes, axes and indices raise NumPy's."""

import sys
import warnings
from pathlib import Path
from types import FrameType


def user_frame() -> tuple[FrameType, int]:
    """Return the frame that called into vkt or NumPy, and its level as seen from the caller."""
    frame, level = sys._getframe(1), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(("vkt.", "numpy.")):
        frame, level = frame.f_back, level + 1
    return frame, level


def warn(message: str, category: type[Warning]) -> None:
    """Warn at the user's line, however deep in vkt this is."""
    warnings.warn(message, category, stacklevel=user_frame()[1])


class Error(Exception):
    """Base of vkt's errors.

    It is raised itself when a Vulkan call fails, after which the device stays usable, and in a
    process that was forked after Vulkan started. Bad shapes, axes and indices raise NumPy's errors.

    Examples:
        >>> issubclass(vkt.CompileError, vkt.Error)
        True
    """


class NoDeviceError(Error):
    """There is no Vulkan loader, no driver, or no device that fits the target.

    The message says what to install, or lists the devices that there are.

    Examples:
        >>> vkt.device("discrete:99")
        Traceback (most recent call last):
        vkt.NoDeviceError: no device fits the target 'discrete:99'; there are: ...
    """


class CompileError(Error):
    """A shader did not compile, or there is no compiler.

    The message gives the first error's file, line and text. A shader in a string is `<string>`.

    Examples:
        >>> vkt.Kernel("void main() { float y = 2 * x; }")
        Traceback (most recent call last):
        vkt.CompileError: <string>:1: 'x' : undeclared identifier
            1 | void main() { float y = 2 * x; }
    """

    _files: tuple[Path, ...] = ()  # those whose change could mend it


class DeviceLostError(Error):
    """The driver gave the device up. Its tensors are gone.

    A failed submit or wait counts as a loss too. Every later use of the device raises this at
    once, until the process is restarted.

    Examples:
        >>> try:
        ...     vkt.synchronize()
        ... except vkt.DeviceLostError:
        ...     raise SystemExit("restart from the last checkpoint")
    """


class LimitError(Error, ValueError):
    """A request is past a limit of the device or of its tags.

    It is a `ValueError` too. The message names the limit.

    Examples:
        >>> vkt.empty((1, 20_000), storage_type="texture_2d", device="minimum")
        Traceback (most recent call last):
        vkt.LimitError: ... is past the device's max_image_dimension_2d of 4096; ...
    """


class OutOfMemoryError(Error, MemoryError):
    """The device has no memory left, even with the pool's cache emptied.

    It is a `MemoryError` too. vkt first collects garbage and tries once more, and every tensor
    keeps its values.

    Examples:
        >>> device = vkt.device()
        >>> before, device.memory_limit = device.memory_limit, 1 << 20
        >>> vkt.empty(100 << 20, dtype=vkt.uint8)
        Traceback (most recent call last):
        vkt.OutOfMemoryError: cannot allocate 104,857,600 bytes on ...
        >>> device.memory_limit = before
    """


class RaceError(Error):
    """A `Kernel` with `checks="all"` has a race, or a barrier that some invocations skip.

    It is raised no later than the next wait. The message gives the file and line of each access
    or barrier, the variable, the index and the invocations.

    Examples:
        >>> issubclass(vkt.RaceError, vkt.Error)
        True
    """


class UnsupportedError(Error, TypeError):
    """The device or the storage type cannot hold this dtype or do this operation.

    It is a `TypeError` too.

    Examples:
        >>> vkt.zeros(4, dtype=vkt.int64, storage_type="texture_2d")
        Traceback (most recent call last):
        vkt.UnsupportedError: a texture cannot hold int64, only real dtypes of up to 4 bytes; ...
    """

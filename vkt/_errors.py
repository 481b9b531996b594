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
    """Base of vkt's errors."""

    __module__ = "vkt"


class NoDeviceError(Error):
    """There is no Vulkan loader, no driver, or no device that fits the target."""

    __module__ = "vkt"


class CompileError(Error):
    """A shader did not compile, or there is no compiler."""

    __module__ = "vkt"
    _files: tuple[Path, ...] = ()  # those whose change could mend it


class DeviceLostError(Error):
    """The driver gave the device up. Its tensors are gone."""

    __module__ = "vkt"


class LimitError(Error, ValueError):
    """A request is past a limit of the device or of its tags."""

    __module__ = "vkt"


class OutOfMemoryError(Error, MemoryError):
    """The device has no memory left, even with the pool's cache emptied."""

    __module__ = "vkt"


class UnsupportedError(Error, TypeError):
    """The device or the storage type cannot hold this dtype or do this operation."""

    __module__ = "vkt"

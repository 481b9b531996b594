"""What this installation is, for a bug report."""

from __future__ import annotations

import sys

import numpy as np

from .._precision import current_mode
from .._vulkan.device import device

__all__ = ["show_config", "show_runtime"]


def show_config() -> None:
    """Print the versions of vkt, NumPy and Python.

    Examples:
        >>> vkt.show_config()
        vkt 0...
    """
    print(f"vkt {sys.modules['vkt'].__version__}, NumPy {np.__version__}, Python {sys.version}")


def show_runtime() -> None:
    """Print those versions, the current device and the precision mode. `vkt info` says more.

    Examples:
        >>> vkt.show_runtime()
        vkt 0...
    """
    show_config()
    print(f"{device()}: {device().name}, in {current_mode()} precision")

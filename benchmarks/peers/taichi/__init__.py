"""Taichi on its Vulkan back end."""

from benchmarks.peers.taichi.arrays import *  # noqa: F403 (the workloads)
from benchmarks.peers.taichi.reductions import *  # noqa: F403
from benchmarks.peers.taichi.session import connect, release

__all__ = ["connect", "release"]

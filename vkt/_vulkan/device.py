"""The public `Device`, and which one is current."""

from __future__ import annotations

import atexit
import operator
import os
import threading
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property
from typing import NoReturn, TypeAlias

from .._errors import Error, NoDeviceError, warn
from . import hints
from .capabilities import Features, Limits, Memory, restrict
from .instance import instance
from .matrices import CooperativeMatrix, Matrices, matrices_of
from .memory import tensor_choices
from .physical import PhysicalDevice, physical_devices
from .runtime import Runtime, Stats
from .shutdown import shut_down
from .target import Target

DeviceLike: TypeAlias = "Device | Target | str | None"

_MAX_TARGET_STRINGS = 256  # that are cached
FORKED = (
    "vkt cannot be used in a process forked after Vulkan was started; use multiprocessing's "
    "'spawn' start method"
)


class Device:
    """A Vulkan device under a set of tags. Get one from `vkt.device` or `vkt.devices`.

    There is one for each physical device and set of tags, and it is opened on first use. As a
    context manager it is the current device of this thread or asyncio task. Threads may share it
    and its tensors. `str(device)` is a target that names it, and is what to pickle.

    Examples:
        >>> with vkt.device("minimum") as small:
        ...     x = vkt.ones(4)
        >>> x.device is small
        True
        >>> vkt.device(str(small)) is small
        True
    """

    _physical: PhysicalDevice
    _tags: tuple[str, ...]
    _limits: Limits
    _features: Features

    def __init__(self, *_: object) -> None:
        raise TypeError("get a Device from vkt.device(target) or vkt.devices()")

    @cached_property
    def _runtime(self) -> Runtime:
        with _registry.lock:
            _registry.refuse_forked()
            if self not in _registry.runtimes:
                runtime = Runtime(self._physical, self._limits, self._features, self._tags)
                _registry.runtimes[self] = runtime
            return _registry.runtimes[self]

    @property
    def index(self) -> int:
        """The physical device's position in `vkt.devices()`."""
        return physical_devices().index(self._physical)

    @property
    def name(self) -> str:
        """The name that the driver reports."""
        return self._physical.name

    @property
    def kind(self) -> str:
        """`"discrete"`, `"integrated"`, `"virtual"` or `"software"`."""
        return self._physical.kind

    @property
    def driver(self) -> str:
        """The driver's name and version."""
        return self._physical.driver

    @property
    def limits(self) -> Limits:
        """Its limits, each the tighter of the hardware's and the tags'."""
        return self._limits

    @property
    def features(self) -> Features:
        """The optional features that both the hardware and the tags have."""
        return self._features

    @property
    def subgroup_size(self) -> int:
        """The invocations in a subgroup, where a kernel asks for no size. No tag changes it.

        A module of SPIR-V 1.6 that asks for none may get any size that the hardware has.
        """
        return self._physical.subgroup_size

    @property
    def subgroup_sizes(self) -> tuple[int, ...]:
        """The values that `Kernel(subgroup_size=...)` takes here, smallest first."""
        return self._physical.subgroups.sizes(self._features)

    @property
    def cooperative_matrices(self) -> tuple[CooperativeMatrix, ...]:
        """The shapes and types of cooperative matrices that shaders may multiply here."""
        return self._matrices.products

    @cached_property
    def _matrices(self) -> Matrices:
        _registry.refuse_forked()
        return matrices_of(self._physical.handle, self._features)

    @property
    def memory(self) -> Memory:
        """How much memory its tensors can have, and how much of that is free now."""
        heaps = self._physical.heaps
        best = tensor_choices(heaps, staged="staged" in self._tags)[0]
        free = None if _registry.forked else heaps.free()
        return Memory(size=heaps.size, host_visible=best.mapped, free=free)

    @property
    def memory_limit(self) -> int | None:
        """The most bytes that the pool of tensors' memory may take; None for all there is.

        It can be set, and starts as `VKT_MEMORY_LIMIT` says. Lowering it takes nothing from
        existing tensors. It counts whole blocks, which small tensors share, and operations'
        temporaries. It leaves out memory shared with the host, and at most 32 MiB for staging.

        Examples:
            >>> device = vkt.device()
            >>> before, device.memory_limit = device.memory_limit, 64 << 20
            >>> device.memory_limit
            67108864
            >>> device.memory_limit = before
        """
        return self._runtime.budget.limit

    @memory_limit.setter
    def memory_limit(self, limit: int | None) -> None:
        if isinstance(limit, bool) or not (limit is None or hasattr(limit, "__index__")):
            raise TypeError(f"memory_limit is a whole number of bytes or None, not {limit!r}")
        if limit is not None and (limit := operator.index(limit)) < 0:
            raise ValueError(f"memory_limit cannot be negative, and {limit} is")
        runtime = self._runtime
        with runtime.stream.lock:
            runtime.budget.limit = limit
            if limit is not None:
                runtime.budget.trim(0)

    def synchronize(self) -> None:
        """Wait until all work on this device has finished.

        Raises:
            IndexError: An earlier call of this thread used an index that was out of range.

        Examples:
            >>> x = vkt.ones(1000) * 2
            >>> x.device.synchronize()
        """
        if self in _registry.runtimes:
            self._runtime.synchronize()

    def empty_cache(self) -> None:
        """Wait for all work, and hand the memory that no tensor uses back to the driver.

        Freed memory otherwise stays in a pool. Whenever that has to grow, it is first trimmed to
        1 GiB, or to a quarter of the device's memory if that is less.

        Examples:
            >>> device = vkt.device()
            >>> x = vkt.empty(32 << 20, dtype=vkt.uint8)
            >>> del x
            >>> before = device.stats().bytes_reserved
            >>> device.empty_cache()
            >>> device.stats().bytes_reserved < before
            True
        """
        if self in _registry.runtimes:
            self._runtime.empty_cache()

    def stats(self) -> Stats:
        """Return a snapshot of the counts of work done and of memory held.

        Returns:
            The counts so far. The call does not wait, so they include work that has not run yet.

        Examples:
            >>> x = vkt.ones(100)
            >>> before = x.device.stats()
            >>> y = x + x
            >>> x.device.stats().dispatches - before.dispatches
            1
        """
        return self._runtime.stats()

    def __enter__(self) -> Device:
        _current.set(_Block(self, threading.current_thread(), _innermost(_current.get())))
        return self

    def __exit__(self, *_: object) -> None:
        # This may be another task's context, as when asyncio closes a generator.
        if block := _innermost(_current.get()):
            block.thread = None
            _current.set(block.outer)

    def __str__(self) -> str:
        """Return a target that names this device."""
        index = sum(other.kind == self.kind for other in physical_devices()[: self.index])
        return "+".join([f"{self.kind}:{index}", *self._tags])

    def __repr__(self) -> str:
        return f"<vkt.Device {self}, {self.name}>"

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Device cannot be pickled or copied; pass str(device), which is a target")


@dataclass
class _Block:
    """A `with` block. A copy of its context ignores it on another thread, or once it has ended."""

    device: Device
    thread: threading.Thread | None
    outer: _Block | None


def _innermost(block: _Block | None) -> _Block | None:
    while block and block.thread is not threading.current_thread():
        block = block.outer
    return block


class _Registry:
    """The devices of this process."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.devices: dict[tuple[PhysicalDevice, tuple[str, ...]], Device] = {}
        self.runtimes: dict[Device, Runtime] = {}
        self.by_text: dict[str, Device] = {}
        self.default: Device | None = None
        self.warned = False
        self.forked = False

    def get(self, physical: PhysicalDevice, tags: tuple[str, ...]) -> Device:
        found = object.__new__(Device)
        found._physical, found._tags = physical, tags
        found._limits, found._features = restrict(physical.limits, physical.features, tags)
        return self.devices.setdefault((physical, tags), found)

    def present(self) -> tuple[PhysicalDevice, ...]:
        with self.lock:
            self.refuse_forked()
            return physical_devices()

    def find(self, target: Target) -> Device:
        present = self.present()
        fitting = [physical for physical in present if target.kind in ("vulkan", physical.kind)]
        if target.index >= len(fitting):
            names = ", ".join(f"{self.get(physical, ())} ({physical.name})" for physical in present)
            raise NoDeviceError(f"no device fits the target '{target}'; there are: {names}")
        physical = fitting[target.index]
        if physical.kind == "software" and target.kind == "vulkan" and not target.index:
            self.warn_once(physical)
        return self.get(physical, target.tags)

    def warn_once(self, physical: PhysicalDevice) -> None:
        with suppress(ValueError):  # which is raised where the default device is needed
            self.warned |= _default_target().kind == "software"
        if not self.warned:
            self.warned = True
            problems = filter(None, (other.problem for other in physical_devices()))
            warn(
                f"vkt found no GPU, and runs on the software device {physical.name}, which is "
                f"slow: {next(problems, None) or hints.for_driver()}. `vkt info` shows what is "
                "missing; VKT_TARGET=software silences this.",
                RuntimeWarning,
            )

    def refuse_forked(self) -> None:
        if self.forked:
            raise Error(FORKED)

    def after_fork(self) -> None:
        self.lock = threading.RLock()
        self.forked = bool(instance.cache_info().currsize)
        for runtime in self.runtimes.values():
            runtime.stream.close(Error, FORKED)

    def at_exit(self) -> None:
        shut_down(list(self.runtimes.values()))


_current: ContextVar[_Block | None] = ContextVar("vkt.device", default=None)
_registry = _Registry()
atexit.register(_registry.at_exit)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_registry.after_fork)


def devices() -> list[Device]:
    """Return a `Device` for every Vulkan device, best first. Each is opened on first use.

    Returns:
        The devices, with no tags: discrete, integrated, virtual and then software ones. Any that
            vkt cannot use come last.

    Raises:
        NoDeviceError: There is no Vulkan loader or no driver.

    Examples:
        >>> vkt.devices()[0].index
        0
    """
    return [_registry.get(physical, ()) for physical in _registry.present()]


def device(target: DeviceLike = None) -> Device:
    """Return the one `Device` for a target; with no argument, the current one.

    The current device is that of the innermost `with` block of this thread or asyncio task, else
    `VKT_TARGET`'s, else the best one present. If that is a software device, one `RuntimeWarning`
    says so, which `VKT_TARGET=software` silences.

    Args:
        target: A `Target` or its text, such as `"discrete:1+minimum"`, or a `Device`. Every
            `device=` in vkt takes the same.

    Returns:
        The same object for all targets that name the same physical device and tags.

    Raises:
        NoDeviceError: No device fits the target.

    Examples:
        >>> vkt.ones(3).device is vkt.device()
        True
        >>> vkt.device("minimum").features.int64
        False
    """
    if target is None:
        if (block := _current.get()) and (block := _innermost(block)):
            return block.device
        if _registry.default is None:
            _registry.default = _registry.find(_default_target())
        return _registry.default
    if isinstance(target, Device):
        return target
    if not isinstance(target, (str, Target)):
        raise TypeError(f"a device is a Device, a Target or a string, not {target!r}")
    text = str(target)
    found = _registry.by_text.get(text)
    if found is None:
        if len(_registry.by_text) >= _MAX_TARGET_STRINGS:
            _registry.by_text.clear()
        found = _registry.by_text[text] = _registry.find(Target(text))
    return found


def is_forked() -> bool:
    """Return whether this process has inherited Vulkan, which it then cannot use."""
    return _registry.forked


def _default_target() -> Target:
    try:
        return Target(os.environ.get("VKT_TARGET") or "vulkan")
    except ValueError as error:
        raise ValueError(f"VKT_TARGET: {error}") from None


def synchronize() -> None:
    """Wait until all work on every device has finished.

    Reading a value waits by itself. This is for timing, and to see `printf`'s output and deferred
    errors.

    Raises:
        IndexError: An earlier call of this thread used an index that was out of range.

    Examples:
        >>> vkt.Kernel('void main() { printf("%d", 6 * 7); }')(groups=1); vkt.synchronize()
        42
    """
    for runtime in list(_registry.runtimes.values()):
        runtime.synchronize()

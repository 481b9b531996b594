"""A user's shader under one set of specialization constants: what it takes, and its pipelines."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from math import prod
from typing import Any, cast

from .._compiler.reflection import reflect
from .._compiler.requirements import require
from .._compiler.types import Struct
from .._dtypes import uint8
from .._errors import LimitError, UnsupportedError
from .._layout.geometry import as_integers
from .._storage.operand import Operand, Scalar
from .._tensor.base import TensorBase
from .._tracing import tracers
from .._tracing.floats import packed
from .._vulkan.device import Device
from .._vulkan.device import device as current_device
from .._vulkan.pool import ALIGNMENT
from .._vulkan.programs import Program, Slot
from .builds import Build, remember
from .calls import Call, Modes, find_overlaps
from .constants import Packer, unpack_spec
from .ports import TENSOR, check_supported, ports_of
from .reports import Reporter, instrument
from .sampled import Sampled
from .tensor_ports import TensorTable

_MOST_CALLS, _MOST_PROGRAMS = 512, 64
_new = tuple.__new__


class Signature:
    def __init__(self, build: Build, constants: Mapping[int, bytes]) -> None:
        self.build, self.constants = build, constants
        self._values = unpack_spec(build.reflection.spec, constants)
        self.reflection = reflection = reflect(build.shader.spirv, self._values)
        if min(reflection.local_size) < 1:
            raise ValueError(f"the local size must be at least 1, not {reflection.local_size}")
        self.invocations = prod(reflection.local_size)
        self.push = Packer(reflection.push or Struct("", ()), "push constant")
        self.arguments = ports_of(reflection.bindings, build.only_read)
        for port in self.arguments:
            check_supported(port)
            if port.kind == TENSOR and not build.shader.source:
                raise UnsupportedError(
                    f"{port.label} is a tensor of vkt.glsl, which is compiled for each call's "
                    "dtypes; give the Kernel the GLSL, not SPIR-V"
                )
        # One for each descriptor, where an argument is an array of them.
        self.ports = [port for port in self.arguments for _ in range(port.binding.count or 0)]
        self.free_binding = 1 + max(
            (b.binding for b in reflection.bindings if b.set == 0), default=-1
        )
        self.free_id = 1 + max((constant.id for constant in reflection.spec), default=-1)
        self._has_arrays = any(port.binding.is_array for port in self.arguments)
        self._packers: dict[int, Packer] = {}
        self._calls: dict[Hashable, Call] = {}
        self._programs: dict[Hashable, tuple[Program, Reporter | None]] = {}

    def call(self, arguments: Sequence[Any], threads: Any, groups: Any, push: Any) -> None:
        if len(arguments) != len(self.arguments):
            raise TypeError(self._wrong_count(len(arguments)))
        if self._has_arrays:
            arguments = self._spread(arguments)
        # All that the checks depend on goes into the key.
        key: list[Any] = [_hashable(threads, "threads"), _hashable(groups, "groups")]
        operands: list[Any] = []
        modes: dict[int, Modes] = {}
        storages = set()
        for argument in arguments:
            if not isinstance(argument, TensorBase):
                if type(argument) is not Sampled:
                    operands.append(self._values_for(len(operands), argument))
                    key.append(None)
                    continue
                modes[len(operands)] = argument._modes
                key.append(argument._modes)
                argument = argument._tensor
            operand = argument._operand
            storage, geometry = operand.storage, operand.geometry
            if geometry.offset >= ALIGNMENT and geometry.packing is None:
                geometry = geometry._replace(offset=geometry.offset % ALIGNMENT)
            key += storage._device, storage._length, geometry, operand.dtype
            storages.add(storage)
            operands.append(operand)
        if not storages:
            key.append(current_device())
        overlaps = find_overlaps(self.ports, operands) if len(storages) < len(operands) else ()
        if push is None:
            if self.push.size:
                raise TypeError(f"push= is missing; {self.push.listing()}")
            push = ()
        bits = packed(self.push.pack, push) if tracers else self.push.pack(push)
        call = self._calls.get(form := (overlaps, *key))
        if call is None:
            device = self._device_of(operands)
            call = Call(
                self, device, operands, modes, overlaps, self.groups(device, threads, groups)
            )
            remember(self._calls, form, call, _MOST_CALLS)
        operands.append(_new(Scalar, (bits, uint8)))
        call.run(operands)

    def groups(self, device: Device, threads: Any, groups: Any) -> tuple[int, int, int]:
        """Return the number of workgroups along each axis."""
        if (threads is None) == (groups is None):
            raise TypeError("give either threads= or groups=")
        what, given = ("threads", threads) if groups is None else ("groups", groups)
        counts = as_integers(given, what)
        if not 1 <= len(counts) <= 3 or min(counts) < 0:
            raise ValueError(f"{what} must be one to three counts, none negative, not {given!r}")
        local = self.reflection.local_size if groups is None else (1, 1, 1)
        x, y, z = (-(-n // size) for n, size in zip((*counts, 1, 1), local, strict=False))
        most = device.limits.max_workgroup_count
        if x * y * z and any(n > limit for n, limit in zip((x, y, z), most, strict=True)):
            raise LimitError(
                f"{what}={given!r} makes {(x, y, z)} groups, past the device's max_workgroup_count "
                f"of {most}; use a larger local size, or more axes"
            )
        return x, y, z

    def program(self, device: Device, table: TensorTable | None) -> tuple[Program, Reporter | None]:
        """Return the pipeline for a device that can run it, and the tensors of vkt.glsl."""
        runtime, name = device._runtime, self.build.name
        constants = {**self.constants, **(table.constants if table else {})}
        shader = self.build.variant(runtime, table.glsl if table else "")
        key = runtime, shader.spirv, *constants.items()
        if made := self._programs.get(key):
            return made
        where = f"{device} ({device.name})"
        reflection = reflect(shader.spirv, self._values)
        require(reflection, device.limits, device.features, name=name, where=where)
        reporter = instrument(device, shader, name)
        slots = [
            Slot(port.binding.set, port.binding.binding, port.kind, port.binding.count or 0)
            for port in self.arguments
            if port.used and port.kind != TENSOR
        ]
        with runtime.stream.lock:
            program = Program(
                runtime.graveyard,
                runtime.pipelines.cache,
                name,
                shader.listing,
                (reporter or shader).spirv,
                entry=self.reflection.entry,
                constants=constants,
                slots=slots + (table.slots if table else []),
                push_bytes=self.push.size,
            )
        return remember(self._programs, key, (program, reporter), _MOST_PROGRAMS)

    def _wrong_count(self, given: int) -> str:
        labels = [port.label for port in self.arguments]
        if given < len(labels):
            unused = not any(port.used for port in self.arguments[given:])
            hint = "; None will do for a binding that the shader never uses" * unused
            return f"no argument for {', '.join(labels[given:])}{hint}"
        return f"got {given} arguments, but the shader has {', '.join(labels) or 'no bindings'}"

    def _spread(self, arguments: Sequence[Any]) -> list[Any]:
        spread: list[Any] = []
        for port, argument in zip(self.arguments, arguments, strict=True):
            count = port.binding.count or 0
            if not port.binding.is_array or (argument is None and not port.used):
                spread += [argument] * count
            elif isinstance(argument, (list, tuple)) and len(argument) == count:
                spread += argument
            else:
                raise TypeError(f"{port.label} is an array: give a list of {count} arguments")
        return spread

    def _values_for(self, slot: int, values: Any) -> Scalar | None:
        port = self.ports[slot]
        if values is None and not port.used:
            return None
        if port.kind != "uniform buffer":
            raise TypeError(
                f"{port.label} takes a vTensor, not {type(values).__name__}; "
                "convert it with vkt.asarray"
            )
        if slot not in self._packers:
            self._packers[slot] = Packer(cast(Struct, port.binding.type), "member", port.label)
        return Scalar(packed(self._packers[slot].pack, values), uint8)

    def _device_of(self, operands: Sequence[Any]) -> Device:
        placed = [
            (port.label, operand.storage._device)
            for port, operand in zip(self.ports, operands, strict=True)
            if type(operand) is Operand
        ]
        for label, device in placed:
            if device is not placed[0][1]:
                raise ValueError(
                    f"cannot mix devices: {placed[0][0]} is on {placed[0][1]} and {label} on "
                    f"{device}; move one with .to(device=...)"
                )
        return placed[0][1] if placed else current_device()


def _hashable(counts: Any, what: str) -> Hashable:
    return counts if counts is None or type(counts) is int else as_integers(counts, what)

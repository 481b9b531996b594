"""A user's shader under one set of specialization constants: what it takes, and its pipelines."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import lru_cache, partial
from math import prod
from operator import mul
from typing import Any, cast

from .._compiler.metal import for_metal
from .._compiler.reflection import reflect
from .._compiler.subgroup_barriers import without_subgroup_barriers
from .._compiler.types import Reference, Struct, has_references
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
from .._vulkan.programs import Program
from . import checks
from .bindings import GROUPS, TENSOR, KernelBinding, check_supported, kernel_bindings
from .bound_launch import BoundLaunch, Overlaps, find_overlaps
from .compiled import CompiledShader, remember
from .constants import Packer, pack_spec, unpack_spec
from .debug_output import InstrumentedShader, instrument
from .dispatch import Descriptor, DispatchStep, Link
from .fitness import require_of, subgroups_for
from .images.descriptors import check_image_type
from .images.greyscale import warn_of_packed_pixels
from .indirect import COUNTS, is_indirect
from .references import References
from .signature import Signature
from .tensor_bindings import BoundTensor, TensorTable
from .wrapped import WrappedTensor

_MAX_SPECIALIZATIONS, _MAX_PROGRAMS, _MAX_LAUNCHES = 64, 64, 512
# A shader's cost is unknown. An invocation counts as this many bytes moved.
_INVOCATION_WORK = 64
_INTEGERS = {int, bool}
_new = tuple.__new__


def specializer(compiled: CompiledShader) -> Callable[[Any], Specialization]:
    """Return a cached function from a call's `spec` to the shader under those constants."""
    declared, options = compiled.reflection.spec, compiled.options

    @lru_cache(_MAX_SPECIALIZATIONS)
    def cached(pairs: tuple[tuple[int, bytes], ...], default: str | None) -> Specialization:
        return Specialization(compiled, dict(pairs), options.checks or default)

    @lru_cache(_MAX_SPECIALIZATIONS)
    def for_integers(values: tuple[int, ...], keys: tuple[Hashable, ...] | None) -> Any:
        spec = values if keys is None else dict(zip(keys, values, strict=True))
        return pack_spec(declared, spec, options.strict_spec)

    def specialize(spec: Any) -> Specialization:
        if spec is None:
            return cached((), checks.default)
        keys, values = (tuple(spec), spec.values()) if type(spec) is dict else (None, spec)
        # Equal floats may differ in their bits, and a tensor's value may change.
        if type(spec) in (dict, list, tuple) and _INTEGERS.issuperset(map(type, values)):
            return cached(for_integers(tuple(values), keys), checks.default)
        return cached(pack_spec(declared, spec, options.strict_spec), checks.default)

    return specialize


class Specialization(Signature):
    """Caches pipelines by device, and bound launches by the arguments' shapes and dtypes."""

    def __init__(
        self, compiled: CompiledShader, constants: Mapping[int, bytes], level: str | None = None
    ) -> None:
        self.compiled, self.constants, self._level = compiled, constants, level
        self._values = unpack_spec(compiled.reflection.spec, constants)
        self.reflection = reflection = reflect(compiled.shader.spirv, self._values)
        if min(reflection.local_size) < 1:
            raise ValueError(f"the local size must be at least 1, not {reflection.local_size}")
        self.push = Packer(reflection.push or Struct("", ()), "push constant")
        self._unused_push = [None if type(x.type) is Reference else 0 for x in self.push.leaves]
        super().__init__(
            kernel_bindings(reflection.bindings, compiled.readonly_buffers, compiled.warned)
        )
        for binding in self.bindings:
            check_supported(binding)
            check_image_type(binding)
            if binding.kind == TENSOR and not compiled.shader.source:
                raise UnsupportedError(
                    f"{binding} is a tensor of vkt.glsl, which is compiled for each call's "
                    "dtypes; give the Kernel the GLSL, not SPIR-V"
                )
        self._packers: dict[int, Packer] = {}
        self._references = None
        if "PhysicalStorageBufferAddresses" in reflection.capabilities:
            self._references = References(compiled.shader.spirv, self._values, compiled.warned)
        self._sized: dict[Hashable, Specialization] = {}
        self._launches: dict[Hashable, BoundLaunch] = {}
        self._programs: dict[Hashable, tuple[Program, InstrumentedShader | None]] = {}

    def call(self, arguments: Sequence[Any], threads: Any, groups: Any, push: Any) -> None:
        if len(arguments) != len(self.bindings):
            raise TypeError(self._wrong_count(len(arguments)))
        if self._has_arrays:
            if self._unsized:
                self.sized_for(arguments).call(arguments, threads, groups, push)
                return
            arguments = self._flatten_arrays(arguments)
        bindings = self.descriptors
        links: tuple[Link, ...] = ()
        if push is None:
            if self.reflection.uses_push:
                raise TypeError(f"push= is missing; {self.push.listing()}")
            push = self._unused_push
        if self._references:
            arguments, bindings, links, push = self._with_references(arguments, push)
        # All that the checks depend on goes into the key.
        key: list[Any] = [links, threads, groups]
        if threads is not None and type(threads) is not int:
            key[1] = as_integers(threads, "threads")
        if groups is not None and type(groups) is not int:
            if is_indirect(groups):
                arguments, bindings, key[2] = [*arguments, groups], [*bindings, COUNTS], GROUPS
            else:
                key[2] = as_integers(groups, "groups")
        operands: list[Any] = []
        modes: dict[int, Any] = {}
        storages = set()
        for argument in arguments:
            if not isinstance(argument, TensorBase):
                if not isinstance(argument, WrappedTensor):
                    operands.append(self._values_for(len(operands), argument))
                    key.append(None)
                    continue
                modes[len(operands)] = argument._modes
                key.append(argument._modes)
                if (argument := argument._tensor) is None:  # a sampler alone
                    operands.append(None)
                    continue
            operand = argument._operand
            storage, geometry = operand.storage, operand.geometry
            if geometry.offset >= ALIGNMENT and geometry.packing is None:
                geometry = geometry._replace(offset=geometry.offset % ALIGNMENT)
            key += storage._device, storage._length, geometry, operand.dtype
            storages.add(storage)
            operands.append(operand)
        if not storages:
            key.append(current_device())
        overlaps = find_overlaps(bindings, operands) if len(storages) < len(operands) else ()
        bits = packed(self.push.pack, push) if tracers else self.push.pack(push)
        bound = self._launches.get(form := (overlaps, *key))
        if bound is None:
            bound = self._bind(bindings, operands, modes, links, overlaps, *key[1:3])
            remember(self._launches, form, bound, _MAX_LAUNCHES)
        for slot in bound.mipmaps:  # the levels bind nothing, but jit and late errors need them
            operands += [level._operand for level in arguments[slot]._mip_levels()]
        operands.append(_new(Scalar, (bits, uint8)))
        bound.run(operands)

    def sized_for(self, arguments: Sequence[Any]) -> Specialization:
        """Return the shader whose runtime-sized arrays are as long as a call's lists."""
        if not self._unsized or len(arguments) != len(self.bindings):
            return self
        lengths = self._lengths(arguments)
        if (sized := self._sized.get(key := tuple(lengths.values()))) is None:
            sized = Specialization(self.compiled.sized(lengths), self.constants, self._level)
            remember(self._sized, key, sized, _MAX_SPECIALIZATIONS)
        return sized

    def _bind(
        self,
        bindings: Sequence[KernelBinding],
        operands: Sequence[Any],
        modes: dict[int, Any],
        links: tuple[Link, ...],
        overlaps: Overlaps,
        threads: Any,
        groups: Any,
    ) -> BoundLaunch:
        device = _device_of(bindings, operands)
        if groups is GROUPS and threads is None:
            plan, rounded = partial(self._plan, device, links, len(operands) - 1), None
        else:
            counts = self.groups(device, threads, groups)
            plan = partial(self._plan, device, links, counts)
            rounded = tuple(map(mul, counts, self.reflection.local_size))
        name = self.compiled.name
        bound = BoundLaunch(name, device, bindings, operands, modes, overlaps, rounded, plan)
        if rounded:
            warn_of_packed_pixels(bindings, operands, rounded, self.reflection.local_size, threads)
        return bound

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

    def _plan(
        self,
        device: Device,
        links: tuple[Link, ...],
        groups: tuple[int, int, int] | int,
        descriptors: list[Descriptor],
        tensors: list[BoundTensor],
        nbytes: int,
    ) -> DispatchStep:
        table = TensorTable(device._runtime, tensors, self.reflection) if tensors else None
        program, instrumented = self.program(device, table)
        counts = groups if isinstance(groups, tuple) else ()
        work = nbytes + _INVOCATION_WORK * prod(counts) * prod(self.reflection.local_size)
        return DispatchStep(program, descriptors, links, table, instrumented, groups, work)

    def program(
        self, device: Device, table: TensorTable | None
    ) -> tuple[Program, InstrumentedShader | None]:
        """Return the pipeline for a device that can run it, and the tensors of vkt.glsl."""
        runtime, name = device._runtime, self.compiled.name
        constants = {**self.constants, **(table.constants if table else {})}
        shader = self.compiled.variant(runtime, table.glsl if table else "")
        key = runtime, shader.spirv, *constants.items()
        if made := self._programs.get(key):
            return made
        subgroup_size = self.compiled.options.subgroup_size
        require_of(device, shader.spirv, self._values, subgroup_size, name)
        subgroup_size, full_subgroups = subgroups_for(device, self.reflection, subgroup_size)
        instrumented = instrument(device, shader, name, self._values, checks.level(self._level))
        spirv = (instrumented or shader).spirv
        if table and runtime.via_metal and runtime.features.int64:  # for vkt.glsl's indexing
            spirv = for_metal(spirv, precise=False, int64=True)
        if runtime.physical.quirks.mistakes_barriers:
            spirv = without_subgroup_barriers(spirv)
        cast_to = self._references.cast_to if self._references else ()
        if runtime.physical.quirks.loads_when_idle and (cast_to or self._takes_references()):
            from .._compiler.masked_loads import with_masked_loads

            spirv = with_masked_loads(spirv, cast_to)
        layout = [each.layout for each in self.bindings if each.used and each.kind != TENSOR]
        with runtime.stream.lock:
            program = Program(
                runtime,
                name,
                shader.listing,
                spirv,
                entry=self.reflection.entry,
                constants=constants,
                bindings=layout + (table.layout if table else []),
                push_bytes=self.push.size,
                subgroup_size=subgroup_size,
                full_subgroups=full_subgroups,
            )
        return remember(self._programs, key, (program, instrumented), _MAX_PROGRAMS)

    def _takes_references(self) -> bool:
        blocks = [each.variable.type for each in self.bindings if each.kind != TENSOR]
        return self.push.has_references or any(map(has_references, blocks))

    def block_named(self, name: str | int) -> tuple[Struct, str]:
        """Return the block of an argument or behind a push constant, and its label."""
        pushed = {leaf.path: leaf.type for leaf in self.push.leaves}
        if self._references and isinstance(type_ := pushed.get(str(name)), Reference):
            binding = self._references.binding(type_, f"push constant {name!r}")
        elif isinstance(name, str):
            binding = self.bindings[self.position_of(name)]
        elif name in range(len(self.bindings)):
            binding = self.bindings[name]
        else:
            raise TypeError(f"give a binding's name, or its argument's position, not {name!r}")
        named = (each for each in binding.variables if name in each.names)
        block = next(named, binding.variable).type
        if binding.kind == TENSOR or not isinstance(block, Struct):
            raise TypeError(f"{binding} is a {binding.kind}, which holds no structs")
        return block, binding.label

    def paired(self, arguments: Sequence[Any], push: Any) -> list[tuple[KernelBinding, Any]]:
        """Return each descriptor and each `buffer_reference` of a call, with its argument."""
        if len(arguments) != len(self.bindings):
            raise TypeError(self._wrong_count(len(arguments)))
        arguments, bindings = self._flatten_arrays(arguments), self.descriptors
        if self._references:
            arguments, bindings, _, _ = self._with_references(arguments, push)
        return list(zip(bindings, arguments, strict=True))

    def _with_references(
        self, given: Sequence[Any], push: Any
    ) -> tuple[list[Any], list[KernelBinding], tuple[Link, ...], Any]:
        """Make further arguments of the tensors among the host values."""
        arguments, bindings, links = [*given], [*self.descriptors], list[Link]()
        references, found = cast(References, self._references), (arguments, bindings, links)
        for slot, (binding, values) in enumerate(zip(self.descriptors, given, strict=True)):
            if values is None or isinstance(values, (TensorBase, WrappedTensor)):
                continue
            if binding.kind == "uniform buffer" and references.are_in(packer := self._packer(slot)):
                arguments[slot] = references.taken_out(packer, values, slot, *found)
            elif binding.kind == "storage buffer" and has_references(binding.variable.type):
                arguments[slot] = references.table(binding, values, slot, *found)
        if references.are_in(self.push):
            push = references.taken_out(self.push, push, -1, *found)
        return arguments, bindings, tuple(links), push

    def _values_for(self, slot: int, values: Any) -> Scalar | None:
        if type(values) is Scalar:  # a storage block's, which `References` has packed
            return values
        binding = self.descriptors[slot]
        if values is None and not binding.used:
            return None
        if binding.kind == "sampler":
            raise TypeError(f"{binding} takes a vkt.Sampled(), not {type(values).__name__}")
        if binding.kind != "uniform buffer":
            has_fields = getattr(getattr(values, "dtype", None), "names", None)
            raise TypeError(
                f"{binding} takes a vTensor, not {type(values).__name__}; convert it with "
                + ("the kernel's struct_array" if has_fields else "vkt.asarray")
            )
        return Scalar(packed(self._packer(slot).pack, values), uint8)

    def _packer(self, slot: int) -> Packer:
        if slot not in self._packers:
            binding = self.descriptors[slot]
            block = cast(Struct, binding.variable.type)
            self._packers[slot] = Packer(block, "member", binding.label)
        return self._packers[slot]


def _device_of(bindings: Sequence[KernelBinding], operands: Sequence[Any]) -> Device:
    placed = [
        (binding.label, operand.storage._device)
        for binding, operand in zip(bindings, operands, strict=True)
        if type(operand) is Operand
    ]
    for label, device in placed:
        if device is not placed[0][1]:
            raise ValueError(
                f"cannot mix devices: {placed[0][0]} is on {placed[0][1]} and {label} on "
                f"{device}; move one with .to(device=...)"
            )
    return placed[0][1] if placed else current_device()

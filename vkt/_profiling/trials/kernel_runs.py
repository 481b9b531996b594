"""A kernel with all of a call's arguments: what it reads and writes, with checks and without."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ..._compiler.opcodes import Decoration, Op, StorageClass
from ..._compiler.spirv import Module
from ..._custom.bindings import REFERENCE, TENSOR, KernelBinding
from ..._custom.kernel import Kernel
from ..._custom.specialization import Specialization
from ..._dtypes import Array
from ..._layout.overlap import QUICK
from ..._storage.operand import shares_bytes
from ..._storage.storage import vTensorStorage
from ..._tensor.tensor import vTensor
from .sandbox import Path, label_of, tensors_in

_CHAINS = Op.AccessChain, Op.InBoundsAccessChain
_NOT_READS = Op.Store, Op.ArrayLength, Op.Line, Op.Function, Op.CompositeExtract


class Argument(NamedTuple):
    """A tensor of a call, or one field of its structs."""

    label: str
    tensor: vTensor
    is_written: bool
    is_read: bool


class KernelRun:
    """Calling it records the dispatch with no checks.

    Attributes:
        tensors: By their paths, which start with an argument's position, or with the name of a
            `buffer_reference`.
    """

    def __init__(
        self, kernel: Kernel, arguments: Sequence[Any], keywords: Mapping[str, Any]
    ) -> None:
        named = dict(keywords)
        self.kernel, self._given = kernel, kernel._specialize(named.pop("spec", None))
        threads, groups, push = (named.pop(name, None) for name in ("threads", "groups", "push"))
        arguments = self._given.in_order(arguments, named) if named else arguments
        self._given = self._given.sized_for(arguments)
        self._call = arguments, threads, groups, push
        self._plain = _with_checks(self._given, "none")
        tensors = dict(_tensors(self._given, arguments, push))
        if isinstance(groups, vTensor):
            tensors[None,] = Argument("groups", groups, is_written=False, is_read=True)
        self.tensors = _with_aliases(tensors)

    def __call__(self) -> None:
        self._plain.call(*self._call)

    def checked(self, level: str) -> None:
        _with_checks(self._given, level).call(*self._call)

    def position_of(self, name: str) -> int:
        return self._given.position_of(name)

    @property
    def in_place(self) -> set[vTensorStorage]:
        """The storages that one call leaves with other inputs for the next."""
        return {x.tensor.storage for x in self.tensors.values() if x.is_written and x.is_read}


@lru_cache(16)  # candidates that differ only on the host share their pipelines
def _with_checks(shader: Specialization, level: str) -> Specialization:
    return Specialization(shader.compiled, shader.constants, level)


def poisoned(initial: Array) -> Array:
    """Return values that differ from these in each element, in any dtype."""
    if initial.dtype == bool:
        return ~initial
    return np.where(initial == 85, 42, 85).astype(initial.dtype)


def _tensors(
    shader: Specialization, arguments: Sequence[Any], push: Any
) -> Iterator[tuple[Path, Argument]]:
    places: list[Path] = [
        (position, number) if binding.variable.is_array else (position,)
        for position, binding in enumerate(shader.bindings)
        for number in range(binding.layout.length)
    ]
    for slot, (binding, value) in enumerate(shader.paired(arguments, push)):
        if binding.kind == REFERENCE:
            name = ".".join(re.findall("'([^']*)'", binding.label))
            place: Path = (name,)
        else:
            place = places[slot]
            name = binding.names[0] if binding.names else f"argument {place[0]}"
        is_read = not _is_unread(binding, shader.compiled.shader.spirv)
        if not isinstance(value, (Mapping, list, tuple)):  # else host values, or references
            for path, leaf in tensors_in(value, place):
                if isinstance(leaf, vTensor):
                    label = label_of(name, path[1:])
                    yield path, Argument(label, leaf, binding.written, is_read)


def _with_aliases(tensors: dict[Path, Argument]) -> dict[Path, Argument]:
    """An output is read if an input overlaps it."""
    inputs = [each.tensor._operand for each in tensors.values() if each.is_read]
    return {
        path: each._replace(is_read=True)
        if each.is_written and any(shares_bytes(each.tensor._operand, x, QUICK) for x in inputs)
        else each
        for path, each in tensors.items()
    }


def _is_unread(binding: KernelBinding, spirv: bytes) -> bool:
    if binding.kind == TENSOR:  # glslang drops the functions that nothing calls
        return f"vkt_load_{binding.names[0]}(".encode() not in spirv
    if all(each.writeonly for each in binding.variables if each.used):
        return True
    location = binding.variable.set, binding.variable.binding
    return binding.kind == "storage buffer" and location in _unread_buffers(spirv)


@lru_cache(16)
def _unread_buffers(spirv: bytes) -> set[tuple[int, int]]:
    """Return the set and binding of each buffer whose pointers are only ever stored to."""
    module, locations = Module(spirv), {}
    for _, id_, storage_class, *_ in module.all(Op.Variable):
        if storage_class in (StorageClass.Uniform, StorageClass.StorageBuffer):
            own = module.decorations(id_)
            locations[id_] = own.get(Decoration.DescriptorSet, 0), own.get(Decoration.Binding, 0)
    found = set(locations.values())
    for op, args in module.code[len(module.head) :]:
        if op in _CHAINS and len(args) > 2 and args[2] in locations:
            locations[args[1]] = locations[args[2]]
        elif op not in _NOT_READS:
            found -= {locations[word] for word in args if word in locations}
    return found

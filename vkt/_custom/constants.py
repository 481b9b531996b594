"""Packs host values to a shader's declared types: push, uniform and specialization constants."""

from __future__ import annotations

import struct
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from operator import index
from typing import Any, NamedTuple, cast

import numpy as np

from .._compiler.declarations import SpecConstant
from .._compiler.types import Array, Matrix, Reference, Scalar, Struct, Type, Vector
from .._dtypes import DType, uint32, uint64
from .._errors import CompileError, UnsupportedError
from .._tensor.base import TensorBase
from .wrapped import WrappedTensor

_ADDRESSES = Scalar(uint64), Vector(Scalar(uint32), 2)  # the integers that can hold one
_CODES = {"b": "I", "i": "bhiq", "u": "BHIQ", "f": " efd"}  # by the log2 of the item size
_LENIENT = "; Kernel(strict_spec=False) ignores ids that an optimiser has removed"


class _OutOfRange(OverflowError, ValueError):
    """A number that its declared type cannot hold."""


class _Leaf(NamedTuple):
    path: str
    offset: int
    type: Type

    @property
    def dtype(self) -> DType:
        """A buffer reference is an address."""
        return self.type.dtype if isinstance(self.type, Scalar) else uint64


class Packer:
    """Packs the members of one block. In messages each is a `noun`, of the `owner` if given."""

    def __init__(self, block: Struct, noun: str, owner: str = "") -> None:
        self._block, self._noun, self._owner = block, noun, owner or "the shader"
        self.what = f"{owner} {noun}".lstrip()
        self.leaves = list(_leaves(block, 0, ""))
        self.size = block.size + -block.size % 4
        self._order = sorted(range(len(self.leaves)), key=lambda i: self.leaves[i].offset)
        codes, end = "<", 0
        for leaf in (self.leaves[i] for i in self._order):
            if leaf.offset < end:
                raise CompileError(f"{self.what} '{leaf.path}' overlaps the one before it")
            codes += f"{leaf.offset - end}x{_code(leaf.dtype)}"
            end = leaf.offset + leaf.dtype.itemsize
        self._pack = struct.Struct(f"{codes}{self.size - end}x").pack
        self._in_order = self._order == sorted(self._order)
        self._names = [leaf.path for leaf in self.leaves]
        self.has_references = any(isinstance(leaf.type, Reference) for leaf in self.leaves)
        self._flat = all(isinstance(member.type, Scalar) for member in block.members)

    @cached_property
    def address_offsets(self) -> set[int]:
        """Where the integers are that could be addresses."""
        return set(_address_offsets(self._block, 0))

    def pack(self, values: Any) -> bytes:
        if self._in_order:
            try:  # plain numbers of the right kinds, which is nearly every call
                if type(values) is list or type(values) is tuple:
                    return self._pack(*values)
                if self._flat and type(values) is dict and len(values) == len(self._names):
                    return self._pack(*[values[name] for name in self._names])
            except (struct.error, OverflowError, KeyError, TypeError):
                pass
        numbers = [
            _number(value, leaf.dtype, f"{self.what} '{leaf.path}'")
            for leaf, value in zip(self.leaves, self.leaf_values(values), strict=True)
        ]
        return self._pack(*[numbers[i] for i in self._order])

    def leaf_values(self, values: Any) -> list[Any]:
        values = {} if values is None else _plain(values)
        if not isinstance(values, (Mapping, list)):
            values = [values]
        if isinstance(values, list) and not any(
            isinstance(_plain(v), (Mapping, list)) for v in values
        ):
            if len(values) == len(self.leaves):
                return values
            # The block's words with its padding, which is how Kompute takes them.
            if 4 * len(values) == self.size and all(x.dtype.itemsize == 4 for x in self.leaves):
                return [values[leaf.offset // 4] for leaf in self.leaves]
        return list(self._flatten(self._block, values, ""))

    def _flatten(self, type_: Type, value: Any, path: str) -> Iterator[Any]:
        """Yield a value's numbers in the order of `_leaves`."""
        value, parts = _plain(value), _parts(type_, 0, path)
        if parts is None:
            yield value
            return
        if type_ in _ADDRESSES and (value is None or is_addressable(value)):
            value = [value, 0]
        elif isinstance(type_, Struct) and _is_for_only_member(type_, value):
            value = [value]
        elif isinstance(type_, Struct) and isinstance(value, Mapping):
            value = self._by_name(type_, value, [part[2] for part in parts], path)
        elif isinstance(type_, Matrix) and isinstance(value, list):
            value = self._columns(type_, value, path)
        if not isinstance(value, list) or len(value) != len(parts):
            given = len(value) if isinstance(value, list) else repr(value)
            if not path:
                raise TypeError(f"got {_values(len(value))}, but {self.listing()}")
            raise TypeError(
                f"{self.what} '{path}' is a {type_}: give {_values(len(parts))}, not {given}"
            )
        for (part, _, part_path), item in zip(parts, value, strict=True):
            yield from self._flatten(part, item, part_path)

    def _by_name(
        self, type_: Struct, given: Mapping[Any, Any], paths: list[str], path: str
    ) -> list[Any]:
        positions = {member.name: i for i, member in enumerate(type_.members)}
        found: dict[int, Any] = {}
        for key, value in given.items():
            position = positions.get(key, key)
            if position not in range(len(paths)):
                known = f"'{path}' has {', '.join(positions)}" if path else self.listing()
                raise TypeError(f"there is no {self._noun} {key!r}; {known}")
            if position in found:
                raise TypeError(f"{self.what} '{paths[position]}' is given twice")
            found[position] = value
        if missing := [f"'{name}'" for i, name in enumerate(paths) if i not in found]:
            raise TypeError(f"missing {self.what} {', '.join(missing)}")
        return [found[i] for i in range(len(paths))]

    def _columns(self, type_: Matrix, value: list[Any], path: str) -> list[Any]:
        """Read rows, as NumPy writes a matrix, or flat numbers, as GLSL's constructor does."""
        rows, height = [_plain(row) for row in value], type_.column.count
        if len(rows) == height * type_.columns:
            return [rows[at : at + height] for at in range(0, len(rows), height)]
        if len(rows) != height or any(
            not isinstance(r, list) or len(r) != type_.columns for r in rows
        ):
            raise TypeError(
                f"{self.what} '{path}' is a {type_}: give {height} rows of {type_.columns} values"
            )
        return [list(column) for column in zip(*rows, strict=True)]

    def listing(self) -> str:
        members = ", ".join(f"{m.type} {m.name}".strip() for m in self._block.members)
        if not members:
            return f"{self._owner} has no {self._noun}s"
        return f"the {self._noun}s of {self._owner} are: {members}"


def _is_for_only_member(type_: Struct, value: Any) -> bool:
    """HLSL and Slang compilers wrap things in structs of one member, which users never wrote."""
    if len(type_.members) != 1:
        return False
    [only] = type_.members
    if isinstance(value, Mapping):
        return isinstance(only.type, Struct) and only.name not in value and 0 not in value
    return not isinstance(value, list) or (len(value) > 1 and not isinstance(only.type, Scalar))


def is_addressable(value: Any) -> bool:
    """Tell whether an integer's value stands for an address. A 0-d tensor is a number."""
    if isinstance(value, TensorBase):
        return bool(value._operand.geometry.sizes)
    return isinstance(value, WrappedTensor)


def _values(count: int) -> str:
    return f"{count} value{'s' * (count != 1)}"


def pack_spec(
    declared: Sequence[SpecConstant], given: Any, strict: bool = True
) -> tuple[tuple[int, bytes], ...]:
    """Return the id and the bytes of each specialization constant that is given, by id."""
    given = _plain(given)
    if not isinstance(given, Mapping):
        values = given if isinstance(given, list) else [given]
        given = _by_id(declared, values) if strict else dict(enumerate(values))
    packed: dict[int, bytes] = {}
    for key, value in given.items():
        for constant in declared:
            if key == constant.id or (key and key == constant.name):
                break
        else:
            is_id = isinstance(key, (int, np.integer)) and key >= 0
            if is_id and not strict:
                continue
            raise TypeError(
                f"there is no specialization constant {key!r}; {_list_spec(declared)}"
                + _LENIENT * bool(is_id)
            )
        dtype = constant.type.dtype
        what = f"specialization constant {constant.name or constant.id!r}"
        if constant.id in packed:
            raise TypeError(f"{what} is given twice")
        packed[constant.id] = struct.pack(f"<{_code(dtype)}", _number(value, dtype, what))
    return tuple(sorted(packed.items()))


def unpack_spec(declared: Sequence[SpecConstant], packed: Mapping[int, bytes]) -> dict[int, Any]:
    """Return the values that the shader will see."""
    dtypes = {constant.id: constant.type.dtype for constant in declared}
    return {id_: np.frombuffer(bits, dtypes[id_])[0].item() for id_, bits in packed.items()}


def _by_id(declared: Sequence[SpecConstant], values: list[Any]) -> dict[int, Any]:
    ids = [constant.id for constant in declared]
    if len(values) <= len(ids):
        return dict(zip(ids, values, strict=False))
    if ids and len(values) == ids[-1] + 1:  # a value for each id, used or not, as Kompute has
        return {id_: values[id_] for id_ in ids}
    raise TypeError(
        f"got {len(values)} specialization constants, but {_list_spec(declared)}{_LENIENT}"
    )


def _list_spec(declared: Sequence[SpecConstant]) -> str:
    known = ", ".join(f"{c.name} (id {c.id})" if c.name else f"id {c.id}" for c in declared)
    return f"the shader has {known or 'none'}"


def _plain(value: Any) -> Any:
    if isinstance(value, (np.ndarray, np.void)):
        if value.dtype.names and not value.ndim:
            return {name: cast(Any, value)[name] for name in value.dtype.names}
        return list(cast(Any, value)) if value.dtype.names else value.tolist()
    return list(value) if isinstance(value, (tuple, range)) else value


def _code(dtype: DType) -> str:
    if dtype.kind == "V" or (dtype.kind, dtype.itemsize) == ("f", 1):
        raise UnsupportedError(
            f"vkt cannot pack host values as {Scalar(dtype)}; declare a float, and convert it"
        )
    return _CODES[dtype.kind][dtype.itemsize.bit_length() - 1]


def _number(value: Any, dtype: DType, what: str) -> int | float:
    """Return `value` as the kind of number that `dtype` holds. Only a float is ever rounded."""
    try:
        if isinstance(value, (str, bytes, complex, np.complexfloating)):
            raise TypeError
        number = index(value) if isinstance(value, (int, np.integer)) else float(value)
    except (TypeError, ValueError):
        given = "a tensor" if is_addressable(value) else repr(value)
        raise TypeError(f"{what} takes a real number, not {given}") from None
    if dtype.kind != "f" and isinstance(number, float):
        if not number.is_integer():
            raise TypeError(f"{what} has type {Scalar(dtype)}, which cannot hold {value!r}")
        number = int(number)
    try:
        struct.pack(f"<{_code(dtype)}", number)
        if dtype.kind != "b" or number in (0, 1):
            return number
    except (struct.error, OverflowError):
        pass
    raise _OutOfRange(f"{what} has type {Scalar(dtype)}, for which {value!r} is out of range")


def _parts(type_: Type, at: int, path: str) -> list[tuple[Type, int, str]] | None:
    """Return the types, offsets and paths of what a type is made of; None for a number."""
    if isinstance(type_, Struct):
        prefix = f"{path}." if path else ""
        members = enumerate(type_.members)
        return [(m.type, at + m.offset, f"{prefix}{m.name or i}") for i, m in members]
    part: Type
    if isinstance(type_, Vector):
        part, count, step = type_.scalar, type_.count, type_.scalar.size
    elif isinstance(type_, Array):
        part, count, step = type_.element, type_.length or 0, type_.stride
    elif isinstance(type_, Matrix):
        column, count, step = type_.column, type_.columns, type_.stride
        part = column
        if type_.row_major:
            part, step = Array(column.scalar, column.count, step), column.scalar.size
    else:
        return None
    return [(part, at + i * step, f"{path}[{i}]") for i in range(count)]


def _address_offsets(type_: Type, at: int) -> Iterator[int]:
    if type_ in _ADDRESSES:
        yield at
        return
    for part, offset, _ in _parts(type_, at, "") or ():
        yield from _address_offsets(part, offset)


def _leaves(type_: Type, at: int, path: str) -> Iterator[_Leaf]:
    parts = _parts(type_, at, path)
    if parts is None:
        yield _Leaf(path, at, type_)
    for part in parts or ():
        yield from _leaves(*part)

"""A reduction's `reduce_type`, taken apart into the numbers that the generator passes around."""

from __future__ import annotations

import re
from typing import NamedTuple

from ..._dtypes import KNOWN, DType, float32, kind_of
from . import syntax
from .library import glsl_type
from .translation import PREFIX, Translator

_SCALARS = {
    "bool": "bool",
    "int": "int32",
    "uint": "uint32",
    "float": "float32",
    "double": "float64",
    "int64_t": "int64",
    "uint64_t": "uint64",
}
_VECTORS = {"": "float", "d": "double", "i": "int", "u": "uint", "b": "bool"}
# As CuPy's users write them.
C_TYPES = {"unsigned int": "uint", "long long": "int64_t", "unsigned long long": "uint64_t"}


class TotalType(NamedTuple):
    glsl: str
    leaves: dict[str, DType]  # by the way to each from the whole: "", ".x", ".range.y"
    conversion: str = ""  # the function to it from an expression's value, if any


def total_type(name: str, translator: Translator) -> TotalType:
    if name in translator.structs:
        leaves = {}
        for member in syntax.declarations(translator.structs[name], translator.type_names):
            if member.then == "[":
                raise TypeError(f"the reduce_type {name} cannot hold the array {member.name!r}")
            for way, dtype in total_type(member.type, translator).leaves.items():
                leaves[f".{translator.member(member.name)}{way}"] = dtype
        return TotalType(PREFIX + name, leaves)
    if vector := re.fullmatch("([diub]?)vec([234])", name):
        dtype = KNOWN[_SCALARS[_VECTORS[vector[1]]]]
        return TotalType(name, {f".{part}": dtype for part in "xyzw"[: int(vector[2])]}, name)
    if name not in translator.types and name not in _SCALARS:
        raise TypeError(
            f"a reduce_type cannot be {name!r}: it is a dtype, a placeholder, a GLSL scalar or "
            "vector, or a struct of those from the preamble"
        )
    dtype = translator.types[name] if name in translator.types else KNOWN[_SCALARS[name]]
    if dtype.itemsize < 4 and dtype.kind != "b":  # it stays wide between passes too
        dtype = float32 if kind_of(dtype) == "f" else KNOWN[_SCALARS[glsl_type(dtype)]]
    return TotalType(glsl_type(dtype), {"": dtype}, translator.library.conversion(dtype))

"""Whether a shader's cooperative matrices are among those that a device lists.

No driver checks this, and any other shape or type is undefined behaviour.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from math import prod
from typing import NamedTuple

from .._errors import CompileError
from .._vulkan.matrices import SCOPES, CooperativeMatrix, Matrices
from .constants import Number
from .declarations import Declarations
from .needs import number_types, values_of
from .reflection import Reflection
from .spirv import Module

_TYPE, _MULTIPLY_ADD = 4456, 4459  # opcodes
_USES = "A", "B", "Accumulator"
_SATURATING = 16  # of a product's flags; the four below it say which operands are signed
_MAX_SHOWN = 12


class _Matrix(NamedTuple):
    component: str
    scope: str
    rows: int
    columns: int
    use: str

    def __str__(self) -> str:
        scope = f"gl_Scope{self.scope.title().replace(' ', '')}"
        return f"coopmat<{self.component}, {scope}, {self.rows}, {self.columns}, Use{self.use}>"


def misfits(
    module: Module,
    spec: Mapping[int, Number],
    shader: Reflection,
    device: Matrices,
    subgroup_size: int,
    max_shared_bytes: int,
) -> Iterator[str]:
    """Call it within `reading`."""
    types = _matrix_types(module, spec)
    if not types:
        return
    width, invocations = shader.local_size[0], prod(shader.local_size)
    listed = [each for each in device.products if each.invocations in (0, invocations)]
    products = dict.fromkeys(_products(module, types))
    wrong = [f"the product {each}" for each in products if not _computes(listed, each)]
    wrong = wrong or [str(each) for each in dict.fromkeys(types.values()) if not _has(listed, each)]
    if wrong:
        yield f"it uses {' and '.join(wrong)}, which the device does not list; {_offer(device)}"
    if width % subgroup_size:
        yield (
            "cooperative matrices need full subgroups, so local_size_x must be a multiple of the "
            f"subgroup size of {subgroup_size}, and it is {width}"
        )
    side = max(max(each.rows, each.columns) for each in types.values())
    if side > device.max_side > 0:
        yield f"a cooperative matrix has a side of {side:,}, past the limit of {device.max_side:,}"
    if device.max_invocations and any(each.scope == "workgroup" for each in types.values()):
        if invocations > device.max_invocations or invocations & invocations - 1:
            yield (
                "a workgroup that shares a matrix must have a power of two of invocations, up to "
                f"{device.max_invocations:,}, and it has {invocations:,}"
            )
        if shader.shared_bytes > (left := max_shared_bytes - device.reserved_shared_bytes):
            yield (
                f"it has {shader.shared_bytes:,} bytes of shared memory, past the {left:,} that "
                "are left to a workgroup that shares a matrix"
            )


def _offer(device: Matrices) -> str:
    shown = "; ".join(map(str, device.products[:_MAX_SHOWN])) or "none"
    more = "; and more" * (len(device.products) > _MAX_SHOWN)
    return f"device.cooperative_matrices has, as MxNxK: {shown}{more}"


def _matrix_types(module: Module, spec: Mapping[int, Number]) -> dict[int, _Matrix]:
    numbers, declared, found = number_types(module), Declarations(module, spec), {}
    for op, args in module.code:
        if op == _TYPE:
            scope, rows, columns, use = map(declared.integer, args[2:])
            found[args[0]] = _Matrix(numbers[args[1]], SCOPES[scope], rows, columns, _USES[use])
    return found


def _products(module: Module, types: Mapping[int, _Matrix]) -> Iterator[CooperativeMatrix]:
    type_of = values_of(module, types)
    for op, args in module.code:
        if op != _MULTIPLY_ADD:
            continue
        a, b, c, result = (types[type_of[id_]] for id_ in (*args[2:5], args[1]))
        if (b.rows, c.rows, c.columns) != (a.columns, a.rows, b.columns):
            raise CompileError(f"under these constants, {a} @ {b} + {c} has sizes that disagree")
        flags = args[5] if args[5:] else 0
        names = [_signed(each, flags >> n & 1) for n, each in enumerate((a, b, c, result))]
        yield CooperativeMatrix(
            m=a.rows,
            n=b.columns,
            k=a.columns,
            a=names[0],
            b=names[1],
            c=names[2],
            result=names[3],
            saturating=bool(flags & _SATURATING),
            scope=a.scope,
        )


def _signed(matrix: _Matrix, signed: int) -> str:
    """A product's flags say whether its integers are signed, whatever their types say."""
    name = matrix.component.removeprefix("u")
    return f"u{name}" if name.startswith("int") and not signed else name


def _sides_fit(listed: CooperativeMatrix, sides: Mapping[str, int]) -> bool:
    pairs = [(side, getattr(listed, name)) for name, side in sides.items()]
    return all(a == b or (listed.flexible and a > 0 and a % b == 0) for a, b in pairs)


def _computes(listed: Sequence[CooperativeMatrix], product: CooperativeMatrix) -> bool:
    sides = {"m": product.m, "n": product.n, "k": product.k}
    rest = "a", "b", "c", "result", "saturating", "scope"
    return any(
        _sides_fit(each, sides) and all(getattr(each, n) == getattr(product, n) for n in rest)
        for each in listed
    )


def _has(listed: Sequence[CooperativeMatrix], matrix: _Matrix) -> bool:
    axes, roles = {"A": ("mk", ["a"]), "B": ("kn", ["b"])}.get(matrix.use, ("mn", ["c", "result"]))
    sides = dict(zip(axes, (matrix.rows, matrix.columns), strict=True))
    return any(
        each.scope == matrix.scope
        and _sides_fit(each, sides)
        and getattr(each, role).removeprefix("u") == matrix.component.removeprefix("u")
        for each in listed
        for role in roles
    )

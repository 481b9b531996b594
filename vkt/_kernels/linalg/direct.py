"""The unblocked steps of LU, Cholesky, QR and triangular solves.

Each operand is a stack of matrices in a buffer, as stacks.py takes them, and a vector is a column.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable

from ..._dtypes import DType
from ..._storage.operand import Form, Operand
from ..._vulkan.runtime import Runtime
from ..launch.plan import Plan, launch, planned
from .stacks import Shader, matrices_of, narrow_workgroup, plan_tasks, plan_teams, tasks_of

_PANEL = Shader("lu_panel", ("a", "pivots", "order"), 3)
_CHOLESKY = Shader("cholesky", ("a", "pivots"), 2)
_REFLECTORS = Shader("qr_panel", ("a", "tau"), 2)
_BASIS = Shader("qr_basis", ("a", "v", "tau"), 1)
_SUBSTITUTION = Shader("substitution", ("x", "t"), 1)
_DETERMINANT = Shader("determinant", ("determinant", "sign", "logarithm", "pivots"), 3)
_SMALL = (
    Shader("lu_small", ("pivots", "a"), 1),
    Shader("lu_small", ("pivots", "x", "a"), 2, ("INVERTS",)),
    Shader("lu_small", ("pivots", "x", "a", "b"), 2, ("SOLVES",)),
)
# Apple's GPUs keep a larger array in memory. A larger size also takes long to compile.
_REGISTER_BYTES, _LARGEST_SMALL = 256, 6
# The terms of a sum that team.glsl takes in one iteration.
_DEPTH = 4


def fits_registers(size: int, beside: int, dtype: DType) -> bool:
    """Tell whether `plan_small` takes matrices of a size, with so many columns beside them."""
    return 0 < size <= _LARGEST_SMALL and size * (size + beside) * dtype.itemsize <= _REGISTER_BYTES


def run(planner: Callable[..., Plan], *operands: Operand, options: Hashable = None) -> None:
    """Launch one of the plans below, unless there is nothing to write."""
    if 0 not in operands[0].geometry.sizes:
        runtime, forms = operands[0].storage._runtime, tuple(each.form for each in operands)
        extra = () if options is None else (options,)
        launch(runtime, planned(runtime, planner, forms, *extra), operands)


def plan_small(runtime: Runtime, forms: tuple[Form, ...]) -> Plan:
    """(pivots, a) eliminates, (pivots, x, a) inverts, and (pivots, x, a, b) solves."""
    size, _ = _shape(forms)
    shader, workgroup = _SMALL[len(forms) - 2], 2 * narrow_workgroup(runtime)
    return plan_tasks(runtime, shader, forms, {}, {"SIZE": size}, size**3, 1, workgroup)


def plan_panel(runtime: Runtime, forms: tuple[Form, ...], columns: range) -> Plan:
    size, width = _shape(forms)[0], len(columns)
    products = (size - columns.start) * width * width // 2
    return plan_teams(
        runtime,
        _PANEL,
        forms,
        {"first": columns.start, "end": columns.stop},
        products=products + 2 * size * width,
        iterations=products // _DEPTH + 5 * size * width,
    )


def plan_cholesky(runtime: Runtime, forms: tuple[Form, ...]) -> Plan:
    size, _ = _shape(forms)
    products = size**3 // 6 + size**2
    return plan_teams(runtime, _CHOLESKY, forms, {}, products=products, iterations=products // 2)


def plan_reflectors(runtime: Runtime, forms: tuple[Form, ...]) -> Plan:
    return _plan_reflections(runtime, _REFLECTORS, forms)


def plan_basis(runtime: Runtime, forms: tuple[Form, ...]) -> Plan:
    return _plan_reflections(runtime, _BASIS, forms)


def _plan_reflections(runtime: Runtime, shader: Shader, forms: tuple[Form, ...]) -> Plan:
    (rows, columns), count = _shape(forms), matrices_of(forms)[-1].sizes[-2]
    products = rows * count * (2 * columns - count)
    iterations = products // _DEPTH + 4 * rows * columns
    return plan_teams(runtime, shader, forms, {}, products=products, iterations=iterations)


def plan_substitution(runtime: Runtime, forms: tuple[Form, ...], unit_diagonal: bool) -> Plan:
    size, _ = _shape(forms)
    shared = all(axis.size == 1 or not axis.strides[1] for axis in tasks_of(forms).axes)
    parameters, constants = {"has_unit_diagonal": unit_diagonal}, {"ONE_TRIANGLE": shared}
    products, workgroup = size * (size + 1) // 2, narrow_workgroup(runtime)
    return plan_tasks(runtime, _SUBSTITUTION, forms, parameters, constants, products, 1, workgroup)


def plan_determinant(runtime: Runtime, forms: tuple[Form, ...]) -> Plan:
    return plan_tasks(runtime, _DETERMINANT, forms, {}, {}, 8 * matrices_of(forms)[-1].sizes[-2])


def _shape(forms: tuple[Form, ...]) -> tuple[int, ...]:
    """Return the rows and the columns of the first operand."""
    return matrices_of(forms)[0].sizes[-2:]

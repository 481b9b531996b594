"""The reduction of square matrices to a condensed form, with a dispatch for each reflector.

A matrix is the top left corner of a larger one. Reflectors from the left also reach the columns
beside it, and those from the right the rows below it, which accumulates them.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal, NamedTuple, TypeAlias

from ...._storage.operand import Form, Operand
from ...._vulkan.runtime import Runtime
from ...launch.interface import divisor
from ...launch.plan import Plan, launch, planned
from .stacks import Shader, Stack

Condensed: TypeAlias = Literal["hessenberg", "tridiagonal", "bidiagonal"]

_REFLECT = Shader("reflect", ("work", "bands"), outputs=2)
# On a GPU, so many invocations share a vector that is longer than that.
_TEAM = 16


class _Reflection(NamedTuple):
    """The fields are the shader's parameters."""

    beta_at: int
    element_count: int
    source: tuple[int, int]
    target: tuple[int, int]
    target_spacing: int
    conjugates: bool = False


def condense(work: Operand, bands: Operand, form: Condensed) -> None:
    """Reflect `work` in place, but store the last element that each reflector keeps in `bands`."""
    runtime, n = work.storage._runtime, bands.geometry.sizes[-1]
    launch(runtime, planned(runtime, _plan, form, n, work.form, bands.form), (work, bands))


def _plan(runtime: Runtime, form: Condensed, n: int, *forms: Form) -> Plan:
    stack = Stack(runtime, _REFLECT, forms)
    _, rows, pitch = stack.shape
    team = _TEAM if stack.is_gpu and n > _TEAM else 1
    layout = {"matrix_size": rows * pitch, "bands_size": 2 * n}
    return [
        dispatch
        for targets, reflection in _reflections(form, n, rows, pitch)
        for dispatch in stack.dispatches(
            {**layout, **reflection._asdict(), "teams": divisor(1 + targets)},
            {"TEAM": team},
            threads=(1 + targets) * team,
            iterations=2 * (reflection.element_count // team + team),
        )
    ]


def _reflections(
    form: Condensed, n: int, rows: int, pitch: int
) -> Iterator[tuple[int, _Reflection]]:
    """Give each with the number of columns or rows that it changes."""
    for k in range(n):
        corner, rest = k * (pitch + 1), n - k - 1
        right, below, following = corner + 1, corner + pitch, corner + pitch + 1
        if form == "bidiagonal":
            yield pitch - k - 1, _Reflection(k, n - k, (corner, pitch), (right, pitch), 1)
            if rest:
                yield rows - k - 1, _Reflection(n + k, rest, (right, 1), (following, 1), pitch)
        elif rest:
            column, top = (below, pitch), k + 1 if form == "tridiagonal" else 0
            yield pitch - k - 1, _Reflection(n + k, rest, column, (following, pitch), 1)
            yield n - top, _Reflection(n + k, rest, column, (top * pitch + k + 1, 1), pitch, True)

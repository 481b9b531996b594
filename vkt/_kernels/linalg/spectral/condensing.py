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
from ...launch.plan import Plan, Step, launch, planned
from ...launch.tuning import tuning_for
from ..stacks import Shader, matrices_of, plan_tasks
from .rounds import WORKGROUP

Condensed: TypeAlias = Literal["hessenberg", "tridiagonal", "bidiagonal"]

_REFLECT = Shader("spectral/reflect", ("work", "bands"), outputs=2)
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
    runtime = work.storage._runtime
    launch(runtime, planned(runtime, _plan, form, work.form, bands.form), (work, bands))


def _plan(runtime: Runtime, form: Condensed, *forms: Form) -> Plan:
    tuning = tuning_for(runtime)
    (_, rows, pitch), (_, _, n) = (each.sizes for each in matrices_of(forms))
    team = _TEAM if tuning.shared_tiles and n > _TEAM else 1
    workgroup = tuning.workgroup if tuning.shared_tiles else WORKGROUP
    plan: list[Step] = []
    for targets, reflection in _reflections(form, n, rows, pitch):
        teams = 1 + targets
        parameters = {**reflection._asdict(), "teams": divisor(teams)}
        products = 2 * teams * reflection.element_count
        plan += plan_tasks(
            runtime, _REFLECT, forms, parameters, {"TEAM": team}, products, teams * team, workgroup
        )
    return plan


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

"""The nonsymmetric eigenproblem, in complex arithmetic whatever the matrix."""

from __future__ import annotations

from ...._storage.operand import Form, Operand
from ...._vulkan.runtime import Runtime
from ...launch.interface import divisor
from ...launch.plan import Plan, Step, launch, planned
from ...launch.tuning import tuning_for
from ..stacks import Shader, matrices_of, plan_tasks
from .rounds import WORKGROUP, most_sweeps, steps_in_a_round

_BALANCE = Shader("spectral/balance", ("work", "progress", "scales"), 3, ("IN_TEAMS",))
_SCHUR = Shader("spectral/schur", ("work", "progress"), 2, ("IN_TEAMS",))
_EIGENVECTORS = Shader("spectral/eigenvectors", ("vectors", "work"), outputs=1)
_NORMALIZE = Shader("spectral/normalize", ("result", "vectors", "work", "scales", "permutation"), 1)

_BALANCING_SWEEPS = 64  # a matrix that is not quite balanced by then does no harm
# The orders up to which a matrix has one invocation, and a small team on a GPU and on a CPU.
_ALONE, _FEW_ON_GPU, _FEW_ON_CPU = 16, 64, 512
_ACROSS = 16  # the width of a team's grid


def balance(work: Operand, progress: Operand, scales: Operand) -> None:
    """Replace A by D^-1 A D. `scales` starts as ones and becomes D; `progress` starts as zeros."""
    _iterate(_BALANCE, _BALANCING_SWEEPS, work, progress, scales)


def triangularize(work: Operand, progress: Operand) -> None:
    """Take Hessenberg matrices to their Schur form. `progress` starts as zeros."""
    _iterate(_SCHUR, most_sweeps(work.geometry.sizes[1]), work, progress)


def back_substitute(vectors: Operand, work: Operand) -> None:
    """Turn identity matrices into the eigenvectors of triangular ones."""
    runtime = work.storage._runtime
    launch(runtime, planned(runtime, _plan_substitution, vectors.form, work.form), (vectors, work))


def normalize(*operands: Operand, is_real: bool) -> None:
    """The operands are the shader's."""
    runtime, forms = operands[0].storage._runtime, [each.form for each in operands]
    launch(runtime, planned(runtime, _plan_normalization, is_real, *forms), operands)


def _iterate(shader: Shader, most: int, *operands: Operand) -> None:
    runtime = operands[0].storage._runtime
    plan = planned(runtime, _plan_sweeps, shader, most, *(each.form for each in operands))
    launch(runtime, plan, operands)


def _plan_sweeps(runtime: Runtime, shader: Shader, most: int, *forms: Form) -> Plan:
    tuning, (_, n, width) = tuning_for(runtime), matrices_of(forms)[0].sizes
    is_large = n > (_FEW_ON_GPU if tuning.shared_tiles else _FEW_ON_CPU)
    workgroup = tuning.workgroup if is_large else WORKGROUP
    team = workgroup if n > _ALONE else 1
    across = min(team, _ACROSS)
    # For each row: its elements and its column's, a search, and in balancing the team's sum.
    joining = across + team // across if shader is _BALANCE else 0
    sweeps = steps_in_a_round(runtime, n * ((n + width) // team + joining + 8), most)
    parameters, constants = {"sweep_count": sweeps}, {"ACROSS": across, "DOWN": team // across}
    products = sweeps * n * (n + width)
    plan = plan_tasks(runtime, shader, forms, parameters, constants, products, team, workgroup)
    return list(plan) * -(-most // sweeps)


def _plan_substitution(runtime: Runtime, *forms: Form) -> Plan:
    n = matrices_of(forms)[0].sizes[-1]
    rows = steps_in_a_round(runtime, 2 * n + 4, n)
    plan: list[Step] = []
    for after in range(n, 0, -rows):
        parameters = {"order": divisor(n), "rows": (max(after - rows, 0), after)}
        plan += plan_tasks(
            runtime, _EIGENVECTORS, forms, parameters, {}, rows * n * n, n, WORKGROUP
        )
    return plan


def _plan_normalization(runtime: Runtime, is_real: bool, *forms: Form) -> Plan:
    n = matrices_of(forms)[0].sizes[-1]
    parameters: dict[str, int | tuple[int, int]] = {"order": divisor(n), "is_real": is_real}
    return plan_tasks(runtime, _NORMALIZE, forms, parameters, {}, 3 * n * n, n, WORKGROUP)

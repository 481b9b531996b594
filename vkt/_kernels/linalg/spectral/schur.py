"""The nonsymmetric eigenproblem, in complex arithmetic whatever the matrix."""

from __future__ import annotations

from ...._storage.operand import Form, Operand
from ...._vulkan.runtime import Runtime
from ...launch.interface import divisor
from ...launch.plan import Plan, launch, planned
from ...launch.tuning import tuning_for
from .stacks import Shader, Stack, most_sweeps, repeats_within_budget

_BALANCE = Shader("balance", ("work", "progress", "scales"), outputs=3)
_SCHUR = Shader("schur", ("work", "progress"), outputs=2)
_EIGENVECTORS = Shader("eigenvectors", ("vectors", "work"), outputs=1)

_BALANCING_SWEEPS = 64  # a matrix that is not quite balanced by then does no harm
_LARGEST_ALONE = 16  # the order up to which one invocation takes a matrix
_LARGEST_FOR_FEW = 512  # and up to which a CPU, whose barriers are slow, has a small team


def balance(work: Operand, progress: Operand, scales: Operand) -> None:
    """Replace A by D^-1 A D. `scales` starts as ones and becomes D; `progress` starts as zeros."""
    _iterate(_BALANCE, _BALANCING_SWEEPS, work, progress, scales)


def triangularize(work: Operand, progress: Operand) -> None:
    """Take Hessenberg matrices to their Schur form. `progress` starts as zeros."""
    _iterate(_SCHUR, most_sweeps(work.geometry.sizes[1]), work, progress)


def back_substitute(vectors: Operand, work: Operand) -> None:
    """Turn identity matrices into the eigenvectors of triangular ones."""
    runtime = work.storage._runtime
    plan = planned(runtime, _plan_substitution, work.geometry.sizes[2], vectors.form, work.form)
    launch(runtime, plan, (vectors, work))


def _iterate(shader: Shader, most: int, *operands: Operand) -> None:
    runtime = operands[0].storage._runtime
    plan = planned(runtime, _plan_sweeps, shader, most, *(each.form for each in operands))
    launch(runtime, plan, operands)


def _plan_sweeps(runtime: Runtime, shader: Shader, most: int, *forms: Form) -> Plan:
    stack = Stack(runtime, shader, forms)
    _, n, pitch = stack.shape
    is_large = n > (64 if stack.is_gpu else _LARGEST_FOR_FEW)
    workgroup = tuning_for(runtime).workgroup if is_large else 32
    team = workgroup if n > _LARGEST_ALONE else 1
    # For each row: its elements and its column's, and either a search or a tree of sums.
    iterations = n * ((n + pitch) // team + team.bit_length() + 6)
    sweeps = repeats_within_budget(iterations, most)
    dispatches = stack.dispatches(
        {"order": n, "pitch": pitch, "sweep_count": sweeps},
        {"TEAM": team},
        threads=team,
        iterations=sweeps * iterations,
        workgroup=workgroup,
    )
    return list(dispatches) * -(-most // sweeps)


def _plan_substitution(runtime: Runtime, pitch: int, *forms: Form) -> Plan:
    stack = Stack(runtime, _EIGENVECTORS, forms)
    n = stack.shape[-1]
    iterations = 2 * n + 4
    rows = repeats_within_budget(iterations, n)
    return [
        dispatch
        for after in range(n, 0, -rows)
        for dispatch in stack.dispatches(
            {"order": divisor(n), "pitch": pitch, "rows": (max(after - rows, 0), after)},
            {},
            threads=n,
            iterations=rows * iterations,
        )
    ]

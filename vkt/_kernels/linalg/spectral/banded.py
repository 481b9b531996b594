"""The QR algorithm on symmetric tridiagonal and on bidiagonal matrices.

Finding the rotations is serial, and applying them to the vectors is not. So in each round one
dispatch makes some sweeps and logs their rotations, and another applies the log.
"""

from __future__ import annotations

from ...._dtypes import complex64, int64
from ...._promotion import result_type
from ...._storage.operand import Form, Operand, scratch
from ...._vulkan.runtime import Runtime
from ...launch.interface import divisor
from ...launch.plan import Plan, launch, planned
from ..stacks import Shader, matrices_of, plan_tasks
from .rounds import WORKGROUP, most_sweeps, steps_in_a_round

_SWEEP = Shader("spectral/sweep", ("bands", "progress", "spans", "rotations"), outputs=4)
_ROTATE = Shader("spectral/rotate", ("vectors", "spans", "rotations"), outputs=1)
_SMALL_LOG = 2**18  # rotations; a log may have so many, however small the matrices are
_ROTATION = 64  # products that take as long as finding one


def diagonalize(
    bands: Operand, progress: Operand, vectors: Operand | None, *, bidiagonal: bool
) -> None:
    """Iterate on `bands`, and rotate the rows of `vectors` likewise. `progress` starts as zeros."""
    runtime, (count, _, n) = bands.storage._runtime, bands.geometry.sizes
    # There is a search, and matrices that run in lockstep may take different kinds of sweep.
    sweeps = steps_in_a_round(runtime, 3 * n + 8, most_sweeps(n))
    if vectors:
        sweeps = min(sweeps, max(4 * n, _SMALL_LOG // (count * n)))
    logged, pairs = sweeps if vectors else 1, result_type(bands.dtype, complex64)
    spans = scratch(bands, (count, logged, 1), int64)
    rotations = scratch(bands, (count, logged * (1 + bidiagonal), n), pairs)

    operands = bands, progress, spans, rotations
    forms = [each.form for each in operands]
    sweep = planned(runtime, _plan_sweeps, sweeps, bidiagonal, bool(vectors), *forms)
    if vectors:
        rotate = planned(runtime, _plan_rotations, vectors.form, *forms[2:])
    for _ in range(0, most_sweeps(n), sweeps):
        launch(runtime, sweep, operands)
        if vectors:
            launch(runtime, rotate, (vectors, spans, rotations))


def _plan_sweeps(runtime: Runtime, sweeps: int, bidiagonal: bool, logs: bool, *forms: Form) -> Plan:
    products = sweeps * matrices_of(forms)[0].sizes[-1] * _ROTATION
    parameters, constants = {"sweep_count": sweeps, "logs": logs}, {"BIDIAGONAL": bidiagonal}
    return plan_tasks(runtime, _SWEEP, forms, parameters, constants, products, 1, WORKGROUP)


def _plan_rotations(runtime: Runtime, *forms: Form) -> Plan:
    (_, rows, width), (_, sweeps, _), (_, _, n) = (each.sizes for each in matrices_of(forms))
    threads = rows // n * width * forms[0][1].itemsize // 16
    products, parameters = sweeps * rows * width, {"chunks": divisor(threads)}
    return plan_tasks(runtime, _ROTATE, forms, parameters, {}, products, threads, WORKGROUP)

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
from .stacks import Shader, Stack, most_sweeps, repeats_within_budget

_SWEEP = Shader("sweep", ("bands", "progress", "spans", "rotations"), outputs=4)
_ROTATE = Shader("rotate", ("vectors", "spans", "rotations"), outputs=1)
_SMALL_LOG = 2**18  # rotations; a log may have so many, however small the matrices are


def diagonalize(
    bands: Operand, progress: Operand, vectors: Operand | None, *, bidiagonal: bool
) -> None:
    """Iterate on `bands`, and rotate the rows of `vectors` likewise. `progress` starts as zeros."""
    runtime, (count, _, n) = bands.storage._runtime, bands.geometry.sizes
    sweeps = repeats_within_budget(_sweep_iterations(n), most_sweeps(n))
    if vectors:
        sweeps = min(sweeps, max(2 * n, _SMALL_LOG // (count * n)))
    logged = sweeps if vectors else 1
    spans = scratch(bands, (count, logged), int64)
    pairs = result_type(bands.dtype, complex64)
    rotations = scratch(bands, (count, 1 + bidiagonal, logged, n), pairs)

    operands = bands, progress, spans, rotations
    forms = [each.form for each in operands]
    sweep = planned(runtime, _plan_sweeps, sweeps, bidiagonal, bool(vectors), *forms)
    if vectors:
        rotate = planned(runtime, _plan_rotations, sweeps, vectors.form, *forms[2:])
    for _ in range(0, most_sweeps(n), sweeps):
        launch(runtime, sweep, operands)
        if vectors:
            launch(runtime, rotate, (vectors, spans, rotations))


def _sweep_iterations(n: int) -> int:
    """There is a search, and matrices that run in lockstep may take different kinds of sweep."""
    return 3 * n + 8


def _plan_sweeps(runtime: Runtime, sweeps: int, bidiagonal: bool, logs: bool, *forms: Form) -> Plan:
    stack = Stack(runtime, _SWEEP, forms)
    n = stack.shape[-1]
    return list(
        stack.dispatches(
            {"order": n, "sweep_count": sweeps, "logs": logs},
            {"BIDIAGONAL": bidiagonal},
            threads=1,
            iterations=sweeps * _sweep_iterations(n),
        )
    )


def _plan_rotations(runtime: Runtime, sweeps: int, *forms: Form) -> Plan:
    stack = Stack(runtime, _ROTATE, forms)
    _, sides, n, width = stack.shape
    chunks = width * forms[0][1].itemsize // 16
    return list(
        stack.dispatches(
            {"order": n, "sweep_count": sweeps, "side_bits": sides - 1, "chunks": divisor(chunks)},
            {},
            threads=sides * chunks,
            iterations=sweeps * (n + 2),
            workgroup=32,  # a matrix's few invocations should spread over the device
        )
    )

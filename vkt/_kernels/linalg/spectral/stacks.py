"""The dispatches of one shader over a stack of matrices."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from math import prod
from typing import Any, NamedTuple

from ...._errors import LimitError
from ...._storage.operand import Form
from ...._vulkan.runtime import Runtime
from ...launch import splitting
from ...launch.builder import DispatchBuilder
from ...launch.interface import Interface
from ...launch.loops import BUDGET
from ...launch.plan import Dispatch
from ...launch.tuning import tuning_for
from ..scalars import scalar_lines

# A serial loop on a GPU takes as long as it would if this many invocations ran it.
_IDLE_LANES = 256


class Shader(NamedTuple):
    """Its operands are whole row-major buffers, whose first axis is the stack."""

    name: str
    operands: tuple[str, ...]  # the first has the dtype to compute in
    outputs: int


class Stack:
    def __init__(self, runtime: Runtime, shader: Shader, forms: Sequence[Form]) -> None:
        interface = Interface(shader.operands, forms, shader.outputs)
        lines = [*interface.declarations(), *scalar_lines(forms[0][1])]
        lines.append(f'#include "linalg/spectral/{shader.name}.glsl"')
        self._builder = DispatchBuilder(runtime, shader.name, interface, lines)
        self._shapes = [geometry.sizes for geometry, _ in forms if geometry]
        self._bytes = [
            prod(shape[1:]) * dtype.itemsize
            for shape, (_, dtype) in zip(self._shapes, forms, strict=True)
        ]
        self.shape = self._shapes[0]
        self.is_gpu = tuning_for(runtime).shared_tiles
        # A CPU spreads workgroups over its cores, and one matrix has few invocations.
        self.workgroup = tuning_for(runtime).workgroup if self.is_gpu else 32

    def dispatches(
        self,
        parameters: Mapping[str, Any],
        constants: Mapping[str, int],
        *,
        threads: int,
        iterations: int,
        workgroup: int | None = None,
    ) -> Iterator[Dispatch]:
        """Give each matrix `threads` invocations, whose loops make at most `iterations` passes."""
        if iterations > BUDGET or max(self._bytes) > 2 * splitting.MAX_REACH:
            raise LimitError(f"a matrix of order {self.shape[-2]} is too large to decompose")
        quick = 4 * splitting.MAX_ELEMENTS // (threads * iterations)
        together = max(min(quick, splitting.MAX_REACH // max(self._bytes)), 1)
        for first in range(0, self.shape[0], together):
            count = min(together, self.shape[0] - first)
            yield self._builder.dispatch(
                {**parameters, "matrix_count": count},
                constants,
                None,
                [first * size for size in self._bytes],
                threads=count * threads,
                work=8 * max(count * threads, _IDLE_LANES) * iterations,
                workgroup=workgroup or self.workgroup,
            )


def most_sweeps(order: int) -> int:
    """Return the sweeps after which the QR algorithm gives up. Two for each row are usual."""
    return 30 * order + 30


def repeats_within_budget(iterations: int, most: int) -> int:
    """Return how often one dispatch may repeat some work: well within a watchdog's time too."""
    return max(min(BUDGET // iterations, most), 1)

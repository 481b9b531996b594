"""Records the dispatches of some work, with what the driver's compiler made of each."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import Any
from unittest.mock import patch

import vkt
from lab.machine_code import Code
from vkt._kernels.launch.plan import Dispatch, watchers
from vkt._kernels.launch.recipe import Recipe
from vkt._storage.operand import Operand
from vkt._transforms.jit import optimizing
from vkt._vulkan.shader_statistics import ShaderStatistics, interpreted
from vkt._vulkan.statistics import captured


@dataclass(frozen=True)
class Kernel:
    """One dispatch."""

    dispatch: Dispatch

    @property
    def recipe(self) -> Recipe:
        return self.dispatch.recipe

    @property
    def workgroup(self) -> int:
        return self.recipe.constants[0]

    @property
    def invocations(self) -> int:
        return prod(self.dispatch.groups) * self.workgroup

    @cached_property
    def statistics(self) -> ShaderStatistics:
        runtime = self.recipe.runtime
        found = captured(runtime.handle, self.dispatch.pipeline.handle)
        return interpreted(runtime.physical.name, runtime.physical.driver, *found)

    @property
    def listing(self) -> str:
        """The machine code. Honeykrisp gives none."""
        return self.statistics.listing or ""

    @cached_property
    def code(self) -> Code:
        return Code.parse(self.listing)

    @property
    def spills(self) -> dict[str, float]:
        """The registers and the arrays that were put in memory."""
        found = self.statistics
        if found.spills is None:
            raise LookupError(f"the driver names no spills among {list(found.reported)}")
        figures = {"spills": found.spills, "bytes of scratch memory": found.scratch_bytes}
        return {name: figure for name, figure in figures.items() if figure}


@dataclass(frozen=True)
class Run:
    """What one call of the work recorded."""

    kernels: list[Kernel]
    submits: int
    operand_bytes: int  # of every eager launch's tensors

    @property
    def main(self) -> Kernel:
        """The dispatch that its planner expects to take longest."""
        return max(self.kernels, key=lambda kernel: kernel.dispatch.work)


def capture(work: Callable[[], object]) -> Run:
    """Run some work for the first time. Of a jitted function, that gives the fused kernels."""
    steps: list[Any] = []
    tensors: list[int] = []  # their bytes

    @contextmanager
    def watch(_runtime: object, plan: list[Any], operands: Sequence[Any]) -> Iterator[None]:
        steps.extend(plan)
        tensors.extend(x.geometry.size * x.dtype.itemsize for x in operands if type(x) is Operand)
        yield

    def lowered(*arguments: Any) -> Any:
        nodes = lower(*arguments)
        steps.extend(step for node in nodes for step in node.plan)
        return nodes

    lower = optimizing.lowered
    vkt.synchronize()
    before = vkt.device().stats().submits
    watchers.append(watch)
    try:
        with patch.object(optimizing, "lowered", lowered):
            work()
    finally:
        watchers.remove(watch)
    vkt.synchronize()
    kernels = [Kernel(step) for step in steps if isinstance(step, Dispatch)]
    return Run(kernels, vkt.device().stats().submits - before, sum(tensors))

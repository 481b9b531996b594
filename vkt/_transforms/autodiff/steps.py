"""What a tape holds, and the backward pass over it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from ..._dtypes import DType, kind_of, part_of
from ..._errors import UnsupportedError
from ..._layout.overlap import QUICK, overlaps
from ..._tensor.tensor import vTensor
from .cotangents import Cotangent
from .fitting import fitted
from .variables import SHARED, Memory, Place


class Step(NamedTuple):
    """One operation. An output that is None is a result that has no cotangent."""

    outputs: Sequence[Place | None]
    inputs: Sequence[Place]
    # From the outputs' cotangents, in a list that it may empty, to the inputs'.
    pullback: Callable[[list[Any]], Iterable[Any]] | None
    begins: Sequence[Memory] = ()  # these had no differentiated data before
    overwrites: bool = True  # else an earlier step also gets the outputs' cotangents
    kept: Callable[[list[Any]], Iterable[Any]] | None = None  # the part that a write left alone


def is_inexact(dtype: DType) -> bool:
    return kind_of(dtype) in "fc"


class BackwardPass:
    def __init__(self) -> None:
        # For each storage, by alias and real dtype.
        self._cotangents: defaultdict[Memory, dict[tuple[int, DType], Cotangent]]
        self._cotangents = defaultdict(dict)

    def add(self, place: Place, cotangent: vTensor) -> None:
        memory, alias, geometry, dtype = place
        cotangent = fitted(cotangent, geometry.sizes, dtype)
        if cotangent.device is not memory.device:
            cotangent = cotangent.to_device(memory.device)
        known, key = self._cotangents[memory], (alias, part_of(dtype))
        if key not in known:
            frame = memory.frames.get(key) or memory.frames.get((SHARED, key[1]))
            known[key] = Cotangent(frame or place.region)
        known[key].add(geometry, cotangent)

    def take(self, place: Place, step: Step | None = None) -> vTensor | None:
        """Return an argument's cotangent, or that of a step's output, summed over all aliases."""
        memory, alias, geometry, dtype = place
        clear, total = step is None or step.overwrites, None
        for (number, real), cotangent in list(self._cotangents.get(memory, {}).items()):
            if alias not in (number, SHARED):
                continue
            if real != part_of(dtype):
                _check_apart(cotangent, real, place)
            elif (found := cotangent.take(geometry, dtype, clear=clear)) is not None:
                total = found if total is None else total + found
                if step and step.kept:
                    self.add(place._replace(alias=number), *step.kept([found]))
        return total

    def run(self, steps: list[Step]) -> None:
        """Empty the list, so that each step's residuals are freed as soon as it is done."""
        while steps:
            self._pull_back(steps.pop())

    def _pull_back(self, step: Step) -> None:
        cotangents = [each and self.take(each, step) for each in step.outputs]
        for memory in step.begins:
            self._cotangents.pop(memory, None)
        if step.pullback and any(each is not None for each in cotangents):
            for place, found in zip(step.inputs, step.pullback(cotangents), strict=True):
                if found is not None:
                    self.add(place, found)


def _check_apart(cotangent: Cotangent, real: DType, place: Place) -> None:
    for piece in cotangent.pieces:
        if overlaps(piece.region, real.itemsize, place.geometry, place.dtype.itemsize, QUICK):
            raise UnsupportedError(
                f"a view of {place.dtype} as {real} has no derivative; convert with astype, or "
                "apply vkt.stop_gradient first"
            )

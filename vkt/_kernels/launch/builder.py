"""The one way from a planner to a `Dispatch`: parameters and specialization constants by name.

The shader declares them with the macros of arguments.glsl. The builder chooses their ids and
offsets, so neither side depends on an order, and `Recipe` checks that the two sides agree.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ..._errors import LimitError
from ..._layout.loops import Loop
from ..._vulkan.runtime import Runtime
from .interface import Interface, divisor, float_modes
from .loops import LoopGuard
from .plan import Dispatch
from .recipe import Recipe
from .tuning import tuning_for

# The workgroup's size and the number of parameter words come before it; see prelude.glsl.
_FIRST_NAMED_ID = 2


class DispatchBuilder(NamedTuple):
    """Makes the dispatches of one shader. Their values differ, and their GLSL does not."""

    runtime: Runtime
    name: str  # for profiles and messages
    interface: Interface
    lines: Sequence[str]  # the GLSL that follows prelude.glsl
    checked: bool = False  # it has a user's code, which may ask more than the device has
    cooperative: bool = False  # it uses cooperative matrices
    subnormals: bool = True  # else float32 may flush them, which multiply-adds on older GPUs need
    composed: bool = False  # fused or a user's, so that an operand may be a constant, or repeated
    guard: LoopGuard | None = None

    def dispatch(
        self,
        parameters: Mapping[str, Any],
        constants: Mapping[str, int],
        loop: Loop | None,
        shifts: Sequence[int],
        *,
        threads: int,
        work: int,
        workgroup: int | None = None,
        final: bool = False,
    ) -> Dispatch:
        """Return a dispatch of at least `threads` invocations.

        Args:
            parameters: For each, a 32-bit word or a tuple or list of them, such as `divisor` gives.
            constants: The specialization constants. Each new combination is a new pipeline.
            loop: Gives what loop.glsl declares, if the shader includes that.
            shifts: For each operand, the byte that its positions count from.
            threads: They are rounded up to whole workgroups.
            work: An estimate of the cost, in bytes moved, which decides when to submit.
            workgroup: Its size; by default the tuning's.
            final: It stores finished elements, each once, so `jit` may give it an epilogue.
                See elementwise/epilogue.py.
        """
        runtime, name, interface, lines, checked, cooperative, subnormals, composed, guard = self
        if (images := interface.images) > (most := runtime.limits.max_storage_images):
            raise LimitError(
                f"{name} has {images} textures, past the device's max_storage_images of "
                f'{most}; move some with .to(storage_type="buffer")'
            )
        if loop:
            parameters = {**parameters, **loop_parameters(loop)}
            constants = {**constants, "RANK": len(loop.axes)}
        shifts = list(shifts)
        for number, (steps, size, shift) in interface.tables.items():
            suffix = f"_{interface.names[number]}"
            parameters = {**parameters, f"size{suffix}": size, **loop_parameters(steps, suffix)}
            constants, shifts[number] = {**constants, f"RANK{suffix}": len(steps.axes)}, shift

        named = {f"CONSTANT_ID_{key}": int(value) for key, value in constants.items()}
        sizes: dict[str, int | None] = dict.fromkeys(constants)
        words, first = list(interface.words), interface.slots.size // 4
        for key, value in parameters.items():
            value = value if isinstance(value, (tuple, list)) else [value]
            named[f"PARAMETER_ID_{key}"], sizes[key] = first + len(words), len(value)
            words += value

        ids = [f"#define {macro} {id_}" for id_, macro in enumerate(named, _FIRST_NAMED_ID)]
        modes = float_modes(runtime, subnormals=subnormals)
        source = "\n".join([*interface.head(runtime, modes), *ids, *lines, ""])
        workgroup = workgroup or tuning_for(runtime).workgroup
        values = workgroup, first + len(words), *named.values()
        recipe = Recipe(
            runtime,
            name,
            source,
            values,
            sizes,
            modes,
            images,
            checked,
            cooperative,
            composed,
            guard,
        )
        made = recipe, interface, words, shifts, -(-threads // workgroup), work
        if not final:
            return Dispatch(*made)
        dispatch = FinalDispatch(*made)
        dispatch.request = Request(self, parameters, constants, threads, workgroup)
        return dispatch


class Request(NamedTuple):
    """What a dispatch was built from. The parameters and constants include its loop's."""

    builder: DispatchBuilder
    parameters: Mapping[str, Any]
    constants: Mapping[str, int]
    threads: int
    workgroup: int


class FinalDispatch(Dispatch):
    """A dispatch that can be built again with an epilogue."""

    request: Request


def constants_of(record: NamedTuple, suffix: str = "") -> dict[str, int]:
    """Return a record's fields as constants, whose names are in capitals."""
    return {field.upper() + suffix: value for field, value in record._asdict().items()}


def loop_parameters(loop: Loop, suffix: str = "") -> dict[str, Sequence[int]]:
    """Return what loop.glsl declares, or its like with a suffix on each name."""
    return {
        f"first_position{suffix}": loop.offsets,
        f"axis_strides{suffix}": [stride for axis in loop.axes for stride in axis.strides],
        f"axis_size{suffix}": [word for axis in loop.axes[:-1] for word in divisor(axis.size)],
    }

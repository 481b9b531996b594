"""The ways in which a driver would change an answer, which no property of Vulkan's reports."""

from __future__ import annotations

import re
from enum import IntEnum
from typing import NamedTuple

from .float_controls import FloatControls

# Until Mesa 25.1 ("gallivm: Remove loop limiting"), lavapipe has one counter for all the loops of
# the invocations that run in lockstep. Each pass through a loop takes one, the pass that leaves it
# too, and so does a loop in a branch that is not taken. At zero, every loop ends after one pass.
LOOP_LIMIT = 65_535


class Folding(IntEnum):
    """What a driver simplifies as if there were no NaN, infinity or -0. Each includes the last."""

    NOTHING = 0
    IMPRECISE = 1  # Mesa's compiler: x - x and the like, unless it is `precise`
    QUOTIENTS = 2  # lavapipe: 0 / x and x / 0, even then
    CONSTANTS = 3  # older lavapipe: x * 0, x + 0 and 0 - x too
    ANYTHING = 4  # it has no SignedZeroInfNanPreserve


class Quirks(NamedTuple):
    folding: Folding = Folding.NOTHING
    limits_loops: bool = False
    loads_when_idle: bool = False  # from a uniform address, even if no invocation is active
    mistakes_barriers: bool = False  # it takes a subgroup's for the workgroup's


def quirks_of(driver: str, controls: FloatControls, *, float64: bool) -> Quirks:
    """`driver` is its name and version, as in "llvmpipe Mesa 22.3.6 (LLVM 15.0.6)"."""
    found = re.search(r"Mesa (\d+)\.(\d+)", driver)
    mesa = (int(found[1]), int(found[2])) if found else (0, 0)
    lavapipe = driver.startswith("llvmpipe")
    if not {32, 64 if float64 else 32} <= {*controls.specials}:
        folding = Folding.ANYTHING
    elif lavapipe:
        folding = Folding.QUOTIENTS if mesa >= (26, 1) else Folding.CONSTANTS
    else:
        folding = Folding.IMPRECISE if found else Folding.NOTHING
    return Quirks(folding, lavapipe and mesa < (25, 1), lavapipe and mesa >= (25, 1), lavapipe)

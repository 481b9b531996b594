"""How an iteration is cut into rounds, each of which is one dispatch."""

from __future__ import annotations

from ...._errors import LimitError
from ...._vulkan.runtime import Runtime
from ...launch.loops import BUDGET, most_elements

# Of the shaders whose matrices have few invocations, which should still spread over the device.
WORKGROUP = 32


def most_sweeps(order: int) -> int:
    """Return the sweeps after which the QR algorithm gives up. Two for each row are usual."""
    return 15 * order + 75


def steps_in_a_round(runtime: Runtime, iterations: int, most: int) -> int:
    """Return how many steps to take if an invocation loops so often in each.

    What keeps within an old lavapipe's limit also keeps serial work well within a watchdog's.
    """
    if most_elements(runtime, iterations) == 0:
        raise LimitError("the matrix needs longer loops than this driver runs")
    return max(min(BUDGET // iterations, most), 1)

"""Other Vulkan libraries as contenders. Each runs in a worker, in a venv of its own, without vkt.

A peer is a module or package NAME here, and NAME.txt beside it, which lists what pip installs.
NAME is the peer's name on PyPI. The module has:

- `connect(device_name)`, which opens that very device or raises, and returns a session: anything
  that the functions below need.
- For each workload that it can do, a generator named as in `workloads.WORKLOADS`. It takes the
  session and the workload's inputs, which it must not change, and yields a `Way` for each way
  worth trying. The fastest of the right ones is raced.
- Optionally `MISSING`, which says for a workload why it has no function.
- Optionally `release(session)`, which gives cached memory back after each row.
"""

from collections.abc import Callable
from typing import Any, NamedTuple


class Way(NamedTuple):
    """`run` is timed: it does all the work each time, and waits for the device.

    `read` turns what `run` returned into NumPy's arrays, off the clock. `note` names the way.
    """

    run: Callable[[], Any]
    read: Callable[[Any], Any]
    note: str = ""

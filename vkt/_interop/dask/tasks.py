"""Makes a Dask task answer for the faults that the device finds in its work."""

from __future__ import annotations

from functools import wraps
from typing import Any

from dask.task_spec import Task

from ..._vulkan.deferred import raise_deferred


def settle_after_tasks() -> None:
    """A fault waits for its own thread's next wait, and Dask reads results on other threads.

    So a bad index would give a wrong result, and fail some later task. No callback of Dask's runs
    on the task's thread. Only a task with checks outstanding waits here.
    """
    run = Task.__call__

    @wraps(run)
    def run_and_settle(*args: Any, **kwargs: Any) -> Any:
        try:
            return run(*args, **kwargs)
        finally:
            raise_deferred()

    Task.__call__ = run_and_settle

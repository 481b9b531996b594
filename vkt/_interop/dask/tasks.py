"""Makes a Dask task raise the faults, such as a bad index, that the device finds in its work."""

from __future__ import annotations

from functools import wraps
from typing import Any

from ..._vulkan.deferred import raise_deferred


def raise_faults_after_tasks() -> None:
    """Wrap `Task.__call__`, since Dask has no callback that runs on a task's thread.

    A fault is raised when its thread next waits for the device, and Dask reads results on other
    threads. So a bad index would give a wrong result, and fail some later task. Only a task that
    has checks outstanding waits here.
    """
    from dask.task_spec import Task  # only once Dask is known to fit

    run = Task.__call__

    @wraps(run)
    def run_and_check(*args: Any, **kwargs: Any) -> Any:
        try:
            return run(*args, **kwargs)
        finally:
            raise_deferred()

    Task.__call__ = run_and_check

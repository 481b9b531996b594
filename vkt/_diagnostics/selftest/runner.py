"""The list of checks, and how they are run."""

from __future__ import annotations

import os
import warnings
import zlib
from collections.abc import Generator, Sequence
from contextlib import closing
from functools import cache
from importlib import import_module
from typing import NamedTuple

import numpy as np

from ..._dtypes import DOUBLES
from ..._errors import DeviceLostError, Error
from ..._isolation import run_isolated
from ..._isolation.worker import describe
from ..._kernels.launch import tuning
from ..._vulkan.device import Device, device
from ..comparison import MismatchError
from .check import Check

_MODULES = (
    *("storage", "casts", "elementwise", "creation", "reductions", "sorting", "indexing"),
    *("products", "factorizations", "spectra", "fourier", "convolution", "attention"),
    *("windows", "fusion", "kernels", "variants"),
)
TIMEOUT = 120.0  # seconds for one check, most of which is compiling
_MAX_WORKERS = 4
# Far above any check's needs, since a faulty device may compute a huge size for a result.
_MEMORY_LIMIT = 256 << 20


class Result(NamedTuple):
    status: str  # "passed", "failed" or "skipped"
    reason: str = ""


@cache
def all_checks() -> dict[str, Check]:
    modules = [import_module(f".{name}", __package__) for name in _MODULES]
    return {check.name: check for module in modules for check in module.checks()}


def opening_error(target: str) -> str | None:
    """Say why a new process cannot open the device, in which case every check would fail."""
    (outcome,) = run_isolated(_open, [(target,)], timeout=TIMEOUT)
    return outcome.error


def _open(target: str) -> None:
    device(target).stats()


def run_checks(
    target: str, names: Sequence[str], *, asked: bool
) -> Generator[tuple[str, Result], None, None]:
    """Yield the results as they come. Several processes compile side by side.

    If the user `asked` for these, none is skipped for being meant for another kind of device.
    """
    workers = min(os.cpu_count() or 1, _MAX_WORKERS)
    calls = [(target, name, asked) for name in names]
    with closing(run_isolated(run_check, calls, timeout=TIMEOUT, workers=workers)) as outcomes:
        for number, value, error in outcomes:
            yield names[number], Result("failed", error) if error else Result(*value)


def run_check(target: str, name: str, asked: bool = True) -> Result:
    """Run one in this process. It raises an error after which the process cannot be trusted."""
    check = all_checks()[name]
    chosen = device(f"{target}+{check.tag}" if check.tag else target)
    if not asked and check.only_on not in ("", "cpu" if chosen.kind == "software" else "gpu"):
        tries = f"`vkt tune` tries them only on a {check.only_on.upper()}"
        return Result("skipped", f"{tries}; `vkt selftest {check.family}` runs them here")
    if reason := _reason_to_skip(check, chosen):
        return Result("skipped", reason)
    runtime, limit = chosen._runtime, chosen.memory_limit
    # Each has its own inputs, so that no result is right for being left over from another check.
    rng = np.random.default_rng(zlib.crc32(name.encode()))
    try:
        chosen.memory_limit = min(limit or _MEMORY_LIMIT, _MEMORY_LIMIT)
        if check.tuning:
            tuning.use(runtime, check.tuning)
        with chosen, np.errstate(all="ignore"), warnings.catch_warnings():
            warnings.simplefilter("ignore", RuntimeWarning)
            try:
                check.function(rng, *check.arguments)
            finally:
                chosen.synchronize()  # a deferred error belongs to this check
    except DeviceLostError:
        raise
    except MismatchError as error:
        return Result("failed", str(error))
    except (Error, np.linalg.LinAlgError) as error:
        return Result("failed", describe(error))
    finally:
        chosen.memory_limit = limit
        if check.tuning:
            tuning.use(runtime, None)
    return Result("passed")


def _reason_to_skip(check: Check, chosen: Device) -> str | None:
    if not chosen.features.float64 and any(dtype.name in check.arguments for dtype in DOUBLES):
        return "the device has no float64"
    if check.needs_matrices and check.tuning:
        if not chosen._runtime.matrix_shape:
            return "the device has no cooperative matrices"
        if not tuning.fitted(chosen._runtime, check.tuning).matrices:
            return "these blocks of cooperative matrices are past the device's limits"
    return None

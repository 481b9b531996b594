"""The values that a search expects of each output, from what the user gave."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..._dtypes import Array
from .kernel_runs import Argument, KernelRun
from .sandbox import Path, on_host


def answers(
    given: Any, outputs: Mapping[Path, Argument], run: KernelRun
) -> dict[Path, Array | None]:
    """Return the values for the outputs that `expected=` names; None for one to leave unchecked."""
    by_argument = _by_argument(given, outputs, run)
    found: dict[Path, Array | None] = {}
    for path, output in outputs.items():
        if path[0] in by_argument:
            value = by_argument[path[0]]
            try:
                for key in path[1:]:
                    value = None if value is None else value[key]
            except (LookupError, TypeError, ValueError):
                raise TypeError(f"expected= has no values for {output.label}") from None
            found[path] = None if value is None else _shaped(np.asarray(on_host(value)), output)
    return found


def _by_argument(given: Any, outputs: Mapping[Path, Argument], run: KernelRun) -> dict[Any, Any]:
    written = list(dict.fromkeys(path[0] for path in outputs))
    listing = f"the kernel writes {', '.join(each.label for each in outputs.values())}"
    if isinstance(given, Mapping):
        found = {}
        for name, value in given.items():
            key = run.position_of(name) if isinstance(name, str) and name not in written else name
            if key not in written:
                raise TypeError(f"expected= has values for {name!r}, but {listing}")
            found[key] = value
        return found
    if len(written) == 1 and not (isinstance(given, tuple) and len(given) == 1):
        return {written[0]: given}
    if not isinstance(given, (tuple, list)) or len(given) != len(written):
        raise TypeError(f"{listing}, so expected= is a tuple of {len(written)}, or a dict by name")
    return dict(zip(written, given, strict=True))


def _shaped(values: Array, output: Argument) -> Array:
    shape = output.tensor.shape
    if values.dtype.kind not in "biufc" and values.dtype.name != "bfloat16":
        raise TypeError(f"expected= has {values.dtype} for {output.label}, and not numbers")
    if values.shape == shape or not values.ndim:
        return values
    # Any other change of shape would hide a transposed answer.
    if values.size == output.tensor.size and 1 in (values.ndim, len(shape)):
        return values.reshape(shape)
    raise ValueError(f"{output.label} has the shape {shape}, but expected= has {values.shape}")

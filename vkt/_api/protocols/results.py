"""What functions and ufuncs share: `out=`, casts, and the errors for what vkt lacks."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..._dtypes import DType
from ..._promotion import check_same_kind
from ..._tensor.tensor import vTensor


def lacking(name: str) -> TypeError:
    if name in ("numpy.save", "numpy.savez", "numpy.savez_compressed"):
        return TypeError(f"{name} does not download a tensor unasked; use vkt.save, or t.numpy()")
    return TypeError(
        f"vkt has no {name}, and does not download a tensor unasked; "
        "to compute on the host, pass t.numpy()"
    )


def refused(name: str, argument: str, value: Any) -> TypeError:
    shown = "..." if isinstance(value, (vTensor, np.ndarray, list)) else repr(value)
    return TypeError(f"{name} on a vTensor does not support {argument}={shown}")


def destination(name: str, out: Any) -> vTensor:
    if not isinstance(out, vTensor):
        raise TypeError(
            f"{name} cannot write a vTensor's result into {type(out).__name__}, as `array += t` or "
            "out=array asks; use `array += t.numpy()` to compute on the host, or `array + t` or "
            "out=vkt.asarray(array) to stay on the device"
        )
    return out


def check_cast(name: str, source: DType, target: DType, casting: str) -> None:
    if casting == "same_kind":
        check_same_kind(name, source, target)
    elif not np.can_cast(source, target, casting):  # type: ignore[arg-type]
        raise TypeError(f"{name} cannot cast {source} to {target} with casting rule {casting!r}")

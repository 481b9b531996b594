"""`__array_function__`: matches the arguments of a NumPy function to those of vkt's."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from inspect import Parameter, signature
from typing import Any, NamedTuple

import numpy as np

from ..._tensor.tensor import vTensor
from ..creation import asarray
from ..data_types import result_type
from . import adapters, composed, making  # noqa: F401 - they fill the table
from .results import check_cast, destination, lacking, refused
from .table import ADAPTERS

# The positional parameters of the functions written in C, which have no signature before NumPy 2.4.
_POSITIONS = {
    "arange": "start stop step dtype",
    "array": "object dtype",
    "asanyarray": "a dtype order",
    "asarray": "a dtype order",
    "ascontiguousarray": "a dtype",
    "can_cast": "from_ to casting",
    "concatenate": "arrays axis out",
    "copyto": "dst src casting where",
    "dot": "a b out",
    "empty": "shape dtype order",
    "empty_like": "prototype dtype order subok shape",
    "may_share_memory": "a b max_work",
    "ravel_multi_index": "multi_index dims mode order",
    "result_type": "",
    "shares_memory": "a b max_work",
    "unravel_index": "indices shape order",
    "where": "condition x y",
    "zeros": "shape dtype order",
}
_RENAMED = {"a_min": "min", "a_max": "max", "newshape": "shape"}
# Where vkt's function lacks an argument, None and these values ask for nothing that it does not do.
_NEUTRAL: dict[str, tuple[Any, ...]] = {
    "assume_unique": (False, True),
    "casting": ("same_kind",),
    "copy": (False, True),  # of meshgrid
    "equal_nan": (True,),
    "kind": ("sort", "table"),
    "max_work": (-1,),
    "mode": ("raise",),
    "ndmax": (0,),
    "order": ("C",),
    "retstep": (False,),
    "sorted": (False, True),
    "sparse": (False,),
    "subok": (False, True),
    "where": (True,),
}
# These accumulate in the dtype of `out`, where that is the wider.
_ACCUMULATING = {"sum", "prod", "mean", "cumsum", "cumprod", "cumulative_sum", "cumulative_prod"}
_ACCUMULATING |= {"nansum", "nanprod"}
_NO_VALUE = np._NoValue


class _Parameters(NamedTuple):
    """What a function of vkt's takes."""

    leading: tuple[Parameter, ...]  # by position only
    keywords: frozenset[str]


def handle(tensor: vTensor, function: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    name = f"{function.__module__}.{function.__name__}"
    own = ADAPTERS.get(function.__name__) or namesake(tensor, function)
    if own is None or getattr(np, function.__name__, None) is not function:
        raise lacking(name)
    positions = _positions(function)
    if not positions:  # it takes *arrays
        return invoke(tensor, name, own, args, kwargs)
    given = dict(zip(positions, args, strict=False)) | kwargs
    leading = positions[: len(_parameters(own).leading)]
    return invoke(tensor, name, own, [given.pop(each) for each in leading if each in given], given)


def namesake(tensor: vTensor, function: Any) -> Callable[..., Any] | None:
    """Return the function on tensors that has the name of one of NumPy's."""
    found: Any = getattr(tensor.__array_namespace__(), function.__name__, None)
    return found if getattr(found, "__module__", "").startswith("vkt._api.") else None


def invoke(
    tensor: vTensor, name: str, own: Any, leading: Sequence[Any], given: dict[str, Any]
) -> Any:
    """Call `own` with NumPy's keywords: honour each, or see that it changes nothing, or refuse."""
    parameters = _parameters(own)
    leading = list(leading)
    for place, parameter in enumerate(parameters.leading[: len(leading)]):
        if parameter.annotation == "vTensor" and not isinstance(leading[place], vTensor):
            leading[place] = asarray(leading[place], device=tensor.device)
    options = {}
    for argument, value in given.items():
        keyword = _RENAMED.get(argument, argument)
        if value is _NO_VALUE:
            continue
        if keyword in parameters.keywords:
            if keyword in options:
                raise TypeError(f"{name} got {keyword} twice, under both of its names")
            options[keyword] = value
        elif keyword != "out" and not _is_neutral(keyword, value):
            raise refused(name, argument, value)
    if "device" in parameters.keywords and options.get("device") is None:
        options["device"] = tensor.device  # for like=
    if given.get("out") is None:
        return own(*leading, **options)
    out = destination(name, given["out"])
    if "out" in options:
        return own(*leading, **options)
    if own.__name__ in _ACCUMULATING and options.get("dtype") is None:
        options["dtype"] = result_type(leading[0], out)
    result = own(*leading, **options)
    if result.shape != out.shape:
        raise ValueError(f"{name} gives shape {result.shape}, and out has shape {out.shape}")
    check_cast(name, result.dtype, out.dtype, options.get("casting", "same_kind"))
    out[...] = result
    return out


def _is_neutral(keyword: str, value: Any) -> bool:
    if value is None:
        return keyword != "where"  # which NumPy reads as False
    plain = isinstance(value, (str, int, np.bool_))
    return plain and value in _NEUTRAL.get(keyword, ())


@cache
def _positions(function: Any) -> list[str]:
    if function.__name__ in _POSITIONS:
        return _POSITIONS[function.__name__].split()
    parameters = signature(function).parameters.values()
    return [each.name for each in parameters if each.kind < Parameter.VAR_POSITIONAL]


@cache
def _parameters(own: Any) -> _Parameters:
    parameters = signature(own).parameters.values()
    by_name = Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY
    return _Parameters(
        tuple(each for each in parameters if each.kind is Parameter.POSITIONAL_ONLY),
        frozenset(each.name for each in parameters if each.kind in by_name),
    )

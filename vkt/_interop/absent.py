"""The names of NumPy that vkt lacks: why, and what to use. Errors and the manual both quote it."""

from __future__ import annotations

_REASONS = {
    "bytes_ char str_ strings void": "a tensor holds no strings; keep them in NumPy",
    "busday_count busday_offset busdaycalendar datetime64 datetime_as_string datetime_data "
    "is_busday isnat timedelta64": "a tensor holds no dates; keep them in NumPy, or as int64",
    "object_": "a tensor holds no Python objects; keep them in a list, or in NumPy",
    "frompyfunc": "its results are Python objects; use vectorize, or an ElementwiseKernel",
    "fromregex rec recarray record": "a tensor has no named fields; use a dict of tensors",
    "clongdouble complex256 float128 longdouble": "no GPU has extended precision; use float64",
    "asmatrix bmat matrix": "NumPy discourages its matrix class; use 2-D tensors, @ and block",
    "ma": "a tensor has no mask; use where=, or NaN and functions such as nanmean",
    "memmap": "a device cannot page a file in; use load, or vkt.dask for larger data",
    "nested_iters": "use nditer, or ndindex",
    "ctypeslib f2py get_include": "a tensor's memory is not the host's; use asnumpy, or a Kernel",
    "getbufsize setbufsize": "vkt's ufuncs have no buffers",
    "geterrcall seterrcall": "a GPU reports no floating-point errors; test with isfinite",
    "ndarray.ctypes ndarray.data": "a tensor's memory is not the host's; use t.numpy() or DLPack",
    "core": "it is NumPy's private module",
    "info": "use help, or the command `vkt info`",
    "test": "use the command `vkt selftest`",
}
ABSENT = {name: reason for names, reason in _REASONS.items() for name in names.split()}

# Those that NumPy itself has dropped, and their successors.
_RENAMED = {
    **dict.fromkeys(["Inf", "Infinity", "PINF", "infty"], "inf"),
    **dict.fromkeys(["NAN", "NaN"], "nan"),
    **dict.fromkeys(["cfloat", "complex", "complex_"], "complex128"),
    **dict.fromkeys(["float", "float_"], "float64"),
    "NINF": "-inf",
    "alltrue": "all",
    "asfarray": "asarray(x, float)",
    "asscalar": "the method item",
    "bool8": "bool",
    "cumproduct": "cumprod",
    "int": "int64",
    "msort": "sort",
    "product": "prod",
    "round_": "round",
    "sometrue": "any",
}


def hint(name: str) -> str:
    """Return the end of the message for a name that `vkt` does not have."""
    if name in ABSENT:
        return f": {ABSENT[name]}"
    if name in _RENAMED:
        return f", and nor has NumPy 2; use {_RENAMED[name]}"
    return ""

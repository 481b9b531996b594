"""What is assumed of code whose bytecode is not followed."""

from __future__ import annotations

from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any

# vkt, and the libraries that it calls.
OURS = {
    "vkt",
    "numpy",
    "ml_dtypes",
    "cffi",
    "_cffi_backend",
    "pycparser",
    "charset_normalizer",
    "opt_einsum",
    "slangpy",
}
# Their state is caches and output, which change no result.
OPAQUE = OURS | {
    *("importlib", "_frozen_importlib", "_frozen_importlib_external", "zipimport"),
    *("logging", "warnings", "_py_warnings", "traceback", "linecache", "inspect"),
    *("abc", "typing", "annotationlib", "enum", "copyreg", "codecs", "encodings"),
    *("re", "sre_compile", "sre_parse"),
}
# Of those, the ones that call the user's code on the function's behalf.
CALLING_BACK = OURS | {"typing", "enum", "re", "abc"}
# Functions that only fill a cache or make a class.
OPAQUE_FUNCTIONS = {
    ("functools", "dispatch"),
    ("dataclasses", "_process_class"),
    ("collections", "namedtuple"),
}
# Their results come from another thread, process or machine.
EXTERNAL = {
    *("asyncio", "concurrent", "multiprocessing", "subprocess", "_queue"),
    *("socket", "_socket", "sqlite3"),
}

_SYSTEM_CALLS = "urandom getrandom stat lstat listdir scandir open read getcwd"
_VOLATILE = {
    "builtins": "input",
    "io": "open",
    "_io": "open",
    "posix": _SYSTEM_CALLS,
    "nt": f"{_SYSTEM_CALLS} _path_exists _path_isfile _path_isdir",
    "_thread": "start_new_thread start_joinable_thread",
    "time": "time time_ns perf_counter perf_counter_ns monotonic monotonic_ns process_time "
    "process_time_ns thread_time clock_gettime clock_gettime_ns localtime gmtime strftime ctime",
    "datetime": "now utcnow today",
    "numpy": "load loadtxt genfromtxt fromfile memmap",
}


def package(module: object) -> str:
    return str(module).partition(".")[0]


def volatile_source(value: Any) -> str | None:
    """Name a function or object that gives other results each time, from no state that shows."""
    kind = type(value)
    if package(kind.__module__) in EXTERNAL:
        return f"{kind.__module__}.{kind.__name__}"
    if kind not in (BuiltinFunctionType, FunctionType, type):
        return None
    owner = getattr(value, "__self__", None) if kind is BuiltinFunctionType else None
    module = package(value.__module__ or (type(owner) is not ModuleType and _module_of(owner)))
    known = module in _VOLATILE and value.__name__ in _VOLATILE[module].split()
    return f"{module}.{value.__name__}" if known else None


def _module_of(owner: Any) -> str:
    return (owner if type(owner) is type else type(owner)).__module__

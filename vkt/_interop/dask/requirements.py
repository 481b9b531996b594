"""Refuses a Dask that does not fit, before anything of it is changed."""

from __future__ import annotations

from inspect import signature
from pkgutil import resolve_name

# Before it, `compute()` of an array that workers have spilled hangs. pyproject.toml names it too.
OLDEST = "2025.4.0"

# What is wrapped or subclassed for want of a hook, and the parameters that are relied on.
INTERNALS = {
    "dask.array.core:Array.__new__": ("dask",),
    "dask.array.core:elemwise": ("op", "args", "dtype"),
    "dask.array.reductions:moment_combine": ("dtype",),
    "dask.array.reductions:reduction": ("x", "combine", "dtype"),
    "dask.array.routines:blockwise": ("func", "out_ind", "args", "dtype"),
    "dask.array.utils:meta_from_array": ("x",),
    "dask.blockwise:Blockwise": ("task",),
    "dask.delayed:Delayed.__init__": ("key", "dsk"),
    "dask.highlevelgraph:MaterializedLayer": ("mapping",),
    "dask.task_spec:Task.__init__": ("key", "func", "_data_producer"),
    "dask.task_spec:Task.__call__": ("self",),
    "distributed.shuffle:rechunk_p2p": ("x",),
    "distributed.spill:SpillBuffer": ("spill_directory", "target"),
}


def check_dask() -> None:
    try:
        import dask
        from packaging.version import Version

        if fits := Version(dask.__version__) >= Version(OLDEST):  # an older one may not import
            import dask.array
            import distributed  # noqa: F401
    except ImportError as error:
        raise ImportError(
            f"vkt.dask needs Dask and distributed ({error}): pip install 'vkt[dask]'",
            name=error.name,
        ) from error
    found = f"Dask {dask.__version__}"
    if not fits:
        raise ImportError(
            f"vkt.dask needs Dask {OLDEST} or later, not {found}: pip install 'vkt[dask]'",
            name="dask",
        )
    if dask.array.Array.__module__ != "dask.array.core":  # that Array takes no chunk types
        raise ImportError("vkt.dask needs Dask's setting array.query-planning off", name="dask")
    for name, parameters in INTERNALS.items():
        if problem := _problem(name, parameters):
            raise ImportError(
                f"vkt.dask does not work with {found}, where {name.replace(':', '.')} {problem}; "
                "upgrade vkt, or install an earlier Dask",
                name="dask",
            )


def _problem(name: str, parameters: tuple[str, ...]) -> str | None:
    try:
        present = signature(resolve_name(name)).parameters
    except (ImportError, AttributeError):
        return "is gone"
    except (TypeError, ValueError):
        return "is no longer a function"
    lost = [each for each in parameters if each not in present]
    return f"has no parameter {lost[0]!r}" if lost else None

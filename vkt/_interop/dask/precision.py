"""Makes each step of a Dask graph run in the precision mode in which it was built.

A worker's thread or process knows nothing of the client's mode, so it is written into the tasks.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial, wraps
from typing import Any

import dask.array as da
from dask.blockwise import Blockwise
from dask.delayed import Delayed
from dask.highlevelgraph import MaterializedLayer
from dask.task_spec import DataNode, Task

from ..._precision import Mode, current_mode, precision
from ..._tensor.tensor import vTensor
from .chunks import has_tensors

# On a layer that has been seen: whether its tasks were given a mode.
_MARK = "vkt_has_mode"


def _in_mode(mode: Mode, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    with precision(mode):
        return function(*args, **kwargs)


_in_mode.__module__ = "vkt.dask"  # pickled graphs name it there


def record_modes() -> None:
    """Wrap the constructors of arrays and of delayed values, which get each new layer first."""
    new_array, init_delayed = da.Array.__new__, Delayed.__init__

    @wraps(new_array)
    def new(*args: Any, **kwargs: Any) -> Any:
        array = new_array(*args, **kwargs)
        _mark(array.dask, has_tensors(array))
        return array

    @wraps(init_delayed)
    def init(self: Delayed, key: Any, dsk: Any, *args: Any, **kwargs: Any) -> None:
        init_delayed(self, key, dsk, *args, **kwargs)
        _mark(dsk, current_mode() != "mixed")  # what its function returns is unknown

    da.Array.__new__, Delayed.__init__ = staticmethod(new), init


def _mark(graph: Any, uses_vkt: bool) -> None:
    layers = getattr(graph, "layers", {}).values()
    # Dask loses the chunks' type in some steps, so it is enough that an earlier one had tensors.
    uses_vkt = uses_vkt or any(getattr(layer, _MARK, False) for layer in layers)
    for layer in layers:
        if not hasattr(layer, _MARK):
            setattr(layer, _MARK, uses_vkt)
            if uses_vkt and isinstance(layer, Blockwise):
                layer.task = _with_mode(layer.task, layer.output)
            elif uses_vkt and isinstance(layer, MaterializedLayer):
                tasks: Mapping[Any, Any] = layer.mapping
                layer.mapping = {key: _with_mode(task, key) for key, task in tasks.items()}


def _with_mode(task: Any, key: Any) -> Any:
    if isinstance(task, vTensor):
        return DataNode(key, task)  # or Dask would hash it in search of keys, which downloads
    if type(task) is Task:
        function = partial(_in_mode, current_mode(), task.func)
        return Task(
            task.key, function, *task.args, _data_producer=task.data_producer, **task.kwargs
        )
    if type(task) is tuple and task and callable(task[0]):
        return partial(_in_mode, current_mode(), task[0]), *task[1:]
    return task

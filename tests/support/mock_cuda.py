"""As much of CuPy and PyTorch as `vkt report` calls, over NumPy.

A test makes `cupy.py` or `torch.py` with `from mock_cuda import *`, and then adds its faults.
"""

import types

import numpy as np
from numpy import asarray, cumsum, linspace, sort  # noqa: F401

__version__ = "0.mock"
GPUS = ["Another GPU"]


class _Event:
    def __init__(self, **_):
        self.recorded = self.waited = False

    def record(self):
        self.recorded = True

    def synchronize(self):
        self.waited = self.recorded

    def elapsed_time(self, stop):
        assert self.recorded
        assert stop.waited
        return 4


class _Tensor(np.ndarray):
    def to(self, device):
        assert device == "cuda"
        return self.copy()

    def cpu(self):
        return self

    def numpy(self):
        return np.array(self)

    def clone(self, memory_format):
        return self.copy()


cuda = types.SimpleNamespace(
    is_available=lambda: bool(GPUS),
    Event=_Event,
    # CuPy's
    runtime=types.SimpleNamespace(
        getDeviceCount=lambda: len(GPUS), getDeviceProperties=lambda n: {"name": GPUS[n].encode()}
    ),
    Device=lambda n: types.SimpleNamespace(use=lambda: None),
    get_elapsed_time=_Event.elapsed_time,
    # PyTorch's
    device_count=lambda: len(GPUS),
    get_device_name=GPUS.__getitem__,
    set_device=lambda n: None,
    empty_cache=lambda: None,
)
asnumpy, contiguous_format = np.array, None


def get_default_memory_pool():
    return types.SimpleNamespace(free_all_blocks=lambda: None)


def from_numpy(array):
    return array.view(_Tensor)

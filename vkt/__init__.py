"""NumPy for every Vulkan GPU. Importing it opens no device.

<!-- PYTEST_DONT_REWRITE: pytest takes this package for a part of its plugin. -->
"""

import typing as _typing
from math import e as e
from math import inf as inf
from math import nan as nan
from math import pi as pi

from . import _dtypes
from . import types as types
from ._custom.elementwise import ElementwiseKernel as ElementwiseKernel
from ._custom.images.sampled import Sampled as Sampled
from ._custom.kernel import Kernel as Kernel
from ._custom.reduction import ReductionKernel as ReductionKernel
from ._dtypes import bool_ as bool_
from ._dtypes import complex64 as complex64
from ._dtypes import complex128 as complex128
from ._dtypes import float16 as float16
from ._dtypes import float32 as float32
from ._dtypes import float64 as float64
from ._dtypes import int8 as int8
from ._dtypes import int16 as int16
from ._dtypes import int32 as int32
from ._dtypes import int64 as int64
from ._dtypes import uint8 as uint8
from ._dtypes import uint16 as uint16
from ._dtypes import uint32 as uint32
from ._dtypes import uint64 as uint64
from ._errors import CompileError as CompileError
from ._errors import DeviceLostError as DeviceLostError
from ._errors import Error as Error
from ._errors import LimitError as LimitError
from ._errors import NoDeviceError as NoDeviceError
from ._errors import OutOfMemoryError as OutOfMemoryError
from ._errors import RaceError as RaceError
from ._errors import UnsupportedError as UnsupportedError
from ._interop import namespace as _namespace
from ._interop import released_names as _released_names
from ._interop.dlpack.protocol import *
from ._interop.files.loading import load as load
from ._interop.files.saving import save as save
from ._interop.files.saving import savez as savez
from ._interop.files.saving import savez_compressed as savez_compressed
from ._layout.kinds import MemoryLayout as MemoryLayout
from ._layout.kinds import StorageType as StorageType
from ._numpy.arithmetic import *
from ._numpy.bitwise import *
from ._numpy.closeness import *
from ._numpy.creation import *
from ._numpy.data_types import *
from ._numpy.exponents import *
from ._numpy.extrema import *
from ._numpy.indexing import *
from ._numpy.inspection import __array_namespace_info__ as __array_namespace_info__
from ._numpy.joining import *
from ._numpy.linear_algebra import *
from ._numpy.logic import *
from ._numpy.manipulation import *
from ._numpy.matrices import *
from ._numpy.prototypes import *
from ._numpy.ranges import *
from ._numpy.rounding import *
from ._numpy.searching import *
from ._numpy.sets import *
from ._numpy.sorting import *
from ._numpy.statistics import *
from ._numpy.sums import *
from ._numpy.tiling import *
from ._numpy.trigonometry import *
from ._numpy.ufuncs import ufunc as ufunc
from ._precision import precision as precision
from ._precision import set_precision as set_precision
from ._profiling.benchmarking import benchmark as benchmark
from ._profiling.profiling import profile as profile
from ._profiling.sources import glsl as glsl
from ._storage.storage import vTensorStorage as vTensorStorage
from ._tensor.tensor import vTensor as vTensor
from ._transforms.jit.function import jit as jit
from ._vulkan.device import Device as Device
from ._vulkan.device import device as device
from ._vulkan.device import devices as devices
from ._vulkan.device import synchronize as synchronize
from ._vulkan.target import Target as Target

# isort: split
# Importing these gives vTensor the rest of its methods.
from ._interop import numpy as _numpy_protocols
from ._interop import pickling as _pickling
from ._numpy import methods as _methods
from ._numpy import operators as _operators

__version__ = "0.1.0"
__array_api_version__ = "2025.12"

bool = bool_
newaxis = None
bfloat16: _dtypes.DType

if _typing.TYPE_CHECKING:
    from . import dask as dask
    from . import emath as emath
    from . import fft as fft
    from . import kompute as kompute
    from . import lib as lib
    from . import linalg as linalg
    from . import nn as nn
    from . import random as random
    from . import testing as testing
    from ._on_demand import *
else:
    __getattr__, __dir__ = _namespace.complete_on_demand(globals())

_released_names.install()

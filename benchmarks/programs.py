"""The whole programs of `vkt report`, and the two that take the benchmark's own form.

`xp` is the array library: NumPy or vkt.
"""

from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

Array = Any

CROP_TOP, CROP_LEFT, CROP_SIDE = 28, 448, 1024


def _load() -> ModuleType:
    """Read the module without importing vkt, whose dependencies a peer's environment lacks."""
    path = Path(find_spec("vkt").origin).parent / "_diagnostics" / "report" / "programs.py"
    spec = spec_from_file_location("report_programs", path)
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


_shared = _load()
CHAIN, STENCIL_STEPS = _shared.CHAIN, _shared.STENCIL_STEPS
EPSILON, SOFTENING, TIME_STEP = _shared.EPSILON, _shared.SOFTENING, _shared.TIME_STEP
chain, gelu, softmax, layer_norm = _shared.chain, _shared.gelu, _shared.softmax, _shared.layer_norm
nbody, neighbours_mean, relax = _shared.nbody, _shared.neighbours_mean, _shared.relax


def stencil(xp: Any, grid: Array) -> Array:
    return relax(grid.copy())


def crop(image: Array) -> Array:
    return image[CROP_TOP : CROP_TOP + CROP_SIDE, CROP_LEFT : CROP_LEFT + CROP_SIDE]


def preprocess(xp: Any, image: Array, mean: Array, deviation: Array) -> Array:
    """Crop and mirror a uint8 HWC picture, and normalise it into a dense float32 CHW one."""
    pixels = (crop(image)[:, ::-1].astype(xp.float32) / 255 - mean) / deviation
    planes = xp.moveaxis(pixels, -1, 0)
    return np.ascontiguousarray(planes) if xp is np else planes.contiguous()

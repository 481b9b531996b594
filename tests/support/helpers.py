"""Test data, exact comparison, parameter sweeps and child processes."""

import ctypes
import itertools
import math
import os
import random
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import NamedTuple

import ml_dtypes
import numpy as np
import pytest

import vkt
from vkt._kernels.launch import variants

FULL_SWEEP = os.environ.get("VKT_TEST_SWEEP") == "full"
WINDOWS = sys.platform == "win32"
WINE = WINDOWS and hasattr(ctypes.CDLL("ntdll"), "wine_get_version")
# For child processes.
SEARCH_PATH = os.pathsep.join(
    filter(None, [str(Path(vkt.__file__).parents[1]), os.environ.get("PYTHONPATH")])
)
# Words of what vkt says to install.
DRIVER_CURE = "from NVIDIA, AMD or Intel" if WINDOWS else "mesa-vulkan-drivers"
COMPILER_CURE = "install the Vulkan SDK" if WINDOWS else "glslang-tools"

BFLOAT16 = np.dtype(ml_dtypes.bfloat16)
INTEGERS = [np.dtype(f"{kind}{size}") for kind in "iu" for size in (1, 2, 4, 8)]
FLOATS = [np.dtype("f2"), BFLOAT16, np.dtype("f4"), np.dtype("f8")]
COMPLEXES = [np.dtype("c8"), np.dtype("c16")]
DTYPES = [np.dtype(bool), *INTEGERS, *FLOATS, *COMPLEXES]
TEXTURE_DTYPES = [dtype for dtype in DTYPES if dtype.itemsize <= 4]
DOUBLE_DTYPES = [np.dtype("f8"), np.dtype("c16")]

TAGS = ["minimum", "staged", "raspberry-pi-5", "apple-m1"]
TARGET_TAGS = [None, *TAGS]
TUNINGS = {"cpu": variants.CPU, "gpu": variants.GPU}
VARIANTS = TUNINGS | {"lines": variants.CPU._replace(lines=4)}
STORAGES = ["buffer", "texture_2d", "texture_3d", "texture_2d_array"]
LAYOUTS = ["width_packed", "height_packed", "channels_packed"]


class Placement(NamedTuple):
    """A storage type, a memory layout, and the components of a texel."""

    storage: str
    layout: str
    components: int = 4

    def __str__(self):
        texel = f"-{self.components}" * (self.components != 4)
        return f"{self.storage}-{self.layout.removesuffix('_packed')}{texel}"

    @property
    def is_texture(self):
        return self.storage != "buffer"

    @property
    def keywords(self):
        return self.keywords_on(None)

    def keywords_on(self, device):
        """A device that refuses narrow texels, as test_texel_formats.py confirms, gets four."""
        keywords = {"storage_type": self.storage, "memory_layout": self.layout}
        if self.components != 4 and vkt.device(device).features.image_extended_formats:
            keywords["texel_components"] = self.components
        return keywords

    def holds(self, dtype):
        return not self.is_texture or np.dtype(dtype) in TEXTURE_DTYPES

    def upload(self, array, device=None):
        return vkt.asarray(array, device=device, **self.keywords_on(device))

    def mirror(self, array):
        """A host copy whose strides are those that the tensor's views work on."""
        from_right = {"width_packed": 1, "height_packed": 2, "channels_packed": 3}[self.layout]
        if self.is_texture or array.ndim < from_right:
            return array.copy()
        return np.moveaxis(np.moveaxis(array, -from_right, -1).copy(), -1, -from_right)


PLACEMENTS = [
    *(Placement("buffer", layout) for layout in LAYOUTS),
    Placement("texture_2d", "width_packed"),
    Placement("texture_2d", "height_packed", 2),
    Placement("texture_2d", "channels_packed"),
    Placement("texture_2d_array", "width_packed", 1),
    Placement("texture_3d", "height_packed"),
    Placement("texture_3d", "channels_packed"),
]
TEXTURES = [placement for placement in PLACEMENTS if placement.is_texture]
BUFFER = Placement("buffer", "width_packed")
TEXTURE = Placement("texture_3d", "channels_packed")


def cases(*axes, count=None, full_count=None, where=None):
    """Parameters from the cross product of `axes`, without those that `where` rejects.

    With `count` this is a seeded sample of about that size in which every value of every
    axis occurs. VKT_TEST_SWEEP=full gives `full_count` cases instead, by default all.
    """
    rows = [row for row in itertools.product(*axes) if where is None or where(*row)]
    count = full_count if FULL_SWEEP else count
    if count is not None:
        rows = _covering_sample(rows, count)
    return [pytest.param(*row, id="-".join(map(_label, row))) for row in rows]


def _label(value):
    if value is None:
        return "plain"
    if type(value) is tuple:
        return "x".join(map(str, value)) or "0d"
    return getattr(value, "__name__", str(value))


def _covering_sample(rows, count):
    values = [{(axis, _label(value)) for axis, value in enumerate(row)} for row in rows]
    remaining = random.Random(0).sample(range(len(rows)), len(rows))
    uncovered = set().union(*values)
    chosen = []

    def gain(index):
        return len(values[index] & uncovered)

    while uncovered:
        most = len({axis for axis, _ in uncovered})
        best = next((index for index in remaining if gain(index) == most), None)
        best = max(remaining, key=gain) if best is None else best
        uncovered -= values[best]
        remaining.remove(best)
        chosen.append(best)
    chosen += remaining[: max(0, count - len(chosen))]
    return [rows[index] for index in sorted(chosen)]


def target_text(tag=None):
    """The device that VKT_TARGET names, under `tag` alone."""
    kind = os.environ.get("VKT_TARGET", "").split("+")[0]
    if not kind or kind in TAGS:
        kind = "vulkan"
    return f"{kind}+{tag}" if tag else kind


def device_with(tag=None):
    return vkt.device(target_text(tag))


def confirm_absent(device, *dtypes):
    """Whether `device` lacks one of `dtypes`; if so, asserts that it refuses that dtype."""
    absent = [d for d in dtypes if np.dtype(d) in DOUBLE_DTYPES and not device.features.float64]
    for dtype in absent:
        with pytest.raises(vkt.UnsupportedError, match=r"float32|complex64"):
            vkt.asarray(np.zeros(3, dtype), device=device)
    return bool(absent)


def special_bits(dtype):
    """Bit patterns of a float dtype: zeros, subnormals, extremes, infinities and NaNs."""
    sign = 1 << (8 * dtype.itemsize - 1)
    normal = 1 << int(ml_dtypes.finfo(dtype).nmant)
    infinity = sign - normal
    quiet = infinity + normal // 2
    patterns = [0, 1, normal - 1, normal, infinity - 1, infinity, infinity + 1, quiet, quiet + 5]
    return np.array(patterns + [sign | bits for bits in patterns], f"u{dtype.itemsize}")


def random_array(rng, shape, dtype):
    """Uniformly random bits; in a float array a quarter of the elements are special values."""
    dtype = np.dtype(dtype)
    shape = (shape,) if isinstance(shape, int) else tuple(shape)
    size = math.prod(shape)
    if dtype.kind == "b":
        return (rng.random(size) < 0.5).reshape(shape)
    if dtype in COMPLEXES:
        return random_array(rng, 2 * size, f"f{dtype.itemsize // 2}").view(dtype).reshape(shape)
    bits = np.frombuffer(rng.bytes(size * dtype.itemsize), f"u{dtype.itemsize}").copy()
    if dtype in FLOATS:
        special = rng.random(size) < 0.25
        bits[special] = rng.choice(special_bits(dtype), np.count_nonzero(special))
    return bits.view(dtype).reshape(shape)


def counting(shape, dtype="f4"):
    return np.arange(np.prod(shape, dtype=int)).astype(dtype).reshape(shape)


def assert_same(actual, expected, note="", *, any_nan=False):
    """Same shape, dtype and bits. With `any_nan`, one NaN is as good as another."""
    __tracebackhide__ = True
    expected = np.asarray(expected)
    if isinstance(actual, vkt.vTensor):
        assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype), note
        actual = actual.numpy()
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype), note
    got, wanted = _real_parts(actual), _real_parts(expected)
    unsigned = f"u{got.itemsize}"
    wrong = got.view(unsigned) != wanted.view(unsigned)
    if any_nan and got.dtype in FLOATS:
        with np.errstate(invalid="ignore"):
            wrong &= ~(np.isnan(got) & np.isnan(wanted))
    if wrong.any():
        places = np.unique(np.flatnonzero(wrong) // (got.size // actual.size))
        lines = [f"{places.size} of {actual.size} {actual.dtype} elements differ. {note}"]
        for place in places[:5]:
            index = tuple(map(int, np.unravel_index(place, actual.shape)))
            lines.append(f"  {index}: {_show(actual[index])}, not {_show(expected[index])}")
        pytest.fail("\n".join(lines))


def _real_parts(array):
    flat = np.ascontiguousarray(array).reshape(-1)
    return flat.view(flat.real.dtype) if flat.dtype in COMPLEXES else flat


def _show(element):
    return f"{element} (0x{int.from_bytes(np.asarray(element).tobytes(), sys.byteorder):x})"


def traced(function):
    """The jitted function, with a list that grows by one for each trace."""
    traces = []

    def noting(*args, **kwargs):
        traces.append(None)
        return function(*args, **kwargs)

    return vkt.jit(noting), traces


def work_done(device):
    """The counters that move when data does."""
    stats = device.stats()
    return stats.dispatches, stats.copies, stats.bytes_uploaded, stats.bytes_downloaded


def run(*command, env=None):
    """Runs a program on the default device. A value of None in `env` unsets the variable."""
    variables = {
        **os.environ,
        "PYTHONPATH": SEARCH_PATH,
        "PYTHONWARNINGS": None,
        "OPENBLAS_NUM_THREADS": "1",
        # Asking for a software device by kind keeps its warning off stderr.
        "VKT_TARGET": "software" if vkt.device().kind == "software" else target_text(),
        **(env or {}),
    }
    if WINE and "VK_DRIVER_FILES" in (env or {}):
        # Linux's loader sees only the variables that Wine is started with.
        given = (f"{name}={variables[name]}" for name in ("VK_DRIVER_FILES", "WINEDLLOVERRIDES"))
        command = "env", *given, "wine", *command
    return subprocess.run(
        [str(word) for word in command],
        env={name: str(value) for name, value in variables.items() if value is not None},
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )


def run_python(source, env=None):
    """Runs a snippet that must succeed with nothing on stderr, and returns what it printed."""
    result = run(sys.executable, "-c", textwrap.dedent(source), env=env)
    assert (result.returncode, result.stderr) == (0, ""), result.stdout + result.stderr
    return result.stdout.strip()


def skip_unless_it_imports(device):
    """Lavapipe is known to import host memory, so there a refusal is a failure."""
    if not device._runtime.imports._is_offered():
        if WINE:
            pytest.skip("Wine does not pass VK_EXT_external_memory_host on")
        if "llvmpipe" not in device.name:
            pytest.skip("the device imports no host memory")


def symlink(link, target):
    if WINE:
        pytest.skip("Wine makes no symbolic links")
    try:
        link.symlink_to(target)
    except OSError as error:
        if WINDOWS and error.winerror == 1314:  # ERROR_PRIVILEGE_NOT_HELD
            pytest.skip("Windows makes symbolic links only in Developer Mode")
        raise


def without_driver(directory):
    """Variables under which the Vulkan loader finds no driver."""
    if WINDOWS and not WINE and ctypes.windll.shell32.IsUserAnAdmin():
        pytest.skip("Windows' loader ignores VK_DRIVER_FILES in an elevated process")
    missing = directory / "missing.json"
    return {
        "VK_DRIVER_FILES": missing,
        "VK_ICD_FILENAMES": missing,
        "VK_ADD_DRIVER_FILES": None,
        "VKT_TARGET": None,
        "VKT_DEBUG": None,
    }


def without_glslang(directory):
    """Variables under which there is no compiler, and no shader in the cache."""
    (directory / "slangpy.py").touch()  # which hides the package
    (directory / "sitecustomize.py").write_text("import sys; sys.prefix += '-bare'")  # and conda's
    return {
        "PATH": directory,
        "PYTHONPATH": os.pathsep.join([str(directory), SEARCH_PATH]),
        "VKT_CACHE_DIR": directory / "cache",
        **dict.fromkeys(["VKT_GLSLANG", "VULKAN_SDK", "HOMEBREW_PREFIX"]),
    }

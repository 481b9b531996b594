"""One of everything in vkt that can be pickled, apart from tensors.

`python tests/support/picklable.py FOLDER` adds a release's pickles of them to its fixtures. It
needs Dask, and uses only public names, so that it runs on the release itself.
"""

import inspect
import io
import pickle
import pickletools
import sys
from pathlib import Path

import numpy as np

import vkt

FIXTURES = Path(__file__).parents[1] / "fixtures"
ERRORS = [name for name in vkt.__all__ if name.endswith("Error")]
DOUBLE = """#version 450
layout(binding = 0) buffer X { float x[]; };
void main() { x[gl_GlobalInvocationID.x] *= FACTOR; }
"""


def objects():
    x, device = vkt.asarray([3.0, 1.0, 3.0]), vkt.device()
    rng = vkt.random.default_rng(7)
    rng.random(5)
    with vkt.profile() as profile:
        x + x
    return {
        "elementwise": vkt.ElementwiseKernel(
            "T x, raw float32 w",
            "T y",
            "y = twice(x) + w[i] + k",
            "shifted",
            preamble="float twice(float v) { return 2 * v; }",
            return_tuple=True,
            loop_prep="float k = 1;",
        ),
        "silent elementwise": vkt.ElementwiseKernel("", "int32 y", "y += i", no_return=True),
        "reduction": vkt.ReductionKernel(
            "T x",
            "T y",
            "square(x)",
            "a + b",
            "y = a + 1",
            0,
            "squares",
            "float32",
            preamble="#define square(v) ((v) * (v))",
        ),
        "reduction with no identity": vkt.ReductionKernel(
            "T x", "T y", "x", "max(a, b)", "y = a", None
        ),
        "kernel": vkt.Kernel(DOUBLE, defines={"FACTOR": 2}, name="double"),
        "sampled": vkt.Sampled(x.to(storage_type="texture_2d"), "linear", "mirror"),
        "generator": rng,
        "bound methods": [x.sum, x.__add__, x.tolist],
        # Before protocol 4, these go through their class.
        "unbound methods": [vkt.vTensor.sum, vkt.vTensor.__add__, vkt.vTensor.tolist],
        "target": vkt.Target("discrete:1+minimum"),
        "enums": [*vkt.StorageType, *vkt.MemoryLayout],
        "errors": [getattr(vkt, name)("why") for name in ERRORS],
        "limits": device.limits,
        "features": device.features,
        "memory": device.memory,
        "stats": device.stats(),
        "finfo": vkt.finfo(vkt.float32),
        "iinfo": vkt.iinfo(vkt.int8),
        "unique_all": vkt.unique_all(x),
        "unique_counts": vkt.unique_counts(x),
        "unique_inverse": vkt.unique_inverse(x),
        "info": vkt.__array_namespace_info__(),
        "totals": profile.kernels["add"],
        "benchmark": vkt.benchmark(vkt.add, x, x, max_time=0),
    }


def named(samples):
    """Return the public functions, classes and methods, which are pickled by name.

    A key is a path from `vkt`. The classes of `samples` that are not there go under `types`.
    """
    with vkt.profile() as profile:
        vkt.ones(1)
    found = functions_of(vkt) | functions_of(vkt.random) | functions_of(vkt.kompute)
    results = [*samples.values(), samples["benchmark"].host, profile, profile.events[0]]
    for cls in map(type, results):
        if cls.__module__.startswith("vkt") and cls not in found.values():
            found[f"types.{cls.__name__}"] = cls
    for path, cls in list(found.items()):
        for name, method in inspect.getmembers(cls) if inspect.isclass(cls) else ():
            if inspect.isfunction(method) and is_public_method(name, method):
                found[f"{path}.{name}"] = method
    return found


def functions_of(module):
    prefix = f"{module.__name__}.".removeprefix("vkt.")
    values = {prefix + name: getattr(module, name) for name in module.__all__}
    return {
        path: value
        for path, value in values.items()
        if inspect.isfunction(value) or inspect.isclass(value) or isinstance(value, vkt.ufunc)
    }


def is_public_method(name, method):
    """Operators count, but not what `dataclass` generates, nor hooks that only Python calls."""
    written_here = Path(vkt.__file__).parent in Path(method.__code__.co_filename).parents
    hooks = "new init del reduce reduce_ex getstate setstate sizeof".split()  # noqa: SIM905
    if name.startswith("__"):
        return written_here and name.strip("_") not in hooks
    return written_here and not name.startswith("_")


def jit_cache():
    """Return all that cloudpickle takes from vkt for a jitted function.

    The rest is bytecode, which only the same version of Python could open.
    """
    (cell,) = vkt.jit(vkt.negative).__closure__
    return cell.cell_contents


def dask_functions():
    """Return vkt.dask's functions, and those of vkt that a graph holds, without Dask's graph."""
    held = {}

    class Noting(pickle.Pickler):
        def persistent_id(self, value):
            if inspect.isfunction(value) and value.__module__.startswith("vkt"):
                held[value] = None

    x = vkt.dask.to_device(np.ones((4, 4), "f4"), 2)
    Noting(io.BytesIO()).dump(vkt.dask.to_host((x @ x + 1).var(axis=0).cumsum(0)))
    return functions_of(vkt.dask) | {"tasks": list(held)}


def modules_named_by(stream):
    """Return the modules that opening a pickle would import, from its opcodes."""
    modules, pushed, memo = set(), [], {}
    for opcode, argument, _ in pickletools.genops(stream):
        if opcode.name == "GLOBAL":
            modules.add(argument.split()[0])
        elif opcode.name == "STACK_GLOBAL":
            modules.add(pushed[-2])
        if opcode.name == "MEMOIZE":
            memo[len(memo)] = pushed[-1]
        elif opcode.name != "FRAME":
            pushed.append(memo.get(argument) if opcode.name.endswith("GET") else argument)
    return modules


def write(folder):
    def dump(value, name, protocol=4):
        with (folder / f"{name}.{protocol}.pickle").open("xb") as file:
            pickle.dump(value, file, protocol)

    samples = objects()
    dump(samples, "objects", 2)
    dump(samples, "objects")
    dump(named(samples), "named")
    dump(jit_cache(), "jit")
    dump(dask_functions(), "dask")  # last, since importing Dask changes how errors are pickled


if __name__ == "__main__":
    write(Path(sys.argv[1]))

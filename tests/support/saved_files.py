"""Files of each format, as vkt and the format's owner save them."""

import io
import json
import tracemalloc

import numpy as np
import pytest
import safetensors.numpy
from helpers import assert_same

import vkt
from vkt._interop.files import elements

FORMATS = ["npy", "npz", "safetensors"]
SUFFIXES = [f".{format}" for format in FORMATS]


def save_one(path, tensor):
    vkt.save(path, tensor if path.suffix == ".npy" else {"x": tensor})


def load_one(path, **keywords):
    loaded = vkt.load(path, **keywords)
    return loaded if path.suffix == ".npy" else loaded["x"]


def they_save(path, array):
    if path.suffix == ".npy":
        np.save(path, array)
    elif path.suffix == ".npz":
        (np.savez_compressed if path.stem == "compressed" else np.savez)(path, x=array)
    else:
        safetensors.numpy.save_file({"x": array}, path)


def their_bytes(format, arrays):
    """A file as the format's owner writes it. A .npy gets the entry "x"."""
    if format == "safetensors":
        return safetensors.numpy.save(arrays)
    file = io.BytesIO()
    np.save(file, arrays["x"]) if format == "npy" else np.savez(file, **arrays)
    return file.getvalue()


def their_arrays(format, data):
    if format == "safetensors":
        return safetensors.numpy.load(data)
    loaded = np.load(io.BytesIO(data))
    return {"x": loaded} if format == "npy" else dict(loaded)


def framed(header, data=b""):
    """A safetensors file with any header, given as a dict, text or bytes."""
    header = json.dumps(header) if isinstance(header, dict) else header
    header = header.encode() if isinstance(header, str) else header
    return len(header).to_bytes(8, "little") + header + data


def entry(begin, end, dtype="U8", shape=None):
    shape = [end - begin] if shape is None else shape
    return {"dtype": dtype, "shape": shape, "data_offsets": [begin, end]}


def assert_holds(loaded, arrays):
    """`loaded` is a dict of these arrays, or is the entry "x" alone."""
    if not isinstance(loaded, dict):
        loaded, arrays = {"x": loaded}, {"x": arrays["x"]}
    assert loaded.keys() == arrays.keys()
    for key, array in arrays.items():
        assert_same(loaded[key], array, key)


def forbid_allocation(monkeypatch):
    monkeypatch.setattr(elements, "allocate", lambda *_, **__: pytest.fail("it allocated"))


def peak_of(function, *arguments, **keywords):
    """Return the result, and the most host memory that the call held."""
    tracemalloc.start()
    try:
        return function(*arguments, **keywords), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()

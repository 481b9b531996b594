"""One array in a file of each format, as vkt and the format's owner save it."""

import numpy as np
import safetensors.numpy

import vkt

SUFFIXES = [".npy", ".npz", ".safetensors"]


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

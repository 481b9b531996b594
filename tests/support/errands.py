"""Small jobs that check their own results, and between them use every part of a device."""

import contextlib
import gc

import numpy as np
from helpers import device_with

import vkt
from vkt._vulkan import deferred
from vkt._vulkan.device import _registry

DATA = np.arange(48, dtype="f4").reshape(4, 3, 4)
SAMPLE = """
layout(local_size_x = 1) in;
layout(binding = 0) uniform sampler2D picture;
layout(binding = 1) writeonly buffer Y { vec4 y; };
layout(binding = 2) uniform samplerBuffer zeros;
void main() { y = textureLod(picture, vec2(0), 0) + texelFetch(zeros, 0).x; }
"""


def same(tensor, expected):
    assert np.array_equal(tensor.numpy(), expected)


def buffers(device):
    x = vkt.asarray(DATA, device=device)
    y = x + x
    y[0] = x[1]
    same(y, np.concatenate([DATA[1:2], 2 * DATA[1:]]))


def large(device):
    x = vkt.zeros(4 << 20, device=device)
    x[-(1 << 20) - 4 :] = np.ones((1 << 20) + 4, "f4")  # more than one chunk of staging
    same(x[-4:], [1] * 4)


def textures(device):
    x = vkt.asarray(DATA, storage_type="texture_2d", device=device)
    same(x.copy(), DATA)


def kernel(device, sample=None):
    x, y = vkt.asarray(DATA, storage_type="texture_2d", device=device), vkt.empty(4, device=device)
    (sample or vkt.Kernel(SAMPLE))(x, y, vkt.asarray(DATA[0, 0, :1], device=device), groups=1)
    same(y, DATA[:, 0, 0])


def mirrored(x):
    """Takes three dispatches that jit cannot fuse, so it makes a recording."""
    x = x.copy()
    for row in range(3):
        x[row] += x[row + 1]
    return x


MIRRORED = np.concatenate([DATA[:3] + DATA[1:], DATA[3:]])


def jitted(device, function=None):
    same((function or vkt.jit(mirrored))(vkt.asarray(DATA, device=device)), MIRRORED)


def profiled(device):
    with vkt.profile() as profile:
        same(vkt.asarray(DATA, device=device).copy(), DATA)
    assert profile.events


def held(device):
    """What the device holds once all is given back: bytes in use and reserved, and allocations."""
    gc.collect()
    device.empty_cache()
    stats = device.stats()
    return stats.bytes_in_use, stats.bytes_reserved, stats.allocations


@contextlib.contextmanager
def private_device(tag=None):
    """A device that is not yet open, and that the rest of the process never sees."""
    model, device = device_with(tag), object.__new__(vkt.Device)
    for name in "_physical", "_tags", "_limits", "_features":
        setattr(device, name, getattr(model, name))
    try:
        yield device
    finally:
        while deferred.pending.tickets:
            for ticket in deferred.pending.tickets.popitem()[1]:
                ticket.close()
        if runtime := _registry.runtimes.pop(device, None):
            runtime.stream.wait_submitted()
            runtime.stream.close(vkt.Error, "the test is over")

"""Pickles, `copy.copy` and `copy.deepcopy` of tensors."""

import copy
import io
import pickle

import numpy as np
import pytest
from helpers import (
    BFLOAT16,
    BUFFER,
    DTYPES,
    TEXTURE,
    Placement,
    assert_same,
    confirm_absent,
    counting,
    device_with,
    random_array,
)

import vkt

PROTOCOLS = range(pickle.HIGHEST_PROTOCOL + 1)
PLACES = [
    BUFFER,
    TEXTURE,
    Placement("buffer", "channels_packed"),
    Placement("texture_2d", "height_packed"),
]


class Edited:
    """Pickles as a tensor whose state has some changes."""

    def __init__(self, tensor, **changes):
        self.state = tensor.__reduce_ex__(4)[2] | changes

    def __reduce__(self):
        return vkt.vTensor, (0,), self.state


def again(value, protocol=None):
    return pickle.loads(pickle.dumps(value, protocol))


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_bit_survives_every_protocol(rng, dtype):
    if confirm_absent(vkt.device(), dtype):
        return
    for shape in (), (0, 3), (5, 7):
        array = random_array(rng, shape, dtype)
        for protocol in PROTOCOLS:
            assert_same(again(vkt.asarray(array), protocol), array)


@pytest.mark.parametrize("placement", PLACES, ids=str)
@pytest.mark.parametrize("duplicate", [again, copy.copy, copy.deepcopy])
def test_a_duplicate_is_independent_and_placed_alike(placement, duplicate):
    array = counting((2, 3, 5))
    t = placement.upload(array)
    other, view = duplicate(t), duplicate(t[::-1, 1:, ::2])
    t[...] = np.zeros_like(array)
    assert_same(other, array)
    assert_same(view, array[::-1, 1:, ::2])
    assert (other.storage_type, other.memory_layout) == (t.storage_type, t.memory_layout)
    assert view.storage_type is t.storage_type


def test_copies_stay_on_their_device():
    t = vkt.asarray(counting((4, 5)), device=device_with("minimum"))
    before = t.device.stats().bytes_downloaded
    first, second = copy.deepcopy([t, t])
    assert first is second is not t
    assert first.device is copy.copy(t).device is t.device
    assert t.device.stats().bytes_downloaded == before


def test_only_the_view_is_stored():
    assert len(pickle.dumps(vkt.asarray(counting((100, 100)))[3, :10])) < 250


@pytest.mark.parametrize(
    "carrier", [lambda b: b, bytes, bytearray, lambda b: memoryview(b"." + bytes(b))[1:]]
)
def test_data_travels_out_of_band(carrier):
    array, buffers = counting((100, 100)), []
    t = vkt.asarray(array)
    stream = pickle.dumps(t, 5, buffer_callback=buffers.append)
    t[...] = np.zeros_like(array)
    assert len(stream) < 200
    assert [bytes(buffer) for buffer in buffers] == [array.astype("<f4").tobytes()]
    assert_same(pickle.loads(stream, buffers=map(carrier, buffers)), array)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_pickle_names_only_the_public_class(protocol):
    named = set()

    class Noting(pickle.Unpickler):
        def find_class(self, module, name):
            named.add(f"{module}.{name}")
            return super().find_class(module, name)

    stream = pickle.dumps(vkt.asarray(counting((3,), BFLOAT16)), protocol)
    Noting(io.BytesIO(stream)).load()
    assert named - {"copy_reg.__newobj__", "_codecs.encode"} == {"vkt.vTensor"}


def test_a_pickle_opens_on_the_current_device_as_a_buffer_if_need_be():
    array = counting((300, 2))
    stream = pickle.dumps(TEXTURE.upload(array, device_with()))
    with device_with("minimum") as small:
        t = pickle.loads(stream)
    assert (t.device, t.storage_type, t.strides) == (small, vkt.StorageType.BUFFER, (2, 1))
    assert_same(t, array)


def test_what_cannot_be_opened_says_why():
    t = vkt.asarray(counting((4,)))
    with pytest.raises(vkt.UnsupportedError, match=r"version 2.*upgrade"):
        again(Edited(t, version=2))
    with pytest.raises(ValueError, match="has 16 bytes of data, not 4,000,000,000,000"):
        again(Edited(t, shape=(10**12,)))
    with device_with("minimum"), pytest.raises(vkt.UnsupportedError, match="holds float64"):
        again(Edited(t, dtype="float64", shape=(2,)))
    assert_same(again(Edited(t, from_a_later_release=True)), counting((4,)))


def test_a_trace_copies_but_does_not_pickle():
    t = vkt.asarray(counting((4,)))
    duplicate = vkt.jit(copy.deepcopy)
    assert_same(duplicate(t), counting((4,)))
    assert_same(duplicate(vkt.asarray(-counting((4,)))), -counting((4,)))
    with pytest.raises(vkt.Error, match="jit"):
        vkt.jit(pickle.dumps)(t)

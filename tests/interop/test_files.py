"""`vkt.save` and `vkt.load` on sound files, with NumPy and safetensors as the other party."""

import zipfile

import numpy as np
import pytest
import safetensors.numpy
from helpers import (
    BFLOAT16,
    DTYPES,
    TEXTURE,
    assert_same,
    confirm_absent,
    counting,
    device_with,
    random_array,
)
from saved_files import SUFFIXES, load_one, peak_of, save_one, they_save

import vkt
from vkt._interop.files import elements

ODD_KEYS = ["", "a/b", "../up", "/root", "dir/", "é 名", "x.npy", "file", 'q"\n', "allow_pickle"]


def they_load(path):
    if path.suffix == ".npy":
        return np.load(path)
    if path.suffix == ".npz":
        with np.load(path) as archive:
            return dict(archive)
    return safetensors.numpy.load_file(path)


def they_load_one(path):
    return they_load(path) if path.suffix == ".npy" else they_load(path)["x"]


@pytest.fixture
def small_slabs(monkeypatch):
    monkeypatch.setattr(elements, "SLAB_BYTES", 48)


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_bit_goes_both_ways(rng, tmp_path, small_slabs, suffix, dtype):
    if confirm_absent(vkt.device(), dtype):
        return
    ours, theirs = tmp_path / f"ours{suffix}", tmp_path / f"theirs{suffix}"
    if dtype == ("c16" if suffix == ".safetensors" else BFLOAT16):
        with pytest.raises(vkt.UnsupportedError, match=rf"ours.*{dtype}.*use \."):
            save_one(ours, vkt.empty(3, dtype=dtype))
        assert not list(tmp_path.iterdir())
        return
    for shape in (), (2, 0, 3), (3, 17):
        array = random_array(rng, shape, dtype)
        save_one(ours, vkt.asarray(array))
        assert_same(they_load_one(ours), array)
        they_save(theirs, array)
        assert_same(load_one(theirs), array)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_views_and_textures_are_saved_as_their_values(tmp_path, small_slabs, suffix):
    array, path = counting((3, 4, 5)), tmp_path / f"view{suffix}"
    for whole in vkt.asarray(array), TEXTURE.upload(array):
        for view in lambda x: x, lambda x: x.T, lambda x: x[::-1, 1:, ::2], lambda x: x[1, 2, 3]:
            save_one(path, view(whole))
            assert_same(they_load_one(path), view(array))
    save_one(path, vkt.broadcast_to(vkt.asarray(array[0, 0]), (7, 5)))
    assert_same(load_one(path), np.broadcast_to(array[0, 0], (7, 5)))


@pytest.mark.parametrize("name", ["a.npy", "a.npz", "compressed.npz"])
@pytest.mark.parametrize("tag", [None, "staged"])
def test_fortran_order_and_big_endian(rng, tmp_path, small_slabs, name, tag):
    path, device = tmp_path / name, device_with(tag)
    for dtype, order in (">f4", "C"), ("<f4", "F"), (">f4", "F"), (">c8", "C"), (">i2", "C"):
        array = random_array(rng, (3, 5, 7), dtype[1:])
        they_save(path, np.asarray(array.astype(dtype), order=order))
        loaded = load_one(path, device=device)
        assert_same(loaded, array)
        assert (loaded.device, loaded.strides) == (device, (35, 7, 1))


@pytest.mark.filterwarnings("ignore:Stored array in format")
@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_npy_versions(tmp_path, version):
    with (tmp_path / "a.npy").open("wb") as file:
        np.lib.format.write_array(file, counting((2, 3)), version)
    assert_same(vkt.load(tmp_path / "a.npy"), counting((2, 3)))


def test_any_byte_but_zero_is_true(tmp_path):
    np.save(tmp_path / "a.npy", np.array([0, 1, 2, 255], "u1").view(bool))
    assert_same(vkt.load(tmp_path / "a.npy"), np.array([False, True, True, True]))


def test_an_empty_tensor_with_long_axes(tmp_path):
    vkt.save(tmp_path / "a.npy", vkt.empty((2**29, 0, 2**29)))
    assert vkt.load(tmp_path / "a.npy").shape == (2**29, 0, 2**29)


def test_zip64(tmp_path, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 100)
    path, arrays = tmp_path / "a.npz", {"a": counting((50,)), "b": counting((7, 9))}
    vkt.save(path, {key: vkt.asarray(array) for key, array in arrays.items()})
    assert b"PK\x06\x06" in path.read_bytes()
    for loaded in vkt.load(path), they_load(path):
        assert_same(loaded["b"], arrays["b"])


@pytest.mark.parametrize("suffix", SUFFIXES[1:])
@pytest.mark.parametrize("keys", [ODD_KEYS, []], ids=["odd", "none"])
def test_keys(tmp_path, suffix, keys):
    path, expected = tmp_path / f"a{suffix}", {key: [i] for i, key in enumerate(keys)}
    vkt.save(path, {key: vkt.asarray(value) for key, value in expected.items()})
    for loaded in vkt.load(path), they_load(path):
        assert {key: value.tolist() for key, value in loaded.items()} == expected
    assert list(vkt.load(path)) == (keys if suffix == ".npz" else sorted(keys))
    assert list(tmp_path.iterdir()) == [path]


def test_metadata_is_no_tensor(tmp_path):
    safetensors.numpy.save_file({"x": counting((2,))}, tmp_path / "a.safetensors", {"a": "b"})
    assert list(vkt.load(tmp_path / "a.safetensors")) == ["x"]


@pytest.mark.parametrize("name", ["a.NPY", ".npy", "a.npz.npy", "é" * 125 + ".npy"])
def test_names(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    vkt.save(name, vkt.asarray([1, 2]))
    assert vkt.load(name.encode()).tolist() == np.load(name).tolist() == [1, 2]


@pytest.mark.parametrize("name", ["a.npy", "a.npz", "compressed.npz", "a.safetensors"])
def test_host_memory_is_bounded(tmp_path, monkeypatch, name):
    monkeypatch.setattr(elements, "SLAB_BYTES", 1 << 18)
    path, array = tmp_path / name, np.repeat(counting((1, 1 << 10)), 1 << 12, axis=1)
    they_save(path, array)
    loaded, peak = peak_of(load_one, path)
    assert peak < array.nbytes / 4
    assert_same(loaded, array)
    assert peak_of(save_one, path, loaded)[1] < array.nbytes / 4


def test_a_trace_neither_saves_nor_loads(tmp_path):
    path, t = tmp_path / "a.npy", vkt.asarray(counting((4,)))
    vkt.save(path, t)
    with pytest.raises(vkt.Error, match="jit was tracing"):
        vkt.jit(lambda x: vkt.save(path, x[:0]))(t)
    with pytest.raises(vkt.Error, match=r"a\.npy.*jit is tracing"):
        vkt.jit(lambda x: x + vkt.load(path))(t)
    assert_same(vkt.load(path), counting((4,)))

"""`vkt.load(keys=)`, and entries that cannot be tensors."""

import io
import zipfile

import numpy as np
import pytest
from helpers import assert_same, counting, device_with
from saved_files import FORMATS, assert_holds, entry, forbid_allocation, framed, their_bytes

import vkt

ARRAYS = {"b": counting((2, 3)), "c": np.arange(4, dtype="i2"), "a": counting((5,))}


def npz_with(array):
    return their_bytes("npz", {"odd": array, "x": ARRAYS["a"]})


def zip_with(content, method=zipfile.ZIP_STORED):
    file = io.BytesIO(their_bytes("npz", {"x": ARRAYS["a"]}))
    with zipfile.ZipFile(file, "a") as archive:
        archive.writestr("odd", content, method)
    return file.getvalue()


def safetensors_with(dtype, shape):
    header = {"odd": entry(0, 8, dtype, shape), "x": entry(8, 28, "F32", [5])}
    return framed(header, bytes(8) + ARRAYS["a"].tobytes())


UNSUPPORTED = vkt.UnsupportedError
ODD = {
    "strings.npz": (npz_with(np.array(["cat", "dog"])), UNSUPPORTED, "<U3"),
    "objects.npz": (npz_with(np.array([{}])), UNSUPPORTED, "Python objects"),
    "structured.npz": (npz_with(np.zeros(2, "i4,f4")), UNSUPPORTED, "structured"),
    "dates.npz": (npz_with(np.zeros(2, "M8[s]")), UNSUPPORTED, "datetime64"),
    "doubles.npz": (npz_with(np.zeros(2)), UNSUPPORTED, "float64"),
    "notes.npz": (zip_with("about the data"), ValueError, "not in the .npy format"),
    "short.npz": (zip_with("v1"), ValueError, "not in the .npy format"),
    "bzip2.npz": (zip_with("about", zipfile.ZIP_BZIP2), UNSUPPORTED, "deflate"),
    "eight.safetensors": (safetensors_with("F8_E4M3", [8]), UNSUPPORTED, "F8_E4M3"),
    "four.safetensors": (safetensors_with("F4", [16]), UNSUPPORTED, "F4"),
    "doubles.safetensors": (safetensors_with("F64", [1]), UNSUPPORTED, "float64"),
    "future.safetensors": (safetensors_with("Q2", [32]), ValueError, "'Q2' is unknown"),
}


@pytest.mark.parametrize("name", ODD)
def test_an_entry_that_cannot_be_a_tensor_is_named_and_keys_leaves_it_out(tmp_path, name):
    content, kind, message = ODD[name]
    (tmp_path / name).write_bytes(content)
    device = device_with("minimum")
    for file in tmp_path / name, io.BytesIO(content):  # a failed load puts the position back
        with pytest.raises(kind, match=rf"entry 'odd': .*{message}.*keys=.*\['x'\]"):
            vkt.load(file, device=device)
        with pytest.raises(kind, match="entry 'odd'"):
            vkt.load(file, device=device, keys=["x", "odd"])
        assert_holds(vkt.load(file, device=device, keys=["x"]), {"x": ARRAYS["a"]})


def test_every_such_entry_is_named_at_once():
    data = their_bytes("npz", {"p": ["a"], "x": [1], "q": ["b"], "r": ["c"]})
    with pytest.raises(UNSUPPORTED, match=r"entry 'p'.*'q', 'r'.*\['x'\]"):
        vkt.load(io.BytesIO(data))


@pytest.mark.parametrize("format", FORMATS[1:])
def test_keys_is_any_iterable_and_gives_the_order(tmp_path, format):
    (path := tmp_path / f"a.{format}").write_bytes(their_bytes(format, ARRAYS))
    for keys, expected in (
        (["c", "a", "c"], "ca"),
        (iter("bac"), "bac"),
        ({"b": 0}.keys(), "b"),
        (np.array(["a", "b"]), "ab"),
        ((), ""),
    ):
        loaded = vkt.load(path, keys=keys)
        assert [(type(key), key) for key in loaded] == [(str, key) for key in expected]
        assert_holds(loaded, {key: ARRAYS[key] for key in expected})
    for keys in [1], 1, b"a":
        with pytest.raises(TypeError, match="keys must be strings"):
            vkt.load(path, keys=keys)


def test_one_string_is_one_key():
    assert list(vkt.load(io.BytesIO(their_bytes("npz", ARRAYS | {"ab": [1]})), keys="ab")) == ["ab"]


@pytest.mark.parametrize("format", FORMATS[1:])
def test_a_missing_key_is_named(tmp_path, monkeypatch, format):
    forbid_allocation(monkeypatch)
    (path := tmp_path / f"a.{format}").write_bytes(their_bytes(format, ARRAYS))
    with pytest.raises(KeyError, match=rf"a\.{format}': it has no entry 'y', 'z'; its keys are"):
        vkt.load(path, keys=["a", "y", "z"])
    path.write_bytes(their_bytes(format, {f"h.{i}.weight": ARRAYS["a"] for i in range(20)}))
    with pytest.raises(KeyError, match=r"nearest are \['h\.17\.weight'"):
        vkt.load(path, keys=["h.17.weights"])
    with pytest.raises(KeyError, match=r"'__metadata__'.*and 12 more\]"):
        vkt.load(path, keys=["__metadata__"])


def test_one_array_has_no_keys():
    with pytest.raises(ValueError, match="leave keys= out"):
        vkt.load(io.BytesIO(their_bytes("npy", {"x": [1]})), keys=["x"])


@pytest.mark.parametrize("format", FORMATS[1:])
def test_the_other_entries_are_not_read(format):
    class Counted(io.BytesIO):
        count = 0

        def read(self, size):
            self.count += len(data := super().read(size))
            return data

    big = np.zeros(1 << 18, "f4")
    file = Counted(their_bytes(format, {"a": big, "m": ARRAYS["a"], "z": big}))
    assert_same(vkt.load(file, keys=["m"])["m"], ARRAYS["a"])
    assert 0 < file.count < 2000

"""vkt's reader and writer of safetensors, with the format's library as the oracle."""

import io
import json
import sys

import numpy as np
import pytest
import safetensors.numpy
from file_objects import Trickle
from helpers import DTYPES, counting, random_array
from saved_files import assert_holds, entry, framed, peak_of

import vkt
from vkt._interop.files import elements
from vkt._interop.files import safetensors as ours

KEYS = ["", "a", "B", "a.10", "a.9", "é", "名", "\uffff", "😀", 'q"\\/\n\t\x01\x7f']


def test_the_bytes_are_the_librarys(rng):
    doubles = vkt.device().features.float64
    dtypes = [dtype for dtype in DTYPES if dtype != "c16" and (doubles or dtype != "f8")]
    cases = [{dtype.name: random_array(rng, (3,), dtype) for dtype in dtypes}]
    for count in [*range(len(KEYS) + 1)] * 2:
        shapes = [rng.integers(0, 4, rng.integers(3)).tolist() for _ in range(count)]
        arrays = [random_array(rng, shape, dtypes[rng.integers(len(dtypes))]) for shape in shapes]
        cases.append({KEYS[i]: a for i, a in zip(rng.permutation(len(KEYS)), arrays, strict=False)})
    cases.append(dict.fromkeys(KEYS, counting((1,))))
    for arrays in cases:
        tensors = {key: vkt.asarray(array) for key, array in arrays.items()}
        vkt.save(file := io.BytesIO(), tensors, format="safetensors")
        theirs = safetensors.numpy.save(arrays)
        assert file.getvalue() == theirs
        assert_holds(vkt.load(io.BytesIO(theirs)), arrays)


X = json.dumps(entry(0, 4))
# Each header goes before four bytes of data.
SOUND = {
    "unpadded": f'{{"x":{X}}}',
    "white space": f' \n{{"x":{X}}}\t\r\n ',
    "other order": {"b": entry(1, 4), "a": entry(0, 1)},
    "unaligned": {"a": entry(0, 1), "b": entry(1, 3, "I16", [1]), "c": entry(3, 4)},
    "empty entries": {"x": entry(0, 4), "y": entry(0, 0), "w": entry(4, 4), "z": entry(0, 0)},
    "0-d": {"x": entry(0, 4, "F32", [])},
    "unknown field": {"x": entry(0, 4) | {"note": [1]}},
    "null metadata": {"__metadata__": None, "x": entry(0, 4)},
    "metadata last": {"x": entry(0, 4), "__metadata__": {"format": "pt"}},
    "repeated metadata": f'{{"__metadata__":{{"a":"1","a":"2"}},"x":{X}}}',
    "the same entry twice": f'{{"x":{X},"x":{X}}}',
}
DAMAGED = {
    "overlap": ({"a": entry(0, 3), "b": entry(2, 4)}, "'b' overlaps"),
    "alias": ({"a": entry(0, 4), "b": entry(0, 4)}, "'b' overlaps"),
    "empty inside": ({"a": entry(0, 4), "b": entry(2, 2)}, "'b' overlaps"),
    "hole": ({"a": entry(0, 1), "b": entry(2, 4)}, "'b' follows a hole"),
    "hole first": ({"a": entry(1, 4)}, "'a' follows a hole"),
    "hole last": ({"a": entry(0, 3)}, "appended"),
    "no entries": ({}, "appended"),
    "past the end": ({"a": entry(0, 5)}, "truncated"),
    "past any end": ({"a": entry(0, 1 << 70)}, "cannot reach"),
    "backwards": ({"a": entry(0, 4), "b": entry(4, 0, shape=[0])}, "cannot reach"),
    "wrong shape": ({"a": entry(0, 4, shape=[3])}, "'a'.*takes 3 bytes"),
    "overflow": ({"a": entry(0, 4, shape=[1 << 62, 4])}, "too big"),
    "negative": ({"a": entry(0, 4, shape=[-2, -2])}, "whole numbers"),
    "float": ({"a": entry(0, 4, shape=[4.0])}, "whole numbers"),
    "bool": ({"a": entry(0, 4, shape=[True, 4])}, "whole numbers"),
    "three offsets": ({"a": entry(0, 4) | {"data_offsets": [0, 2, 4]}}, "two data_offsets"),
    "no dtype": ({"a": {"shape": [4], "data_offsets": [0, 4]}}, "needs a dtype"),
    "lower case": ({"a": entry(0, 4, "u8")}, "'u8' is unknown"),
    "number": ({"a": 1}, "'a' is not a JSON object"),
    "metadata": ({"__metadata__": {"a": 1}, "x": entry(0, 4)}, "strings to strings"),
    "metadata list": ({"__metadata__": [], "x": entry(0, 4)}, "strings to strings"),
    "key twice": (f'{{"x":{json.dumps(entry(0, 2))},"x":{json.dumps(entry(2, 4))}}}', "'x' twice"),
    "field twice": (f'{{"x":{{"dtype":"I8",{X[1:]}}}', "'dtype' twice"),
    "surrogate": ({"\ud800": entry(0, 4)}, "surrogates"),
    "Latin-1": (f'{{"é":{X}}}'.encode("latin-1"), "utf-8"),
    "BOM": (f'\ufeff{{"x":{X}}}', "not JSON"),
    "zeros as padding": (f'{{"x":{X}}}\0', "not JSON"),
    "list": ("[]", "not a JSON object"),
    "nothing": ("", "not JSON"),
    "deep": ('{"x":' + "[" * 100_000, "not JSON"),
}


@pytest.mark.parametrize("name", SOUND)
def test_what_the_library_reads(name):
    data = framed(SOUND[name], b"\1\2\3\4")
    for file in io.BytesIO(data), Trickle(data):
        assert_holds(vkt.load(file), safetensors.numpy.load(data))


@pytest.mark.parametrize("name", DAMAGED)
def test_what_the_library_refuses(name):
    header, message = DAMAGED[name]
    data = framed(header, bytes(4))
    with pytest.raises(safetensors.SafetensorError):
        safetensors.deserialize(data)
    for file in io.BytesIO(data), Trickle(data):
        with pytest.raises(ValueError, match=message):
            vkt.load(file, format="safetensors")


def test_a_changed_header_gets_the_librarys_verdict(rng):
    arrays = {"a": counting((2, 1)), "b": np.arange(3, dtype="i2"), "c": np.zeros(0, "u1")}
    sound, accepted = safetensors.numpy.save(arrays, {"k": "v"}), 0
    for at in range(len(sound) - 14):
        for byte in sound[at] ^ 1, *rng.choice(list(b'0148 ,"-'), 2):
            data = sound[:at] + bytes([byte]) + sound[at + 1 :]
            try:
                expected = safetensors.numpy.load(data)
            except safetensors.SafetensorError:
                with pytest.raises((ValueError, vkt.UnsupportedError)):
                    vkt.load(io.BytesIO(data), format="safetensors")
            else:
                assert_holds(vkt.load(io.BytesIO(data), format="safetensors"), expected)
                accepted += 1
    assert accepted > 10


def test_a_key_with_two_meanings_is_refused():
    """The specification forbids it, though the library takes the last."""
    data = framed(f'{{"x":{json.dumps(entry(0, 4, "F32", [1]))},"x":{X}}}', bytes(4))
    with pytest.raises(ValueError, match="'x' twice"):
        vkt.load(io.BytesIO(data))


def test_the_headers_limit_is_the_librarys(tmp_path, monkeypatch):
    for length, theirs, message in (
        (ours.LONGEST_HEADER, "invalid header length", "truncated"),
        (ours.LONGEST_HEADER + 1, "too large", "the limit is 100,000,000"),
    ):
        data = length.to_bytes(8, "little") + b"{}"
        with pytest.raises(safetensors.SafetensorError, match=theirs):
            safetensors.deserialize(data)
        with pytest.raises(ValueError, match=message):
            vkt.load(io.BytesIO(data))
    monkeypatch.setattr(ours, "LONGEST_HEADER", 100)
    with pytest.raises(ValueError, match="shorter keys"):
        vkt.save(tmp_path / "a.safetensors", {"k" * 100: vkt.ones(1)})
    assert not list(tmp_path.iterdir())


def test_a_git_lfs_pointer_is_recognised(tmp_path):
    (path := tmp_path / "a.safetensors").write_text("version https://git-lfs.github.com/spec/v1\n")
    with pytest.raises(ValueError, match="git lfs pull"):
        vkt.load(path)


def test_a_save_holds_less_than_one_tensor_on_the_host(tmp_path, monkeypatch):
    monkeypatch.setattr(elements, "SLAB_BYTES", 1 << 18)
    arrays = {f"w{i}": counting((1 << 19,)) + i for i in range(8)}
    tensors = {key: vkt.asarray(array) for key, array in arrays.items()}
    _, peak = peak_of(vkt.save, path := tmp_path / "a.safetensors", tensors)
    assert peak < arrays["w0"].nbytes / 2
    assert_holds(safetensors.numpy.load_file(path), arrays)


def test_the_library_is_not_needed(tmp_path, monkeypatch):
    for name in "safetensors", "safetensors.numpy":
        monkeypatch.setitem(sys.modules, name, None)
    vkt.save(path := tmp_path / "a.safetensors", {"x": vkt.asarray([1, 2])})
    assert vkt.load(path)["x"].tolist() == [1, 2]

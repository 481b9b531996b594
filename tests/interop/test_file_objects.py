"""`vkt.save` and `vkt.load` on file objects, and `format=`."""

# ruff: noqa: SIM115 (files are opened here for a `with` elsewhere)

import codecs
import gzip
import io
import os
import tempfile

import numpy as np
import pytest
from file_objects import READERS, WRITERS, Trickle, pipe_from
from helpers import WINDOWS, assert_same, counting
from saved_files import (
    FORMATS,
    assert_holds,
    entry,
    forbid_allocation,
    framed,
    peak_of,
    their_arrays,
    their_bytes,
)

import vkt
from vkt._interop.files import elements, formats, streams

ARRAYS = {"x": counting((5, 7)), "long": np.arange(3000, dtype="i4"), "none": np.zeros(0, "u1")}


def tensors_for(format):
    tensors = {key: vkt.asarray(array) for key, array in ARRAYS.items()}
    return tensors["x"] if format == "npy" else tensors


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(elements, "SLAB_BYTES", 4096)
    monkeypatch.setattr(streams, "_LONGEST_READ", 4096)


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("kind", READERS)
def test_load_from_any_position(tmp_path, kind, format):
    for prefix in b"", b"abc":
        with READERS[kind](prefix + their_bytes(format, ARRAYS), tmp_path / "a") as file:
            assert file.read(len(prefix)) == prefix
            assert_holds(vkt.load(file), ARRAYS)
            assert file.read(1) == b""  # open, and after the data


@pytest.mark.parametrize("format", FORMATS[1:])
@pytest.mark.parametrize("kind", READERS)
def test_keys_from_any_stream(tmp_path, kind, format):
    for key in "x", "long":
        with READERS[kind](their_bytes(format, ARRAYS), tmp_path / "a") as file:
            assert_holds(vkt.load(file, keys=[key]), {key: ARRAYS[key]})
            assert file.read(1) == b""


@pytest.mark.parametrize("kind", READERS)
def test_arrays_one_after_another(tmp_path, kind):
    data = b"".join(their_bytes("npy", {"x": array}) for array in ARRAYS.values())
    with READERS[kind](data, tmp_path / "a") as file:
        for array in ARRAYS.values():
            assert_same(vkt.load(file), array)
        with pytest.raises(EOFError, match=r"no data is left.*seek\(0\)"):
            vkt.load(file)


def test_a_load_waits_for_no_more_than_its_array():
    read_end, write_end = os.pipe()
    with os.fdopen(read_end, "rb") as source, os.fdopen(write_end, "wb") as sink:
        for value in [1, 2], [], 3:
            vkt.save(sink, vkt.asarray(value, dtype="u1"))
            assert vkt.load(source).tolist() == value


def test_a_compressed_stream_is_unpacked_once():
    class Counted(io.BytesIO):
        def seek(self, *_):
            pytest.fail("it started again")

    array = ARRAYS["long"]
    with gzip.open(Counted(gzip.compress(their_bytes("npy", {"x": array}) * 3))) as file:
        for _ in range(3):
            assert_same(vkt.load(file), array)


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("kind", WRITERS)
def test_save_at_any_position(tmp_path, kind, format):
    for prefix in b"", b"abc":
        path = tmp_path / f"a{len(prefix)}"
        with WRITERS[kind](path) as file:
            file.write(prefix)
            vkt.save(file, tensors_for(format), format=format)
            assert not getattr(file, "closed", False)
        assert path.read_bytes().startswith(prefix)
        with path.open("rb") as file:
            file.seek(len(prefix))
            assert_holds(vkt.load(file), ARRAYS)
        theirs = their_arrays(format, path.read_bytes()[len(prefix) :])
        assert_holds(theirs["x"] if format == "npy" else theirs, ARRAYS)


@pytest.mark.parametrize("format", FORMATS)
def test_a_file_object_gets_the_bytes_that_a_path_gets(tmp_path, format):
    vkt.save(path := tmp_path / f"path.{format}", tensors_for(format))
    vkt.save(memory := io.BytesIO(), tensors_for(format), format=format)
    with (other := tmp_path / f"object.{format.upper()}").open("wb") as file:
        vkt.save(file, tensors_for(format))  # the name chooses, and the bytes are flushed
        assert path.read_bytes() == memory.getvalue() == other.read_bytes()


@pytest.mark.parametrize("format", FORMATS)
def test_the_suffix_before_a_compressor_s_chooses(tmp_path, format):
    with gzip.open(path := tmp_path / f"a.{format}.gz", "wb", 1) as file:
        vkt.save(file, tensors_for(format))
    assert_same(their_arrays(format, gzip.decompress(path.read_bytes()))["x"], ARRAYS["x"])
    with pytest.raises(ValueError, match="must end in"):  # a path would not be compressed
        vkt.save(path, tensors_for(format))


@pytest.mark.parametrize("format", FORMATS[:2])
def test_without_a_suffix_the_value_chooses(tmp_path, format):
    with (tmp_path / "a.bin").open("w+b") as named, tempfile.TemporaryFile() as numbered:
        for file in named, numbered, io.BytesIO():
            vkt.save(file, tensors_for(format))
            file.seek(0)
            assert_same(their_arrays(format, file.read())["x"], ARRAYS["x"])


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("name", ["blob", "a.npz", "a.npy", "a.json"])
def test_format_overrides_the_name(tmp_path, name, format):
    vkt.save(path := tmp_path / name, tensors_for(format), format=format)
    assert_same(their_arrays(format, path.read_bytes())["x"], ARRAYS["x"])
    assert_holds(vkt.load(path, format=format), ARRAYS)
    with path.open("rb") as file:
        assert_holds(vkt.load(file), ARRAYS)
    other = FORMATS[FORMATS.index(format) - 1]
    with path.open("rb") as file, pytest.raises(ValueError, match=r"not (a|in the) "):
        vkt.load(file, format=other)


def test_a_header_length_that_spells_zips_magic_number():
    assert formats.format_by_signature(b"PK\x03\x04" + bytes(4) + b"{") == "safetensors"


@pytest.mark.parametrize("kind", READERS)
def test_a_huge_claim_is_refused_without_allocating(tmp_path, monkeypatch, kind):
    forbid_allocation(monkeypatch)
    npy = io.BytesIO()
    header = {"descr": "|u1", "fortran_order": False, "shape": (1 << 40,)}
    np.lib.format.write_array_header_1_0(npy, header)
    long_header = (99_000_000).to_bytes(8, "little") + b"{"

    def refused(file):
        with pytest.raises(ValueError, match="truncated"):
            vkt.load(file)

    for start in npy.getvalue(), framed({"x": entry(0, 1 << 40)}), long_header:
        with READERS[kind](start + bytes(100), tmp_path / "a") as file:
            assert peak_of(refused, file)[1] < 2 << 20


@pytest.mark.parametrize("format", FORMATS)
def test_a_stream_that_ends_early(format):
    data = their_bytes(format, {"x": ARRAYS["long"], "y": ARRAYS["long"]})
    keys = None if format == "npy" else ["x"]
    for length in *range(1, 12), 100, 5000, len(data) - 1:
        packed = gzip.compress(data[:length])
        for file in (
            io.BytesIO(data[:length]),
            Trickle(data[:length]),
            gzip.open(io.BytesIO(packed)),
        ):
            with pytest.raises(ValueError, match="truncated"):
                vkt.load(file, keys=keys)
    cut = io.BytesIO(gzip.compress(data)[:-500])
    with gzip.open(cut) as file, pytest.raises(ValueError, match="truncated"):
        vkt.load(file)


@pytest.mark.parametrize("format", FORMATS[1:])
@pytest.mark.parametrize("following", FORMATS)
def test_what_follows_an_archive_is_neither_lost_nor_taken_for_it(format, following):
    data = their_bytes(format, {"x": np.ones(2, "f4")}) + their_bytes(following, ARRAYS)
    for file in io.BytesIO(data), Trickle(data):
        with pytest.raises(ValueError, match="more was appended"):
            vkt.load(file)


@pytest.mark.parametrize("format", FORMATS)
def test_a_changed_element_fails_gzip_s_checksum(format):
    packed = bytearray(gzip.compress(their_bytes(format, {"x": np.zeros(1000, "u1")}), 0))
    packed[600] ^= 1
    with gzip.open(io.BytesIO(packed)) as file, pytest.raises(gzip.BadGzipFile, match="CRC"):
        vkt.load(file)


def test_a_buffer_does_not_make_a_compressed_pipe_seekable():
    with READERS["gzip over a pipe"](their_bytes("npz", ARRAYS), None) as file:
        assert_holds(vkt.load(io.BufferedReader(file)), ARRAYS)


def test_other_files_are_told_what_they_are():
    for data, message in (
        (gzip.compress(their_bytes("npy", ARRAYS)), "gzip.open"),
        (b'{"weight_map": {}}', "index of shards, pass its path"),
        (b"1,2,3\n4,5,6\n", r"not \.npy, \.npz or \.safetensors: it starts with b'1,2,3"),
    ):
        with pytest.raises(ValueError, match=f"cannot load <BytesIO>: .*{message}"):
            vkt.load(io.BytesIO(data))


@pytest.mark.parametrize("format", FORMATS)
def test_unfit_file_objects(tmp_path, format):
    path, tensors = tmp_path / "a", tensors_for(format)
    path.write_bytes(data := their_bytes(format, ARRAYS))
    load, save = vkt.load, lambda file: vkt.save(file, tensors, format=format)
    (closed := io.BytesIO(data)).close()
    for opener, calls, kind, message in (
        (lambda: path.open("r+"), (load, save), TypeError, "text mode"),
        (io.StringIO, (load, save), TypeError, "text mode"),
        (lambda: tempfile.NamedTemporaryFile("w+"), (load, save), TypeError, "text mode"),
        (lambda: codecs.open(path, "r+", "utf-8"), (load, save), TypeError, "text mode"),
        (lambda: path.open("ab"), [load], io.UnsupportedOperation, "not open for reading"),
        (lambda: gzip.GzipFile(tmp_path / "b", "wb"), [load], OSError, "not open for reading"),
        (lambda: path.open("rb"), [save], io.UnsupportedOperation, "not open for writing"),
        (lambda: path.open("rb", 0), [save], io.UnsupportedOperation, "not open for writing"),
        (lambda: gzip.GzipFile(path), [save], OSError, "not open for writing"),
    ):
        for call in calls:
            with opener() as file, pytest.raises(kind, match=f"cannot (load|save) .*{message}"):
                call(file)
    for call in load, save:
        with pytest.raises(ValueError, match="<BytesIO>: it is closed"):
            call(closed)
        with pytest.raises(TypeError, match=r"file object.*not int"):
            call(1)
    assert path.read_bytes() == data


@pytest.mark.skipif(WINDOWS, reason="Windows' pipes always block before Python 3.12")
def test_a_stream_that_does_not_block():
    read_end, write_end = os.pipe()
    with os.fdopen(read_end, "rb", 0) as source, os.fdopen(write_end, "wb", 0) as sink:
        for end in read_end, write_end:
            os.set_blocking(end, False)
        with pytest.raises(BlockingIOError, match="blocking"):
            vkt.load(source)
        with pytest.raises(BlockingIOError, match="blocking"):
            vkt.save(sink, vkt.zeros(1 << 20))


@pytest.mark.parametrize("format", FORMATS)
def test_a_streams_own_error_arrives_unchanged(format):
    class Dropped(Trickle):
        def write(self, data):
            if self.data.tell() > 200:
                raise TimeoutError("the peer is gone")
            return super().write(data)

    with pytest.raises(TimeoutError, match=r"^the peer is gone$"):
        vkt.save(Dropped(), tensors_for(format), format=format)


def test_bad_arguments_leave_the_object_untouched():
    file, t = io.BytesIO(), vkt.ones(2)
    for value, format, kind, message in (
        (t, "pickle", ValueError, "format must be 'npy', 'npz' or 'safetensors'"),
        (t, "safetensors", TypeError, "<BytesIO> holds a dict"),
        ({"x": t}, "npy", TypeError, "<BytesIO> holds one tensor"),
        ({"x": t, "y": t.astype(vkt.bfloat16)}, None, vkt.UnsupportedError, "'y'.*bfloat16"),
    ):
        with pytest.raises(kind, match=message):
            vkt.save(file, value, format=format)
    assert file.getvalue() == b""
    with pytest.raises(ValueError, match="format must be"):
        vkt.load(file, format=".npy")


@pytest.mark.parametrize("format", FORMATS)
def test_a_pipe_takes_bounded_host_memory(monkeypatch, format):
    monkeypatch.setattr(elements, "SLAB_BYTES", 1 << 17)
    arrays = {"x": np.arange(1 << 21, dtype="i4")}
    with pipe_from(their_bytes(format, arrays)) as file:
        loaded, peak = peak_of(vkt.load, file)
    assert peak < arrays["x"].nbytes / 2
    assert_holds(loaded, arrays)

"""Damaged files and bad arguments are clear errors, and a failed save loses nothing."""

import errno
import io
import os
import struct
import zipfile

import numpy as np
import pytest
from helpers import BFLOAT16, WINDOWS, assert_same, counting, device_with, run_python, symlink
from saved_files import SUFFIXES, entry, forbid_allocation, framed, load_one, save_one, they_save

import vkt

DATA = counting((3, 4))
NAMES = ["a.npy", "a.npz", "compressed.npz", "a.safetensors"]


def npy_bytes(shape, data=b"", descr="<f4"):
    file = io.BytesIO()
    header = {"descr": descr, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(file, header)
    return file.getvalue() + data


def npz_bytes(members, method=zipfile.ZIP_STORED, **claims):
    """An archive whose directory makes `claims` of its last member."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
        for field, value in claims.items():
            setattr(archive.infolist()[-1], field, value)
    return file.getvalue()


def safetensors_bytes(shape, nbytes, data, dtype="F32"):
    return framed({"x": entry(0, nbytes, dtype, shape)}, data)


SOUND = npy_bytes((4,), bytes(16))
HUGE = npy_bytes((2**28,), bytes(16))
HUGE_SIZE = len(HUGE) - 16 + 2**30
DEFLATED = zipfile.ZIP_DEFLATED
DAMAGED = {
    "huge.npy": (HUGE, "takes 1,073,741,824 bytes, but there are 16"),
    "longer.npy": (SOUND + bytes(4), "appended"),
    "negative.npy": (npy_bytes((-2, -2), bytes(16)), "negative"),
    "uncountable.npy": (npy_bytes((0, 2**70)), "too big"),
    "rank.npy": (npy_bytes((1,) * 33, bytes(4)), "at most 32"),
    "header.npy": (b"\x93NUMPY\x02\x00\xff\xff\xff\xff{", "header claims 4,294,967,295"),
    "syntax.npy": (SOUND.replace(b"}", b"("), "header is damaged"),
    "zip.npy": (npz_bytes({"x.npy": SOUND}), "not in the .npy format"),
    "npy.npz": (SOUND, "not a zip"),
    "huge.npz": (npz_bytes({"a.npy": SOUND, "x.npy": HUGE}), "entry 'x'.*there are 16"),
    "stored.npz": (npz_bytes({"x.npy": HUGE}, file_size=HUGE_SIZE), "cannot unpack"),
    "deflated.npz": (npz_bytes({"x.npy": HUGE}, DEFLATED, file_size=HUGE_SIZE), "cannot unpack"),
    "both.npz": (
        npz_bytes({"x.npy": HUGE}, file_size=HUGE_SIZE, compress_size=HUGE_SIZE),
        "claim more",
    ),
    "bomb.npz": (npz_bytes({"x.npy": SOUND + bytes(1 << 20)}, DEFLATED), "appended"),
    "hidden-bomb.npz": (
        npz_bytes({"x.npy": SOUND + bytes(1 << 20)}, DEFLATED, file_size=len(SOUND)),
        "CRC",
    ),
    "text.npz": (npz_bytes({"notes.txt": "not an array"}), "'notes.txt'.*not in the .npy"),
    "huge.safetensors": (safetensors_bytes([2**28], 2**30, bytes(16)), "truncated"),
    "shape.safetensors": (safetensors_bytes([2**28], 16, bytes(16)), "damaged"),
    "header.safetensors": (struct.pack("<Q", 2**40) + b"{}", "damaged"),
}
UNSUPPORTED = {
    "version.npy": (SOUND.replace(b"NUMPY\x01", b"NUMPY\x04"), "version 4.0"),
    "structured.npy": (npy_bytes((1,), bytes(4), [("a", "<f4")]), "structured"),
    "text.npy": (npy_bytes((1,), bytes(4), "<U1"), "dtype <U1"),
    "raw.npy": (npy_bytes((1,), bytes(2), BFLOAT16.str), "if they are bfloat16"),
    "double.npy": (npy_bytes((1,), bytes(8), "<f8"), "holds float64"),
    "bzip2.npz": (npz_bytes({"x.npy": SOUND}, compress_type=zipfile.ZIP_BZIP2), "deflate"),
    "encrypted.npz": (npz_bytes({"x.npy": SOUND}, flag_bits=1), "encrypted"),
    "eight.safetensors": (safetensors_bytes([2], 2, bytes(2), "F8_E5M2"), "'x'.*F8_E5M2"),
}


@pytest.mark.parametrize("name", DAMAGED | UNSUPPORTED)
def test_a_bad_file_is_refused_before_any_allocation(tmp_path, monkeypatch, name):
    content, message = (DAMAGED | UNSUPPORTED)[name]
    (tmp_path / name).write_bytes(content)
    forbid_allocation(monkeypatch)
    kind = ValueError if name in DAMAGED else vkt.UnsupportedError
    with pytest.raises(kind, match=f"cannot load '.*{name}': .*{message}"):
        vkt.load(tmp_path / name, device=device_with("minimum"))


@pytest.mark.parametrize("name", NAMES)
def test_every_truncation_is_an_error(tmp_path, name):
    path = tmp_path / name
    they_save(path, DATA)
    for length in reversed(range(path.stat().st_size)):
        os.truncate(path, length)
        with pytest.raises(ValueError, match=f"{name}': .*truncated"):
            vkt.load(path)


@pytest.mark.parametrize("name", NAMES[1:3])
def test_a_changed_byte_of_an_archive_never_gives_wrong_values(tmp_path, name):
    path = tmp_path / name
    they_save(path, DATA)
    sound, messages = path.read_bytes(), []
    for at, byte in enumerate(sound):
        path.write_bytes(sound[:at] + bytes([byte ^ 0xFF]) + sound[at + 1 :])
        try:
            assert_same(load_one(path), DATA)
        except (ValueError, vkt.UnsupportedError) as error:
            messages.append(str(error))
    assert len(messages) > len(sound) / 2
    assert all(name in message for message in messages)


def test_damage_that_only_the_data_shows(tmp_path):
    path, member = tmp_path / "a.npz", npy_bytes((5000,), counting((5000,)).tobytes())
    path.write_bytes(npz_bytes({"x.npy": member}, CRC=1))
    with pytest.raises(ValueError, match=r"a\.npz': entry 'x'.*CRC"):
        vkt.load(path)
    path.write_bytes(npz_bytes({"x.npy": member[:-4]}, DEFLATED, file_size=len(member)))
    with pytest.raises(ValueError, match=r"a\.npz': entry 'x'.*truncated"):
        vkt.load(path)


class Marker:
    """Makes a folder when it is unpickled."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (self.path,)


@pytest.mark.parametrize("name", NAMES[:3])
def test_nothing_is_unpickled(tmp_path, name):
    they_save(tmp_path / name, np.array([Marker(tmp_path / "unpickled")]))
    with pytest.raises(vkt.UnsupportedError, match=f"{name}.*Python objects"):
        vkt.load(tmp_path / name)
    assert not (tmp_path / "unpickled").exists()


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_bad_paths(tmp_path, suffix):
    (tmp_path / f"folder{suffix}").mkdir()
    (tmp_path / "a.txt").touch()
    before = set(tmp_path.iterdir())
    for name, kind, message in (
        (f"folder{suffix}", IsADirectoryError, "directory.*folder"),
        (f"missing/a{suffix}", FileNotFoundError, rf"missing[/\\]+a{suffix}"),
        ("a.txt", ValueError, r"a\.txt.*\.npy, \.npz or \.safetensors"),
    ):
        with pytest.raises(kind, match=message):
            vkt.load(tmp_path / name)
        with pytest.raises(kind, match=message):
            save_one(tmp_path / name, vkt.asarray(DATA))
    assert set(tmp_path.iterdir()) == before


@pytest.mark.skipif(WINDOWS, reason="Windows has no pipes among its files")
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_pipe_is_neither_read_nor_replaced(tmp_path, suffix):
    os.mkfifo(pipe := tmp_path / f"pipe{suffix}")
    with pytest.raises(ValueError, match=r"pipe.*not a regular file"):
        vkt.load(pipe)
    with pytest.raises(ValueError, match=r"pipe.*not a regular file"):
        save_one(pipe, vkt.asarray(DATA))
    assert list(tmp_path.iterdir()) == [pipe]


def test_bad_arguments(tmp_path):
    t = vkt.asarray(DATA)
    for name, value, kind, message in (
        ("a.npy", {"x": t}, TypeError, "one tensor"),
        ("a.npy", "text", TypeError, "takes a tensor"),
        ("a.npz", t, TypeError, "dict"),
        ("a.npz", {1: t}, TypeError, "strings"),
        ("a.npz", {"x": {"y": t}}, TypeError, "not dict"),
        ("a.npz", {"a\0b": t}, ValueError, "cannot keep this name"),
        ("a.npz", {"a" * 70000: t}, ValueError, "cannot keep this name"),
        ("a.safetensors", {"\ud800": t}, ValueError, "surrogates"),
        ("a.safetensors", {"__metadata__": t}, ValueError, "keeps this name"),
    ):
        with pytest.raises(kind, match=f"{name}.*{message}"):
            vkt.save(tmp_path / name, value)
    with pytest.raises(TypeError, match="path first, not vTensor"):
        vkt.save(t, tmp_path / "a.npy")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("error", [KeyboardInterrupt(), OSError(errno.ENOSPC, "full")], ids=repr)
@pytest.mark.parametrize("step", ["vkt._storage.host.read", "os.fsync", "pathlib.Path.replace"])
def test_a_failed_save_leaves_the_old_file_and_no_other(tmp_path, monkeypatch, suffix, error, step):
    def fail(*_):
        raise error

    path = tmp_path / f"a{suffix}"
    path.write_bytes(b"old")
    with monkeypatch.context() as patch:
        patch.setattr(step, fail)
        with pytest.raises(type(error)):
            save_one(path, vkt.asarray(DATA))
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == {path: b"old"}


@pytest.mark.skipif(WINDOWS, reason="Windows cannot limit the size of a process's files")
def test_a_disk_that_fills_up(tmp_path):
    paths = [tmp_path / f"a{suffix}" for suffix in SUFFIXES]
    for path in paths:
        path.write_bytes(b"old")
    printed = run_python(f"""
        import resource, numpy as np, vkt
        t = vkt.asarray(np.ones(1 << 18, "f4"))
        t.numpy()
        limits = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 19, limits[1]))
        for path in {list(map(str, paths))}:
            try:
                vkt.save(path, t if path.endswith("y") else dict(x=t))
            except OSError as error:
                print(path in str(error) and "too large" in str(error))
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    """)
    assert printed.split() == ["True"] * 3
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == dict.fromkeys(paths, b"old")


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_permissions_and_links_are_kept(tmp_path, suffix):
    link, target, usual = tmp_path / f"link{suffix}", tmp_path / "blob", tmp_path / "usual"
    symlink(link, target.name)
    usual.touch()
    save_one(link, vkt.asarray(DATA))
    assert target.stat().st_mode == usual.stat().st_mode
    target.chmod(0o640)
    mode = target.stat().st_mode
    save_one(link, vkt.asarray(-DATA))
    assert link.is_symlink()
    assert target.stat().st_mode == mode
    assert_same(load_one(link), -DATA)


def test_a_read_only_file_is_not_replaced(tmp_path, monkeypatch):
    path = tmp_path / "a.npy"
    path.write_bytes(b"old")
    path.chmod(0o444)
    if os.access(path, os.W_OK):  # root may write anything
        monkeypatch.setattr(os, "access", lambda *_: False)
    with pytest.raises(PermissionError, match=r"a\.npy"):
        vkt.save(path, vkt.asarray(DATA))
    assert path.read_bytes() == b"old"

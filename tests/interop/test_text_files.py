"""NumPy's ways to read and write files, which its programs use."""

import gzip
import io
import pickle
import zipfile

import numpy as np
import pytest
from helpers import assert_same, counting

import vkt

TEXT = "# größe\n1,2.5\n3,-4\n"
TABLE = np.array([[1, 2.5], [3, -4]], "f4")


@pytest.mark.parametrize("read", ["loadtxt", "genfromtxt"])
@pytest.mark.parametrize(
    "data",
    [
        TEXT.encode(),
        TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
        TEXT.partition("\n")[2].encode("utf-8-sig"),
        TEXT.replace("\n", "\r").encode("cp1252"),
        TEXT.encode("utf-16"),
        TEXT.rstrip().replace(",", ",\xa0").encode(),
    ],
    ids=["plain", "excel", "mark before a number", "old mac", "utf-16", "pasted"],
)
def test_a_table_as_people_save_it(tmp_path, read, data):
    (path := tmp_path / "table.csv").write_bytes(data)
    assert_same(getattr(vkt, read)(path, delimiter=","), TABLE)


@pytest.mark.parametrize("name", ["table.csv", "table.csv.gz"])
def test_savetxt_writes_what_numpy_does(tmp_path, name):
    options = {"fmt": "%.2f", "delimiter": ",", "header": "größe"}
    np.savetxt(path := tmp_path / name, vkt.asarray(TABLE), **options)
    np.savetxt(expected := io.StringIO(), TABLE, **options)
    data = path.read_bytes()
    assert (gzip.decompress(data) if "gz" in name else data).decode() == expected.getvalue()
    assert_same(vkt.loadtxt(str(path), delimiter=","), TABLE)


def test_a_bad_format_leaves_the_old_file(tmp_path):
    (path := tmp_path / "table.csv").write_text("old")
    with pytest.raises(ValueError, match="fmt"):
        vkt.savetxt(path, vkt.eye(2), fmt="%d %d %d")
    assert path.read_text() == "old"


def test_options_and_dtypes():
    x, y = vkt.loadtxt(
        io.StringIO("a b c\n1 2 3\n4 5 6"), int, skiprows=1, usecols=(0, 2), unpack=True
    )
    assert (x.tolist(), y.tolist(), x.dtype) == ([1, 4], [3, 6], np.int64)
    assert_same(
        vkt.genfromtxt(["1,"], "i2", delimiter=",", filling_values=7), np.array([1, 7], "i2")
    )
    with pytest.raises(vkt.UnsupportedError, match="usecols"):
        vkt.genfromtxt(["a,b", "1,2"], delimiter=",", names=True)
    with pytest.raises(FileNotFoundError, match="absent"):
        vkt.loadtxt("absent.txt")


def test_a_jitted_function_may_not_read_a_file(tmp_path):
    (path := tmp_path / "table").write_text("1")
    with pytest.raises(vkt.Error, match="tracing"):
        vkt.jit(lambda x: x + vkt.loadtxt(str(path)))(vkt.ones(1))


@pytest.mark.parametrize("save", ["savez", "savez_compressed"])
def test_savez(tmp_path, save):
    host = counting((2, 3))
    getattr(np, save)(tmp_path / "run_0.5", vkt.asarray(host).T, step=7, host=host)
    with zipfile.ZipFile(path := tmp_path / "run_0.5.npz") as archive:
        assert {bool(each.compress_type) for each in archive.infolist()} == {"compressed" in save}
    with vkt.load(path, allow_pickle=True) as ours, np.load(path) as theirs:
        assert ours.files == theirs.files == ["step", "host", "arr_0"]
        assert_same(theirs["arr_0"], host.T)
        assert_same(ours["host"], host)
    with pytest.raises(ValueError, match="arr_0"):
        vkt.savez(path, host, arr_0=host)


def test_a_loaded_archive_is_still_a_dict(tmp_path):
    vkt.savez(path := tmp_path / "a.npz", x=vkt.ones(2))
    loaded = vkt.load(path)
    assert type(pickle.loads(pickle.dumps(loaded))) is dict
    assert vkt.jit(lambda weights: {**weights, "x": weights["x"] * 2})(loaded)["x"].tolist() == [
        2,
        2,
    ]


def test_save_appends_npy_to_a_bare_name(tmp_path):
    vkt.save(tmp_path / "x", [1, 2], allow_pickle=False)
    assert vkt.load(tmp_path / "x.npy", mmap_mode="r").tolist() == [1, 2]
    with pytest.raises(TypeError, match="mmap_mode"):
        vkt.load(tmp_path / "x.npy", "r+")


def test_fromiter_takes_rows_and_counts():
    assert vkt.fromiter(((n, -n) for n in range(9)), (int, 2), 2).tolist() == [[0, 0], [1, -1]]
    assert vkt.fromiter([], (int, 2)).shape == (0, 2)
    with pytest.raises(ValueError, match="gave 1"):
        vkt.fromiter([1], int, 2)
    with pytest.raises(ValueError, match=r"shape \(\)"):
        vkt.fromiter([[1, 2]], int)

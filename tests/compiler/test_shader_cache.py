"""Shaders are compiled once, and a cache that fails is only a miss."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import (
    BUFFER,
    COMPILER_CURE,
    TEXTURE,
    assert_same,
    counting,
    run_python,
    without_glslang,
)

import vkt

CAST = """
    import numpy as np, vkt
    assert vkt.asarray(np.arange(3, dtype="i4")).astype("f4").tolist() == [0, 1, 2]
    print(vkt.device().stats().shaders_compiled)
"""


def shaders_compiled(cache, **env):
    return int(run_python(CAST, {"VKT_CACHE_DIR": cache, **env}))


def entries(cache):
    files = [path for path in cache.rglob("*") if path.is_file()]
    return [path for path in files if not path.name.startswith("pipelines-")]


@pytest.fixture(scope="module")
def filled_cache(tmp_path_factory):
    cache = tmp_path_factory.mktemp("shaders") / "not" / "yet" / "made"
    assert shaders_compiled(cache) == 1
    assert entries(cache)
    return cache


@pytest.fixture
def cache(filled_cache, tmp_path):
    return shutil.copytree(filled_cache, tmp_path / "cache")


def test_a_warm_cache_compiles_nothing(cache):
    assert shaders_compiled(cache) == 0


def test_processes_that_race_read_whole_entries_or_none(tmp_path):
    source = """
    import os, time
    from vkt import _cache as disk
    disk._MAX_BYTES = 300_000  # so that they also drop each other's entries
    disk.write(f"ready{os.getpid()}", b"")
    while len(list(disk.directory().glob("ready*.vkt"))) < 3:
        time.sleep(0.01)
    for turn in range(150):
        key = str(turn % 4) * 64
        disk.write(key, bytes([os.getpid() % 256]) * 100_000)
        try:
            entry = disk.patiently(disk.path_of(key).read_bytes)
        except FileNotFoundError:
            continue
        assert entry[:32] == disk._checksum(key, entry[32:])
    """
    with ThreadPoolExecutor(3) as pool:
        runs = [pool.submit(run_python, source + CAST, {"VKT_CACHE_DIR": tmp_path}) for _ in "abc"]
    assert {run.result() for run in runs} <= {"0", "1"}
    assert not list(tmp_path.glob("*.tmp"))


def flip_one_bit(content):
    damaged = bytearray(content)
    damaged[len(damaged) // 2] ^= 1
    return damaged


DAMAGE = {
    "emptied": lambda content: b"",
    "truncated": lambda content: content[:-8],
    "flipped": flip_one_bit,
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_entry_is_a_miss_and_is_replaced(cache, damage):
    intact = {path: path.read_bytes() for path in entries(cache)}
    for path, content in intact.items():
        path.write_bytes(DAMAGE[damage](content))
    assert shaders_compiled(cache) == 1
    assert {path: path.read_bytes() for path in entries(cache)} == intact


# Permission bits do not stop root, so these two put something else in the way.
def test_an_entry_that_cannot_be_read_or_replaced_is_a_miss(cache):
    for path in entries(cache):
        path.unlink()
        path.mkdir()
    assert shaders_compiled(cache) == 1
    assert entries(cache) == []


def test_a_cache_that_cannot_be_made_is_a_miss(tmp_path):
    (tmp_path / "file").touch()
    assert shaders_compiled(tmp_path / "file" / "cache") == 1


def test_a_missing_compiler_says_what_to_install_and_spares_the_device(tmp_path):
    source = """
        import vkt
        t = vkt.asarray([1, 2, 3])
        try:
            t.astype("f4")
        except vkt.CompileError as error:
            print(error)
        print(t.tolist())
    """
    output = run_python(source, without_glslang(tmp_path))
    assert COMPILER_CURE in output
    assert output.endswith("[1, 2, 3]")


@pytest.mark.parametrize("placement", [BUFFER, TEXTURE], ids=str)
@pytest.mark.parametrize(
    "shapes",
    [[(3, 5), (2, 7), (4, 8), (3, 2, 5)], [(67, 71), (101, 53), (64, 128), (3, 41, 43)]],
    ids=["small", "large"],
)
def test_a_new_shape_compiles_nothing(placement, shapes):
    counts = []
    for shape in shapes:
        assert_same(
            placement.upload(counting(shape)).mT.contiguous(), counting(shape).swapaxes(-1, -2)
        )
        counts.append(vkt.device().stats().shaders_compiled)
    assert counts == counts[:1] * len(shapes)

"""Where Windows differs: consoles, open files, code pages and C's long. Much runs anywhere."""

import json
import os
import shutil
import subprocess
import sys
import textwrap
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    SEARCH_PATH,
    WINDOWS,
    assert_same,
    counting,
    device_with,
    run,
    run_python,
    without_glslang,
)
from saved_files import SUFFIXES, load_one, save_one

import vkt
from vkt import _cache, _sharing
from vkt._cli import main
from vkt._compiler import glslang, slangpy
from vkt._interop.files import atomic
from vkt._kernels.launch import tuning

on_windows = pytest.mark.skipif(not WINDOWS, reason="only Windows does this")

PACKAGE = Path(vkt.__file__).parent
NAME = "Zoë's [файлы] & 日本語 🙂"  # no code page has all of these
DATA = counting((3, 4))


@on_windows
def test_no_child_process_gets_a_console_window(tmp_path):
    (tmp_path / "console.py").write_text(
        "import ctypes\ndef window(): return ctypes.windll.kernel32.GetConsoleWindow()"
    )
    source = """if True:
        import console, sys
        from vkt._compiler import executables
        from vkt._isolation import run_isolated
        print(*executables.run([sys.executable, "-c", "import console; print(console.window())"]))
        print(*[outcome.value for outcome in run_isolated(console.window, [[]], timeout=300)])
    """
    output = subprocess.check_output(
        [sys.executable, "-c", source],
        input="",
        text=True,
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": SEARCH_PATH},
        creationflags=subprocess.DETACHED_PROCESS,  # with no console to hand down, as in an IDE
    )
    assert output.splitlines() == ["0 0", "0"]


@pytest.fixture
def cache(monkeypatch, tmp_path):
    monkeypatch.setenv("VKT_CACHE_DIR", str(tmp_path))
    return tmp_path


@pytest.fixture
def held(monkeypatch):
    """Gives a context in which a file is open: to its end, or else until vkt has paused twice."""

    @contextmanager
    def hold(path, *, briefly, opener=lambda path: path.open("rb")):
        pauses = []

        def pause(seconds):
            pauses.append(seconds)
            if briefly and len(pauses) == 2:
                file.close()

        monkeypatch.setattr(_sharing, "sleep", pause)
        with opener(path) as file:
            yield file
        assert bool(pauses) == WINDOWS

    return hold


def contents(folder):
    return {path: path.read_bytes() for path in folder.iterdir()}


def test_a_cache_entry_is_replaced_and_removed_once_its_reader_is_done(cache, held):
    _cache.write("key", b"old")
    with held(_cache.path_of("key"), briefly=True):
        _cache.write("key", b"new")
    assert _cache.read("key") == b"new"
    with held(_cache.path_of("key"), briefly=True):
        _cache.remove("key")
    assert not contents(cache)


def test_a_cache_entry_stays_whole_under_a_reader_that_never_lets_go(cache, held, monkeypatch):
    key = "0" * 64  # which also prunes
    _cache.write(key, b"old")
    with held(_cache.path_of(key), briefly=False) as reader:
        _cache.write(key, b"new")
        assert _cache.read(key) == (b"old" if WINDOWS else b"new")
        _cache.remove(key)
        monkeypatch.setattr(_cache, "_MAX_BYTES", 0)
        _cache.write("0" + "1" * 63, b"other")
        assert reader.read().endswith(b"old")
    assert list(cache.iterdir()) == [_cache.path_of(key)] * WINDOWS


@on_windows
def test_a_cache_entry_is_read_once_its_writer_is_done(cache, held):
    import _winapi
    import msvcrt

    def unshared(path):
        handle = _winapi.CreateFile(
            str(path), _winapi.GENERIC_READ, 0, 0, _winapi.OPEN_EXISTING, 0, 0
        )
        return os.fdopen(msvcrt.open_osfhandle(handle, os.O_RDONLY), "rb")

    _cache.write("key", b"data")
    with held(_cache.path_of("key"), briefly=True, opener=unshared):
        assert _cache.read("key") == b"data"
    with held(_cache.path_of("key"), briefly=False, opener=unshared):
        assert _cache.read("key") is None


def test_a_tuning_is_stored_and_reset_once_its_reader_is_done(cache, held, retune):
    device = retune()
    key = tuning.key_of(device._runtime)
    _cache.write(key, b"of an older vkt")
    with held(_cache.path_of(key), briefly=True):
        tuning.store(device._runtime, {})
    with held(_cache.path_of(key), briefly=True):
        assert main(["tune", "--reset", "--target", str(device_with())]) == 0
    assert not contents(cache)


def test_a_process_runs_and_ends_while_its_whole_cache_is_held_open(tmp_path):
    source = """
        import vkt
        print((vkt.arange(3) {} 2).tolist(), vkt.device().stats().shaders_compiled)
    """
    env = {"VKT_CACHE_DIR": tmp_path}
    run_python(source.format("+"), env)
    readers = [path.open("rb") for path in tmp_path.iterdir()]
    assert run_python(source.format("*"), env) == "[0, 2, 4] 1"
    for reader in readers:
        reader.close()
    assert run_python(source.format("*"), env) == "[0, 2, 4] 0"
    assert {path.suffix for path in tmp_path.iterdir()} == {".vkt"}


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_file_is_saved_once_its_reader_is_done_and_a_load_leaves_it_free(tmp_path, held, suffix):
    (path := tmp_path / f"a{suffix}").write_bytes(b"old")
    with held(path, briefly=True):
        save_one(path, vkt.asarray(DATA))
    loaded = load_one(path)
    path.unlink()
    assert_same(loaded, DATA)


def test_a_result_is_written_once_its_reader_is_done(tmp_path, held):
    (path := tmp_path / "out.spv").write_bytes(b"old")
    with held(path, briefly=True):
        atomic.write_bytes(path, b"new")
    assert contents(tmp_path) == {path: b"new"}


@on_windows
def test_a_file_that_cannot_be_replaced_is_named_and_no_draft_stays(tmp_path, held):
    np.save(path := tmp_path / "a.npy", DATA)
    before = contents(tmp_path)
    with held(path, briefly=False), pytest.raises(PermissionError, match=r"a\.npy"):
        vkt.save(path, vkt.zeros(1))
    path.chmod(0o444)
    with pytest.raises(PermissionError, match=r"a\.npy"):  # refused at once, since it is read-only
        atomic.write_bytes(path, b"new")
    assert contents(tmp_path) == before


@on_windows
def test_the_cache_is_among_the_local_application_data(monkeypatch, tmp_path):
    for name in "VKT_CACHE_DIR", "XDG_CACHE_HOME":
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("LOCALAPPDATA", str(tmp_path))
    assert _cache.directory() == tmp_path / "vkt"


@on_windows
@pytest.mark.parametrize("folder", ["conda/Library/bin", "sdk/Bin", "path"])
def test_glslang_exe_is_found(monkeypatch, tmp_path, folder):
    monkeypatch.setattr(sys, "prefix", str(tmp_path / "conda"))
    monkeypatch.setenv("VULKAN_SDK", str(tmp_path / "sdk"))
    monkeypatch.setenv("PATH", str(tmp_path / "path"))
    (tmp_path / folder).mkdir(parents=True)
    assert glslang.find() is None
    (program := tmp_path / folder / "glslang.exe").touch(0o755)
    assert Path(glslang.find()) == program


EVERYWHERE = """
    import json, os, pathlib, tempfile
    import vkt
    from vkt._compiler import glslang

    home = pathlib.Path(os.environ["FOLDER"])
    os.chdir(home)
    places = vkt.__file__, glslang.SHADERS, glslang.compiler().path, tempfile.gettempdir()
    assert all(home in pathlib.Path(place).parents for place in places), ascii(places)
    x = vkt.arange(4, dtype="f4")
    vkt.Kernel(home / f"{home.name}.comp")(x, threads=4)
    for suffix in ".npz", ".safetensors":
        vkt.save(home.name + suffix, {home.name: x})
        x = vkt.load(home / (home.name + suffix))[home.name]
    vkt.save(home.name + ".npy", x)
    print(glslang.compiler().kind, vkt.load(home.name + ".npy").tolist())
    print(vkt.device().stats().shaders_compiled)
    try:
        vkt.Kernel(home / f"{home.name}.comp", defines={"GAIN": "absent"})
    except vkt.CompileError as error:
        print(json.dumps(str(error).partition(": 'absent'")[0]))
"""


@pytest.mark.parametrize("route", ["library", "program"])
def test_every_path_may_have_spaces_and_any_letters(tmp_path, route):
    home = tmp_path.resolve() / NAME
    shutil.copytree(PACKAGE, home / "vkt", ignore=shutil.ignore_patterns("_shaders"))
    shutil.copytree(glslang.SHADERS, home / "vkt" / "_shaders")
    (home / "temp").mkdir()
    env = without_glslang(home) | dict.fromkeys(["TMPDIR", "TEMP", "TMP"], home / "temp")
    if route == "program":
        place = shutil.copy if WINDOWS else os.symlink  # a copy may lose its libraries
        place(glslang.find(), home / Path(glslang.find()).name)
        env["PATH"] = os.pathsep.join([str(home), os.environ["PATH"]])
    elif library := slangpy.find():
        (home / "slangpy").mkdir()
        (home / "slangpy" / "__init__.py").touch()
        (home / "slangpy-{}.{}.dist-info".format(*slangpy.OLDEST)).mkdir()
        shutil.copy(library.path, home / "slangpy")
    else:
        pytest.skip("needs the extra [slang]")
    include = home / NAME / f"{NAME}.glsl"
    include.parent.mkdir()
    include.write_text(
        "#ifndef GAIN\n#define GAIN 2\n#endif\nfloat gain() { return GAIN; }", newline="\r\n"
    )
    (home / f"{NAME}.comp").write_text(
        f'#include "{NAME}\\{NAME}.glsl"\n'
        "layout(local_size_x = 4) in;\nlayout(binding = 0) buffer X { float x[]; };\n"
        "void main() { x[gl_GlobalInvocationID.x] *= gain(); }\n",
        "utf-8-sig",
        newline="\r\n",
    )
    source = "import sys; del sys.path[0]\n" + textwrap.dedent(EVERYWHERE)  # the checkout
    cold, warm = (run_python(source, env | {"FOLDER": home}).splitlines() for _ in range(2))
    assert cold[0] == warm[0] == f"{route} [0.0, 2.0, 4.0, 6.0]"
    assert (cold[1], warm[1]) == ("2", "0")
    file, _, line = json.loads(cold[2]).rpartition(":")
    assert (Path(file.replace("\\", "/")), line) == (include, "4")
    assert not list((home / "temp").iterdir())


def test_a_shader_prints_what_the_code_page_lacks_as_escapes():
    source = r"""
        import vkt
        shader = 'layout(local_size_x = 1) in; void main() { printf("\u03c0 > %d", 3); }'
        vkt.Kernel(shader)(groups=1)
        vkt.device().synchronize()
    """
    assert run_python(source, {"PYTHONIOENCODING": "cp1252"}) == r"\u03c0 > 3"


def test_the_command_prints_what_the_code_page_lacks_as_escapes(tmp_path):
    (path := tmp_path / "π.comp").write_text("layout(local_size_x = 1) in; void main() {}")
    result = run(sys.executable, "-m", "vkt", "compile", path, env={"PYTHONIOENCODING": "cp1252"})
    assert (result.returncode, result.stderr) == (0, "")
    assert r"\u03c0.comp" in result.stdout


def test_each_of_c_s_integers_is_the_dtype_of_its_width():
    for code in "iIlLqQpP":
        array = np.arange(3).astype(code)
        for t in (
            vkt.asarray(array),
            vkt.arange(3, dtype=code),
            vkt.arange(3).astype(array.dtype.type),
        ):
            assert t.dtype is getattr(vkt, array.dtype.name)
            assert_same(t[array] + array[1], array + array[1])


def test_python_s_integers_are_int64_though_numpy_1_makes_them_c_s_long():
    x = vkt.asarray([1, 2])
    results = [x, vkt.asarray(1), vkt.asarray(range(2)), vkt.asarray([[True], [2]]), vkt.full(2, 7)]
    results += vkt.arange(2), vkt.zeros(2, dtype=int), x.astype("i1").astype(int)
    results += (
        vkt.add(x.astype("i1"), [1, 2]),
        x.astype("i1").sum(),
        (x > 1) + 1,
        vkt.where(x > 1, 1, 2),
    )
    results += vkt.asarray([x[0].astype("i1"), 1]), np.add(x.astype("i1"), [1, 2])
    assert [t.dtype for t in results] == [vkt.int64] * len(results)
    assert vkt.asarray([np.int32(1)]).dtype == vkt.asarray([np.ones(1, "i4")]).dtype == vkt.int32
    assert vkt.asarray([np.int32(1), 1]).dtype == vkt.int64

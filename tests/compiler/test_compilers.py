"""The two routes to glslang, slangpy's library and the program, and how one is chosen."""

import os
import re
import shutil
import signal
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from helpers import run_python, without_glslang

import vkt
from vkt._compiler import glslang, slangpy
from vkt._compiler.reflection import reflect
from vkt._compiler.shaders import load

with_slangpy = pytest.mark.skipif(not find_spec("slangpy"), reason="needs the extra [slang]")

CHOICE = """
    import vkt
    from vkt._compiler import glslang
    try:
        assert (vkt.asarray([1]) + 1).item() == 2
        print(glslang.compiler().kind, vkt.device().stats().shaders_compiled)
    except vkt.CompileError as error:
        print(ascii(error))
"""


@pytest.fixture
def by_both(monkeypatch, tmp_path):
    """Gives what a function returns with the library, and with the program."""

    def results(function):
        monkeypatch.setenv("VKT_CACHE_DIR", str(tmp_path / "cache"))
        for kind, path in ("library", slangpy.find().path), ("program", glslang.find()):
            monkeypatch.setattr(glslang, "_compiled", {})
            monkeypatch.setenv("VKT_GLSLANG", path)
            assert glslang.compiler().kind == kind
            yield function()

    return results


def fake_slangpy(folder, release, library=None):
    """Variables under which slangpy is this release, with this file or else one of text."""
    env = without_glslang(folder)
    (folder / "slangpy").mkdir()
    (folder / "slangpy" / "__init__.py").write_text("raise SystemExit('slangpy was imported')")
    (folder / f"slangpy-{release}.dist-info").mkdir()
    if library:
        shutil.copy(library, folder / "slangpy")
    else:
        (folder / "slangpy" / "libslang-glslang.so").write_text("no library")
    return env


@with_slangpy
@pytest.mark.parametrize(
    ("main", "include", "expected"),
    [
        ("void main() {\n  x = 1;\n}", "", "main ü.comp:3: 'x' : undeclared identifier"),
        ("void main() {}", "\n\nfloat f() { return y; }", "part ü.glsl:3: 'y' : undeclared"),
        ("void main() {\n  int x;\n", "", "main ü.comp:3: syntax error, unexpected end of file"),
        ("void main() {}", "\n#error not yet", "part ü.glsl:2: '#error' : not yet"),
        ('#include "absent.glsl"\nvoid main() {}', "", "main ü.comp:2:"),
        ("void f();\nvoid main() { f(); }", "", "No function definition"),
        ("", "", "Missing entry point"),
    ],
)
def test_both_routes_give_the_same_error(by_both, tmp_path, main, include, expected):
    (tmp_path / "part ü.glsl").write_text(include, "utf-8")
    (path := tmp_path / "main ü.comp").write_text('#include "part ü.glsl"\n' + main, "utf-8")

    def error():
        with pytest.raises(vkt.CompileError) as caught:
            load(path)
        return str(caught.value)

    library, program = by_both(error)
    assert library == program
    assert expected in library


@with_slangpy
@pytest.mark.parametrize(
    "layout", ["local_size_x = 8, local_size_y = 4", "local_size_x = 1 << 20, local_size_z = 128"]
)
def test_both_routes_give_the_same_interface_and_share_no_cache_entry(by_both, layout):
    body = "layout(binding = 3) buffer B { float x[]; }; void main() { x[0]++; }"

    def compiled():
        shader = load(f"layout({layout}) in; {body}")
        found = reflect(shader.spirv)
        return shader.compiled, found.local_size, found.capabilities, len(found.bindings)

    library, program = by_both(compiled)
    assert library == program
    assert library[0]


@with_slangpy
def test_the_library_serves_alone_and_slangpy_is_never_imported(tmp_path):
    env = fake_slangpy(tmp_path, "0.43.1", slangpy.find().path)
    assert [run_python(CHOICE, env) for _ in range(2)] == ["library 1", "library 0"]


@pytest.mark.parametrize(
    ("release", "problem"),
    [("0.40.1", "not tested with slangpy 0.40.1"), ("0.44.0", "0.44.0"), ("0.43.1", "not work")],
)
def test_a_library_that_is_untested_or_broken_gives_way_to_the_program(tmp_path, release, problem):
    env = fake_slangpy(tmp_path, release)
    output = run_python(CHOICE, env)
    assert problem in output
    assert 'pip install "slangpy>=0.41,<0.44"' in output
    assert run_python(CHOICE, env | {"PATH": Path(glslang.find()).parent}) == "program 1"


@pytest.mark.parametrize("variable", ["VULKAN_SDK", "HOMEBREW_PREFIX"])
def test_the_program_is_found_off_the_path(tmp_path, variable):
    env = without_glslang(tmp_path) | {variable: Path(glslang.find()).parents[1]}
    assert run_python(CHOICE, env) == "program 1"


def test_a_named_compiler_is_the_only_one_tried(tmp_path):
    (tmp_path / "text.so").write_text("no library")
    for name, problem in ("absent", "no program and no library"), ("text.so", "cannot be used"):
        env = {"VKT_GLSLANG": tmp_path / name, "VKT_CACHE_DIR": tmp_path}
        assert problem in run_python(CHOICE, env)


def test_the_extra_pins_the_releases_that_are_loaded():
    project = (Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8")
    (pinned,) = re.findall(r'"slangpy>=(\d+)\.(\d+),<(\d+)\.(\d+)', project)
    assert tuple(map(int, pinned)) == slangpy.OLDEST + slangpy.TOO_NEW


@with_slangpy
def test_ctrl_c_while_the_library_runs_is_not_lost():
    def interrupt(frame, event, _):
        if event == "call" and frame.f_code.co_name == "<lambda>":
            sys.setprofile(None)
            signal.raise_signal(signal.SIGINT)

    library, source = slangpy.find(), "#version 450\nvoid main() {}"
    library.compile(source, "1.2", lines=False)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    sys.setprofile(interrupt)
    try:
        with pytest.raises(KeyboardInterrupt):
            library.compile(source, "1.2", lines=False)
    finally:
        sys.setprofile(None)
        signal.signal(signal.SIGINT, before)
    assert reflect(library.compile(source, "1.2", lines=False)).local_size == (1, 1, 1)


@with_slangpy
@pytest.mark.skipif(not hasattr(os, "fork"), reason="Windows cannot fork")
def test_a_child_that_is_forked_during_a_compile_can_compile():
    source = """
        import os, signal, threading, time, warnings
        from vkt._compiler import slangpy
        warnings.simplefilter("ignore", DeprecationWarning)
        def compile_(*versions):  # for each new one, glslang sets itself up under a lock
            for version in versions:
                slangpy.find().compile(f"#version {version}\\nvoid main() {{}}", "1.2", lines=False)
        compile_(450)
        threading.Thread(target=compile_, args=(430, 440, 460)).start()
        time.sleep(0.03)
        if not os.fork():
            signal.alarm(60)
            compile_(450)
            os._exit(0)
        print(os.wait()[1])
    """
    assert run_python(source) == "0"

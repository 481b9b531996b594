"""Users' GLSL: includes, defines, the forms that files come in, errors and the cache."""

import codecs
import os
import re

import numpy as np
import pytest
from helpers import WINDOWS, run_python

import vkt
from vkt._compiler import glslang
from vkt._compiler.reflection import reflect
from vkt._compiler.shaders import load
from vkt._compiler.sources import decode

MAIN = """#version 450
// größe
#include "lib/size.glsl" /* 表
示 */
layout(local_size_x = SIZE) in;
void main() {}
"""
INCLUDE = "// 表\n#define SIZE \\\n    7\n"


def size_of(shader, **options):
    return reflect(load(shader, **options).spirv).local_size[0]


def sized(expression, *lines):
    return "\n".join([*lines, f"layout(local_size_x = {expression}) in;", "void main() {}"])


def write(folder, files):
    """Return the first file's path."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / next(iter(files))


def failure(shader, **options):
    with pytest.raises(vkt.CompileError) as caught:
        load(shader, **options)
    return caught.value


SAVED = {
    "clean": str.encode,
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "utf-16-unmarked": lambda text: text.encode("utf-16-le"),
    "utf-16-be-unmarked": lambda text: text.encode("utf-16-be"),
    "utf-32": lambda text: text.encode("utf-32"),
    "utf-32-unmarked": lambda text: text.encode("utf-32-le"),
    "bom-then-cp1252": lambda text: codecs.BOM_UTF8 + text.encode("cp1252", "replace"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "cp1252": lambda text: text.encode("cp1252", "replace"),
    "shift-jis": lambda text: text.encode("shift_jis", "replace"),  # 表 ends in a backslash
    "no-last-newline": lambda text: text.rstrip().encode(),
    "no-break-spaces": lambda text: text.replace(" ", "\xa0").encode(),
    "header": lambda text: f"/* © someone\n */\n\n{text}".encode(),
}


@pytest.mark.parametrize("form", SAVED)
def test_files_compile_however_they_were_saved(tmp_path, form):
    files = {"my shäder.comp": SAVED[form](MAIN), "lib/size.glsl": SAVED[form](INCLUDE)}
    quoted = "%x%" if WINDOWS else '"x"'  # its names hold no double quotes
    assert size_of(write(tmp_path / f"-l'été {quoted} $(y)", files)) == 7


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("utf-8", "╔════╗ ∑ xᵢ² ≤ ε 表"),
        ("utf-16-le", "размер буфера"),
        ("cp1252", "não há função"),
        ("cp1252", "90°"),
        ("cp1252", "µs"),
        ("cp1252", "Höhe"),
        ("latin-1", "Größe für die Glättung"),
    ],
)
def test_strings_and_the_names_of_includes_keep_their_letters(tmp_path, encoding, words):
    main = f'#include "{words}"\nvoid main() {{ printf("{words}"); }}\n'
    shader = load(write(tmp_path, {"main.comp": main.encode(encoding), words: ""}))
    assert words.encode() in shader.spirv


@pytest.mark.parametrize(
    ("encoding", "comment"),
    [
        ("cp932", "ぼかしの半径、バッファの大きさ。表示する能"),
        ("gbk", "缓冲区的大小和模糊半径"),
        ("big5", "緩衝區的大小"),
        ("cp949", "버퍼의 크기와 반지름"),
        ("cp1251", "размер буфера для размытия"),
        ("cp1252", "coding: cp037 é"),
    ],
)
@pytest.mark.parametrize("padding", ["", " "])  # an even length could be UTF-16
def test_a_file_that_is_mostly_a_comment_opens(tmp_path, encoding, comment, padding):
    header = f"// {padding}{comment}\n#define N 7\n".encode(encoding)
    assert size_of(write(tmp_path, {"main.comp": sized("N", '#include "n"'), "n": header})) == 7


def test_utf_8_wins_where_a_code_page_reads_as_well(tmp_path):
    text = '//é\nvoid g(){debugPrintfEXT("é=é");}'
    assert decode(text.encode(), tmp_path) == text


def test_a_binary_file_is_named_as_such(tmp_path):
    picture = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + np.random.default_rng(0).bytes(2000)
    files = {"a.comp": sized(1, '#include "b.spv"'), "b.spv": load(sized(1)).spirv}
    assert "b.spv is a binary file, not GLSL" in str(failure(write(tmp_path, files)))
    assert "c.png is a binary file, not GLSL" in str(failure(write(tmp_path, {"c.png": picture})))


def test_only_a_file_of_the_user_s_imports_the_detector_of_encodings(tmp_path):
    source = f"""
        import pathlib, sys, vkt
        vkt.Kernel("#include <vkt.glsl>\\nvoid main() {{}}")
        print("charset_normalizer" in sys.modules)
        vkt.Kernel(pathlib.Path({str(write(tmp_path, {"a.comp": sized(1)}))!r}))
        print("charset_normalizer" in sys.modules)
    """
    assert run_python(source).split() == ["False", "True"]


def test_includes_are_found_beside_the_includer_then_the_main_file_then_in_vkt(tmp_path):
    main = sized("A + B + C", "#extension GL_GOOGLE_include_directive : require", '#include "é/a"')
    files = {
        "main.comp": main,
        "é/a": '#include "b"\n#include "c"\n#define A 1',
        "é/b": "#define B 2",
        "b": "#error the wrong one",
        "c": '#define C 4\n#include "int64.glsl"',
    }
    shader = load(write(tmp_path, files))
    assert reflect(shader.spirv).local_size[0] == 7
    watched = {tmp_path / "é/b", tmp_path / "é/c", glslang.SHADERS / "include/int64.glsl"}
    assert watched < set(shader.files)
    assert size_of(shader.listing) == 7


def test_text_includes_from_the_working_directory(tmp_path, monkeypatch):
    write(tmp_path, {"lib/size.glsl": INCLUDE})
    monkeypatch.chdir(tmp_path)
    assert size_of(MAIN) == 7
    assert size_of(MAIN.replace("lib/", "lib\\")) == 7


def test_an_include_that_is_not_reached_may_be_missing():
    lines = '// #include "a"', "#ifdef NO", '#include "b"', "#endif", '/*\n#include "c"\n*/'
    assert size_of(sized(3, *lines)) == 3


def test_a_missing_include_is_named_and_watched(tmp_path):
    error = failure(write(tmp_path, {"main.comp": MAIN}))
    assert str(error).startswith(f'{tmp_path / "main.comp"}:3: cannot find "lib/size.glsl" in')
    assert tmp_path / "lib/size.glsl" in error._files


def test_a_cycle_is_shown(tmp_path):
    files = {"m": sized(1, '#include "a"'), "a": '#include "b"', "b": '\n#include "./a"'}
    message = str(failure(write(tmp_path, files))).replace(f"{tmp_path}{os.sep}", "")
    assert "cycle: a -> b -> a" in message


@pytest.mark.parametrize("guard", ["#ifndef {0}\n#define {0}\n{1}\n#endif", "#pragma once\n{1}"])
def test_guarded_files_may_include_each_other(tmp_path, guard):
    files = {
        "m": sized("a + b", '#include "a"', '#include "b"'),
        "a": guard.format("A", '#include "b"\nconst int a = 1;'),
        "b": guard.format("B", '#include "a"\nconst int b = 2;'),
    }
    shader = load(write(tmp_path, files))
    assert reflect(shader.spirv).local_size[0] == size_of(shader.listing) == 3


def test_an_error_has_the_file_the_line_and_its_text(tmp_path):
    include = "/* ü\r\n*/\r\nfloat f() { return nothing; } // é\r\n"
    path = write(tmp_path, {"main.comp": MAIN, "lib/size.glsl": include})
    error = failure(path, defines={"N": 1})
    assert str(error) == (
        f"{tmp_path / 'lib/size.glsl'}:3: 'nothing' : undeclared identifier\n"
        "    3 | float f() { return nothing; } // é"
    )
    assert {path, tmp_path / "lib/size.glsl"} <= set(error._files)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\n#version 450\n#include <v>\nvoid main() { x = P + V; }", "<string>:4: 'x'"),
        ("void main() {\n    int x;\n", "<string>:2: syntax error, unexpected end of file"),
        ("#version 450\n", "Missing entry point"),
        ("#if 0\n#include <v>\n#elif 1 junk\n#endif", "<string>:3: '#if'"),
        ("#if 0\n#include <v>\n#else junk\n#endif", "<string>:3: '#else'"),
        ("#line 100\n#include <v>\nvoid main() { x; }", "<string>:101: 'x'"),
        ("\n#include 5\n", "<string>:2: '#include'"),
        ("\n#include <v> junk\n", "<string>:2: '#error' : extra content"),
        ("#extension GL_X_new : enable\nnovelty<1> x;", "does not know the extension GL_X_new"),
        ("blur.comp", "pass pathlib.Path('blur.comp')"),
    ],
)
def test_errors_in_text_count_the_users_lines(text, expected):
    error = failure(text, defines={"P": 1}, includes={"v": "\n\nconst int V = 1;"})
    assert expected in str(error)


def test_defines_become_literals_of_the_right_type():
    defines = {
        "ON": True,
        "OFF": np.False_,
        "MINUS": -3,
        "LEAST": -(2**31),
        "BIG": 2**32 - 1,
        "WHOLE": 1.0,
        "TINY": np.float32(1e-9),
        "HUGE": -np.inf,
        "TYPE": "uint",
        "TWICE(x)": "(2 * (x))",
        "PRESENT": None,
        "ODD": "`$(exit)` ; 'x'",
    }
    source = """
        #if ON && !OFF && defined(PRESENT)
        layout(constant_id = 0) const bool on = ON;
        #endif
        layout(constant_id = 1) const int minus = TWICE(1-MINUS);
        layout(constant_id = 2) const int least = LEAST;
        layout(constant_id = 3) const TYPE big = BIG / 2;
        layout(constant_id = 4) const float part = WHOLE / 2;
        layout(constant_id = 5) const float tiny = TINY;
        void main() { float x = HUGE; }
    """
    found = [constant.default for constant in reflect(load(source, defines=defines).spirv).spec]
    assert found == [True, 8, -(2**31), 2**31 - 1, 0.5, float(np.float32(1e-9))]


@pytest.mark.parametrize(
    ("defines", "error"),
    [
        *(({name: 1}, ValueError) for name in ("", "a b", "-o", "1a", "é", "A\n", "GL_X", 3)),
        *(({"A": value}, ValueError) for value in ("1\n#error", "1\r", "1 \\", "/* x", 2**64)),
        ({"A": [1]}, TypeError),
        (["A"], TypeError),
    ],
)
def test_bad_defines_are_refused(defines, error):
    with pytest.raises(error, match="defines"):
        load(sized(1), defines=defines)


def test_other_bad_arguments(tmp_path):
    with pytest.raises(FileNotFoundError):
        load(tmp_path / "none.comp")
    with pytest.raises(TypeError, match="not a int"):
        load(3)
    with pytest.raises(ValueError, match="takes no defines"):
        load(load(sized(3)).spirv, defines={"A": 1})
    assert "not SPIR-V" in str(failure(sized(3).encode()))


def test_the_cache_is_warm_in_another_process_and_never_stale(tmp_path):
    path = write(tmp_path, {"main.comp": MAIN, "lib/size.glsl": INCLUDE})
    script = f"""
        from pathlib import Path
        from vkt._compiler.reflection import reflect
        from vkt._compiler.shaders import load
        path = Path({str(path)!r})
        for size in 7, 8, 7:
            (path.parent / "lib/size.glsl").write_text(f"#define SIZE {{size}}")
            shader = load(path)
            print(reflect(shader.spirv).local_size[0], shader.compiled, end=" ")
    """
    env = {"VKT_CACHE_DIR": tmp_path / "cache"}
    assert run_python(script, env) == "7 True 8 True 7 False"
    assert run_python(script, env) == "7 False 8 False 7 False"


def test_a_later_load_can_keep_the_files_as_they_were(tmp_path):
    path = write(tmp_path, {"main.comp": MAIN, "lib/size.glsl": "#include <v>"})
    first = load(path, includes={"v": "#define SIZE 3"})
    path.unlink()
    write(tmp_path, {"lib/size.glsl": "broken"})
    assert size_of(path, includes={"v": "#define SIZE 7"}, earlier=first) == 7


def test_the_cache_in_memory_is_bounded(monkeypatch):
    monkeypatch.setattr(glslang, "_compiled", {})
    monkeypatch.setattr(glslang, "_MAX_REMEMBERED", 1)
    assert [size_of(sized(n)) for n in (3, 7, 3)] == [3, 7, 3]
    assert len(glslang._compiled) == 1


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ('"%d", 1.5', "value 1 has the type float, which %d cannot show; use %f"),
        ('"%d %f", 1, vec3(1)', "value 2 has the type vec3, which %f cannot show; use %v3f"),
        ('"%d %d%%", 1', "takes 2 values, but the call has 1"),
        ('"done", 1', "takes 0 values, but the call has 1"),
        ('"%s", "x"', "no format '%s'"),
        ('"%f", mat2(1)', "pass scalars and vectors"),
    ],
)
def test_printf_is_checked_when_it_is_compiled(call, expected):
    message = str(failure(f"void main() {{\n    printf({call});\n}}"))
    assert re.fullmatch(rf"<string>:2: .*{re.escape(expected)}.*\n    2 \| +printf.*", message)


def test_a_shader_may_have_a_printf_of_its_own():
    assert not reflect(load('#define printf(x)\nvoid main() { printf("a"); }').spirv).prints


def test_a_file_of_spirv_is_known_by_its_content(tmp_path):
    path = write(tmp_path, {"shader.bin": load(sized(3)).spirv})
    assert size_of(path) == 3
    path.write_bytes(path.read_bytes()[:-6])
    error = failure(path)
    assert str(error).startswith(f"{path}: the SPIR-V is truncated")
    assert error._files == (path,)


def test_the_device_and_not_the_compiler_limits_the_local_size():
    wide = vkt.Kernel("layout(local_size_x = 65536, local_size_z = 128) in; void main() {}")
    with pytest.raises(vkt.LimitError, match="local_size_x is 65,536, past the max_workgroup_size"):
        wide(groups=1)
    with pytest.raises(vkt.CompileError, match="<string>:2: 'y' : undeclared"):
        vkt.Kernel("layout(local_size_z = 128) in;\nvoid main() { y; }")

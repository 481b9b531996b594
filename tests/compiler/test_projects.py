"""What real projects need: folders of includes, computed includes, entry points, Godot's files."""

import re

import pytest
from spirv_tools import assembled, assert_valid
from test_compiling import failure, size_of, sized, write

import vkt
from vkt._compiler.opcodes import Op
from vkt._compiler.reflection import reflect
from vkt._compiler.shaders import load
from vkt._compiler.spirv import Module


def test_include_dirs_are_searched_in_a_c_compiler_s_order(tmp_path):
    files = {
        "src/main.comp": sized("A + B + C", '#include "a"', "#include <b>", "#include <vkt.glsl>"),
        "src/a": "#define A 1",
        "src/b": "#error beside the file, for <b>",
        "src/c": "#error beside the main file, before a folder",
        "one/a": "#error in a folder, before the one beside the file",
        "one/b": '#define B 2\n#include "c"',
        "one/int64.glsl": "#error in place of vkt's own",
        "two/b": "#error in the second folder",
        "two/c": "#define C 4",
    }
    folders = [tmp_path / "one", tmp_path / "two"]
    shader = load(write(tmp_path, files), include_dirs=folders)
    assert reflect(shader.spirv).local_size[0] == 7


def test_a_new_file_in_an_earlier_folder_reloads(tmp_path):
    main = "#include <n>\nlayout(binding = 0) buffer Y { int y; }; void main() { y = N; }"
    path = write(tmp_path, {"main.comp": main, "one/other": "", "two/n": "#define N 2"})
    kernel = vkt.Kernel(path, include_dirs=[tmp_path / "one", tmp_path / "two"], reload=True)
    write(tmp_path, {"one/n": "#define N 1"})
    kernel(y := vkt.zeros(1, dtype=vkt.int32), groups=1)
    assert y.item() == 1


def test_folders_are_named_in_errors(tmp_path):
    assert str(tmp_path) in str(failure(sized(1, "#include <x>"), include_dirs=[tmp_path]))
    with pytest.raises(FileNotFoundError, match=r"include_dirs has .*absent, which does not"):
        vkt.Kernel(sized(1), include_dirs=[tmp_path / "absent"])
    with pytest.raises(NotADirectoryError, match="not a folder"):
        vkt.Kernel(sized(1), include_dirs=write(tmp_path, {"file": ""}))


def test_an_include_may_have_the_wrong_case(tmp_path):
    files = {"m": sized("N", '#include "LIB/Size.h"'), "lib/size.h": "#define N 3"}
    assert size_of(write(tmp_path, files)) == 3


@pytest.mark.parametrize(("defines", "size"), [({}, 3), ({"BIG": 1}, 7), ({"PART": "<c>"}, 5)])
def test_a_macro_may_name_an_include(tmp_path, defines, size):
    files = {
        "m": sized("N", '#include "config"', "#include CHOSEN // comment"),
        "config": '#ifdef BIG\n#define PART "b"\n#elif !defined(PART)\n#define PART "a"\n#endif\n'
        "#define CHOSEN PART",
        **{name: f"#define N {n}" for name, n in zip("abc", (3, 7, 5), strict=True)},
    }
    shader = load(write(tmp_path, files), defines=defines)
    assert reflect(shader.spirv).local_size[0] == size_of(shader.listing) == size


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\n#include PART\n", "<string>:2: PART is not defined as the name of a file"),
        ('#define PART "absent"\n#include PART\n', '<string>:2: cannot find "absent"'),
        ("#define PART <v>\n#include PART\nvoid main() { x; }", "<string>:3: 'x'"),
        ("#[vertex]\n#version 450\n#[fragment]\n", "#[vertex], #[fragment] but no #[compute]"),
        ("#[compute]\n#version 450\n#VERSION_DEFINES\nvoid main() { x; }", "<string>:4: 'x'"),
        ("[numthreads(1, 1, 1)] void main() {}", 'pass language="hlsl"'),
        ("void blur() {}\nvoid sharpen(void) {}", "no void main(), only blur, sharpen; choose"),
    ],
)
def test_errors_name_the_cause(text, expected):
    assert expected in str(failure(text, includes={"v": "\n\n\n"}))


def test_godot_s_files_compile_as_they_are():
    head = '#[versions]\nwide = "#define N 9";\n#[compute] // a\n\n#version 450\n\n#VERSION_DEFINES'
    assert size_of(sized("N", head), defines={"N": 3}) == 3


@pytest.mark.parametrize("version", ["310 es", "320 es", "460 core"])
def test_other_versions_take_includes_and_defines(version):
    text = sized("SAME(V)", f"#version {version}", "#include <v>")
    assert size_of(text, defines={"SAME(x)": "x"}, includes={"v": "#define V 3"}) == 3


def test_any_function_of_glsl_may_be_the_entry():
    source = """
        layout(binding = 0) buffer Y { int y; };
        void main() { y = 1; }
        void other() { main(); barrier(); y += 10; }
    """
    vkt.Kernel(source, entry="other")(y := vkt.zeros(1, dtype=vkt.int32), groups=1)
    assert y.item() == 11
    assert "no void third(), only main, other" in str(failure(source, entry="third"))
    with pytest.raises(ValueError, match="name of a function"):
        load(source, entry="main(); other")


SEVERAL = """
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %fill "fill" %ints
    OpEntryPoint GLCompute %scale "scale" %floats %push
    OpEntryPoint Fragment %paint "fill"
    OpExecutionMode %fill LocalSize 2 1 1
    OpExecutionMode %scale LocalSize 1 3 1
    OpExecutionMode %paint OriginUpperLeft
    OpName %scale "scale"
    OpName %product "product"
    OpName %start "start"
    OpDecorate %product NoContraction
    OpDecorate %Int Block
    OpDecorate %Float Block
    OpMemberDecorate %Int 0 Offset 0
    OpMemberDecorate %Float 0 Offset 0
    OpDecorate %ints DescriptorSet 0
    OpDecorate %ints Binding 0
    OpDecorate %floats DescriptorSet 0
    OpDecorate %floats Binding 0
    %void = OpTypeVoid
    %signature = OpTypeFunction %void
    %int = OpTypeInt 32 1
    %float = OpTypeFloat 32
    %Int = OpTypeStruct %int
    %Float = OpTypeStruct %float
    %to_Int = OpTypePointer StorageBuffer %Int
    %to_Float = OpTypePointer StorageBuffer %Float
    %to_Push = OpTypePointer PushConstant %Float
    %seven = OpConstant %int 7
    %filled = OpConstantComposite %Int %seven
    %ints = OpVariable %to_Int StorageBuffer
    %floats = OpVariable %to_Float StorageBuffer
    %push = OpVariable %to_Push PushConstant
    %fill = OpFunction %void None %signature
    %1 = OpLabel
    OpStore %ints %filled
    OpReturn
    OpFunctionEnd
    %scale = OpFunction %void None %signature
    %start = OpLabel
    %given = OpLoad %Float %push
    %factor = OpCompositeExtract %float %given 0
    %product = OpFMul %float %factor %factor
    %result = OpCompositeConstruct %Float %product
    OpStore %floats %result
    OpReturn
    OpFunctionEnd
    %paint = OpFunction %void None %signature
    %2 = OpLabel
    OpKill
    OpFunctionEnd
"""


def test_a_module_is_cut_down_to_the_chosen_entry_point():
    spirv = assembled(SEVERAL)
    for entry, size in ("fill", (2, 1, 1)), ("scale", (1, 3, 1)):
        assert_valid(chosen := load(spirv, entry=entry).spirv)
        assert (reflect(chosen).entry, reflect(chosen).local_size) == (entry, size)
        assert [len(Module(chosen).all(op)) for op in (Op.EntryPoint, Op.Function)] == [1, 1]
    vkt.Kernel(spirv, entry="fill")(ints := vkt.zeros(1, dtype=vkt.int32), groups=1)
    vkt.Kernel(spirv, entry="scale")(floats := vkt.zeros(1), groups=1, push=[3])
    assert (ints.item(), floats.item()) == (7, 9)
    for wrong in "main", "paint":
        assert f"no entry point {wrong!r}, only fill, scale" in str(failure(spirv, entry=wrong))


def test_main_stands_for_the_only_compute_entry_point():
    spirv = assembled(re.sub(r"Op(EntryPoint GLCompute|ExecutionMode) %scale.*", "", SEVERAL))
    assert reflect(load(spirv).spirv).entry == "fill"
    assert "only main" in str(failure(load(sized(1)).spirv, entry="other"))

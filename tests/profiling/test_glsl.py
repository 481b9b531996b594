"""`vkt.glsl`: the shaders of a call, each of which compiles as it stands."""

import re
import threading

import pytest
from helpers import run

import vkt
from vkt._compiler import glslang
from vkt._compiler.opcodes import Op
from vkt._compiler.spirv import Module
from vkt._kernels.launch import plan


def shaders(text):
    parts = re.split(r"^// ==== (.*) ====\n", text, flags=re.MULTILINE)
    assert parts[0] == ""
    return list(zip(parts[1::2], parts[2::2], strict=True))


def assert_compiles_alone(text, folder):
    assert not re.search(r"^\s*#\s*include", text, re.MULTILINE)
    file, output = folder / "alone.comp", folder / "alone.spv"
    file.write_text(text, "utf-8")
    result = run(glslang.find(), "--target-env", "vulkan1.2", file, "-o", output)
    assert result.returncode == 0, result.stdout


@pytest.mark.parametrize(
    ("name", "function"),
    [
        ("add", lambda x: x + 1),
        ("exp", lambda x: vkt.exp(x.view(vkt.complex64))),
        ("sum", vkt.sum),
        ("sort", vkt.sort),
    ],
)
def test_a_built_in_shader_compiles_as_it_stands(name, function, tmp_path):
    text = vkt.glsl(function, vkt.ones((6, 8)))
    assert [found for found, _ in shaders(text)] == [name]
    assert_compiles_alone(text, tmp_path)


def test_the_call_runs_once_and_each_shader_comes_once():
    x = vkt.ones(8)

    def work(x, *, function):
        for _ in range(3):
            x += function
        vkt.sum(x)

    assert [name for name, _ in shaders(vkt.glsl(work, x, function=2))] == ["add", "sum"]
    assert x.tolist() == [7] * 8


def test_transfers_and_other_threads_give_no_shader():
    x = vkt.ones(8)
    other = threading.Thread(target=vkt.add, args=(x, 1))
    assert vkt.glsl(lambda: (x.copy(), other.start(), other.join())) == ""


def test_errors_pass_through():
    with pytest.raises(ValueError, match="broadcast"):
        vkt.glsl(vkt.add, vkt.ones(2), vkt.ones(3))
    with pytest.raises(TypeError, match=r"not glsl\(f\(x\)\)"):
        vkt.glsl(vkt.ones(2))
    assert plan.watchers == []


def test_a_users_kernel_comes_with_its_defines_and_its_own_includes(tmp_path):
    (tmp_path / "cast.glsl").write_text("float scaled(float x) { return x * GAIN; } // mine\n")
    file = tmp_path / "scale.comp"
    file.write_text(
        '#version 450\n#include "cast.glsl"\nlayout(binding = 0) buffer B { float x[]; };\n'
        "void main() { x[0] = scaled(x[0]); }\n"
    )
    x = vkt.ones(1)
    text = vkt.glsl(vkt.Kernel(file, defines={"GAIN": 3.0}), x, threads=1)
    assert ([name for name, _ in shaders(text)], "// mine" in text) == (["scale"], True)
    assert_compiles_alone(text, tmp_path)
    binary = vkt.Kernel(tmp_path / "alone.spv")
    ((name, comment),) = shaders(vkt.glsl(binary, x, threads=1))
    assert (name, "SPIR-V" in comment, x.item()) == ("alone", True, 9)


@pytest.mark.parametrize(
    "function",
    [
        vkt.sum,
        vkt.sort,
        lambda x: x @ x,
        lambda x: x + x.T,
        lambda x: vkt.cumulative_sum(x, axis=1),
    ],
)
def test_no_array_s_length_comes_from_the_workgroup_size(tuned, function):
    """MoltenVK before 1.4.0 does not specialize what is extracted from a composite."""
    for _, text in shaders(vkt.glsl(function, vkt.ones((128, 128), device=tuned("gpu")))):
        module, extracted = Module(glslang.compile_glsl(text)[0]), set()
        for _, result, op, *operands in module.all(Op.SpecConstantOp):
            if op == Op.CompositeExtract or extracted.intersection(operands):
                extracted.add(result)
        lengths = {length for _, _, length in module.all(Op.TypeArray)}
        assert lengths
        assert not lengths & extracted

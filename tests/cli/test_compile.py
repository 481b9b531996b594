"""`vkt compile` takes what `Kernel` takes, and says that a shader fits only if a call would run."""

import json
from importlib.util import find_spec

import pytest
from helpers import device_with, target_text

import vkt
from vkt._custom.images.texel_formats import Format
from vkt._lab.gpus import Lab
from vkt._vulkan.statistics import EXTENSION

needs_lab = pytest.mark.skipif(bool(Lab.of_user().problem), reason=str(Lab.of_user().problem))

Y = "layout(binding = 0) buffer Y { float y[]; };"
TENSOR = "#include <vkt.glsl>\nTENSOR_OUT(0, float, y);"


def with_uniforms(count):
    numbers = range(1, count + 1)
    blocks = "".join(f"layout(binding = {n}) uniform U{n} {{ float u{n}; }};" for n in numbers)
    total = "+".join(f"u{n}" for n in numbers)
    return f"{TENSOR}{blocks} void main() {{ tensorStore(y, 0, {total}); }}"


def storing(format_, kind="image2D", at="ivec2(0)"):
    image = f"layout(binding = 0, {format_}) uniform writeonly {kind} y;"
    return f"{image} void main() {{ imageStore(y, {at}, vec4(1)); }}"


def buffers(count=1):
    return lambda: [vkt.zeros(4) for _ in range(count)]


def texture(lanes=4):
    storage = {"storage_type": "texture_2d", "texel_components": lanes}
    return lambda: [vkt.zeros((lanes, 2, 2), dtype=vkt.float16, **storage)]


# Each shader, its arguments, and a word of its refusal under `minimum`.
ANY_DEVICE = {
    "two kinds on one binding": (
        Y + "layout(binding = 0) uniform U { float u; }; void main() { y[0] = u; }",
        buffers(),
        "cannot bind",
    ),
    "a multisampled image": (storing("rgba16f", "image2DMS", "ivec2(0), 0"), texture(), "2DMS"),
    "a 1-D image": (storing("rgba16f", "image1D", "0"), texture(), "image1D"),
    "a shadow sampler": (
        "layout(binding = 0) uniform sampler2DShadow s; layout(binding = 1) buffer Y { float y; };"
        "void main() { y = textureLod(s, vec3(0), 0); }",
        lambda: [*texture()(), *buffers()()],
        "shadow",
    ),
    "a tensor of no dtype": (
        "#include <vkt.glsl>\nTENSOR_OUT(0, vec3, y); void main() {}",
        buffers(),
        "declared as vec3",
    ),
}
SHADERS = ANY_DEVICE | {
    "a buffer": (Y + "void main() { y[0] = 1; }", buffers(), None),
    "an image": (storing("rgba16f"), texture(), None),
    "a rarer format": (storing("rg16f"), texture(2), "image_extended_formats"),
    "a double": (Y + "void main() { y[0] = float(double(y[1]) / 3); }", buffers(), "float64"),
    "tensors and 11 uniforms": (with_uniforms(11), buffers(12), None),
    "tensors and 12 uniforms": (with_uniforms(12), buffers(13), "max_uniform_buffers"),
}


def written(folder, source):
    path = folder / "shader.comp"
    path.write_text(source)
    return path


def checked(command, path, *flags):
    status, text, errors = command("compile", path, "--json", *flags)
    assert errors == ""
    return status, json.loads(text)


def refusal_of(path, arguments, device):
    with device:
        try:
            vkt.Kernel(path)(*arguments(), groups=1)
        except (vkt.Error, TypeError) as error:
            return str(error)
    return None


@pytest.mark.parametrize("name", SHADERS)
def test_a_shader_fits_if_and_only_if_a_call_runs(command, tmp_path, name):
    source, arguments, word = SHADERS[name]
    path, output = written(tmp_path, source), tmp_path / "out.spv"
    refusal = refusal_of(path, arguments, device_with("minimum"))
    assert word in refusal if word else refusal is None
    targets = "--target", target_text("minimum"), "--target", "minimum"
    status, report = checked(command, path, *targets, "-o", output)
    assert (status, output.exists()) == (int(bool(word)), not word)
    for check in report["checks"]:
        assert word in "".join(check["problems"]) if word else check["problems"] == []
    # With nothing to fit it only tells, since the SPIR-V may be for another runtime.
    status, text, _ = command("compile", path, "-o", output)
    assert (status, output.exists()) == (0, True)
    assert (
        ("cannot run it on any device" in text) == (name in ANY_DEVICE) == bool(report["problems"])
    )


def test_the_spirv_of_a_shader_with_tensors_does_not_fit(command, tmp_path):
    output = tmp_path / "out.spv"
    assert command("compile", written(tmp_path, with_uniforms(11)), "-o", output)[0] == 0
    status, report = checked(command, output, "--target", target_text())
    refusal = refusal_of(output, buffers(12), vkt.device())
    assert (status, report["checks"][0]["problems"]) == (1, [refusal])


def test_a_format_that_the_device_lacks_does_not_fit(command, tmp_path, monkeypatch):
    path = written(tmp_path, storing("rgba16f"))
    arguments = texture()()
    monkeypatch.setattr(Format, "vulkan", 0)  # VK_FORMAT_UNDEFINED, which no device has
    status, report = checked(command, path, "--target", target_text())
    refusal = refusal_of(path, lambda: arguments, vkt.device())
    assert (status, report["checks"][0]["problems"]) == (1, [refusal])


SIZED = """
layout(local_size_x_id = 0) in;
layout(constant_id = 1) const int LENGTH = 4;
layout(constant_id = 2) const bool ON = false;
layout(constant_id = 3) const float GAIN = 1;
layout(binding = 0) buffer Y { float y[]; };
shared float tile[LENGTH];
void main() { tile[gl_LocalInvocationID.x] = GAIN; barrier(); if (ON) y[0] = tile[1]; }
"""


def test_constants_count_towards_the_limits(command, tmp_path):
    path = written(tmp_path, SIZED)
    given = "--spec=0=32", "--spec=LENGTH=0x2000", "--spec=ON=true", "--spec=GAIN=-1e3"
    status, report = checked(command, path, *given, "--target", "minimum")
    assert (status, report["local_size"], report["shared_bytes"]) == (1, [32, 1, 1], 32768)
    assert "max_shared_memory_size" in report["checks"][0]["problems"][0]
    assert checked(command, path, "--spec=9=1", "--no-strict-spec")[0] == 0
    for flag, expected, words in [
        ("--spec=9=1", 1, "--no-strict-spec"),
        ("--spec=WIDTH=1", 1, "LENGTH (id 1)"),
        ("--spec=LENGTH=1.5", 1, "cannot hold"),
        ("--spec=0=-1", 1, "out of range"),
        ("--spec=LENGTH", 2, "NAME=VALUE"),
        ("--subgroup-size=3", 1, "power of two"),
        ("--gpu=rtx", 2, "amd:navi21"),
        (f"--listing={path}", 1, "give --listing another name"),
    ]:
        status, text, errors = command("compile", path, flag)
        assert (status, text, words in errors) == (expected, "", True), errors


def test_includes_and_the_entry_point_are_found(command, tmp_path):
    (tmp_path / "headers").mkdir()
    (tmp_path / "headers" / "y.glsl").write_text(Y)
    path = written(tmp_path, '#include "y.glsl"\nvoid fill() { y[0] = 1; }')
    status, report = checked(command, path, "-I", tmp_path / "headers", "--entry", "fill")
    assert (status, report["entry"], report["bindings"][0]["name"]) == (0, "fill", "y")
    assert "y.glsl" in command("compile", path, "--entry", "fill")[2]


def test_the_language_can_be_named(command, tmp_path):
    source = "RWStructuredBuffer<float> y; [numthreads(8, 1, 1)] void main() { y[0] = 1; }"
    status, text, errors = command("compile", written(tmp_path, source), "--language", "hlsl")
    if find_spec("slangpy"):
        assert (status, "8 x 1 x 1" in text) == (0, True), errors
    else:
        assert (status, "[slang]" in errors) == (1, True)


def test_a_subgroup_size_is_checked_on_a_device_and_promised_by_no_tag(command, tmp_path):
    path, size = written(tmp_path, SIZED), vkt.device().subgroup_size
    targets = "--target", target_text(), "--target", "apple-m1"
    for lanes, fits in (size, size in vkt.device().subgroup_sizes), (512, False):
        _, report = checked(command, path, f"--spec=0={size}", f"--subgroup-size={lanes}", *targets)
        assert [not check["problems"] for check in report["checks"]] == [fits, False]


def test_a_driver_without_statistics_points_to_the_lab(command, tmp_path, monkeypatch):
    physical = vkt.device()._physical
    monkeypatch.setattr(physical, "extensions", physical.extensions - {EXTENSION})
    status, _, errors = command("compile", written(tmp_path, SIZED), "--stats")
    assert (status, "--gpu amd:navi21" in errors) == (1, True)


@needs_lab
def test_a_lab_gpu_gives_statistics_and_machine_code(command, tmp_path):
    path, listing = written(tmp_path, SIZED), tmp_path / "code.txt"
    flags = "--spec=ON=true", "--gpu=amd:navi21", "--listing", listing
    status, report = checked(command, path, *flags, "--spec=0=128", "--spec=LENGTH=1024")
    [check] = report["checks"]
    assert (status, check["target"], check["lab"], check["problems"]) == (0, "amd:navi21", True, [])
    assert (
        check["statistics"]["shared_bytes"] == check["statistics"]["reported"]["LDS size"] == 4096
    )
    assert "s_barrier" in listing.read_text()
    listing.unlink()
    status, text, _ = command("compile", path, *flags, "--spec=LENGTH=20000")
    assert (status, listing.exists()) == (1, False)
    assert "does not fit the lab GPU amd:navi21 (RX 6800):\n  it has 80,000 bytes" in text

"""The `vkt` command, and `python -m vkt`."""

import json
import shutil
import sys
import sysconfig

import pytest
from helpers import (
    COMPILER_CURE,
    DRIVER_CURE,
    TAGS,
    run,
    symlink,
    target_text,
    without_driver,
    without_glslang,
)

import vkt
from vkt._cli import bench

MODULE = (sys.executable, "-m", "vkt")


def test_info_names_devices_kinds_tags_and_the_compiler():
    program = shutil.which("vkt", path=sysconfig.get_path("scripts")) or shutil.which("vkt")
    assert program, "the vkt command is not installed"
    result = run(program, "info", env={"VKT_TARGET": None})
    assert (result.returncode, result.stderr) == (0, "")
    names = [device.name for device in vkt.devices()]
    for word in [*names, *vkt.Target.list_kinds(), *TAGS, "glslang", "float64"]:
        assert word in result.stdout


def test_info_as_json():
    result = run(*MODULE, "info", "--json")
    assert (result.returncode, result.stderr) == (0, "")
    report = json.loads(result.stdout)
    assert report["kinds"] == vkt.Target.list_kinds()
    assert list(report["tags"]) == vkt.Target.list_tags()
    assert "glslang" in json.dumps(report["compiler"])
    for entry, device in zip(report["devices"], vkt.devices(), strict=True):
        assert (entry["name"], entry["kind"]) == (device.name, device.kind)
        assert entry["limits"]["max_allocation_size"] == device.limits.max_allocation_size
        assert entry["features"]["float64"] is device.features.float64
        assert entry["memory"]


def test_info_says_what_is_missing_and_how_to_get_it(tmp_path):
    env = without_driver(tmp_path) | without_glslang(tmp_path)
    text, as_json = run(*MODULE, "info", env=env), run(*MODULE, "info", "--json", env=env)
    for result in (text, as_json):
        assert "Traceback" not in result.stderr
        assert DRIVER_CURE in result.stdout
        assert COMPILER_CURE in result.stdout
    assert json.loads(as_json.stdout)["devices"] == []


def test_an_unknown_command_prints_the_usage():
    result = run(*MODULE, "frobnicate")
    assert result.returncode == 2
    assert "usage" in result.stderr


def test_info_is_the_default_and_json_goes_on_either_side(command, monkeypatch):
    monkeypatch.setattr("vkt._vulkan.heaps.Heaps.free", lambda _: 1 << 30)  # which others change
    assert command() == command("info")
    assert command("--json") == command("--json", "info") == command("info", "--json")
    assert json.loads(command("--json")[1])["ready"]


SHADER = """#version 450
#ifndef GROUP
#define GROUP 64
#endif
layout(local_size_x = GROUP) in;
layout(constant_id = 3) const float GAIN = 0.1;
layout(binding = 0) readonly buffer Source { float src[]; };
layout(set = 1, binding = 2, rgba16f) uniform writeonly image2D picture;
layout(push_constant) uniform Push { int count; vec2 shift; };
#ifdef GREEDY
shared double cache[4096];
#else
shared float cache[8];
#endif
void main() {
    cache[gl_LocalInvocationID.x] = src[count] * GAIN;
    imageStore(picture, ivec2(shift), vec4(cache[0]));
}
"""


@pytest.fixture
def shader(tmp_path):
    path = tmp_path / "caf\u00e9 blur.comp"
    path.write_text(SHADER)
    return path


def test_compile_shows_the_interface(command, shader):
    status, text, errors = command("compile", shader)
    assert (status, errors) == (0, "")
    for part in [
        "64 x 1 x 1",
        "set 0, binding 0 (src): storage buffer, readonly",
        "set 1, binding 2 (picture): storage image, image2D, rgba16f, writeonly",
        "offset 8   vec2 shift",
        "float GAIN = 0.1\n",
    ]:
        assert part in text


def test_compile_writes_spirv_with_the_same_interface(command, shader, tmp_path):
    output = tmp_path / "out.spv"
    first = json.loads(command("compile", shader, "-D", "GROUP=4*8", "-o", output, "--json")[1])
    assert (first["local_size"], first["shared_bytes"], first["push_bytes"]) == ([32, 1, 1], 32, 16)
    assert first["spec"] == [{"id": 3, "name": "GAIN", "type": "float", "default": 0.1}]
    assert (first["output"], first["spirv_bytes"]) == (str(output), output.stat().st_size)
    second = json.loads(command("compile", output, "--json")[1])
    assert second | {"file": str(shader), "output": str(output)} == first


def test_a_bare_tag_needs_no_device_and_every_problem_is_listed(shader, tmp_path):
    targets = "--target", "raspberry-pi-5", "--target", "apple-m1+staged"
    env = without_driver(tmp_path)
    result = run(*MODULE, "compile", shader, "-DGROUP=1024", "-DGREEDY", *targets, env=env)
    assert (result.returncode, result.stderr) == (1, "")
    _, pi, apple = result.stdout.split("does not fit the profile of ")
    for word in "raspberry-pi-5", "max_workgroup_invocations", "max_shared_memory_size", "float64":
        assert word in pi
    assert [line for line in apple.splitlines()[1:] if "float64" not in line] == []


def test_a_profile_can_allow_more_than_this_device_and_a_device_is_named(command, shader):
    small = target_text("minimum")
    arguments = "compile", shader, "-DGROUP=1024", "--target", "apple-m1", "--target", small
    status, text, _ = command(*arguments)
    assert status == 1
    assert "\nfits the profile of apple-m1" in text
    assert f"does not fit the device {vkt.device(small)} ({vkt.device(small).name})" in text
    checks = json.loads(command(*arguments, "--json")[1])["checks"]
    assert [(check["device"], len(check["problems"])) for check in checks] == [
        (None, 0),
        (vkt.device(small).name, 2),
    ]
    assert command("compile", shader, "--target", small)[0] == 0


def test_a_failure_is_plain_and_harms_no_file(command, shader, tmp_path):
    output, broken, damaged = (tmp_path / name for name in ("out.spv", "bad.comp", "bad.spv"))
    output.write_bytes(b"kept")
    broken.write_text(SHADER.replace("src[count]", "src[missing]"))
    damaged.write_bytes(b"\x03\x02\x23\x07\0\0")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for arguments, expected in [
        ((broken, "-o", output), "bad.comp:16"),
        ((damaged, "-o", output), "bad.spv"),
        ((tmp_path / "absent.comp", "-o", output), "absent.comp: No such file"),
        ((tmp_path, "-o", output), tmp_path.name),
        ((shader, "-D", "1=2", "-o", output), "not a GLSL name"),
        ((shader, "-DGREEDY", "--target", "minimum", "-o", output), "does not fit"),
        ((shader, "--target", "virtual:9", "-o", output), "no device fits"),
        ((shader, "-o", shader), "another name"),
        ((shader, "-o", tmp_path / "absent" / "out.spv"), "out.spv: No such file"),
    ]:
        status, text, errors = command("compile", *arguments)
        assert (status, expected in text + errors) == (1, True), text + errors
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
    status, _, errors = command("compile", shader, "--target", "pi")
    assert (status, "raspberry-pi-5" in errors) == (2, True)


def test_output_goes_through_a_link(command, shader, tmp_path):
    real, link = tmp_path / "real.spv", tmp_path / "link.spv"
    real.write_bytes(b"old")
    real.chmod(0o640)
    mode = real.stat().st_mode
    symlink(link, real)
    assert command("compile", shader, "-o", link)[0] == 0
    assert (link.is_symlink(), real.stat().st_mode) == (True, mode)
    assert real.read_bytes()[:4] == b"\x03\x02\x23\x07"


@pytest.fixture
def _short_bench(monkeypatch):
    shorter = {"_SECONDS": 0, "_CPU_BYTES": 4096, "_GPU_BYTES": 4096, "_SIDES": (16,)}
    for name, value in shorter.items():
        monkeypatch.setattr(bench, name, value)


@pytest.mark.usefixtures("_short_bench")
def test_bench_measures_the_target(command):
    device = vkt.device(target_text("staged"))
    before = device.stats().dispatches
    status, text, errors = command("bench", "--json", "--target", device)
    report = json.loads(text)
    assert (status, errors, report["device"]["target"]) == (0, "", str(device))
    assert device.stats().dispatches > before
    assert {name: result["unit"] for name, result in report["results"].items()} == {
        **dict.fromkeys(("copy", "add", "upload", "download"), "GB/s"),
        "matmul": "GFLOP/s",
        "launch": "us",
        "round_trip": "us",
    }
    assert all(result["value"] > 0 for result in report["results"].values())
    assert ("software device" in command("bench")[1]) == (device.kind == "software")


@pytest.mark.usefixtures("_short_bench")
@pytest.mark.parametrize(("name", "wrong"), [("add", vkt.subtract), ("matmul", vkt.add)])
def test_bench_reports_no_speed_for_a_wrong_result(command, monkeypatch, name, wrong):
    monkeypatch.setattr(bench, name, wrong)
    status, text, errors = command("bench")
    assert (status, text, "wrong result" in errors) == (1, "", True)


def test_bench_without_a_driver_says_what_to_install(tmp_path):
    result = run(*MODULE, "bench", env=without_driver(tmp_path))
    assert (result.returncode, "Traceback" in result.stderr) == (1, False)
    assert DRIVER_CURE in result.stderr


def test_a_reader_that_stops_early_is_no_error():
    closed = "import os; r, w = os.pipe(); os.dup2(w, 1); os.close(r)"
    result = run(sys.executable, "-c", f"{closed}; from vkt._cli import main; exit(main(['info']))")
    assert (result.returncode, result.stderr) == (0, "")

"""`vkt info` and `python -m vkt`."""

import json
import shutil
import sys
import sysconfig

from helpers import TAGS, run, without_driver, without_glslang

import vkt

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
        assert "mesa-vulkan-drivers" in result.stdout
        assert "glslang-tools" in result.stdout
    assert json.loads(as_json.stdout)["devices"] == []


def test_an_unknown_command_prints_the_usage():
    result = run(*MODULE, "frobnicate")
    assert result.returncode == 2
    assert "usage" in result.stderr

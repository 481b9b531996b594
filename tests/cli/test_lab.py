"""`vkt lab`. Nothing here downloads: CI's `make lab` runs the real installation."""

import json
import shutil
import sys

import pytest

from vkt._lab import installing
from vkt._lab.gpus import GPUS, system_problem

can_install = pytest.mark.skipif(
    bool(system_problem()) or not (shutil.which("apt-get") and installing._KEYS.exists()),
    reason="needs Debian's tools on x86-64",
)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("VKT_LAB", str(tmp_path / "my lab"))
    return tmp_path / "my lab"


def test_listing_installs_nothing(command, folder):
    status, text, errors = command("lab")
    assert (status, errors, folder.exists()) == (0, "", False)
    assert all(gpu in text for gpu in GPUS)
    assert (system_problem() or "vkt lab install") in text
    report = json.loads(command("lab", "--json")[1])
    assert (report["installed"], report["folder"]) == (False, str(folder))


@pytest.mark.parametrize(("platform", "name"), [("win32", "Windows"), ("darwin", "macOS")])
def test_another_system_is_refused_by_name(command, folder, monkeypatch, platform, name):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", platform)
        status, _, errors = command("lab", "install")
    assert (status, f"this is {name}" in errors, folder.exists()) == (1, True, False)


@can_install
def test_a_folder_in_use_is_left_alone(command, folder):
    (folder / "usr").mkdir(parents=True)
    status, _, errors = command("lab", "install")
    assert (status, "new or empty folder" in errors) == (1, True)
    (folder / "unpacked").touch()
    status, text, errors = command("lab", "install")
    assert (status, f"installed in {folder}" in text, errors) == (0, True, "")
    assert sorted(path.name for path in folder.rglob("*")) == ["unpacked", "usr"]


@can_install
def test_a_failed_installation_leaves_nothing(command, folder, tmp_path):
    status, _, errors = command("lab", "install", "--mirror", (tmp_path / "empty").as_uri())
    assert (status, "apt-get failed" in errors, list(folder.iterdir())) == (1, True, [])
    assert "the URL of a Debian archive" in command("lab", "install", "--mirror", "debian")[2]

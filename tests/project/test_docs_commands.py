"""The manual's shell commands run. The tutorial's are in test_tutorial.py."""

import shlex
import shutil
import sys

import pytest
from helpers import run, target_text
from manual import PAGES, ROOT, examples

from vkt._lab.gpus import Lab

PROGRAMS = {"vkt": [sys.executable, "-m", "vkt"], ".venv/bin/python": [sys.executable]}
# The starts of the commands that a test cannot run.
ELSEWHERE = (
    "make demo",  # CI runs these two
    "make test",
    "make bench",  # it takes minutes, on an idle machine
    "vkt selftest",  # a minute; see test_selftest.py and tools/check_bundle.py
    "vkt report",  # minutes; see test_device_report.py and tools/check_bundle.py
    "vkt lab install",  # it downloads; CI's `make lab` runs it
    "make bundle",
    "tar -xf vkt-bundle",
    "python3 vkt-bundle/",
    "pip install",  # see tools/check_wheel.py
    "python examples/generate_text.py",  # it downloads; see test_generate_text.py
    "python examples/chat.py",  # tools/check_wheel.py runs these three
    "python examples/classify_photo.py",
    "python examples/train_digits.py",
    ".venv/bin/python examples/spectral_fluid.py",  # test_examples.py runs a smaller one
    "ARRAY_API_TESTS_MODULE=",  # it needs a checkout of that suite
)
COMMANDS = [
    shlex.join(shlex.split(line, comments=True))
    for page in PAGES
    for block in examples(page, "sh")
    for line in block.replace("\\\n", "").splitlines()
    if not line.startswith(ELSEWHERE)
]


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_runs_in_a_checkout(command, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    shutil.copy(ROOT / "examples" / "blur.comp", tmp_path)
    monkeypatch.chdir(tmp_path)
    program, *arguments = shlex.split(command.replace("discrete:1", target_text()))
    env = {}
    if "--gpu" in arguments and (problem := Lab.of_user().problem):
        pytest.skip(problem)
    if arguments[0] == "tune":  # briefly, and not for the other tests
        arguments += [] if "--reset" in arguments else ["--max-time", "0.5"]
        env["VKT_CACHE_DIR"] = tmp_path
    result = run(*PROGRAMS[program], *arguments, env=env)
    assert result.returncode == 0, result.stderr
    assert result.stdout

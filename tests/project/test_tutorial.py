"""The tutorial, followed block by block as a reader would, gives the output that it quotes."""

import doctest
import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import WINE, target_text

import vkt

ROOT = Path(__file__).parents[2]
PROGRAMS = {"python": [sys.executable, "-u"], "vkt": [sys.executable, "-m", "vkt"]}
END = "<end of output>\n"
# The device's name, times and what follows from them, but not a profile's calls and bytes.
MEASURED = r"^\w+:\d.*\):|<?\d[\d.,]*( [num]?s\b|%| samples? of [\d,]+ calls?|$)"


def compare(output, quoted, timed=False):
    """`...` stands for any text. Timed rows come in any order, and with any times."""
    if timed:
        output, quoted = (
            "\n".join(sorted(" ".join(re.sub(MEASURED, "#", row).split()) for row in rows))
            for rows in (output.splitlines(), quoted.splitlines())
        )
    pattern = ".*".join(map(re.escape, quoted.split("...")))
    assert re.fullmatch(pattern, output, re.DOTALL), f"quoted:\n{quoted}\nbut got:\n{output}"


class Reader:
    """Has a folder, a shell and at most one open Python, and a method for each kind of block."""

    def __init__(self, folder):
        self.folder = folder
        self.prompt = self.shader = None

    def python(self, text):
        name = re.match(r"(?:#|//) (\w+\.\w+)", text)[1]
        (self.folder / name).write_text(text)
        return self.folder / name

    def glsl(self, text):
        self.shader = self.python(text)

    def diff(self, text):
        lines = text.splitlines(keepends=True)
        old, new = ("".join(line[1:] for line in lines if line[0] != sign) for sign in "+-")
        assert self.shader.read_text().count(old) == 1
        self.shader.write_text(self.shader.read_text().replace(old, new))

    def console(self, text):
        command, quoted = text.removeprefix("$ ").split("\n", 1)
        self.leave_python()
        process = self.start(shlex.split(command))
        if "-i" in process.args:
            self.prompt = process
            output = self.enter("import sys; sys.ps1 = sys.ps2 = ''\n").removesuffix(">>> ")
        else:
            output, _ = process.communicate(timeout=300)
            assert process.returncode == bool(re.search(r"blur\.comp:\d|Error", quoted)), output
        compare(output, quoted)

    def pycon(self, text):
        for example in doctest.DocTestParser().get_examples(text):
            compare(self.enter(example.source), example.want, "# times vary" in example.source)

    def start(self, words):
        env = {name: value for name, value in os.environ.items() if name != "VKT_DEBUG"}
        env |= {"PYTHONPATH": str(Path(vkt.__file__).parents[1]), "PYTHONSTARTUP": ""}
        while "=" in words[0]:
            env.update([words.pop(0).split("=")])
        # The suite's device. Asking for a software one by kind keeps its warning off stderr.
        kind = "software" if vkt.device().kind == "software" else target_text()
        tags = [tag for tag in vkt.Target.list_tags() if tag == env.get("VKT_TARGET")]
        env["VKT_TARGET"] = "+".join([kind, *tags])
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        command = [*PROGRAMS[words[0]], *words[1:]]
        return subprocess.Popen(command, cwd=self.folder, env=env, text=True, **pipes)

    def enter(self, source):
        print(f"{source}\nprint({END!r}, end='')", file=self.prompt.stdin, flush=True)
        output = ""
        while not output.endswith(END):
            line = self.prompt.stdout.readline()
            assert line, f"Python has ended:\n{output}"
            output += line
        return output.removesuffix(END)

    def leave_python(self):
        if self.prompt:
            self.prompt.communicate(timeout=300)
            self.prompt = None


def test_the_tutorial_ends_with_the_examples_shader(tmp_path):
    page = (ROOT / "docs" / "tutorial.md").read_text("utf-8")
    reader = Reader(tmp_path)
    try:
        for kind, text in re.findall(r"^```(\w*)\n(.*?)^```", page, re.DOTALL | re.MULTILINE):
            if not (WINE and text.startswith("$ VKT_DEBUG=1")):
                getattr(reader, kind)(text)
    finally:
        reader.leave_python()
    assert (tmp_path / "blur.comp").read_text() == (ROOT / "examples" / "blur.comp").read_text()
    trace = json.loads((tmp_path / "blur.json").read_text())
    assert "blur" in {event["name"] for event in trace["traceEvents"]}
    if WINE:
        pytest.skip("Wine's loader has no validation layers; all steps but VKT_DEBUG's have passed")

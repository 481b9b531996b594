"""SPIR-V as other tools make it, and their verdict on vkt's."""

import subprocess

from vkt._compiler import glslang


def _tool(*command, data):
    done = subprocess.run(command, input=data, capture_output=True, check=False)
    assert done.returncode == 0, (done.stdout + done.stderr).decode(errors="replace")
    return done.stdout


def foreign(folder, source, *options):
    """Compile as `glslangValidator -V` does: for Vulkan 1.0, unless the options say otherwise."""
    output = folder / "foreign.spv"
    command = glslang.find(), "--stdin", "-V", "-S", "comp", *options, "-o", output
    _tool(*command, data=source.encode())
    return output.read_bytes()


def assembled(text):
    return _tool("spirv-as", "--target-env", "vulkan1.2", "-", "-o", "-", data=text.encode())


def optimized(spirv, *passes):
    return _tool("spirv-opt", *(passes or ["-O"]), "-", "-o", "-", data=spirv)


def assert_valid(spirv):
    _tool("spirv-val", "--target-env", "vulkan1.2", "-", data=spirv)


def is_valid(spirv):
    command = "spirv-val", "--target-env", "vulkan1.2", "-"
    return not subprocess.run(command, input=spirv, capture_output=True, check=False).returncode

"""What the tests of the race checker share."""

import re

import pytest
from spirv_tools import assert_valid

import vkt
from vkt._custom import shadow_memory

EXTENSIONS = """#version 450
#extension GL_KHR_memory_scope_semantics : enable
#extension GL_KHR_shader_subgroup_basic : enable
#extension GL_EXT_buffer_reference : enable
"""


@pytest.fixture
def validated(monkeypatch):
    """Software drivers run modules that others would not."""

    def checked(*args, original=shadow_memory.with_race_checks, **options):
        result = original(*args, **options)
        assert_valid(result.spirv)
        return result

    monkeypatch.setattr(shadow_memory, "with_race_checks", checked)


def shader(body, declarations="", size=64):
    """`i` is the local index and `g` the global one. `s` is shared, and `y` is a buffer."""
    return f"""{EXTENSIONS}{declarations}
        layout(local_size_x = {size}) in;
        layout(binding = 0) buffer Y {{ uint y[]; }};
        shared uint s[64];
        {"" if "main" in body else "void main() {"}
        #define i gl_LocalInvocationIndex
        #define g gl_GlobalInvocationID.x
        {body}
        {"" if "main" in body else "}"}"""


def report(kernel, *arguments, **options):
    """The message of the RaceError that a call raises, or None."""
    kernel(*arguments, **options)
    try:
        vkt.synchronize()
    except vkt.RaceError as error:
        return str(error)
    return None


def lines_in(message):
    return {int(line) for line in re.findall(r"^.*?:(\d+): ", message, re.MULTILINE)}


def marked_lines(source):
    """Those that end with `//!`."""
    return {n for n, line in enumerate(source.split("\n"), 1) if line.rstrip().endswith("//!")}

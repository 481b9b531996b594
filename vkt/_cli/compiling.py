"""`vkt compile`: check a shader, show its interface, and write its SPIR-V."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path

from .._compiler.reflection import Reflection, reflect
from .._compiler.requirements import problems
from .._compiler.shaders import load
from .._interop.files import atomic
from .._vulkan.capabilities import PROFILES, Features, Limits, restrict
from .._vulkan.target import Target
from . import interface
from .command import Report, named_device, target

SUMMARY = "check a shader, show its interface and write its SPIR-V"


def configure(parser: ArgumentParser) -> None:
    parser.description = "Exits with status 1 if the shader has an error, or does not fit a target."
    parser.add_argument("file", type=Path, help="a compute shader, as GLSL or SPIR-V")
    parser.add_argument(
        "-D",
        dest="defines",
        action="append",
        default=[],
        metavar="NAME[=VALUE]",
        help="define a macro, by default as 1",
    )
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="write the SPIR-V, if all is well"
    )
    parser.add_argument(
        "--target",
        dest="targets",
        action="append",
        default=[],
        type=target,
        metavar="TARGET",
        help="check it against a device, or against a bare tag's profile, which needs no device "
        f"({', '.join(tag for tag in PROFILES if PROFILES[tag].limits)}); may be repeated",
    )


def run(options: Namespace) -> tuple[Report, bool]:
    file, output = options.file, options.output
    pairs = (text.partition("=") for text in options.defines)
    defines = {name: value if equals else "1" for name, equals, value in pairs}
    shader = load(file, defines=defines or None)
    if output and output.exists():
        for source in file, *shader.files:
            if source.exists() and output.samefile(source):
                raise ValueError(f"{output} is a source of this shader; give -o another name")
    reflection = reflect(shader.spirv)
    checks = [_check(reflection, text) for text in options.targets]
    fits = not any(check["problems"] for check in checks)
    if output and fits:
        atomic.write_bytes(output, shader.spirv)
    report = {"file": str(file), "spirv_bytes": len(shader.spirv)} | interface.describe(reflection)
    return report | {"checks": checks, "output": str(output) if output and fits else None}, fits


def _check(reflection: Reflection, text: str) -> Report:
    if profile := _profile(text):
        name, against, (limits, features) = "+".join(Target(text).tags), None, profile
    else:
        device = named_device(text)
        name, against, limits, features = str(device), device.name, device.limits, device.features
    found = [str(problem) for problem in problems(reflection, limits, features)]
    return {"target": name, "device": against, "problems": found}


def _profile(text: str) -> tuple[Limits, Features] | None:
    """Return what bare tags allow. None means that the target needs a device to have limits."""
    if text.partition("+")[0].strip().lower() not in PROFILES:
        return None
    tags = Target(text).tags
    for limits, features in map(PROFILES.__getitem__, tags):
        if limits and features:
            return restrict(limits, features, tags)
    return None


def as_text(report: Report) -> str:
    heading = f"{report['file']}: SPIR-V {report['spirv_version']}, {report['spirv_bytes']:,} bytes"
    lines = [heading, *interface.as_lines(report)]
    for check in report["checks"]:
        against = f"the profile of {check['target']} (no device was asked)"
        if check["device"]:
            against = f"the device {check['target']} ({check['device']})"
        lines += ["", f"does not fit {against}:" if check["problems"] else f"fits {against}"]
        lines += [f"  {problem}" for problem in check["problems"]]
    if report["output"]:
        lines += ["", f"wrote {report['output']}"]
    return "\n".join(lines)

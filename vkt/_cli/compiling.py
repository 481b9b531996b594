"""`vkt compile`: check a shader, show its interface and its statistics, and write its SPIR-V."""

from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from .._compiler.reflection import reflect
from .._custom.compiled import CompiledShader
from .._custom.constants import pack_spec, unpack_spec
from .._custom.options import Options
from .._errors import UnsupportedError
from .._interop.files import atomic
from .._lab.gpus import GPUS
from .._vulkan.capabilities import PROFILES
from . import fitting, interface
from .command import Report, target

SUMMARY = "check a shader, show its interface and statistics, and write its SPIR-V"


def configure(parser: ArgumentParser) -> None:
    parser.description = (
        "Exits with status 1 if the shader has an error, or does not fit a target or a GPU."
    )
    parser.add_argument("file", type=Path, help="a compute shader: GLSL, HLSL, Slang or SPIR-V")
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="write the SPIR-V, if all is well"
    )

    option = parser.add_argument_group("as for vkt.Kernel; -D, -I and --spec may be repeated")
    option.add_argument(
        "-D",
        dest="defines",
        action="append",
        default=[],
        metavar="NAME[=VALUE]",
        help="define a macro, by default as 1",
    )
    option.add_argument(
        "-I",
        dest="include_dirs",
        action="append",
        default=[],
        metavar="FOLDER",
        help="look here too for includes",
    )
    option.add_argument("--entry", default="main", metavar="NAME", help="the function to run")
    option.add_argument(
        "--language", choices=("glsl", "hlsl", "slang"), help="(default: by the file's suffix)"
    )
    option.add_argument(
        "--spec",
        action="append",
        default=[],
        type=_constant,
        metavar="NAME=VALUE",
        help="set a specialization constant, by name or id; -o keeps the defaults",
    )
    option.add_argument(
        "--no-strict-spec",
        dest="strict_spec",
        action="store_false",
        help="ignore the ids of --spec that the shader lacks",
    )
    option.add_argument("--subgroup-size", type=int, metavar="N", help="require this size")

    check = parser.add_argument_group("where to check it; --target and --gpu may be repeated")
    check.add_argument(
        "--target",
        dest="targets",
        action="append",
        default=[],
        type=target,
        metavar="TARGET",
        help="check it against a device, or against a bare tag's profile, which needs no device "
        f"({', '.join(tag for tag in PROFILES if PROFILES[tag].limits)})",
    )
    check.add_argument(
        "--gpu",
        dest="gpus",
        action="append",
        default=[],
        choices=GPUS,
        metavar="NAME",
        help=f"check it against a GPU of `vkt lab`, and show its statistics ({', '.join(GPUS)})",
    )
    check.add_argument(
        "--stats",
        action="store_true",
        help="show registers, spills and instructions on each device of --target; with no "
        "device and no --gpu, on the default one",
    )
    check.add_argument(
        "--listing", type=Path, metavar="FILE", help="write the machine code; it implies --stats"
    )


def _constant(text: str) -> tuple[str | int, float]:
    name, _, value = (part.strip() for part in text.partition("="))
    key = int(name) if name.isdecimal() else name
    if value.lower() in ("true", "false"):
        return key, value.lower() == "true"
    with suppress(ValueError):
        return key, int(value, 0)
    with suppress(ValueError):
        return key, float(value)
    raise ArgumentTypeError(f"{text!r} is not NAME=VALUE or ID=VALUE, with a number, true or false")


def run(options: Namespace) -> tuple[Report, bool]:
    compiled, output, listing = _compiled(options), options.output, options.listing
    spirv, declared = compiled.shader.spirv, compiled.reflection.spec
    _keep_sources([options.file, *compiled.shader.files], output, listing)
    try:
        constants = dict(pack_spec(declared, dict(options.spec), options.strict_spec))
    except TypeError as error:
        cure = str(error).replace("Kernel(strict_spec=False)", "--no-strict-spec")
        raise ValueError(f"--spec: {cure}") from None
    reflection = reflect(spirv, unpack_spec(declared, constants))

    shader = fitting.Fitting(compiled, constants)
    targets, statistics = [*options.targets], bool(options.stats or listing)
    if statistics and not options.gpus and all(map(fitting.profile_of, targets)):
        targets.append(None)
    checks = [shader.on_target(text, statistics=statistics) for text in targets]
    checks += map(shader.on_gpu, options.gpus)
    # With nothing to fit, the SPIR-V may be for another runtime, so vkt's own limits fail nothing.
    fits = not any(check["problems"] for check in checks)
    if listing and fits:
        atomic.write_bytes(listing, _machine_code(shader.listings).encode())
    if output and fits:
        atomic.write_bytes(output, spirv)
    return {
        "file": str(options.file),
        "spirv_bytes": len(spirv),
        **interface.describe(reflection),
        "problems": shader.everywhere(),
        "checks": checks,
        "output": str(output) if output and fits else None,
        "listing": str(listing) if listing and fits else None,
    }, fits


def _compiled(options: Namespace) -> CompiledShader:
    pairs = (text.partition("=") for text in options.defines)
    defines = {name: value if equals else "1" for name, equals, value in pairs}
    shared = "include_dirs", "entry", "language", "subgroup_size", "strict_spec"
    given = {name: getattr(options, name) for name in shared}
    checked = Options.checked(defines=defines or None, checks="none", **given)
    return CompiledShader(options.file.name, options.file, checked)


def _keep_sources(sources: list[Path], output: Path | None, listing: Path | None) -> None:
    for flag, path in ("-o", output), ("--listing", listing):
        if path and path.exists() and any(s.exists() and path.samefile(s) for s in sources):
            raise ValueError(f"{path} is a source of this shader; give {flag} another name")
    if output and listing and output.resolve() == listing.resolve():
        raise ValueError(f"-o and --listing are both {output}; give one another name")


def _machine_code(listings: Iterable[tuple[str, str | None]]) -> str:
    by_title = dict(listings)
    if not any(by_title.values()):
        raise UnsupportedError(f"the driver gives no machine code for {' or '.join(by_title)}")
    absent = "The driver gives no machine code."
    return "\n".join(
        f"== {title}\n{(code or absent).rstrip()}\n" for title, code in by_title.items()
    )


def as_text(report: Report) -> str:
    heading = f"{report['file']}: SPIR-V {report['spirv_version']}, {report['spirv_bytes']:,} bytes"
    lines = [heading, *interface.as_lines(report)]
    if report["problems"] and not report["checks"]:
        lines += ["", "vkt.Kernel cannot run it on any device:"]
        lines += [f"  {problem}" for problem in report["problems"]]
    for check in report["checks"]:
        lines += ["", *fitting.as_lines(check)]
    if written := [path for path in (report["output"], report["listing"]) if path]:
        lines += ["", *(f"wrote {path}" for path in written)]
    return "\n".join(lines)

"""`vkt selftest`: every family of kernels against NumPy, and a block for a bug report."""

from __future__ import annotations

import os
import platform
import time
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Sequence
from contextlib import closing

from .._compiler import glslang
from .._diagnostics.patterns import matching
from .._errors import NoDeviceError
from .._vulkan.device import Device
from . import info
from .command import Report, add_target, named_device
from .progress import Progress

SUMMARY = "check every family of kernels against NumPy on a device"

_MAX_LISTED = 20  # failures, in the text
_STATUSES = "passed", "failed", "skipped"


def configure(parser: ArgumentParser) -> None:
    parser.description = "All checks take about a minute. Exits with status 1 if a check fails."
    parser.add_argument(
        "checks", nargs="*", metavar="CHECK", help="a name, its first parts or a pattern"
    )
    add_target(parser)


def run(options: Namespace) -> tuple[Report, bool]:
    device = named_device(options.target)
    report = environment(device)
    check(device, options.checks, report)
    return report, passed(report)


def environment(device: Device) -> Report:
    """Describe what a check's result depends on. Raise if no check could run."""
    from .._diagnostics.selftest.runner import opening_error  # other commands need none of it

    compiler = glslang.compiler()
    if error := opening_error(str(device)):
        raise NoDeviceError(f"cannot open {device} ({device.name}, {device.driver}): {error}")
    return {
        "versions": info.versions(),
        "system": platform.platform(),
        "device": info.describe(device),
        "compiler": {"version": compiler.version, "kind": compiler.kind},
        # Their values are often paths, which are not for a public bug report.
        "variables": sorted(name for name in os.environ if name.startswith(("VKT_", "VK_"))),
        "interrupted": False,
    }


def check(device: Device, patterns: Sequence[str], report: Report) -> None:
    """Add the checks' results to a report. After Ctrl-C it has those that had ended."""
    from .._diagnostics.selftest.runner import all_checks, run_checks

    names = matching(all_checks(), patterns, "check")
    results, progress, start = {}, Progress(len(names)), time.monotonic()
    try:
        with closing(run_checks(str(device), names, asked=bool(patterns))) as running:
            for name, result in running:
                results[name] = result
                progress.step(name, f"FAILED: {result.reason}" * (result.status == "failed"))
    except KeyboardInterrupt:
        report["interrupted"] = True
    progress.clear()
    ended = [(name, results[name]) for name in names if name in results]
    report["selftest"] = {
        "total": len(names),
        "seconds": round(time.monotonic() - start, 1),
        "passed": [name for name, result in ended if result.status == "passed"],
        "failed": {name: result.reason for name, result in ended if result.status == "failed"},
        "skipped": {name: result.reason for name, result in ended if result.status == "skipped"},
    }


def passed(report: Report) -> bool:
    return not (report["interrupted"] or report["selftest"]["failed"])


def summary(report: Report) -> list[str]:
    device, compiler, results = report["device"], report["compiler"], report["selftest"]
    gibibytes = device["memory"]["size"] / 2**30
    lacks = [name for name, present in device["features"].items() if not present]
    counts = [f"{len(results[status])} {status}" for status in _STATUSES]
    if left := results["total"] - sum(len(results[status]) for status in _STATUSES):
        counts.append(f"{left} not run after Ctrl-C")
    lines = [
        ", ".join(f"{name} {version}" for name, version in report["versions"].items()),
        f"system     {report['system']}",
        f"device     {device['target']}, {device['name']}, {gibibytes:.1f} GiB",
        f"driver     {device['driver']}",
        f"lacks      {', '.join(lacks) or 'none'}",
        f"compiler   glslang {compiler['version']}, as a {compiler['kind']}",
        f"variables  {', '.join(report['variables']) or 'none'}",
        f"selftest   {', '.join(counts)}, in {results['seconds']:.0f} s",
    ]
    for reason, count in Counter(results["skipped"].values()).items():
        lines.append(f"skipped    {count}, since {reason}")
    failed = list(results["failed"].items())
    for name, reason in failed[:_MAX_LISTED]:
        lines += [f"FAILED     {name}", *(f"    {line}" for line in reason.splitlines())]
    if rest := Counter(name.partition("/")[0] for name, _ in failed[_MAX_LISTED:]):
        families = ", ".join(f"{count} in {family}" for family, count in rest.items())
        lines.append(f"FAILED     also {families}; --json lists them")
    return lines


def as_text(report: Report) -> str:
    lines = ["```text", *summary(report), "```"]
    if failed := report["selftest"]["failed"]:
        again = f"vkt selftest --target {report['device']['target']} {next(iter(failed))}"
        lines += [
            "Please paste this block into a bug report. To run one check again:",
            f"  {again}",
        ]
    return "\n".join(lines)

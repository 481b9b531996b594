"""`vkt info`: what this machine has, and what it lacks."""

from __future__ import annotations

import os
import platform
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from importlib import metadata

import numpy as np

from .. import _cache as cache
from .._compiler import glslang
from .._errors import Error
from .._vulkan import hints
from .._vulkan.device import Device, devices
from .._vulkan.feature_names import FIELDS
from .._vulkan.matrices import CooperativeMatrix
from .._vulkan.target import Target
from .command import Report, names_of

SUMMARY = "show devices, limits, the compiler and what is missing (the default)"


def configure(parser: ArgumentParser) -> None:
    parser.description = "Exits with status 1 if vkt cannot run here."


def run(options: Namespace) -> tuple[Report, bool]:
    """No device is opened for it."""
    missing, found = [], []
    try:
        found = devices()
    except Error as error:
        missing.append(str(error))
    usable = [device for device in found if not device._physical.lacks]
    missing += filter(None, (device._physical.problem for device in found))
    if usable and all(device.kind == "software" for device in usable):
        missing.append(f"there is no GPU, only a slow software device; {hints.for_driver()}")
    compiler = None
    try:
        used = glslang.compiler()
        compiler = {"path": used.path, "version": used.version, "kind": used.kind}
    except Error as error:
        missing.append(str(error))
    ready = bool(usable and compiler)
    report = {
        "versions": versions(),
        "ready": ready,
        "devices": [describe(device) for device in found],
        "default_target": os.environ.get("VKT_TARGET") or "vulkan",
        "kinds": Target.list_kinds(),
        "tags": Target.list_tags(),
        "compiler": compiler,
        "cache_directory": str(cache.directory()),
        "missing": missing,
    }
    return report, ready


def versions() -> Report:
    return {"vkt": _version(), "numpy": np.__version__, "python": platform.python_version()}


def _version() -> str:
    try:
        return metadata.version("vkt")
    except metadata.PackageNotFoundError:
        return "(not installed)"


def describe(device: Device) -> Report:
    features = asdict(device.features)
    by_vulkans_names = features.pop("vulkan")
    return {
        "index": device.index,
        **names_of(device),
        "memory": asdict(device.memory),
        "features": features,
        "vulkan_features": list(by_vulkans_names),
        "subgroup_size": device.subgroup_size,
        "subgroup_sizes": list(device.subgroup_sizes),
        "cooperative_matrices": [asdict(each) for each in device.cooperative_matrices],
        "limits": asdict(device.limits),
    }


def _shader_lines(device: Report) -> list[str]:
    sizes = ", ".join(map(str, device["subgroup_sizes"])) or "none"
    products = [CooperativeMatrix(**each) for each in device["cooperative_matrices"]]
    rarer = [
        name for name in device["vulkan_features"] if not any(name in v for v in FIELDS.values())
    ]
    lines = [
        f"  rarer     {len(rarer)} more features, which --json lists by Vulkan's names",
        f"  subgroup  {device['subgroup_size']} invocations; a kernel may require {sizes}",
    ]
    fixed = [str(each) for each in products if not each.flexible]
    fixed += [f"and {len(products) - len(fixed)} of flexible size"] * (len(products) > len(fixed))
    return lines + [f"  {'' if n else 'matrices':10}{text}" for n, text in enumerate(fixed)]


def as_text(report: Report) -> str:
    lines = [", ".join(f"{name} {version}" for name, version in report["versions"].items()), ""]
    for device in report["devices"]:
        memory, features = device["memory"], device["features"]
        reached = "host-visible" if memory["host_visible"] else "reached through staging"
        free = "" if memory["free"] is None else f"{memory['free'] / 2**30:.1f} GiB free, "
        lines += [
            f"device {device['index']}: {device['name']}",
            f"  target    {device['target']}",
            f"  driver    {device['driver']}",
            f"  memory    {memory['size'] / 2**30:.1f} GiB, {free}{reached}",
            f"  features  {', '.join(name for name in features if features[name]) or 'none'}",
            f"  lacks     {', '.join(name for name in features if not features[name]) or 'none'}",
            *_shader_lines(device),
            "  limits",
            *(f"    {name:28}{value}" for name, value in device["limits"].items()),
            "",
        ]
    compiler = report["compiler"]
    found = "glslang {version}, the {kind} {path}".format(**compiler) if compiler else "none"
    lines += [
        f"default   {report['default_target']}",
        f"kinds     {', '.join(report['kinds'])}",
        f"tags      {', '.join(report['tags'])}",
        f"compiler  {found}",
        f"cache     {report['cache_directory']}",
        *(f"missing   {problem}" for problem in report["missing"]),
    ]
    return "\n".join(lines)

"""What a subcommand's module has, and the arguments that several share."""

from __future__ import annotations

import warnings
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from typing import Any, Protocol, TypeAlias

from .._vulkan.device import Device, device
from .._vulkan.target import Target

Report: TypeAlias = "dict[str, Any]"


class Command(Protocol):
    SUMMARY: str

    def configure(self, parser: ArgumentParser) -> None:
        """Add the description and the arguments."""

    def run(self, options: Namespace) -> tuple[Report, bool]:
        """Return what `--json` prints, and whether all is well."""

    def as_text(self, report: Report) -> str: ...


def target(text: str) -> str:
    """Check the value of a `--target`."""
    try:
        Target(text)
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from None
    return text


def add_target(parser: ArgumentParser) -> None:
    parser.add_argument("--target", type=target, help="the device (default: VKT_TARGET's)")


def names_of(device: Device) -> Report:
    return {
        "target": str(device),
        "name": device.name,
        "kind": device.kind,
        "driver": device.driver,
    }


def named_device(text: str | None) -> Device:
    """Find a device without the warning about software ones, for a report that names it."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "vkt found no GPU", RuntimeWarning)
        return device(text)

"""The `vkt` command."""

from __future__ import annotations

import argparse
import json
from collections.abc import Sequence

from . import info


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="vkt", description="NumPy for every Vulkan GPU.")
    commands = parser.add_subparsers(dest="command")
    describe = commands.add_parser(
        "info",
        help="show devices, limits, the compiler and what is missing (the default)",
        description="Exits with status 1 if vkt cannot run here.",
    )
    for place in parser, describe:
        place.add_argument(
            "--json", action="store_true", default=argparse.SUPPRESS, help="print it as JSON"
        )
    options = parser.parse_args(arguments)
    report = info.gather()
    print(json.dumps(report, indent=2) if "json" in options else info.as_text(report))
    return 0 if report["ready"] else 1

"""The `vkt` command."""

from __future__ import annotations

import argparse
import errno
import io
import json
import sys
from collections.abc import Sequence

from .._errors import Error
from . import bench, compiling, info, lab, report, selftest, tune
from .command import Command
from .progress import discard

_COMMANDS: dict[str, Command] = {
    "info": info,
    "compile": compiling,
    "lab": lab,
    "bench": bench,
    "tune": tune,
    "selftest": selftest,
    "report": report,
}


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="vkt", description="NumPy for every Vulkan GPU.")
    commands = parser.add_subparsers(dest="command")
    parsers = [parser]
    for name, command in _COMMANDS.items():
        parsers.append(commands.add_parser(name, help=command.SUMMARY))
        command.configure(parsers[-1])
    for each in parsers:
        each.add_argument(
            "--json", action="store_true", default=argparse.SUPPRESS, help="print it as JSON"
        )
    return parser


def _message(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error)


def main(arguments: Sequence[str] | None = None) -> int:
    sys.stderr = sys.stderr or io.StringIO()  # if it is closed, `print` would use standard output
    options = _parser().parse_args(arguments)
    command = _COMMANDS[options.command or "info"]
    try:
        result, passed = command.run(options)
    except (Error, OSError, ValueError) as error:
        print(_message(error), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    if isinstance(sys.stdout, io.TextIOWrapper):  # a file's name may be outside its encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    text = json.dumps(result, indent=2) if "json" in options else command.as_text(result)
    try:
        print(text, flush=True)
    except OSError as error:  # as in `vkt info | head`
        discard(sys.stdout)
        if error.errno not in (errno.EPIPE, errno.EINVAL):  # the second is Windows' word for it
            print(f"cannot write the output: {error.strerror}", file=sys.stderr)
            return 1
    return 130 if result.get("interrupted") else 0 if passed else 1

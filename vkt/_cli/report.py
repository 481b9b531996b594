"""`vkt report`: the selftest and the benchmark's rows, as one JSON file and a table."""

from __future__ import annotations

import json
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from .._diagnostics.patterns import matching
from .._errors import Error
from .._interop.files import atomic
from .._profiling.text import duration, figure, size, table
from .._vulkan.device import Device
from . import selftest
from .command import Report, add_target, named_device
from .progress import Progress, say

SUMMARY = "run the selftest and the benchmark on a device, and write a JSON file"

_PEER_NAMES = {"cupy": "CuPy", "torch": "PyTorch"}


def configure(parser: ArgumentParser) -> None:
    parser.description = (
        "Takes a few minutes; leave the machine idle. "
        "Exits with status 1 if a check or one of vkt's rows fails."
    )
    parser.add_argument("rows", nargs="*", metavar="ROW", help="a name or a pattern (default: all)")
    add_target(parser)
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="FILE",
        help="a file that does not exist yet (default: vkt-report-DATE-TIME.json)",
    )


def run(options: Namespace) -> tuple[Report, bool]:
    from .._diagnostics.report import rows, runner  # other commands need none of it

    known = rows.rows_for(runner.SHORTEST_SIDE)
    names = list(dict.fromkeys([rows.BASELINE, *matching(known, options.rows, "row")]))
    device = named_device(options.target)
    path = options.output or Path(time.strftime("vkt-report-%Y%m%d-%H%M%S.json"))
    report = selftest.environment(device)
    report |= {"file": str(path), "complete": False, "peers": {}, "rows": {}}
    try:
        path.open("x").close()
    except FileExistsError:
        raise Error(f"{path} exists, and a report replaces no file; name another with -o") from None
    try:
        _save(report, path)
        say(f"Writing {path}")
        selftest.check(device, [], report)
        _save(report, path)
        if not report["interrupted"]:
            _benchmark(device, names, report, path)
            report["complete"] = True
    except KeyboardInterrupt:
        report["interrupted"] = True
    _save(report, path)
    right = all("error" not in row["vkt"] for row in report["rows"].values())
    return report, report["complete"] and selftest.passed(report) and right


def _save(report: Report, path: Path) -> None:
    atomic.write_bytes(path, json.dumps(report, indent=2).encode() + b"\n")


def _benchmark(device: Device, names: Sequence[str], report: Report, path: Path) -> None:
    """The file is written after each row, in case the next takes the machine down."""
    from .._diagnostics.report import rows, runner

    side = runner.side_for(device)
    known, entries = rows.rows_for(side), report["rows"]
    report["array_bytes"] = 4 * side * side
    for library in "vkt", *_PEER_NAMES:
        if library != "vkt":
            report["peers"][library] = runner.find_peer(library, device.name)
            if "absent" in report["peers"][library]:
                continue
        chosen = [name for name in names if library == "vkt" or not known[name].vkt_only]
        progress = Progress(len(chosen))
        with closing(runner.measure_rows(library, device, side, chosen)) as measured:
            for name, result in measured:
                row = known[name]
                facts = {"inputs": row.work, "bytes": row.bytes, "flops": row.flops, "jit": row.jit}
                entries.setdefault(name, facts)[library] = result
                if "error" not in result:
                    result["clock"] = row.clock if result[row.clock] else "total"
                    _add_rates(result, facts, entries[rows.BASELINE][library])
                _save(report, path)
                failure = f"FAILED: {result['error']}" if "error" in result else ""
                progress.step(f"{_PEER_NAMES.get(library, library)}: {name}", failure)
        progress.clear()


def _add_rates(result: Report, row: Report, copy: Report) -> None:
    seconds = result["seconds"] = result[result["clock"]]["median"]
    if row["flops"]:
        result["gflop_per_s"] = row["flops"] / seconds / 1e9
    if row["bytes"]:
        result["gb_per_s"] = row["bytes"] / seconds / 1e9
        if "gb_per_s" in copy:
            result["share_of_copy"] = result["gb_per_s"] / copy["gb_per_s"]


def as_text(report: Report) -> str:
    lines = selftest.summary(report) if "selftest" in report else []
    for library, peer in report["peers"].items():
        about = (
            f"left out: {peer['absent']}"
            if "absent" in peer
            else "{version}, on {device}".format(**peer)
        )
        lines.append(f"{_PEER_NAMES[library]:11}{about}")
    if report["rows"]:
        lines += ["", *_table(report), "", *_notes(report)]
    ending = "" if report["complete"] else " It is incomplete, after Ctrl-C."
    return "\n".join(["```text", *lines, "```", f"All of this is in {report['file']}.{ending}"])


def _table(report: Report) -> list[str]:
    peers = [library for library, peer in report["peers"].items() if "absent" not in peer]
    lines = [
        ["", "vkt", "spread", "GB/s", "of copy", "GFLOP/s", *map(_PEER_NAMES.__getitem__, peers)]
    ]
    for name, row in report["rows"].items():
        ours = row["vkt"]
        timing = ours.get(ours.get("clock"))
        lines.append(
            [
                name,
                _time(ours),
                f"{timing['spread'] / timing['median']:.0%}" if timing else "-",
                figure(ours["gb_per_s"]) if "gb_per_s" in ours else "-",
                f"{ours['share_of_copy']:.0%}" if "share_of_copy" in ours else "-",
                figure(ours["gflop_per_s"]) if "gflop_per_s" in ours else "-",
                *(_time(row.get(library)) for library in peers),
            ]
        )
    return table(lines)


def _time(result: Report | None) -> str:
    if result is None or "error" in result:
        return "FAILED " if result else "- "
    return duration(result["seconds"]) + ("*" if result["clock"] == "total" else " ")


def _notes(report: Report) -> list[str]:
    lines = [
        f"A large array has {size(report['array_bytes'])}. Every timed result matched NumPy's.",
        "Times are the device's own; those with * are the host's, until the work is done.",
    ]
    if report["device"]["kind"] == "software":
        lines.append("This is a software device: these are the speeds of the CPU, not of a GPU.")
    for name, row in report["rows"].items():
        for library in "vkt", *_PEER_NAMES:
            if error := row.get(library, {}).get("error"):
                lines.append(f"FAILED     {name}, in {_PEER_NAMES.get(library, library)}: {error}")
    return lines

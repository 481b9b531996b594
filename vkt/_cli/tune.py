"""`vkt tune`: find the fastest kernel variants for a device, and store them."""

from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from math import inf

from .. import _cache as disk
from .._kernels.launch.tuning import key_of, store, stored, use
from .._kernels.launch.variants import KNOBS
from .._profiling.tuning import KnobResult, changes, tune
from .._sharing import patiently
from .command import Report, add_target, named_device, names_of

SUMMARY = "measure the kernels' variants on a device, and keep the fastest"


def configure(parser: ArgumentParser) -> None:
    parser.description = "Run it on an idle machine. Exits with status 1 if a result is wrong."
    add_target(parser)
    either = parser.add_mutually_exclusive_group()
    either.add_argument(
        "--max-time", type=_seconds, default=60.0, metavar="SECONDS", help="(default: 60)"
    )
    either.add_argument("--reset", action="store_true", help="go back to the defaults")


def _seconds(text: str) -> float:
    try:
        if 0 < float(text) < inf:
            return float(text)
    except ValueError:
        pass
    raise ArgumentTypeError(f"a time is a positive number of seconds, not {text!r}")


def run(options: Namespace) -> tuple[Report, bool]:
    device = named_device(options.target)
    runtime, path = device._runtime, disk.path_of(key_of(device._runtime))
    results = []
    if options.reset:
        patiently(lambda: path.unlink(missing_ok=True))
        use(runtime, None)
    else:
        store(runtime, stored(runtime))  # a cache that cannot be written is an error at once
        results = list(tune(device, options.max_time))
        store(runtime, changes(results))
    report = {
        "device": names_of(device),
        "file": None if options.reset else str(path),
        "knobs": {result.knob: _entries(result) for result in results},
    }
    return report, not any(trial.right is False for result in results for trial in result.trials)


def _entries(result: KnobResult) -> list[Report]:
    return [
        {
            "variant": KNOBS[result.knob].label(trial.candidate),
            "default": trial is result.trials[0],
            "chosen": trial is result.chosen,
            "right": trial.right,
            "gain": trial.gain(result.trials[0]),
        }
        for trial in result.trials
    ]


def as_text(report: Report) -> str:
    device = report["device"]
    lines = [f"{device['target']}: {device['name']}, {device['driver']}"]
    if report["file"] is None:
        return "\n".join([*lines, "It now uses the defaults."])
    for name, entries in report["knobs"].items():
        lines += ["", name, *map(_line, entries)]
    lines += ["", f"Speeds are against the default's. Those marked * are kept in {report['file']}"]
    every = [entry for entries in report["knobs"].values() for entry in entries]
    if any(entry["gain"] is None and entry["right"] is not False for entry in every):
        lines.append("Time ran out before all were measured; run it again, or raise --max-time.")
    return "\n".join(lines)


def _line(entry: Report) -> str:
    speed = "-" if entry["gain"] is None else f"{entry['gain']:.2f}x"
    note = "WRONG RESULT" if entry["right"] is False else "default" * entry["default"]
    return f"  {'*' * entry['chosen']:2}{speed:>6}  {entry['variant']}  {note}".rstrip()

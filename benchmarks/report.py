"""The benchmark's results as text and as JSON."""

import json
import os
import platform
import textwrap
from dataclasses import asdict
from importlib.metadata import version
from itertools import chain
from pathlib import Path

from benchmarks import comparison
from benchmarks.harness import (
    KOMPUTE,
    NUMPY,
    VKT,
    Bench,
    Dispatches,
    Measurement,
    Results,
    Row,
    Target,
)
from benchmarks.text import markdown, quantity

COLUMNS = (VKT, KOMPUTE, NUMPY)


def _processor() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    for line in cpuinfo.read_text().splitlines() if cpuinfo.exists() else []:
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()


def setting(bench: Bench, left_out: dict[str, str]) -> dict[str, str]:
    """What the figures were measured on."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return {
        "device": bench.device.name,
        "driver": bench.device.driver,
        "target": os.environ.get("VKT_TARGET", "vulkan"),
        "processor": f"{_processor()}, {cores} cores",
        "python": platform.python_version(),
        "vkt": version("vkt"),
        "numpy": version("numpy"),
        **{name: worker.version for name, worker in bench.workers.items()},
        **{name: f"left out ({reason})" for name, reason in left_out.items()},
        "repeats": str(bench.repeats),
    }


def _target_cells(target: Target | Dispatches, measurement: Measurement) -> list[str]:
    verdict = target.verdict(measurement)
    if isinstance(target, Dispatches):
        return [target.text, str(measurement.dispatches), verdict]
    ratio = target.ratio(measurement)
    if ratio is None:
        measured = "-"
    elif target.limit < 1:
        measured = f"{1 / ratio:.2f}× faster"
    else:
        measured = f"{ratio:.2f}×"
    text = target.text
    if target.baseline not in COLUMNS:
        text += f" ({quantity(measurement.median(target.baseline), measurement.unit)})"
    return [text, measured, verdict]


def _remarks(results: Results) -> list[str]:
    """Why contenders have no time, then which variants were raced."""
    failures = [
        f"- {row.name}, {name}, {failure.kind}: {failure}"
        for row, measurement in results
        for name, failure in measurement.failures.items()
    ]
    notes = [
        f"- {row.name}, {name}: {note}"
        for row, measurement in results
        for name, note in measurement.notes.items()
    ]
    return [*failures, "", *notes]


def table(setting: dict[str, str], runs: list[Results]) -> str:
    """Markdown: the setting, medians with a line for each target, the peers, and remarks."""
    results = comparison.median_rows(runs)
    lines = [["row", "work", *COLUMNS, "target", "measured", "verdict"]]
    for row, measurement in results:
        medians = [quantity(measurement.median(name), measurement.unit) for name in COLUMNS]
        start = [row.name, row.title, *medians]
        for cells in [_target_cells(t, measurement) for t in row.targets] or [["-", "-", "-"]]:
            lines.append(start + cells)
            start = [""] * len(start)
    heading = [f"- {key}: {value}" for key, value in setting.items()]
    parts = (
        heading,
        markdown(lines),
        comparison.table(results),
        comparison.headline(runs),
        _remarks(results),
    )
    return "\n\n".join("\n".join(part).strip() for part in parts if any(part))


def methods(rows: list[Row]) -> str:
    return "\n\n".join(f"{r.name}: {r.title}\n{textwrap.indent(r.method, '    ')}" for r in rows)


def write_json(setting: dict[str, str], runs: list[Results], path: Path) -> None:
    results = comparison.median_rows(runs)
    shares = comparison.bandwidth_shares(results)
    rows = [
        {
            "name": row.name,
            "title": row.title,
            "method": row.method,
            "unit": measurement.unit,
            "medians": {name: measurement.median(name) for name in measurement.samples},
            "samples": measurement.samples,
            "notes": measurement.notes,
            "failures": {
                name: {"kind": failure.kind, "reason": str(failure)}
                for name, failure in measurement.failures.items()
            },
            "speedups": [
                comparison.speedup(each, fast_math=True) for r, each in chain(*runs) if r is row
            ],
            "dispatches": measurement.dispatches,
            "share_of_copy_bandwidth": shares.get(row.name),
            "targets": [
                {
                    **asdict(target),
                    "text": target.text,
                    "ratio": target.ratio(measurement),
                    "verdict": target.verdict(measurement),
                }
                for target in row.targets
            ],
        }
        for row, measurement in results
    ]
    mean = comparison.mean_speedup(results)
    figures = {"setting": setting, "mean_speedup_over_fastest_peer": mean, "rows": rows}
    path.write_text(json.dumps(figures, indent=2) + "\n")

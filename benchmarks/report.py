"""The benchmark's results as text and as JSON."""

import json
import os
import platform
import textwrap
from importlib.metadata import version
from pathlib import Path

from benchmarks.harness import KOMPUTE, NUMPY, VKT, Bench, Measurement, Row, Target

Results = list[tuple[Row, Measurement]]

COLUMNS = (VKT, KOMPUTE, NUMPY)


def _processor() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    for line in cpuinfo.read_text().splitlines() if cpuinfo.exists() else []:
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()


def setting(bench: Bench) -> dict[str, str]:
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
        "kompute": bench.worker.version if bench.worker else "not run",
        "repeats": str(bench.repeats),
    }


def quantity(value: float | None, unit: str) -> str:
    if value is None:
        return "-"
    if unit == "B":
        return f"{value / 2**20:.1f} MiB"
    scales = ((1, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns"))
    scale, name = next((pair for pair in scales if value >= 0.9995 * pair[0]), scales[-1])
    return f"{value / scale:.3g} {name}"


def _target_cells(target: Target, measurement: Measurement) -> list[str]:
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
    return [text, measured, target.verdict(measurement)]


def table(setting: dict[str, str], results: Results) -> str:
    """The setting, then a Markdown table of medians with a line for each target, then notes."""
    lines = [["row", "work", *COLUMNS, "target", "measured", "verdict"]]
    for row, measurement in results:
        medians = [quantity(measurement.median(name), measurement.unit) for name in COLUMNS]
        start = [row.name, row.title, *medians]
        for cells in [_target_cells(t, measurement) for t in row.targets] or [["-", "-", "-"]]:
            lines.append(start + cells)
            start = [""] * len(start)
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])

    heading = [f"{key:<10} {value}" for key, value in setting.items()]
    body = [f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines]
    notes = [
        f"{row.name}, {name}: {note}"
        for row, measurement in results
        for name, note in measurement.notes.items()
    ]
    return "\n".join(["", *heading, "", *body, "", *notes]).rstrip()


def methods(rows: list[Row]) -> str:
    return "\n\n".join(f"{r.name}: {r.title}\n{textwrap.indent(r.method, '    ')}" for r in rows)


def write_json(setting: dict[str, str], results: Results, path: Path) -> None:
    rows = [
        {
            "name": row.name,
            "title": row.title,
            "method": row.method,
            "unit": measurement.unit,
            "medians": {name: measurement.median(name) for name in measurement.samples},
            "samples": measurement.samples,
            "notes": measurement.notes,
            "targets": [
                {
                    "text": target.text,
                    "baseline": target.baseline,
                    "limit": target.limit,
                    "ratio": target.ratio(measurement),
                    "verdict": target.verdict(measurement),
                }
                for target in row.targets
            ],
        }
        for row, measurement in results
    ]
    path.write_text(json.dumps({"setting": setting, "rows": rows}, indent=2) + "\n")

"""The benchmark's results as a picture: a small bar chart for each row."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmarks.harness import KOMPUTE, NUMPY, VKT, Measurement, Row
from benchmarks.report import Results, quantity

COLOURS = {VKT: "#0072b2", KOMPUTE: "#e69f00", NUMPY: "#009e73"}
PANELS_ACROSS = 3


def _draw(axes: Axes, row: Row, measurement: Measurement) -> None:
    longest = max(map(max, measurement.samples.values())) or 1
    for name, samples in measurement.samples.items():
        median = measurement.median(name)
        spread = [[median - min(samples)], [max(samples) - median]]
        axes.barh(name, median, xerr=spread, color=COLOURS.get(name, "#aaaaaa"), ecolor="#444444")
        label = quantity(median, measurement.unit)
        axes.text(max(samples) + 0.02 * longest, name, label, va="center", fontsize=9)
    verdicts = [f"{target.text}: {target.verdict(measurement)}" for target in row.targets]
    axes.set_title(row.title, loc="left", fontsize=10, fontweight="bold")
    axes.set_xlabel("\n".join(verdicts), loc="left", fontsize=9)
    axes.set(xlim=(0, 1.3 * longest), xticks=[])
    axes.invert_yaxis()
    axes.spines[["top", "right", "bottom"]].set_visible(False)


def write(setting: dict[str, str], results: Results, path: Path) -> None:
    down = -(-len(results) // PANELS_ACROSS)
    figure = Figure(figsize=(4.6 * PANELS_ACROSS, 0.6 + 1.7 * down), layout="constrained")
    figure.suptitle(
        f"{setting['driver']} on {setting['processor']}\n"
        f"Medians of {setting['repeats']}, with their range. Shorter is better.",
        fontsize=11,
    )
    for index, (row, measurement) in enumerate(results, 1):
        _draw(figure.add_subplot(down, PANELS_ACROSS, index), row, measurement)
    figure.savefig(path, dpi=110)

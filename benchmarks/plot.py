"""The benchmark's results as pictures: a bar chart for each row, and one chart of all the peers."""

from itertools import cycle
from pathlib import Path

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmarks import comparison
from benchmarks.harness import FAST_MATH, KOMPUTE, NUMPY, VKT, Measurement, Results, Row
from benchmarks.text import quantity

COLOURS = {VKT: "#0072b2", KOMPUTE: "#e69f00", NUMPY: "#009e73"}
PANELS_ACROSS = 3
# Shapes as well as colours, for those who cannot tell the colours apart.
MARKS = tuple(
    zip(
        "osD^vPX",
        ("#56b4e9", "#cc79a7", "#000000", "#7f7f7f", "#d55e00", "#7b3294", "#e69f00"),
        strict=True,
    )
)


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
    figure = Figure(figsize=(4.6 * PANELS_ACROSS, 0.6 + 2.2 * down), layout="constrained")
    figure.suptitle(
        f"{setting['driver']} on {setting['processor']}\n"
        f"Medians of {setting['repeats']}, with their range. Shorter is better.",
        fontsize=11,
    )
    for index, (row, measurement) in enumerate(results, 1):
        _draw(figure.add_subplot(down, PANELS_ACROSS, index), row, measurement)
    figure.savefig(path, dpi=110)


def write_peers(setting: dict[str, str], results: Results, path: Path) -> None:
    """A line for each workload, with a mark at each contender's time over vkt's."""
    results = comparison.compared(results)
    if not results:
        path.unlink(missing_ok=True)  # an earlier run's
        return
    figure = Figure(figsize=(8.5, 1.6 + 0.26 * len(results)), layout="constrained")
    axes = figure.add_subplot(xscale="log")
    marks = dict(zip(comparison.peer_names(results), cycle(MARKS)))
    marks |= {NUMPY: ("x", COLOURS[NUMPY]), FAST_MATH: ("*", COLOURS[VKT])}
    for name, (marker, colour) in marks.items():
        ratios = [(m.median(name) or float("nan")) / m.median(VKT) for _, m in results]
        axes.plot(ratios, range(len(results)), marker, color=colour, ms=5, alpha=0.85, label=name)
    axes.axvline(1, color=COLOURS[VKT], label=VKT, zorder=1)
    labels = [f"{row.title}: {quantity(m.median(VKT), m.unit)}" for row, m in results]
    axes.set_yticks(range(len(results)), labels, fontsize=9)
    axes.set_ylim(len(results) - 0.5, -0.5)
    axes.set_xlabel("Time as a multiple of vkt's. Right of the line, vkt is faster.")
    axes.xaxis.set_major_formatter("{x:g}×")
    axes.xaxis.set_minor_formatter("")
    axes.grid(color="#e5e5e5")
    axes.spines[["top", "right"]].set_visible(False)
    figure.suptitle(f"{setting['driver']} on {setting['processor']}", fontsize=10)
    figure.legend(loc="outside lower center", ncols=5, frameon=False, fontsize=9)
    # Text stays text and nothing is random, so the file is small and changes only with the figures.
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "vkt"}):
        figure.savefig(path, metadata={"Date": None})

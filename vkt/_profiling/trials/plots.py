"""The picture of a search's times. Only this module imports matplotlib."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from io import BytesIO
from math import ceil
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from ..text import duration

_MAX_LINES, _COLUMNS, _MAX_TICKS = 10, 3, 16


class _Point(NamedTuple):
    values: dict[str, Any]
    samples: list[float]  # none if it is not right

    @property
    def median(self) -> float:
        return float(np.median(self.samples))


class _NotebookFigure(Figure):
    """Jupyter shows it without pyplot, which would keep it alive and need a backend."""

    def _repr_png_(self) -> bytes:
        self.savefig(file := BytesIO(), format="png")
        return file.getvalue()


def plot(rows: Sequence[dict[str, Any]], title: str) -> Figure:
    """The rows start with the best."""
    points = _points(rows)
    ticks = {name: _ordered(each.values[name] for each in points) for name in points[0].values}
    names = [name for name in ticks if len(ticks[name]) > 1] or list(ticks)[:1]
    if len(names) == 2 and len(ticks[names[1]]) > max(_MAX_LINES, len(ticks[names[0]])):
        names.reverse()
    if len(names) == 1 or (len(names) == 2 and len(ticks[names[1]]) <= _MAX_LINES):
        figure = _NotebookFigure((8, 5), layout="constrained")
        _lines(figure.add_subplot(), points, ticks, *names)
    else:
        height, width = ceil(len(names) / _COLUMNS), min(len(names), _COLUMNS)
        figure = _NotebookFigure((4 * width, 0.7 + 3.3 * height), layout="constrained")
        for number, name in enumerate(names, 1):
            _dots(figure.add_subplot(height, width, number), points, ticks[name], name)
    medians = [point.median for point in points if point.samples]
    for axes, name in zip(figure.axes, names, strict=False):
        _frame(axes, points, ticks[name], name, is_wide=max(medians) > 20 * min(medians) > 0)
    figure.suptitle(_plain(title))
    crosses = "; cross: a candidate there is wrong or failed" * (len(medians) < len(points))
    figure.supxlabel(f"star: the best{crosses}", fontsize="small", color="dimgrey")
    return figure


def _points(rows: Sequence[dict[str, Any]]) -> list[_Point]:
    """Each axis of a local size is a parameter of its own."""
    points = [_Point(dict(row["parameters"]), row["samples"]) for row in rows]
    if any(isinstance(point.values.get("local_size"), tuple) for point in points):
        for values, _ in points:
            size = *np.atleast_1d(values.pop("local_size")).tolist(), 1, 1
            values |= {f"local_size_{axis}": n for axis, n in zip("xyz", size, strict=False)}
    return points


def _ordered(values: Iterable[Any]) -> list[str]:
    def order(value: Any) -> tuple[float, str]:
        return float(value) if isinstance(value, Real) else np.inf, str(value)

    return list(dict.fromkeys(map(str, sorted(values, key=order))))


def _lines(
    axes: Axes, points: list[_Point], ticks: dict[str, list[str]], name: str, other: str = ""
) -> None:
    for value in ticks.get(other, [""]):
        line = sorted(
            (ticks[name].index(str(point.values[name])), point.samples)
            for point in points
            if point.samples and str(point.values.get(other, "")) == value
        )
        if line:
            low, median, high = np.transpose([np.percentile(x, (25, 50, 75)) for _, x in line])
            places, bars = [at for at, _ in line], (median - low, high - median)
            axes.errorbar(places, median, bars, marker="o", capsize=3, label=_plain(value))
    if other:
        axes.legend(title=_plain(other), loc="upper left", bbox_to_anchor=(1, 1))
    axes.set_ylabel("median time, and quartiles")


def _dots(axes: Axes, points: list[_Point], ticks: list[str], name: str) -> None:
    dots = [(ticks.index(str(x.values[name])), x.median) for x in points if x.samples]
    axes.plot(*np.transpose(dots), "C0.", markersize=8, alpha=0.4)
    fastest = dict(reversed(dots))
    axes.plot(*np.transpose(sorted(fastest.items())), "C0")
    axes.set_ylabel("median time")


def _frame(axes: Axes, points: list[_Point], ticks: list[str], name: str, *, is_wide: bool) -> None:
    places = [ticks.index(str(point.values[name])) for point in points]
    axes.plot(places[0], points[0].median, "k*", markersize=15, markerfacecolor="gold", zorder=5)
    if bad := sorted({at for at, point in zip(places, points, strict=True) if not point.samples}):
        axes.plot(bad, [1] * len(bad), "rx", transform=axes.get_xaxis_transform(), clip_on=False)
    step = ceil(len(ticks) / _MAX_TICKS)
    is_crowded = sum(len(tick) + 2 for tick in ticks[::step]) > 40
    labels = [_plain(tick) for tick in ticks[::step]]
    axes.set_xticks(range(0, len(ticks), step), labels, rotation=45 * is_crowded)
    axes.set(xlabel=_plain(name), xlim=(-0.5, len(ticks) - 0.5))
    if is_wide:
        axes.set_yscale("log")
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.yaxis.set_minor_formatter(NullFormatter())
    else:
        axes.set_ylim(0, 1.05 * axes.get_ylim()[1])
    axes.yaxis.set_major_formatter(FuncFormatter(lambda time, _: duration(time) if time else "0"))
    axes.grid(axis="y", alpha=0.3)


def _plain(text: str) -> str:
    return text.replace("$", r"\$")  # or matplotlib reads it as TeX

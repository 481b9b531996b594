"""vkt beside every peer: the table of the workloads' rows, and the figures drawn from it."""

import statistics
from itertools import chain

from benchmarks.harness import (
    EAGER,
    FAST_MATH,
    FASTEST,
    KOMPUTE,
    NUMPY,
    VKT,
    Measurement,
    Results,
    Row,
)
from benchmarks.text import markdown, quantity
from benchmarks.workloads import WORKLOADS

MEAN_TARGET = 1.7


def compared(results: Results) -> Results:
    """The workloads' rows, in the workloads' order."""
    by_name = {row.name: (row, measurement) for row, measurement in results}
    return [by_name[name] for name in WORKLOADS if name in by_name]


def peer_names(results: Results) -> list[str]:
    names = {name for _, measurement in results for name in measurement.peers}
    return sorted(names, key=lambda name: (name == KOMPUTE, name))


def speedup(measurement: Measurement, *, fast_math: bool = False) -> float | None:
    """How many times faster vkt is than the fastest peer that was right."""
    ours = measurement.median(FAST_MATH if fast_math and FAST_MATH in measurement.samples else VKT)
    theirs = measurement.median(FASTEST)
    return theirs and theirs / ours


def speedups(results: Results, *, fast_math: bool = False) -> list[float]:
    ratios = (speedup(measurement, fast_math=fast_math) for _, measurement in compared(results))
    return list(filter(None, ratios))


def mean_speedup(results: Results, *, fast_math: bool = False) -> float | None:
    ratios = speedups(results, fast_math=fast_math)
    return statistics.geometric_mean(ratios) if ratios else None


def median_rows(runs: list[Results]) -> Results:
    """Take each row from the run in which it had its median speed-up, or else its median time."""
    found: dict[Row, list[Measurement]] = {}
    for row, measurement in chain(*runs):
        found.setdefault(row, []).append(measurement)

    def rank(measurement: Measurement) -> float:
        return speedup(measurement, fast_math=True) or -(measurement.median(VKT) or 0)

    return [(row, sorted(each, key=rank)[(len(each) - 1) // 2]) for row, each in found.items()]


def headline(runs: list[Results]) -> list[str]:
    """The geometric means of the speed-ups: the median run's, with the range of the runs."""

    def summary(means: list[float]) -> str:
        spread = f" ({min(means):.2f} to {max(means):.2f})" * (len(means) > 1)
        return f"{statistics.median(means):.2f}×{spread}"

    lines = []
    for label, fast_math in ("exact", False), ("with fast_math", True):
        ratios = [sorted(speedups(run, fast_math=fast_math)) for run in runs]
        if min(map(len, ratios)) < 2:
            return []
        whole, rest = ([statistics.geometric_mean(r[:end]) for r in ratios] for end in (None, -1))
        lines.append(f"- {label}: {summary(whole)}; without the best row {summary(rest)}")
    verdict = "met" if statistics.median(whole) >= MEAN_TARGET else "missed"
    title = (
        f"vkt's speed over the fastest peer's, as the geometric mean of {len(ratios[0])} of "
        f"{len(WORKLOADS)} rows (target ≥ {MEAN_TARGET:g}× with fast_math: {verdict}):"
    )
    return [title, *lines]


def bandwidth_shares(results: Results) -> dict[str, float]:
    """By row: the least bytes that it must move over vkt's time, against the same of a copy."""
    rates = {
        row.name: WORKLOADS[row.name].least_bytes / measurement.median(VKT)
        for row, measurement in compared(results)
    }
    copy = rates.get("dense_copy")
    return {name: rate / copy for name, rate in rates.items() if rate and copy}


def _cell(measurement: Measurement, name: str) -> str:
    if name in measurement.failures:
        return measurement.failures[name].kind
    text = quantity(measurement.median(name), measurement.unit)
    rivals = [each for each in (VKT, FAST_MATH, *measurement.peers) if each in measurement.samples]
    is_best = measurement.median(FASTEST) and name == min(rivals, key=measurement.median)
    return f"**{text}**" if is_best else text


def table(results: Results) -> list[str]:
    """Markdown. The fastest on Vulkan is in bold."""
    results, shares = compared(results), bandwidth_shares(results)
    if not results:
        return []
    names = [VKT, FAST_MATH, EAGER, *peer_names(results), NUMPY]
    ratios = "vkt's speed over the fastest peer's", "with fast_math", "share of copy bandwidth"
    lines = [["work", *names, *ratios]]
    for row, measurement in results:
        ratio, share = speedup(measurement), shares.get(row.name)
        fast = FAST_MATH in measurement.samples and speedup(measurement, fast_math=True)
        lines.append(
            [
                row.title,
                *(_cell(measurement, name) for name in names),
                f"{ratio:.2f}×" if ratio else "-",
                f"{fast:.2f}×" if fast else "-",
                f"{share:.0%}" if share else "-",
            ]
        )
    return markdown(lines)

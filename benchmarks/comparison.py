"""vkt beside every peer: the table of the workloads' rows, and the figures drawn from it."""

import statistics

from benchmarks.harness import EAGER, FASTEST, KOMPUTE, NUMPY, VKT, Measurement, Results
from benchmarks.text import markdown, quantity
from benchmarks.workloads import WORKLOADS

MEAN_TARGET = 1.5


def compared(results: Results) -> Results:
    """The workloads' rows, in the workloads' order."""
    by_name = {row.name: (row, measurement) for row, measurement in results}
    return [by_name[name] for name in WORKLOADS if name in by_name]


def peer_names(results: Results) -> list[str]:
    names = {name for _, measurement in results for name in measurement.peers}
    return sorted(names, key=lambda name: (name == KOMPUTE, name))


def speedup(measurement: Measurement) -> float | None:
    """How many times faster vkt is than the fastest peer that was right."""
    theirs = measurement.median(FASTEST)
    return theirs and theirs / measurement.median(VKT)


def speedups(results: Results) -> list[float]:
    return [ratio for _, measurement in compared(results) if (ratio := speedup(measurement))]


def mean_speedup(results: Results) -> float | None:
    ratios = speedups(results)
    return statistics.geometric_mean(ratios) if ratios else None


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
    rivals = [measurement.median(each) for each in (VKT, FASTEST)]
    is_best = name in (VKT, *measurement.peers) and all(rivals)
    return f"**{text}**" if is_best and measurement.median(name) == min(rivals) else text


def table(results: Results) -> list[str]:
    """Markdown. The fastest on Vulkan is in bold."""
    results, shares = compared(results), bandwidth_shares(results)
    if not results:
        return []
    names = [VKT, EAGER, *peer_names(results), NUMPY]
    lines = [["work", *names, "vkt's speed over the fastest peer's", "share of copy bandwidth"]]
    for row, measurement in results:
        ratio, share = speedup(measurement), shares.get(row.name)
        lines.append(
            [
                row.title,
                *(_cell(measurement, name) for name in names),
                f"{ratio:.2f}×" if ratio else "-",
                f"{share:.0%}" if share else "-",
            ]
        )
    text = markdown(lines)
    if mean := mean_speedup(results):
        verdict = "met" if mean >= MEAN_TARGET else "missed"
        text += [
            "",
            f"Geometric mean over {len(speedups(results))} of {len(WORKLOADS)} rows: {mean:.2f}× "
            f"the fastest peer's speed (target ≥ {MEAN_TARGET:g}×: {verdict}).",
        ]
    return text

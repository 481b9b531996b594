"""Rows, their targets, and how contenders are timed against each other."""

import importlib
import inspect
import pkgutil
import statistics
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol

import vkt
from benchmarks import rows
from benchmarks.client import RemoteJob, Worker
from benchmarks.job import Job, WrongResultError

VKT, KOMPUTE, NUMPY = "vkt", "Kompute", "NumPy"


class Contender(Protocol):
    note: str

    def check(self) -> None: ...

    def sample(self) -> float: ...


@dataclass(frozen=True)
class Measurement:
    """Samples by contender, in seconds ("s") or bytes ("B"). Less is better."""

    samples: dict[str, list[float]]
    unit: str = "s"
    notes: dict[str, str] = field(default_factory=dict)

    def median(self, name: str) -> float | None:
        return statistics.median(self.samples[name]) if name in self.samples else None


@dataclass(frozen=True)
class Target:
    """A bound on vkt's median over the median of `baseline`."""

    baseline: str
    limit: float
    text: str

    def ratio(self, measurement: Measurement) -> float | None:
        ours, theirs = measurement.median(VKT), measurement.median(self.baseline)
        return None if ours is None or not theirs else ours / theirs

    def verdict(self, measurement: Measurement) -> str:
        ratio = self.ratio(measurement)
        if ratio is None:
            return "not measured"
        return "met" if ratio <= self.limit else "missed"


def at_most(factor: float, baseline: str) -> Target:
    return Target(baseline, factor, f"≤ {factor:g}× {baseline}")


def faster(factor: float, baseline: str) -> Target:
    return Target(baseline, 1 / factor, f"≥ {factor:g}× faster than {baseline}")


@dataclass(frozen=True)
class Bench:
    """What a row is given to measure with."""

    device: vkt.Device
    repeats: int
    worker: Worker | None

    def on_device(self, work: Callable[[], Any], expected: Any, **options: Any) -> Job:
        """A job for vkt, whose time includes the wait for the device."""
        synchronize = self.device.synchronize

        def run() -> Any:
            result = work()
            synchronize()
            return result

        return Job(run, expected, **options)

    def kompute(self, job: str, **arguments: Any) -> Contender | None:
        """The fastest variant of "module.function" under `kompute/jobs/`; arguments go as JSON."""
        return RemoteJob(self.worker, job, arguments) if self.worker else None

    def race(self, contenders: dict[str, Contender | None]) -> Measurement:
        """Time the contenders in turns, so that the machine's noise falls on all alike."""
        present = {name: job for name, job in contenders.items() if job is not None}
        _check(present)
        for job in present.values():
            job.sample()  # a second warm-up: the first of them filled pools and caches

        names = list(present)
        samples: dict[str, list[float]] = {name: [] for name in names}
        for repeat in range(self.repeats):
            first = repeat % len(names)
            for name in names[first:] + names[:first]:
                samples[name].append(present[name].sample())

        _check(present)  # cached plans and reused memory take other paths than a first call
        notes = {name: job.note for name, job in present.items() if job.note}
        return Measurement(samples, notes=notes)


def _check(contenders: dict[str, Contender]) -> None:
    for name, job in contenders.items():
        try:
            job.check()
        except WrongResultError as error:
            raise WrongResultError(f"{name}: {error}") from None


Measure = Callable[[Bench], Measurement]


@dataclass(frozen=True)
class Row:
    name: str
    title: str
    method: str
    targets: tuple[Target, ...]
    measure: Measure


_ROWS: dict[str, Row] = {}


def row(title: str, *targets: Target) -> Callable[[Measure], Measure]:
    """Make a function a row, under the function's name. Its docstring says what is timed."""

    def register(measure: Measure) -> Measure:
        name = measure.__name__
        if name in _ROWS:
            raise ValueError(f"two rows are named {name}")
        _ROWS[name] = Row(name, title, inspect.getdoc(measure) or "", targets, measure)
        return measure

    return register


def all_rows() -> list[Row]:
    for module in pkgutil.iter_modules(rows.__path__):
        importlib.import_module(f"{rows.__name__}.{module.name}")
    return list(_ROWS.values())

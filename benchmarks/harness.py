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
from benchmarks.client import RemoteJob, Worker, WorkerError
from benchmarks.job import Job, WrongResultError
from benchmarks.workloads import WORKLOADS

VKT, KOMPUTE, NUMPY = "vkt", "Kompute", "NumPy"
EAGER = "vkt, eager"  # where VKT is jitted
FAST_MATH = "vkt, fast_math"  # where the peers use the driver's bare division or functions
FASTEST = "the fastest peer"
# These have none of the workloads.
FFT_PEER, NETWORK_PEER = "vkdispatch", "ncnn"

# A slow peer stops early, when it has this many samples and they add up to this long.
FEWEST_SAMPLES, PEER_SECONDS = 3, 0.5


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
    peers: tuple[str, ...] = ()  # the contenders that are other Vulkan libraries
    failures: dict[str, WorkerError] = field(default_factory=dict)
    dispatches: int | None = None  # in one run of vkt's

    def median(self, name: str) -> float | None:
        if name == FASTEST:
            return min(filter(None, map(self.median, self.peers)), default=None)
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


@dataclass(frozen=True)
class Dispatches:
    """A bound on the number of vkt's dispatches."""

    limit: int

    @property
    def text(self) -> str:
        return f"dispatches ≤ {self.limit}"

    def ratio(self, measurement: Measurement) -> None:
        return None

    def verdict(self, measurement: Measurement) -> str:
        if not measurement.dispatches:
            return "not measured"
        return "met" if measurement.dispatches <= self.limit else "missed"


def at_most(factor: float, baseline: str) -> Target:
    return Target(baseline, factor, f"≤ {factor:g}× {baseline}")


def faster(factor: float, baseline: str) -> Target:
    return Target(baseline, 1 / factor, f"≥ {factor:g}× faster than {baseline}")


@dataclass(frozen=True)
class Bench:
    """What a row is given to measure with."""

    device: vkt.Device
    repeats: int
    workers: dict[str, Worker]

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
        worker = self.workers.get(KOMPUTE)
        return worker and RemoteJob(worker, job, arguments)

    def peers(self, workload: str, kompute: str | None = None) -> dict[str, Contender | None]:
        """Every peer's side of a workload. Kompute has one only where its job is named."""
        jobs = {name: RemoteJob(worker, workload) for name, worker in self.workers.items()}
        jobs |= dict.fromkeys((FFT_PEER, NETWORK_PEER))
        return {**jobs, KOMPUTE: self.kompute(kompute) if kompute else None}

    def race(self, contenders: dict[str, Contender | None]) -> Measurement:
        """Time the contenders in turns, so that the machine's noise falls on all alike.

        A peer that fails at any point has no time. Anyone else's failure is the row's.
        """
        present = {name: job for name, job in contenders.items() if job is not None}
        peers = tuple(name for name in present if name in self.workers)
        samples: dict[str, list[float]] = {name: [] for name in present}
        failures: dict[str, WorkerError] = {}

        def in_turn(step: Callable[[str], Any], first: int = 0) -> None:
            names = list(samples)
            for name in names[first % len(names) :] + names[: first % len(names)]:
                try:
                    step(name)
                except WrongResultError as error:
                    raise WrongResultError(f"{name}: {error}") from None
                except WorkerError as error:
                    failures[name] = error.with_traceback(None)  # its frames hold the tensors
                    del samples[name]

        def take_sample(name: str) -> None:
            times = samples[name]
            if name not in peers or len(times) < FEWEST_SAMPLES or sum(times) < PEER_SECONDS:
                times.append(present[name].sample())

        in_turn(lambda name: present[name].check())
        in_turn(lambda name: present[name].sample())  # a second warm-up, with full pools and caches
        for repeat in range(self.repeats):
            in_turn(take_sample, repeat)
        # Cached plans and reused memory take other paths than a first call.
        in_turn(lambda name: present[name].check())
        notes = {name: present[name].note for name in samples if present[name].note}
        return Measurement(samples, notes=notes, peers=peers, failures=failures)


Measure = Callable[[Bench], Measurement]


@dataclass(frozen=True)
class Row:
    name: str
    title: str
    method: str
    targets: tuple[Target | Dispatches, ...]
    measure: Measure


Results = list[tuple[Row, Measurement]]

_ROWS: dict[str, Row] = {}


def row(title: str, *targets: Target | Dispatches) -> Callable[[Measure], Measure]:
    """Make a function a row, under the function's name. Its docstring says what is timed.

    The row of a workload is also held against the fastest peer.
    """

    def register(measure: Measure) -> Measure:
        name = measure.__name__
        if name in _ROWS:
            raise ValueError(f"two rows are named {name}")
        bounds = (*targets, at_most(1.1, FASTEST)) if name in WORKLOADS else targets
        _ROWS[name] = Row(name, title, inspect.getdoc(measure) or "", bounds, measure)
        return measure

    return register


def all_rows() -> list[Row]:
    for module in pkgutil.iter_modules(rows.__path__):
        importlib.import_module(f"{rows.__name__}.{module.name}")
    return list(_ROWS.values())

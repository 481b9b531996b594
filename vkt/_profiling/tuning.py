"""Times a device's candidate kernel variants against its defaults, one knob at a time."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from .._errors import Error
from .._kernels.launch.tuning import Choices, candidates, stored, with_choices
from .._kernels.launch.variants import KNOBS, Candidate, Tuning
from .._vulkan.device import Device
from .._vulkan.runtime import Runtime
from .workloads import WORKLOADS, Workload, WorkloadFactory

SIDES = 256, 512, 1024, 2048, 4096
_LONG_ENOUGH = 0.008  # seconds for a sample; shorter work does not show the device's speed
_FEWEST_ROUNDS, _MAX_ROUNDS = 7, 41
# A candidate must gain this much overall, win most rounds, and lose little on any one workload.
_MIN_GAIN, _MIN_WINS, _WORST_LOSS = 1.05, 0.8, 0.9


@dataclass
class Trial:
    """One candidate's measurements. It has its own plan cache, so switching to it is free."""

    candidate: Candidate
    tuning: Tuning
    plans: dict[Hashable, Any] = field(default_factory=dict)
    right: bool | None = None  # None until it has run
    seconds: list[list[float]] = field(default_factory=list)  # by round and workload

    def install(self, runtime: Runtime) -> None:
        runtime.tuning, runtime.plans = self.tuning, self.plans

    def gain(self, default: Trial) -> float | None:
        """Return how many times as fast as the default it is, if it was measured."""
        if len(self.seconds) < _FEWEST_ROUNDS:
            return None
        return float(np.exp(np.median(self._log_gains(default).mean(axis=1))))

    def clearly_beats(self, default: Trial) -> bool:
        if (self.gain(default) or 0) < _MIN_GAIN:
            return False
        gains = self._log_gains(default)
        wins, worst = np.mean(gains.mean(axis=1) > 0), np.median(gains, axis=0).min()
        return bool(wins >= _MIN_WINS and np.exp(worst) >= _WORST_LOSS)

    def _log_gains(self, default: Trial) -> Any:
        # Only samples of one round are compared, so a drift in the device's speed cancels.
        return np.log(np.divide(default.seconds, self.seconds))


class KnobResult(NamedTuple):
    knob: str
    trials: list[Trial]  # the default's is first
    chosen: Trial


def tune(device: Device, max_time: float) -> Iterator[KnobResult]:
    """Tune each knob that has several candidates. Nothing else may use the device meanwhile."""
    runtime, end = device._runtime, perf_counter() + max_time
    choices, rng = dict(stored(runtime)), np.random.default_rng(0)
    tunable = {name: each for name in KNOBS if len(each := candidates(runtime, name)) > 1}
    waiting = sum(map(len, tunable.values()))
    for name, options in tunable.items():
        trials = [Trial(each, with_choices(runtime, {**choices, name: each})) for each in options]
        deadline = perf_counter() + (end - perf_counter()) * len(trials) / waiting
        waiting -= len(trials)
        before = runtime.tuning, runtime.plans
        try:
            with device:
                _measure(runtime, name, trials, rng, deadline, end)
        finally:
            runtime.tuning, runtime.plans = before
        chosen = winner(trials, choices.get(name))
        choices[name] = chosen.candidate
        yield KnobResult(name, trials, chosen)


def changes(results: Sequence[KnobResult]) -> Choices:
    """Return the choices that are not the defaults."""
    return {name: chosen.candidate for name, trials, chosen in results if chosen is not trials[0]}


def winner(trials: Sequence[Trial], earlier: Candidate | None) -> Trial:
    """Return the trial to keep. The `earlier` choice stays if there was no time to measure it."""
    default = trials[0]
    for trial in trials:
        if trial.candidate == earlier and trial.right is not False and not trial.gain(default):
            return trial
    better = [trial for trial in trials if trial.clearly_beats(default)]
    return max(better, key=lambda trial: trial.gain(default) or 0, default=default)


def _measure(
    runtime: Runtime,
    name: str,
    trials: Sequence[Trial],
    rng: np.random.Generator,
    deadline: float,
    end: float,
) -> None:
    """Time the trials in rounds until `deadline`; until `end` if there are too few rounds."""
    trials[0].install(runtime)
    works = [_sized(runtime, name, make, rng) for make in WORKLOADS[name] if perf_counter() < end]
    for trial in trials:
        if perf_counter() >= end:
            return
        trial.install(runtime)
        trial.right = all(_is_right(work) for work, _ in works)
    correct = [trial for trial in trials if trial.right]
    for turn in range(_MAX_ROUNDS):
        if perf_counter() >= (end if turn < _FEWEST_ROUNDS else deadline):
            return
        for number in rng.permutation(len(correct)):
            correct[number].install(runtime)
            correct[number].seconds.append([_seconds(runtime, *each) for each in works])


def _sized(
    runtime: Runtime, name: str, make: WorkloadFactory, rng: np.random.Generator
) -> tuple[Workload, int]:
    """Return a workload that fills the device, and how many calls of it make a sample."""
    room = min(runtime.physical.heaps.size // 16, runtime.limits.max_allocation_size)
    for side in SIDES:
        work = make(rng, side)
        if not _is_right(work):
            raise Error(f"the device gave a wrong result for {name}, so its speed means nothing")
        seconds = min(_seconds(runtime, work, 1) for _ in range(2))
        if seconds >= _LONG_ENOUGH or 4 * (2 * side) ** 2 > room:
            break
    return work, max(int(_LONG_ENOUGH / seconds), 1)


def _is_right(work: Workload) -> bool:
    # Memory is reused, so a kernel that wrote nothing could show an earlier one's result.
    work.call()[...] = np.nan
    return work.is_right(work.call().numpy())


def _seconds(runtime: Runtime, work: Workload, calls: int) -> float:
    begun = perf_counter()
    for _ in range(calls):
        work.call()
    runtime.synchronize()
    return (perf_counter() - begun) / calls

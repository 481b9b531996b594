"""Times several calls in turns, so that a drift in the device's speed meets them all alike."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import NamedTuple

from ..benchmarking import SAMPLE_SECONDS, Benchmark, Sampler

_MIN_SAMPLES, _MAX_SAMPLES, _MAX_CALLS = 3, 100, 64


class Contender(NamedTuple):
    name: str
    call: Callable[[], object]
    reset: Callable[[], object] | None  # for one that changes its inputs; this is not timed


def interleaved(
    contenders: Sequence[Contender], max_time: float, report: Callable[[float], object] = float
) -> list[Benchmark]:
    """Give each about `max_time` seconds, and `report` the fraction of the work that is done."""
    with ExitStack() as cleanup:
        sampler = Sampler(cleanup)
        calls = [_warm_up(sampler, contender, max_time) for contender in contenders]
        samples: list[list[int]] = [[] for _ in contenders]
        spent, done = [0.0] * len(contenders), 0.0
        # The one that is furthest behind goes next, so each one's samples span the whole time.
        queue = [(0.0, number) for number in range(len(contenders))]
        while queue:
            before, number = heapq.heappop(queue)
            samples[number].append(len(sampler.total))
            spent[number] += _sample(sampler, contenders[number], calls[number])
            count = len(samples[number])
            share = max(spent[number] / max_time, count / _MAX_SAMPLES) if max_time else 1.0
            if (share := min(share, count / _MIN_SAMPLES, 1.0)) < 1:
                heapq.heappush(queue, (share, number))
            done += share - before
            report(done / len(contenders))
    return [sampler.result(each.name, samples[n], calls[n]) for n, each in enumerate(contenders)]


def _warm_up(sampler: Sampler, contender: Contender, max_time: float) -> int:
    """Return how many calls make a sample."""
    calls, enough = 1, min(SAMPLE_SECONDS, max_time / _MAX_SAMPLES)
    while 2 * _sample(sampler, contender, calls) < enough:
        if contender.reset or calls == _MAX_CALLS:
            break
        calls *= 2
    return calls


def _sample(sampler: Sampler, contender: Contender, calls: int) -> float:
    if contender.reset:
        contender.reset()
    sampler.sample(contender.call, calls)
    return calls * sampler.total[-1]

"""Runs a million mixed operations of changing shapes, and fails unless memory stays flat.

    python -m benchmarks.soak [--operations N]

The first half is the warm-up, in which the caches fill. Then the peak of each measure in the last
quarter must be no higher than in the warm-up, give or take a little.
"""

from __future__ import annotations

import argparse
import gc
import mmap
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

import vkt

MIB = 1 << 20
SAMPLES = 100
REPEATS = 10  # of each round, since programs do meet a shape again

SCALE = """
layout(local_size_x = 64) in;
layout(constant_id = 0) const float FACTOR = 1;
layout(binding = 0) buffer X { float x[]; };
void main() { if (gl_GlobalInvocationID.x < x.length()) x[gl_GlobalInvocationID.x] *= FACTOR; }
"""


class Sample(NamedTuple):
    host_rss: int
    python_objects: int
    device_reserved: int
    device_in_use: int


# What a measure may rise by: a share of itself, and an amount. The pool grows a block at a time.
SLACK = Sample(8 * MIB, 5000, 4 * MIB, MIB)
SLACK_SHARE = 0.02


def resident_bytes() -> int:
    if (statm := Path("/proc/self/statm")).exists():
        return int(statm.read_text().split()[1]) * mmap.PAGESIZE
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss  # the peak; in bytes on macOS


def sample() -> Sample:
    gc.collect()
    stats = vkt.device().stats()
    objects = sys.getallocatedblocks()
    return Sample(resident_bytes(), objects, stats.bytes_reserved, stats.bytes_in_use)


def stencil(x: Any) -> Any:
    x = x * 2
    x[1:] += x[:-1]
    x[:, 1:] -= x[:, :-1]
    return x


def everyday(xp: Any, x: Any, rows: Any) -> Iterator[Any]:
    """Yield the result of each operation, in NumPy or in vkt. All are small whole numbers."""
    yield (y := x + 1)
    yield (y := y * x)
    yield (larger := y > 3)
    yield xp.where(larger, x, y)
    yield y.T.copy()
    yield y[::2, ::-1].copy()
    yield xp.sum(y, axis=0)
    yield xp.max(y)
    yield xp.concatenate([x, y], axis=1)
    yield x[rows]
    yield x.astype(xp.int32)
    yield xp.cumsum(x, axis=1)
    yield x @ y.T
    yield xp.zeros_like(x)


class Soak:
    def __init__(self) -> None:
        self.operations = 0
        self._rng = np.random.default_rng(0)
        self._stencil, self._scale = vkt.jit(stencil), vkt.Kernel(SCALE)
        self._kept: list[Any] = [None] * 64  # tensors of mixed ages, which fragment the pool

    def round(self, number: int) -> None:
        rng = self._rng
        host = rng.integers(0, 4, rng.integers(2, 120, 2)).astype(np.float32)
        rows, factor = rng.integers(0, len(host), 5), float(rng.integers(1, 1 << 16))
        for repeat in range(REPEATS):
            x, picks = vkt.asarray(host), vkt.asarray(rows)
            results = [x, picks, *everyday(vkt, x, picks)]
            texture = x.to(storage_type="texture_2d")
            results += texture, texture + texture, texture.copy()
            expected: list[Callable[[], Any]] = []
            if number % 8 == 0:
                results.append(self._stencil(x))
                expected.append(lambda: stencil(host))
            if number % 16 == 0:  # each factor is a new pipeline
                results.append(scaled := x.copy())
                self._scale(scaled, threads=x.size, spec=[factor])
                expected.append(lambda: host * factor)
            self.operations += len(results)
            self._kept[rng.integers(len(self._kept))] = results[rng.integers(len(results))]
            results.append(results)  # a cycle, for the collector
            if number % 48 == repeat == 0:
                common = host, rows, *everyday(np, host, rows), host, 2 * host, host
                wanted = *common, *(each() for each in expected)
                for got, want in zip(results[:-1], wanted, strict=True):
                    np.testing.assert_array_equal(got.numpy(), want)
            elif repeat:
                results.pop()


def fill_staging() -> None:
    """Go round the staging rings, which small operations would take millions of calls to fill."""
    host = np.ones(MIB // 16, np.float32)
    tensor = vkt.asarray(host)
    for _ in range(100):
        tensor += 1  # a write that has to wait for this is staged
        tensor[...] = host
        tensor.numpy()


def load_compiler() -> None:
    """Compile what no disk cache has, or the driver's compiler is paged in at some later miss.

    On lavapipe its code takes 19 MiB, and earlier runs would decide when that happens.
    """
    vkt.Kernel(SCALE)(vkt.ones(1), threads=1, spec=[np.random.default_rng().random()])
    vkt.synchronize()


def risen(samples: list[Sample]) -> list[str]:
    """Return the names of the measures that are not flat."""
    last = 3 * len(samples) // 4
    early, late = np.max(samples[: len(samples) // 2], axis=0), np.max(samples[last:], axis=0)
    allowed = early * (1 + SLACK_SHARE) + SLACK
    return [name for name, over in zip(Sample._fields, late > allowed, strict=True) if over]


def main() -> int:
    parser = argparse.ArgumentParser(description=(__doc__ or "").splitlines()[0])
    parser.add_argument("--operations", type=int, default=1_000_000)
    total = parser.parse_args().operations
    soak, samples, rounds, start = Soak(), list[Sample](), 0, perf_counter()
    fill_staging()
    load_compiler()
    print(f"{vkt.device()!r}; each line has the peaks since the last")
    print("operations  seconds  host RSS  Python objects  device reserved    in use")
    for step in range(1, SAMPLES + 1):
        while soak.operations < total * step / SAMPLES:
            soak.round(rounds)
            rounds += 1
        samples.append(sample())
        if step % 5 == 0:
            rss, objects, reserved, used = np.max(samples[-5:], axis=0)
            print(
                f"{soak.operations:10,} {perf_counter() - start:8.0f} {rss / MIB:5.0f} MiB "
                f"{objects:15,} {reserved / MIB:12.1f} MiB {used / MIB:5.1f} MiB",
                flush=True,
            )
    names = risen(samples)
    print(f"not flat: {', '.join(names)}" if names else "flat")
    return int(bool(names))


if __name__ == "__main__":
    sys.exit(main())

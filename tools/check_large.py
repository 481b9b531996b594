"""Checks a scan and a stable sort of 100M float32. It needs about 4 GB, and a minute on a CPU."""

import sys
import time
from collections.abc import Callable

import numpy as np

import vkt

SIZE = 100_000_000


def timed(function: Callable[[vkt.vTensor], vkt.vTensor], x: vkt.vTensor) -> np.ndarray:
    start = time.perf_counter()
    result = function(x)
    x.device.synchronize()
    print(f"{function.__name__}: {time.perf_counter() - start:.2f} s")
    values = result.numpy()
    del result
    x.device.empty_cache()
    return values


def scan_is_accurate(host: np.ndarray, x: vkt.vTensor) -> bool:
    sums, exact = timed(vkt.cumulative_sum, x), np.cumsum(host, dtype=np.float64)
    return bool((abs(exact - sums) <= 2**-23 * exact).all())


def sort_is_stable(host: np.ndarray, x: vkt.vTensor) -> bool:
    expected = np.sort(host)
    if not np.array_equal(timed(vkt.sort, x), expected):
        return False
    # Values repeat, and indices that rise within each run of equals are all different.
    order = timed(vkt.argsort, x)
    rising = (order[1:] > order[:-1]) | (expected[1:] != expected[:-1])
    return bool(order.min() == 0 and rising.all() and np.array_equal(host[order], expected))


def main() -> None:
    host = np.random.default_rng(0).random(SIZE, dtype=np.float32)
    x = vkt.asarray(host)
    for check in scan_is_accurate, sort_is_stable:
        if not check(host, x):
            sys.exit(f"error: {check.__name__} fails at {SIZE:,} elements")
    print(f"right at {SIZE:,} elements on {x.device.name}")


if __name__ == "__main__":
    main()

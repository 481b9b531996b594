"""`vkt.compare`: two kernels' results and times, on equal inputs."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from textwrap import indent
from typing import Any

import numpy as np

from ..._results import in_types
from ..benchmarking import Benchmark, Timing, check_max_time
from ..text import duration, figure, table

__all__ = ["compare"]

_RESAMPLES = 1000


@in_types
@dataclass(frozen=True, kw_only=True, repr=False)
class Comparison:
    """The result of `vkt.compare`. It is true if the outputs agree, and prints as a report.

    Attributes:
        outputs: The differences of `b` from `a`, by the output's name. Each has the `count` of
            elements past the tolerance, the `index` of the worst or None, and the largest errors,
            `max_abs` and `max_ulps`. Printing one says where they are.
        a: The first one's times.
        b: The second one's times.
        ratio: The median time of `b` over that of `a`, so below 1 where `b` is faster. For two
            kernels those are the device's times, and for other functions the totals.
        interval: The ratio's 95 % confidence interval. If 1 is inside it, the two are a tie.

    Examples:
        >>> x = vkt.arange(4)
        >>> result = vkt.compare(vkt.square, lambda x: 2 * x, x, max_time=0)
        >>> result.agree, result.outputs["result"].count, result.outputs["result"].index
        (False, 2, (3,))
    """

    outputs: dict[str, Any]
    a: Benchmark
    b: Benchmark
    ratio: float
    interval: tuple[float, float]
    _clock: str

    @property
    def agree(self) -> bool:
        """Whether every output is within the tolerance."""
        return not any(self.outputs.values())

    def __bool__(self) -> bool:
        return self.agree

    def __repr__(self) -> str:
        rows = [["", "device", "spread", "total", "spread"]]
        for side, times in ("a", self.a), ("b", self.b):
            figures = [
                (x.median, x.spread) if x else (None, None) for x in (times.device, times.total)
            ]
            rows.append([f"{side}: {times.name}", *(duration(x) for pair in figures for x in pair)])
        verdict = "agree" if self.agree else "differ, with b's as actual and a's as expected"
        low, high = self.interval
        noise = f"95 % interval {figure(low)} to {figure(high)}" + ", a tie" * (low <= 1 <= high)
        return "\n".join(
            [
                f"the results {verdict}",
                *(indent(f"{name}: {found}", "  ") for name, found in self.outputs.items()),
                *table(rows),
                f"b takes {figure(self.ratio)} times a's {self._clock} time ({noise})",
            ]
        )


def compare(
    a: Callable[..., object],
    b: Callable[..., object],
    /,
    *arguments: Any,
    rtol: float | None = None,
    atol: float | None = None,
    ulps: float | None = None,
    max_time: float = 0.5,
    **keywords: Any,
) -> Comparison:
    """Run two kernels on equal inputs, and compare their results and their times.

    Each is called with copies of the arguments, so yours never change. The outputs are the
    arguments that either writes, and what both return. A function may also just return what the
    other side writes. They are timed in turns, and a `Kernel` with its checks off. Give one its own
    `threads` or `push` with `functools.partial`.

    Args:
        a: A `Kernel`, the `best` of a tuning, or any function. Its results are the reference.
        b: Another. A function's tensors must come as arguments, or they are not copied or compared.
        *arguments: For both. Tensors may be inside lists, tuples, dicts and dataclasses.
        rtol: The relative tolerance. With no tolerance given, integers must be equal, and floats
            get one by dtype, as in `vkt.tune`. `ulps=0` asks for equal values.
        atol: The absolute tolerance, which is added to `rtol` times the value from `a`.
        ulps: An element also agrees if it is within this many ulps. NaN always agrees with NaN.
        max_time: About how many seconds to time each for. It gets 3 to 100 samples.
        **keywords: For both, such as `threads`, `push` and arguments by name.

    Returns:
        The differences in each of the `outputs`, the times of `a` and `b`, and their `ratio`.
            It is true if they `agree`.

    Raises:
        ValueError: There is no output, or the two give different shapes.

    Examples:
        >>> source = '''
        ...     layout(binding = 0) buffer X { int x[]; };
        ...     void main() { x[gl_GlobalInvocationID.x] OP; }
        ... '''
        >>> double, shift = (vkt.Kernel(source, defines={"OP": op}) for op in ("*= 2", "<<= 1"))
        >>> x = vkt.arange(8, dtype=vkt.int32)
        >>> print(vkt.compare(double, shift, x, threads=8, max_time=0))
        the results agree
          x: all 8 int32 elements agree; ...
        b takes ... time...
    """
    # Any name that `vkt` loads on demand imports this module, which so does without these.
    from .interleaving import interleaved
    from .rivals import Rivals
    from .tolerances import Tolerance

    for function in a, b:
        if not callable(function):
            raise TypeError(
                "compare takes two kernels or functions and then their arguments, not a "
                f"{type(function).__name__}; for two tensors, see vkt.testing"
            )
    check_max_time(max_time)
    rivals = Rivals(a, b, arguments, keywords)
    outputs = rivals.differences(Tolerance(rtol, atol, ulps))
    first, second = interleaved(rivals.contenders(), max_time)
    clock = "device" if rivals.are_kernels and first.device and second.device else "total"
    ratio, interval = _ratio(getattr(second, clock), getattr(first, clock))
    return Comparison(
        outputs=outputs, a=first, b=second, ratio=ratio, interval=interval, _clock=clock
    )


def _ratio(over: Timing, under: Timing) -> tuple[float, tuple[float, float]]:
    """Return the ratio of the medians, and its interval by the bootstrap."""
    rng = np.random.default_rng(0)
    drawn = [rng.choice(each.samples, (_RESAMPLES, len(each.samples))) for each in (over, under)]
    with np.errstate(all="ignore"):  # a coarse clock can give 0
        ratios = np.median(drawn[0], axis=1) / np.median(drawn[1], axis=1)
        low, high = np.percentile(ratios, (2.5, 97.5))
        return float(np.divide(over.median, under.median)), (float(low), float(high))

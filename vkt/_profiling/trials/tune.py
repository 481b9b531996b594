"""`vkt.tune`: the fastest variant of a user's kernel that gives the right results."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from ..._custom.kernel import Kernel
from ..._errors import Error
from ..._vulkan.deferred import raise_deferred
from ..benchmarking import check_max_time
from .results import TunedKernel, Tuning, row_of, table_of

if TYPE_CHECKING:
    from .search import Search

__all__ = ["tune"]


def tune(
    kernel: Kernel,
    /,
    *arguments: Any,
    defines: Mapping[Any, Any] | None = None,
    spec: Any = None,
    local_size: Any = None,
    subgroup_size: Any = None,
    extra: Mapping[Any, Any] | None = None,
    where: Callable[[dict[Any, Any]], object] | None = None,
    threads: Any = None,
    groups: Any = None,
    push: Any = None,
    expected: Any = None,
    verify: Callable[..., object] | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    ulps: float | None = None,
    max_time: float = 0.2,
    max_candidates: int | None = None,
    progress: bool = True,
    **named: Any,
) -> Tuning:
    """Find the fastest variant of a kernel that gives the right results.

    Write the kernel's call, with a list of values for each thing to tune. A *candidate* is one
    combination, as a dict such as `{"TILE": 8, "local_size": 64}`. In place of a list there may
    be one value, or a function of the candidate. Names that vary together are one key, as in
    `{("M", "N"): [(8, 4), (16, 2)]}`.

    Each candidate starts from copies of the same arguments, so yours never change. It runs once
    with the kernel's `checks`, by default `"bounds"`, and is timed with none. One that does not
    compile, does not fit the device, fails a check or is wrong gets a row with the reason.

    Args:
        kernel: A `Kernel`. Its variants keep its other defines and options.
        *arguments: As for a call.
        defines: Values by the name of a macro.
        spec: Values of specialization constants by name or id, or listed as for a call.
        local_size: Sizes, each a count or a tuple of up to three. GLSL may declare a literal size.
            Other shaders need a specialization constant for each axis that changes.
        subgroup_size: Sizes to require of subgroups.
        extra: Values by name that only your functions see, such as a count of workgroups.
        where: A function of the candidate, which is left out if that returns false.
        threads: As for a call, or a function of the candidate.
        groups: As for a call, or a function of the candidate.
        push: As for a call, or a function of the candidate.
        expected: The values of the argument that the kernel writes. For several, a tuple, or a dict
            by name or position, in which None leaves one unchecked. Or a function that takes the
            arguments as NumPy arrays, with `push=` if that holds tensors, and returns these. An
            output with no values here must match that of the kernel as given.
        verify: In place of `expected`, a function that takes the same arguments after each
            candidate's run. For a wrong result it returns false, or fails an assertion.
        rtol: The relative tolerance. With no tolerance given, integers must be equal, and floats
            get one by dtype: 1e-4 for float32, and as `atol` that much of a typical value.
        atol: The absolute tolerance, which is added to `rtol` times the expected value.
        ulps: An element also agrees if it is within this many ulps. NaN always agrees with NaN.
        max_time: About how many seconds to time each candidate for. It gets 3 to 100 samples.
        max_candidates: Try a random sample of this many, if there are more. It is the same on
            each run.
        progress: Whether to show progress, and the time left, on stderr.
        **named: Arguments by name, as for a call.

    Returns:
        The `best` kernel, and `rows` with each candidate's result. Print it for a table.

    Raises:
        TypeError: A tuned define or a constant is not in the shader.
        Error: No candidate is right. The message has the table, and the error has the `rows`.

    Examples:
        >>> double = vkt.Kernel('''
        ...     layout(local_size_x = 64) in;
        ...     layout(binding = 0) buffer X { float x[]; };
        ...     void main() {
        ...         uint i = gl_GlobalInvocationID.x;
        ...         if (i < x.length()) x[i] *= 2;
        ...     }
        ... ''')
        >>> x = vkt.arange(3.0)
        >>> tuning = vkt.tune(double, x, threads=3, local_size=[32, 1 << 20], max_time=0)
        >>> [(row["parameters"], row["status"]) for row in tuning.rows]
        [({'local_size': 32}, 'ok'), ({'local_size': 1048576}, 'failed')]
        >>> tuning.best(x)
        >>> x.tolist()
        [0.0, 2.0, 4.0]
    """
    # Any name that `vkt` loads on demand imports this module, which so does without these.
    from .kernel_variants import spec_by_key
    from .progress import Progress
    from .search import Search
    from .space import KINDS, Space
    from .tolerances import Tolerance

    if not isinstance(kernel, Kernel):
        raise TypeError(f"tune takes a vkt.Kernel, not a {type(kernel).__name__}")
    for name, function in ("where", where), ("verify", verify):
        if function is not None and not callable(function):
            raise TypeError(f"{name} is a function, not {function!r}")
    if verify and any(each is not None for each in (expected, rtol, atol, ulps)):
        raise TypeError("verify= takes the place of expected= and the tolerances")
    check_max_time(max_time)
    if kernel._watching:
        kernel.reload()
    given = defines, spec_by_key(kernel, spec), extra, local_size, subgroup_size
    space = Space(dict(zip(KINDS, given, strict=True)))
    candidates = space.candidates(where, max_candidates)
    launch = {"threads": threads, "groups": groups, "push": push}
    search = Search(kernel, arguments, named, launch, space, candidates)
    meter = Progress(f"tuning {kernel.name!r}", enabled=progress)
    later = min(max_time, 60) * len(candidates)
    try:
        search.compile(meter.each("compiling", search.trials, later))
        if compiled := [trial for trial in search.trials if trial.is_right]:
            if verify:
                search.verify(meter.each("checking", compiled, later), verify)
            else:
                reference, tolerance = search.reference(expected), Tolerance(rtol, atol, ulps)
                search.check(meter.each("checking", compiled, later), reference, tolerance)
        if not any(trial.is_right for trial in search.trials):
            raise _none_is_right(search, kernel.name, space.tuned)
        clock = search.time(max_time, meter)
    finally:
        meter.close()
        with suppress(Error, IndexError):  # after Ctrl-C, a candidate's fault may be on its way
            raise_deferred()
    trials = sorted(search.trials, key=lambda each: each.timing.median if each.timing else 1e99)
    best, rows = trials[0], [row_of(trial, space.tuned) for trial in trials]
    assert best.run
    device = next(iter(search.outputs.values())).tensor.device
    tried = f"{len(trials):,} candidate{'s' * (len(trials) > 1)}"
    if len(trials) == max_candidates != space.size:
        tried += f", sampled from {space.size:,},"
    right = sum(trial.is_right for trial in trials)
    return Tuning(
        TunedKernel(best.run.kernel, best.candidate, best.keywords, (arguments, named)),
        rows,
        f"{kernel.name} on {device.name}",
        f"{right:,} of {tried} {'is' if right == 1 else 'are'} right; {clock} times",
    )


def _none_is_right(search: Search, name: str, tuned: list[Any]) -> Exception:
    first, *others = (trial.error for trial in search.trials)
    is_the_call = isinstance(first, (TypeError, ValueError)) and not isinstance(first, Error)
    if first and is_the_call and all(repr(each) == repr(first) for each in others):
        return first
    rows = [row_of(trial, tuned) for trial in search.trials]
    error = Error(
        f"no candidate of {name!r} is right\n{table_of(rows)}\n"
        f"The first one's reason is {rows[0]['reason']}{search.hint(search.trials)}"
    )
    vars(error)["rows"] = rows
    return error

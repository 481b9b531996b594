"""The stages of `vkt.tune`: compile every candidate, check its results, and time the right ones."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any, cast

import numpy as np

from ..._custom import checks
from ..._custom.kernel import Kernel
from ..._dtypes import Array
from ..._errors import DeviceLostError, Error
from ..._tensor.tensor import vTensor
from ..._vulkan.deferred import raise_deferred
from ..benchmarking import Timing
from .answers import answers
from .interleaving import Contender, interleaved
from .kernel_runs import Argument, KernelRun, poisoned
from .kernel_variants import Variants
from .progress import Progress
from .sandbox import Path, Sandbox, on_host, tensors_in
from .space import Candidate, Space, value_for
from .tolerances import Tolerance

# What a define or a size can bring about. A define may change a binding's type.
_FAILURES = Error, IndexError, OverflowError, TypeError, ValueError
_NEEDS_ANSWER = "give expected=, with values or None for each output"


@dataclass
class Trial:
    """One candidate, and what is known of it so far."""

    candidate: Candidate
    keywords: dict[str, Any]  # of its call, with the user's own tensors
    run: KernelRun | None = None
    error: Exception | None = None
    wrong: str | None = None
    unwritten: dict[str, int] = field(default_factory=dict)  # elements, by output
    timing: Timing | None = None

    @property
    def is_right(self) -> bool:
        return self.error is None and self.wrong is None

    @contextmanager
    def attempt(self) -> Iterator[None]:
        try:
            yield
        except DeviceLostError:
            raise
        except _FAILURES as error:
            self.error = error.with_traceback(None)  # whose frames hold arrays


class Search:
    def __init__(
        self,
        kernel: Kernel,
        arguments: Sequence[Any],
        named: Mapping[str, Any],
        launch: Mapping[str, Any],
        space: Space,
        candidates: Sequence[Candidate],
    ) -> None:
        self._arguments, self._named, self._launch = arguments, named, launch
        self._space, self._variants = space, Variants(kernel, space)
        self._variants.check_early(candidates)
        self._level = kernel._options.checks or checks.default or "bounds"
        self.trials = [self._trial(each) for each in candidates]
        self._sandbox = Sandbox([arguments, named, launch, [each.keywords for each in self.trials]])
        self.outputs: dict[Path, Argument] = {}  # those that any candidate writes
        self._given: Trial | None = None

    def _trial(self, candidate: Candidate) -> Trial:
        return Trial(candidate, {key: value_for(x, candidate) for key, x in self._launch.items()})

    def compile(self, trials: Iterator[Trial]) -> None:
        for trial in trials:
            with trial.attempt():
                self._compile(trial, self._sandbox)
        self._variants.check_constants()
        runs = [(trial.candidate, trial.run) for trial in self.trials if trial.run]
        self._variants.warn_of_idle_defines([(candidate, run.kernel) for candidate, run in runs])
        for _, run in runs:
            self.outputs |= {path: each for path, each in run.tensors.items() if each.is_written}
        if runs and not self.outputs:
            raise TypeError("the kernel writes none of its arguments, so it has no result to check")

    def _compile(self, trial: Trial, sandbox: Sandbox) -> None:
        kernel, trial.keywords["spec"] = self._variants.resolved(trial.candidate)
        trial.run = KernelRun(
            kernel, *sandbox.inside([self._arguments, {**self._named, **trial.keywords}])
        )

    def reference(self, expected: Any) -> dict[Path, Array]:
        """Return the user's values, and for other outputs those of the kernel as it was given."""
        if callable(expected):
            self._sandbox.reset()
            expected = self._on_host(expected, self.trials[0])
            if expected is None:
                raise TypeError("the function in expected= returned None, and not the outputs")
        run = next(trial.run for trial in self.trials if trial.run)
        found = {} if expected is None else answers(expected, self.outputs, run)
        if found.keys() != self.outputs.keys():
            found = self._results_as_given() | found
        if not (known := {path: x for path, x in found.items() if x is not None}):
            raise TypeError("expected= leaves no output to check")
        return known

    def _on_host(self, function: Callable[..., Any], trial: Trial) -> Any:
        """Call a function of the user's with the sandbox's values as they are now."""
        named, push = dict(self._named), trial.keywords["push"]
        if any(isinstance(leaf, vTensor) for _, leaf in tensors_in(push)):
            named["push"] = push
        arguments, named = on_host(self._sandbox.inside([self._arguments, named]))
        return function(*arguments, **named)

    def _results_as_given(self) -> dict[Path, Array | None]:
        values = self._variants.as_given(like=self.trials[0].candidate)
        try:
            given = self._given = self._trial(self._space.completed(values))
        except KeyError as error:
            raise TypeError(
                f"the reference is the kernel as given, which has no value for {error}; give it "
                f"one, as in Kernel(defines=...), or {_NEEDS_ANSWER}"
            ) from None
        for name in values:  # it has these already
            del given.candidate[name]
        sandbox = Sandbox([self._arguments, self._named, given.keywords])
        self._sandbox.reset()  # for an output that only other variants bind
        with given.attempt():
            self._compile(given, sandbox)
            results = self._results(given, sandbox)
        given.run = None
        if given.error:
            raise type(given.error)(
                f"{given.error}\nThis came from the kernel as given, which is the reference. "
                f"If it cannot run so, {_NEEDS_ANSWER}.{self.hint([given])}"
            )
        return dict(results)

    def _results(self, trial: Trial, sandbox: Sandbox) -> dict[Path, Array]:
        """Run a candidate with checks on poisoned outputs, and then as it will be timed."""
        run = cast(KernelRun, trial.run)
        sandbox.reset()
        # An output may hold the answer already. One that this variant never writes counts too.
        tensors = {path: run.tensors.get(path, each) for path, each in self.outputs.items()}
        blank = {
            path: x.tensor for path, x in run.tensors.items() if path in tensors and not x.is_read
        }
        initial = {path: tensor.numpy() for path, tensor in blank.items()}
        for path, tensor in blank.items():
            tensor[...] = poisoned(initial[path])
        run.checked(self._level)
        raise_deferred()
        kept = {path: x.numpy() == poisoned(initial[path]) for path, x in blank.items()}
        sandbox.reset()
        run()
        raise_deferred()
        results = {path: each.tensor.numpy() for path, each in tensors.items()}
        for path, mask in kept.items():
            # A candidate may well compute the poison's value, but then it does so both times.
            unwritten = mask & (results[path] != poisoned(initial[path]))
            trial.unwritten[self.outputs[path].label] = int(np.count_nonzero(unwritten))
        return results

    def check(
        self, trials: Iterator[Trial], expected: Mapping[Path, Array], tolerance: Tolerance
    ) -> None:
        for trial in trials:
            with trial.attempt():
                results = self._results(trial, self._sandbox)
            for path, values in expected.items() if trial.is_right else ():
                if differences := tolerance.differences(results[path], values):
                    trial.wrong = f"{self.outputs[path].label}: {differences}"
                    break
        right = [trial for trial in (*self.trials, self._given) if trial and trial.is_right]
        for label in (self.outputs[path].label for path in expected):
            fewest = min(
                (each.unwritten[label] for each in right if label in each.unwritten), default=0
            )
            for trial in right:
                if (more := trial.unwritten.get(label, 0) - fewest) > 0:
                    trial.wrong = f"{label}: it skips {more:,} elements that others write"

    def verify(self, trials: Iterator[Trial], accepts: Callable[..., Any]) -> None:
        for trial in trials:
            with trial.attempt():
                self._results(trial, self._sandbox)
            if trial.is_right:
                try:
                    verdict = self._on_host(accepts, trial)
                    if verdict is not None and not np.all(verdict):
                        trial.wrong = "verify= returned False"
                except AssertionError as error:
                    trial.wrong = f"verify= failed: {str(error).strip()}".rstrip(": ")

    def time(self, max_time: float, progress: Progress) -> str:
        """Return which time it took: "device", or "total" where there are no timestamps."""
        right = [trial for trial in self.trials if trial.is_right]
        contenders = []
        for run in (cast(KernelRun, trial.run) for trial in right):
            reset = partial(self._sandbox.reset, run.in_place) if run.in_place else None
            contenders.append(Contender(run.kernel.name, run, reset))
        self._sandbox.reset()
        progress.stage(0)
        report = partial(progress.show, f"timing {len(right):,} of {len(self.trials):,}")
        results = interleaved(contenders, max_time, report)
        has_device = all(result.device for result in results)
        for trial, result in zip(right, results, strict=True):
            trial.timing = result.device if has_device else result.total
        return "device" if has_device else "total"

    def hint(self, trials: Sequence[Trial]) -> str:
        if self._level == "bounds" and all(isinstance(x.error, IndexError) for x in trials):
            return '\nKernel(checks="none") lets a shader index out of range.'
        return ""

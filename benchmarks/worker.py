"""Serves the harness's requests from stdin, in the venv of Kompute or another peer."""

import gc
import importlib
import json
import os
import statistics
import sys
from collections.abc import Iterator
from importlib.metadata import version
from typing import Any

from benchmarks.job import Job, WrongResultError
from benchmarks.workloads import WORKLOADS

TRIALS = 3


class MissingError(Exception):
    """The peer cannot do a workload."""


def _beats(challenger: Job, holder: Job) -> bool:
    # In turns, so that a busy moment does not choose the variant.
    ratios = [challenger.sample() / holder.sample()]
    while len(ratios) < TRIALS and 1 / 2 < ratios[0] < 2:
        ratios.append(challenger.sample() / holder.sample())
    return statistics.median(ratios) < 1


class Server:
    """Each public method is a request."""

    def __init__(self) -> None:
        self.jobs: list[Job] = []
        self.peer = self.session = None

    def open(self, module: str, device_name: str) -> str:
        self.peer = importlib.import_module(module)
        self.session = self.peer.connect(device_name)
        return version(getattr(self.peer, "DISTRIBUTION", module.rpartition(".")[2]))

    def _variants(self, name: str, arguments: dict[str, Any]) -> Iterator[Job]:
        if "." in name:  # a job of the peer's own, with its own inputs
            module, function = name.split(".")
            jobs = importlib.import_module(f"{self.peer.__name__}.jobs.{module}")
            yield from getattr(jobs, function)(self.session, **arguments)
            return
        if not hasattr(self.peer, name):
            raise MissingError(getattr(self.peer, "MISSING", {}).get(name, "not written for it"))
        workload = WORKLOADS[name]
        inputs = workload.inputs()
        expected = workload.expected(inputs)
        for run, read, note in getattr(self.peer, name)(self.session, *inputs):
            yield Job(run, expected, read, workload.agrees, note=note)

    def prepare(self, name: str, arguments: dict[str, Any]) -> tuple[int, str]:
        """Keep the fastest variant that is right. The race times it afresh, so luck is lost."""
        best, faults = None, []
        for job in self._variants(name, arguments):
            try:
                job.check()
            except WrongResultError as error:
                faults.append(str(error))
                continue
            if best is None or _beats(job, best):
                best = job
        if best is None:
            raise WrongResultError("; ".join(faults)) if faults else MissingError("no way to do it")
        self.jobs.append(best)
        return len(self.jobs) - 1, "; left out: ".join([best.note, *faults])

    def check(self, number: int) -> None:
        self.jobs[number].check()

    def sample(self, number: int) -> float:
        return self.jobs[number].sample()

    def release(self) -> None:
        self.jobs.clear()
        gc.collect()
        if self.session is not None and hasattr(self.peer, "release"):
            self.peer.release(self.session)


def _failure(error: Exception) -> list[str]:
    """A word for the table, and the reason."""
    reason = " ".join(str(error).split())[:300]
    kind = {WrongResultError: "wrong", MissingError: "missing"}.get(type(error))
    return [kind, reason] if kind else ["failed", f"{type(error).__name__}: {reason}"]


def main() -> None:
    # Whatever a driver prints must not get among the answers.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    server = Server()
    for line in sys.stdin:
        method, *arguments = json.loads(line)
        try:
            answer = {"value": getattr(server, method)(*arguments)}
        except Exception as error:
            answer = {"error": _failure(error)}
        print(json.dumps(answer), file=answers, flush=True)
    server.release()  # tensors must go before their device


if __name__ == "__main__":
    main()

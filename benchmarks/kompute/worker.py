"""Serves the harness's requests from stdin, in Kompute's venv."""

import gc
import importlib
import json
import os
import statistics
import sys
from importlib.metadata import version
from typing import Any

from benchmarks.job import Job
from benchmarks.kompute.session import Session

TRIALS = 3


def _beats(challenger: Job, holder: Job) -> bool:
    # In turns, so that a busy moment does not choose the variant.
    return statistics.median(challenger.sample() / holder.sample() for _ in range(TRIALS)) < 1


class Server:
    """Each method is a request."""

    def __init__(self) -> None:
        self.jobs: list[Job] = []

    def open(self, device_name: str) -> str:
        self.session = Session(device_name)
        return version("kp")

    def prepare(self, name: str, arguments: dict[str, Any]) -> tuple[int, str]:
        """Keep the fastest variant of a job. The race times it afresh, so luck here is lost."""
        module, function = name.split(".")
        variants = getattr(importlib.import_module(f"benchmarks.kompute.jobs.{module}"), function)
        best = None
        for job in variants(self.session, **arguments):
            job.check()
            if best is None or _beats(job, best):
                best = job
        self.jobs.append(best)
        return len(self.jobs) - 1, best.note

    def check(self, number: int) -> None:
        self.jobs[number].check()

    def sample(self, number: int) -> float:
        return self.jobs[number].sample()

    def release(self) -> None:
        self.jobs.clear()
        gc.collect()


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
            answer = {"error": f"{type(error).__name__}: {error}"}
        print(json.dumps(answer), file=answers, flush=True)
    server.release()  # tensors must go before their manager


if __name__ == "__main__":
    main()

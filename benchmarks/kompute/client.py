"""The harness's end of the pipe to Kompute's worker: a line of JSON each way for a request."""

import json
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]


class WorkerError(Exception):
    """Kompute's worker failed, gave a wrong result or died."""


class Worker:
    """A Kompute process on the named device. It sleeps on its pipe while others are timed."""

    def __init__(self, python: Path, device_name: str) -> None:
        # Resolving the link would leave the venv.
        command = [python.absolute(), "-m", "benchmarks.kompute.worker"]
        try:
            self._process = subprocess.Popen(
                command, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
            )
        except OSError as error:
            raise WorkerError(f"cannot start {python}: {error.strerror}") from None
        self.version: str = self.call("open", device_name)

    def __enter__(self) -> "Worker":
        return self

    def __exit__(self, *_: object) -> None:
        self._process.communicate()  # the end of its input stops the worker

    def call(self, method: str, *arguments: Any) -> Any:
        with suppress(BrokenPipeError):  # the empty answer below reports it
            print(json.dumps([method, *arguments]), file=self._process.stdin, flush=True)
        line = self._process.stdout.readline()
        if not line:
            raise WorkerError(f"Kompute's worker ended with status {self._process.wait()}")
        answer = json.loads(line)
        if "error" in answer:
            raise WorkerError(f"Kompute: {answer['error']}")
        return answer["value"]

    def prepare(self, job: str, arguments: dict[str, Any]) -> "RemoteJob":
        return RemoteJob(self, *self.call("prepare", job, arguments))

    def release(self) -> None:
        self.call("release")


@dataclass
class RemoteJob:
    """A job in the worker. It is timed there, so the pipe adds nothing."""

    worker: Worker
    number: int
    note: str

    def check(self) -> None:
        self.worker.call("check", self.number)

    def sample(self) -> float:
        return self.worker.call("sample", self.number)

"""The harness's end of the pipe to a peer's worker: a line of JSON each way for a request."""

import json
import subprocess
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
TIMEOUT = 60.0  # seconds for one request


class WorkerError(Exception):
    """Why a peer has no time. `kind` is "wrong", "missing", "failed", "crashed" or "timed out"."""

    def __init__(self, kind: str, reason: str) -> None:
        super().__init__(reason)
        self.kind = kind


class Worker:
    """A peer's process on the named device. It sleeps on its pipe while others are timed.

    One that crashed or hung is started again for the next job.
    """

    def __init__(
        self, module: str, python: Path, device_name: str, timeout: float = TIMEOUT
    ) -> None:
        # Resolving the link would leave the venv.
        self._command = [python.absolute(), "-m", "benchmarks.worker"]
        self._opening = module, device_name
        self.timeout = timeout
        self._start()

    def _start(self) -> None:
        try:
            self._process = subprocess.Popen(
                self._command, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
            )
        except OSError as error:
            reason = f"cannot start {self._command[0]}: {error.strerror}"
            raise WorkerError("failed", reason) from None
        try:
            self.version: str = self.call("open", *self._opening)
        except WorkerError:
            self.close()
            raise

    def close(self) -> None:
        if self._process.stdout.closed:
            return
        try:
            self._process.communicate(timeout=10)  # the end of its input stops the worker
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.communicate()

    def call(self, method: str, *arguments: Any) -> Any:
        process, expired = self._process, threading.Event()
        if process.stdout.closed:
            raise WorkerError("crashed", "its process has ended")
        watchdog = threading.Timer(self.timeout, lambda: (expired.set(), process.kill()))
        watchdog.start()
        try:
            with suppress(BrokenPipeError):  # the empty answer below reports it
                print(json.dumps([method, *arguments]), file=process.stdin, flush=True)
            line = process.stdout.readline()
        finally:
            watchdog.cancel()
        if expired.is_set() or not line:
            self.close()
            if expired.is_set():
                raise WorkerError("timed out", f"no answer in {self.timeout:g} s")
            raise WorkerError("crashed", f"its process ended with status {process.returncode}")
        answer = json.loads(line)
        if "error" in answer:
            raise WorkerError(*answer["error"])
        return answer["value"]

    def prepare(self, name: str, arguments: dict[str, Any]) -> tuple[int, str]:
        if self._process.stdout.closed:
            self._start()
        return self.call("prepare", name, arguments)

    def release(self) -> None:
        with suppress(WorkerError):  # a worker that has ended holds nothing
            self.call("release")


@dataclass
class RemoteJob:
    """A job in a worker, made on first use. It is timed there, so the pipe adds nothing."""

    worker: Worker
    name: str
    arguments: dict[str, Any] = field(default_factory=dict)
    note: str = ""

    @cached_property
    def _number(self) -> int:
        number, self.note = self.worker.prepare(self.name, self.arguments)
        return number

    def check(self) -> None:
        if "_number" in vars(self):
            self.worker.call("check", self._number)
        else:
            _ = self._number  # making it checks it

    def sample(self) -> float:
        return self.worker.call("sample", self._number)

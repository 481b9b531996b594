"""Calls a function in child processes, so that a driver's crash or hang costs only one call."""

from __future__ import annotations

import json
import signal
import subprocess
import sys
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Thread
from time import monotonic
from typing import Any, NamedTuple

from .._system import NO_WINDOW

# The child must find the same vkt, and no module of the working directory that the parent did not.
# It ignores Ctrl-C, since the parent ends it.
_START = (
    "import signal, sys; signal.signal(signal.SIGINT, signal.SIG_IGN); sys.path[:] = sys.argv[1:]; "
    f"from {__package__}.worker import serve; serve()"
)
_MAX_HANGS = 3  # in a row; a device that hangs on everything would take hours
_EXIT_SECONDS = 10  # for a child to save its pipelines, or to die inside a driver
_POLL_SECONDS = 0.2  # on Windows, Ctrl-C does not interrupt a wait
_LAST_LINES = 3


class Outcome(NamedTuple):
    number: int  # of the call
    value: Any = None
    error: str | None = None  # it raised, crashed, hung or was not run


class Python(NamedTuple):
    """How to start a child. By default it is like this process."""

    command: Sequence[str] = ()
    environment: Mapping[str, str] | None = None
    quiet: bool = False  # what it prints is shown only if it crashes


class _Worker:
    def __init__(self, python: Python, replies: SimpleQueue[tuple[_Worker, bytes]]) -> None:
        pipe = subprocess.PIPE
        self._process: Any = subprocess.Popen(
            [*(python.command or [sys.executable]), "-c", _START, *map(str, sys.path)],
            env=python.environment,
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            creationflags=NO_WINDOW,
        )
        self._quiet = python.quiet
        self._messages: list[str] = []
        self._forwarder = Thread(target=self._forward_messages, daemon=True)
        self._forwarder.start()
        Thread(target=self._read_replies, args=(replies,), daemon=True).start()

    def _read_replies(self, replies: SimpleQueue[tuple[_Worker, bytes]]) -> None:
        with self._process.stdout as lines:
            for line in lines:
                if line.startswith(b'{"') and line.endswith(b"\n"):  # a site hook may print first
                    replies.put((self, line))
        replies.put((self, b""))

    def _forward_messages(self) -> None:
        with self._process.stderr as lines:
            for line in lines:
                self._messages.append(line.decode("ascii", "backslashreplace").rstrip())
                if not self._quiet:
                    with suppress(OSError, ValueError):
                        print(self._messages[-1], file=sys.stderr, flush=True)

    def send(self, function: Callable[..., Any], arguments: Sequence[Any]) -> None:
        self._messages.clear()
        request = json.dumps([function.__module__, function.__name__, arguments]) + "\n"
        with suppress(OSError):  # the end of its replies tells that it has died
            self._process.stdin.write(request.encode())
            self._process.stdin.flush()

    def stop(self, patience: float = 0) -> None:
        try:
            with suppress(OSError):
                self._process.stdin.close()
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(patience)
        finally:
            self._process.kill()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_EXIT_SECONDS)

    def crash_message(self) -> str:
        """Say how it ended, with its last output and the innermost frame of its traceback."""
        self.stop(_EXIT_SECONDS)
        self._forwarder.join(1)
        status = self._process.returncode or 0
        cause = f"status {status:#x}" if status > 255 else f"status {status}"
        with suppress(ValueError):
            cause = signal.Signals(-status).name
        lines = [line.strip() for line in self._messages if line.strip()]
        fatal = ("Fatal Python error", "Windows fatal exception")
        end = next((n for n, line in enumerate(lines) if line.startswith(fatal)), len(lines))
        frames = [line for line in lines[end:] if line.startswith("File ")]
        return "; ".join(
            [f"the process crashed with {cause}", *lines[:end][-_LAST_LINES:], *frames[:1]]
        )


def run_isolated(
    function: Callable[..., Any],
    calls: Sequence[Sequence[Any]],
    *,
    timeout: float,
    workers: int = 1,
    python: Python | None = None,
) -> Generator[Outcome, None, None]:
    """Yield each call's outcome as it ends. Arguments and results travel as JSON.

    A process takes neighbouring calls where it can, since those often share pipelines.
    After an error of any kind the process is replaced, since its device may be lost.
    Closing the generator ends the processes.
    """
    replies: SimpleQueue[tuple[_Worker, bytes]] = SimpleQueue()
    waiting = list(range(len(calls)))
    busy: dict[_Worker, tuple[int, float]] = {}  # the call's number and deadline
    idle: dict[_Worker, int] = {}  # the number after its last call
    hangs, python = 0, python or Python()
    try:
        while busy or (waiting and hangs < _MAX_HANGS):
            while waiting and len(busy) < workers and hangs < _MAX_HANGS:
                worker, number = idle.popitem() if idle else (_Worker(python, replies), -1)
                if number not in waiting:
                    number = waiting[len(waiting) // 2 if busy else 0]
                waiting.remove(number)
                busy[worker] = number, monotonic() + timeout
                worker.send(function, calls[number])
            try:
                worker, line = replies.get(timeout=_POLL_SECONDS)
            except Empty:
                for worker, (number, deadline) in list(busy.items()):
                    if monotonic() > deadline:
                        hangs += 1
                        worker.stop()
                        del busy[worker]
                        yield Outcome(number, error=f"it hung, and was stopped after {timeout:g} s")
                continue
            if worker not in busy:
                continue
            reply = json.loads(line) if line else {"error": worker.crash_message()}
            if "error" in reply:
                worker.stop()
            else:
                idle[worker] = busy[worker][0] + 1
            hangs = 0
            yield Outcome(busy.pop(worker)[0], **reply)
        while idle:
            idle.popitem()[0].stop(_EXIT_SECONDS)
        for number in waiting:
            yield Outcome(number, error=f"not run, since {_MAX_HANGS} in a row had hung")
    finally:
        for worker in *busy, *idle:
            worker.stop()

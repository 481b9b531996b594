"""Calls in child processes go on past errors, crashes and hangs."""

import faulthandler
import os
import sys
import time

import pytest

from vkt import _isolation
from vkt._isolation import run_isolated


def misbehave(how):
    if how == "raise":
        raise KeyError("missing")
    if how == "crash":
        print("the driver's last words", file=sys.stderr, flush=True)
        faulthandler._read_null()
    if how == "exit":
        os._exit(3)
    if how == "hang":
        time.sleep(600)
    os.write(1, b'{"value": "what a library prints is no reply"}\n')
    return os.getpid()


def outcomes(*ways, timeout=120, workers=1):
    calls = [[how] for how in ways]
    return sorted(run_isolated(misbehave, calls, timeout=timeout, workers=workers))


def test_a_process_serves_until_a_call_fails():
    first, second, raised, crashed, exited, last = outcomes("", "", "raise", "crash", "exit", "")
    assert first.value == second.value != last.value
    assert first.value != os.getpid()
    assert (first.error, last.error) == (None, None)
    assert raised.error.startswith("KeyError: 'missing' (diagnostics/test_isolation.py:")
    for words in "crashed", "the driver's last words", "in misbehave":
        assert words in crashed.error
    assert sys.platform == "win32" or "SIGSEGV" in crashed.error
    assert exited.error == "the process crashed with status 3"


def test_a_second_process_starts_in_the_middle():
    processes = [outcome.value for outcome in outcomes(*[""] * 8, workers=2)]
    assert processes[0] != processes[4]
    assert len(set(processes)) == 2


def test_a_hang_costs_one_call(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(_isolation, "monotonic", lambda: now[0])
    running = run_isolated(misbehave, [[""], ["hang"], [""]], timeout=60, workers=2)
    assert {next(running)[::2], next(running)[::2]} == {(0, None), (2, None)}
    now[0] = 61
    assert list(running) == [(1, None, "it hung, and was stopped after 60 s")]


def test_it_gives_up_on_a_device_that_always_hangs():
    errors = [outcome.error for outcome in outcomes(*["hang"] * 5, timeout=0)]
    assert [error.split(",")[0] for error in errors] == ["it hung"] * 3 + ["not run"] * 2


def test_no_process_outlives_the_generator():
    running = run_isolated(misbehave, [[""], ["hang"]], timeout=600)
    process = next(running).value
    if sys.platform == "win32":  # where signal 0 is Ctrl-C
        import _winapi

        handle = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, process)
        running.close()
        assert _winapi.WaitForSingleObject(handle, 10_000) == _winapi.WAIT_OBJECT_0
    else:
        running.close()
        with pytest.raises(ProcessLookupError):
            os.kill(process, 0)

"""Ctrl-C, wherever it comes, leaves the device usable and loses no memory."""

import gc
import os
import signal
import sys
import weakref
from functools import partial
from pathlib import Path

import errands
import pytest
from errands import DATA, held, private_device, same
from helpers import run, run_python, skip_unless_it_imports
from strict_driver import Wrapper

import vkt
from vkt._kernels.launch import plan
from vkt._storage import host
from vkt._tracing import tracers
from vkt._vulkan.api import vk

PACKAGE = str(Path(vkt.__file__).parent)
FULL = os.environ.get("VKT_TEST_SWEEP") == "full"
LENT = []


class Interrupter(Wrapper):
    """Raises where Python looks for signals: as a function starts, and after a call into C."""

    def __init__(self):
        self.points, self.doomed, self.armed = [], None, False

    def __getattr__(self, name):
        found = getattr(vk, name)

        def call(*arguments):
            result = found(*arguments)
            self._pass(sys._getframe(1), name)
            return result

        return call if callable(found) else found

    def _see(self, frame, event, _):
        if event in ("call", "c_return") and frame.f_code.co_filename.startswith(PACKAGE):
            self._pass(frame, event)
        elif event == "call" and frame.f_code.co_filename.endswith("contextlib.py"):
            self._pass(frame.f_back, frame.f_code.co_name)

    def _pass(self, frame, event):
        if self.armed:
            point = frame.f_code.co_filename, frame.f_lineno, frame.f_lasti, event
            self.points.append(point)
            if point == self.doomed:
                self.armed = False
                raise KeyboardInterrupt

    def run(self, errand, doomed=None):
        """Returns the exception. A prompt keeps it too, and with it all of its frames."""
        self.points, self.doomed, self.armed = [], doomed, True
        sys.setprofile(self._see)
        try:
            errand()
        except KeyboardInterrupt as error:
            return error
        finally:
            self.armed = False
            sys.setprofile(None)


def emptied(device):
    errands.large(device)
    errands.buffers(device)
    device.empty_cache()


def imported(device):
    array = DATA.copy()
    LENT.append(weakref.ref(array))
    same(vkt.from_dlpack(array, device=device, copy=False) + 1, DATA + 1)
    device.synchronize()


ERRANDS = {
    "import": lambda: imported,
    "buffers": lambda: errands.buffers,
    "memory": lambda: emptied,
    "textures": lambda: errands.textures,
    "kernel": lambda: partial(errands.kernel, sample=vkt.Kernel(errands.SAMPLE)),
    "replay": lambda: partial(errands.jitted, function=vkt.jit(errands.mirrored)),
    "trace": lambda: errands.jitted,
    "profile": lambda: errands.profiled,
}


@pytest.mark.parametrize("name", ERRANDS)
def test_an_interrupt_at_any_point(name, monkeypatch, request, rng):
    request.addfinalizer(gc.unfreeze)
    dropped = []  # Python drops what a finaliser raises
    monkeypatch.setattr(sys, "unraisablehook", lambda lost: dropped.append(lost.exc_type))
    with private_device("staged" if name == "memory" else None) as device:
        if name == "import":
            skip_unless_it_imports(device)
        gc.freeze()  # which makes each collection quick
        errand, interrupter = partial(ERRANDS[name](), device), Interrupter().install(monkeypatch)
        kept = vkt.asarray(DATA, device=device)
        errand()
        before = held(device)
        interrupter.run(errand)
        points = sorted(set(interrupter.points))
        raised = 0
        for number in rng.permutation(len(points))[: None if FULL else 16]:
            if number % 2:
                device.empty_cache()
            error = interrupter.run(errand, points[number])
            raised += error is not None
            plan.watchers.clear()
            host.watchers.clear()
            assert not tracers, points[number]
            errand()
            same(kept, DATA)
        del error
        assert raised > 5
        assert set(dropped) <= {KeyboardInterrupt}
        assert held(device) == before
        assert not any(array() is not None for array in LENT)


def test_real_signals_in_a_wait_and_among_small_operations():
    source = f"""
        import _thread, signal, sys, threading, time
        sys.path.insert(0, {str(Path(__file__).parents[1] / "support")!r})
        import errands, pytest, strict_driver, vkt
        signal.signal(signal.SIGINT, signal.default_int_handler)
        device = vkt.device()
        errands.buffers(device), errands.textures(device)
        before = errands.held(device)

        with pytest.MonkeyPatch.context() as monkeypatch:
            driver = strict_driver.Holding(device).install(monkeypatch)
            x = vkt.zeros(4)
            with pytest.raises(KeyboardInterrupt):
                threading.Timer(0.1, signal.raise_signal, [signal.SIGINT]).start()
                x.numpy()
            driver.release()
        print(x.tolist())
        del x

        def alarm(seconds):
            "Return a function that tells whether the signal is still to come."
            if sys.platform != "win32":
                signal.signal(signal.SIGALRM, signal.default_int_handler)
                signal.setitimer(signal.ITIMER_REAL, seconds)
                return lambda: signal.getitimer(signal.ITIMER_REAL)[0]
            def ring():  # on a thread, as Windows delivers Ctrl-C
                time.sleep(seconds)
                signal.raise_signal(signal.SIGINT)
                coming.clear()
            coming = [True]
            _thread.start_new_thread(ring, ())
            return lambda: coming

        sys.unraisablehook = lambda lost: None
        for k in range(40):
            try:
                is_coming = alarm(2e-5 * (1 + k))
                while is_coming():
                    errands.buffers(device), errands.textures(device)
                threading.Event().wait(0.001)
            except KeyboardInterrupt:
                pass
            errands.buffers(device), errands.textures(device)
        print(errands.held(device) == before)
    """
    assert run_python(source).splitlines() == ["[0.0, 0.0, 0.0, 0.0]", "True"]


# Minutes of work on a software driver. If it were finished, its last call's fault would be printed.
LONG_QUEUE = """
import atexit, signal, sys, threading, time
atexit.register(print, "exit handlers ran")
import numpy as np, vkt
signal.signal(signal.SIGINT, signal.default_int_handler)
spin = vkt.Kernel('''
    layout(local_size_x = 64) in;
    layout(binding = 0) buffer Y { float y[]; };
    void main() {
        float v = y[gl_GlobalInvocationID.x];
        for (int i = 0; i < 60000; i++) v = sin(v) + 1;
        y[gl_GlobalInvocationID.x] = v;
    }''')
y = vkt.zeros(1 << 16)
spin(y, threads=64), y[vkt.asarray([0])].item()
def queue():
    for _ in range(8):
        spin(y, threads=y.size)
    y[vkt.asarray([y.size])]
    print("queued")
    threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
"""
ENDINGS = {
    "in a wait": ("queue(); y.numpy()", None),
    "elsewhere": ("queue()\nwhile True: time.sleep(0.01)", None),
    "caught": ("try: queue(); y.numpy()\nexcept KeyboardInterrupt: sys.exit(130)", 130),
}


@pytest.mark.parametrize("name", ENDINGS)
def test_after_ctrl_c_a_program_exits_without_finishing_the_queue(name):
    if vkt.device().kind != "software":
        pytest.skip("a GPU finishes this queue at once")
    ending, status = ENDINGS[name]
    result = run(sys.executable, "-c", LONG_QUEUE + ending)
    assert result.stdout.splitlines() == ["queued", "exit handlers ran"]
    if status is None:
        assert result.stderr.splitlines()[-1] == "KeyboardInterrupt"
        assert result.returncode in (-signal.SIGINT, 0xC000013A)  # Windows has its own
    else:
        assert (result.returncode, result.stderr) == (status, "")

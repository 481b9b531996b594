"""`grad` with itself, with `jit`, and with threads."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import pytest
from finite_differences import squares
from helpers import FULL_SWEEP, traced

import vkt
from vkt._tracing.tape import recorders


def test_derivatives_of_any_order():
    def power(x):
        y = x * x
        y *= y
        return y

    assert vkt.grad(vkt.grad(vkt.grad(power)))(2.0).item() == 48
    # The inner derivative must not take the outer variable for its own.
    assert vkt.grad(lambda x: x * vkt.grad(lambda y: x + y)(x))(3.0).item() == 1
    assert vkt.jit(vkt.grad(vkt.grad(vkt.jit(power))))(2.0).item() == 48


@pytest.mark.parametrize("mode", ["on", "check"])
def test_a_jitted_step_is_traced_once_and_sees_what_it_captured(x, mode, monkeypatch):
    monkeypatch.setenv("VKT_JIT", mode)
    state = {"w": x.copy(), "scale": 1}

    def update(data, rate):
        found = vkt.grad(lambda w: (w * data).sum() * state["scale"])(state["w"])
        state["w"][...] -= rate * found

    step, traces = traced(update)
    for rate in 1.0, 2.0:
        step(x, rate)
    assert (state["w"].tolist(), len(traces)) == ([-2, -4, -6, -8], 1 if mode == "on" else 2)
    state["scale"] = -3
    step(x, 1.0)
    assert state["w"].tolist() == [1, 2, 3, 4]


def test_a_trace_is_guarded_by_what_a_transform_holds(x):
    @dataclass
    class Model:
        weight: vkt.vTensor
        scale: int = 1

    def loss(model, x):
        return x.sum() * model.scale

    model, slope, other = Model(x), 1, x + 1
    steeper = vkt.custom_vjp(lambda x: x)
    steeper.defvjp(lambda x: (x, None), lambda _, g: (g * slope,))
    functions = [
        vkt.jit(vkt.grad(partial(loss, model))),
        vkt.jit(vkt.grad(lambda x: steeper(x).sum())),
        vkt.jit(lambda _: vkt.grad(lambda m: squares(m.weight), allow_int=True)(model).weight),
    ]
    assert [f(x)[0].item() for f in functions] == [1, 1, 2]
    model.scale, slope = 2, 3
    assert [f(x)[0].item() for f in functions] == [2, 3, 2]
    model.weight = other
    assert functions[2](x)[0].item() == 4


def test_threads_have_tapes_of_their_own(x):
    together = threading.Barrier(2, timeout=30)

    def loss(w, scale):
        together.wait()
        total = (w * x).sum() * scale
        together.wait()
        return total

    with ThreadPoolExecutor(2) as pool:
        found = list(pool.map(lambda scale: vkt.grad(loss)(x, scale).tolist(), (1, 2)))
    assert found == [[1, 2, 3, 4], [2, 4, 6, 8]]


@pytest.mark.parametrize("wrap", [lambda f: f, vkt.jit], ids=["plain", "jit"])
def test_work_on_another_thread_is_refused(x, wrap):
    work = wrap(squares)
    work(x)
    with ThreadPoolExecutor(1) as pool, pytest.raises(vkt.UnsupportedError, match="another thread"):
        vkt.grad(lambda x: pool.submit(work, x).result())(x)


def test_an_interruption_anywhere_leaves_no_tape(x):
    def loss(x):
        y = x * x
        y *= x
        return y.sum()

    gradient = vkt.grad(loss)
    gradient(x)
    for turn in range(1, 10**6, 1 if FULL_SWEEP else 17):
        calls = iter(range(turn - 1, -1, -1))

        def interrupt(frame, event, _, calls=calls):
            is_ours = "autodiff" in frame.f_code.co_filename or "tape" in frame.f_code.co_filename
            if (
                event == "call"
                and is_ours
                and frame.f_code.co_name[0] not in "_<"
                and not next(calls)
            ):
                raise KeyboardInterrupt

        sys.setprofile(interrupt)
        try:
            gradient(x)
            break
        except KeyboardInterrupt:
            assert not recorders
        finally:
            sys.setprofile(None)
    assert turn > 1
    assert gradient(x).tolist() == [3, 12, 27, 48]

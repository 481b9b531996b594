"""`grad` and its kin: their arguments, what they keep, and what they refuse."""

import gc
import pickle
import sys
import threading
import weakref
from collections import namedtuple
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np
import pytest
from helpers import FULL_SWEEP, TEXTURE, assert_same, counting, device_with, traced, work_done

import vkt
from vkt._tracing.tape import recorders
from vkt.lib.stride_tricks import sliding_window_view

Pair = namedtuple("Pair", "first second")


@dataclass(frozen=True)
class Layer:
    weight: vkt.vTensor
    bias: vkt.vTensor | None = None


@pytest.fixture
def x():
    return vkt.asarray([1.0, 2.0, 3.0, 4.0])


@pytest.fixture(params=["plain", "jit"])
def grad(request):
    return vkt.grad if request.param == "plain" else lambda *a, **k: vkt.jit(vkt.grad(*a, **k))


def squares(x):
    return (x * x).sum()


# Arguments and results


def test_gradients_are_nested_as_the_arguments_are(x):
    def loss(tree, scale, *, unused):
        return (tree[0].weight * tree["pair"].second[0]).sum() * scale, {"seen": tree[0].weight}

    tree = {0: Layer(x), "pair": Pair(x, [np.full(4, 2, "f4")])}
    (value, aux), (found, by_scale) = vkt.value_and_grad(loss, (0, -1), True)(tree, 3.0, unused="")
    assert (value.item(), by_scale.item()) == (60, 20)
    assert aux["seen"].storage is x.storage
    assert (found[0].weight.tolist(), found[0].bias) == ([6] * 4, None)
    assert found["pair"].first.tolist() == [0] * 4
    assert found["pair"].second[0].tolist() == [3, 6, 9, 12]


def test_integers_get_none_if_allowed(x):
    found = vkt.grad(lambda p: squares(p[0]) * p[1], allow_int=True)((x, 2, "name"))
    assert (found[0].tolist(), *found[1:]) == ([4, 8, 12, 16], None, None)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (vkt.grad, TypeError, "takes a function"),
        (lambda x: vkt.grad(squares, "a"), TypeError, "argnums"),
        (vkt.grad(squares, 1), TypeError, "has 1 positional"),
        (vkt.grad(squares, (0, -1)), ValueError, "twice"),
        (lambda x: vkt.grad(squares)(3), TypeError, "argument 0 has int"),
        (vkt.grad(lambda x: x), TypeError, r"shape \(4,\)"),
        (vkt.grad(lambda x: (x[0], 1)), TypeError, "has_aux"),
        (vkt.grad(lambda x: x[0], has_aux=True), TypeError, "must return a pair"),
        (vkt.grad(lambda x: x.view("i4")[0]), TypeError, "float result, not int32"),
        (vkt.grad(lambda x: x.view("c8")[0]), TypeError, "holomorphic"),
        (lambda x: vkt.vjp(lambda x: x, x)[1](x[1:]), ValueError, r"\(3,\).*\(4,\)"),
        (lambda x: vkt.vjp(lambda x: {"a": x}, x)[1]({"b": x}), TypeError, r"dict with \['a'\]"),
    ],
)
def test_bad_calls_are_explained(x, call, error, words):
    with pytest.raises(error, match=words):
        call(x)


def test_each_gradient_is_a_new_tensor_like_its_argument(x):
    cotangent = x.copy()
    found = vkt.vjp(lambda a, b: a + b, x, x)[1](cotangent)
    assert len({each.storage for each in (*found, cotangent)}) == 3
    texture = TEXTURE.upload(counting((2, 3, 5), "f2"))
    found = vkt.grad(lambda t: t.sum(dtype="f4"))(texture)
    assert (found.storage_type, found.memory_layout) == (
        texture.storage_type,
        texture.memory_layout,
    )
    assert_same(found, np.ones((2, 3, 5), "f2"))
    assert vkt.grad(squares)(x[:0]).shape == (0,)


def test_complex_gradients_follow_jax():
    z = vkt.asarray([3 + 4j, 1j])
    assert vkt.grad(lambda z: squares(z.real) + squares(z.imag))(z).tolist() == [6 - 8j, -2j]
    assert vkt.grad(squares, holomorphic=True)(z).tolist() == [6 + 8j, 2j]
    assert vkt.grad(lambda x: squares(x.view("c8")).imag)(z.view("f4")).tolist() == [8, 6, 2, 0]


# Views and shared memory


def test_arguments_that_share_memory_are_variables_of_their_own(x, grad):
    def loss(a, b):
        return (a * b * b * x).sum()

    assert [g.tolist() for g in grad(loss, (0, 1))(x, x)] == [[1, 8, 27, 64], [2, 16, 54, 128]]
    wide = vkt.broadcast_to(x[:1], (4,))
    assert grad(loss)(wide, x).tolist() == [1, 8, 27, 64]


def test_a_write_is_seen_through_every_alias(x, grad):
    def loss(a, b):
        a[1:] = b[:-1] * 2
        b[:] = a[::-1]
        return squares(x)

    found = grad(loss, (0, 1))(x, x)
    assert [g.tolist() for g in found] == [[2, 0, 0, 0], [8, 16, 24, 0]]
    assert x.tolist() == [6, 4, 2, 1]


@pytest.mark.parametrize("key", ["mask", np.array([3, 0])][: 1 + FULL_SWEEP])
def test_what_a_write_leaves_alone_stays_with_its_own_argument(x, key):
    def loss(a, b):
        x[(x < 2) | (x > 3) if isinstance(key, str) else key] = b[1]
        return (a * x).sum()

    found = vkt.grad(loss, (0, 1))(x, x)
    assert [g.tolist() for g in found] == [[0, 2, 3, 0], [0, 8, 0, 0]]


@pytest.mark.skipif(not FULL_SWEEP, reason="it compiles many shaders")
def test_a_few_additions_by_index_to_a_large_tensor(x, grad):
    def loss(x, indices):
        table = vkt.ones(40) * x[0]
        vkt.add.at(table, indices, x)
        return squares(table)

    assert grad(loss)(x, vkt.asarray([7, 0, 7, -1])).tolist() == [110, 6, 10, 10]


def test_an_overwritten_input_counts_with_its_old_values(grad):
    a = vkt.asarray([[1.0, 2.0]])

    def loss(w):
        product = a @ w
        a[...] *= 10
        return product.sum()

    assert grad(loss)(vkt.ones((2, 1))).tolist() == [[1], [2]]
    assert a.tolist() == [[10, 20]]


def test_a_host_array_counts_with_its_old_values(x):
    def loss(x):
        weights = np.full(4, 2, "f4")
        product = x * weights
        weights[:] = 0
        return product.sum()

    assert vkt.grad(loss)(x).tolist() == [2] * 4


def test_a_gradient_goes_through_a_captured_cache(x, grad):
    cache = vkt.ones((3, 4))

    def loss(x):
        cache[1] = x * x
        return squares(cache[:2])

    assert grad(loss)(x).tolist() == [4, 32, 108, 256]


def test_a_long_recurrence_in_one_tensor():
    def last(x):
        states = vkt.ones(len(x) + 1)
        for k in range(len(x)):
            states[k + 1] = states[k] * x[k]
        return states[-1]

    factors = np.tile([2, 0.5], 20).astype("f4")
    assert_same(vkt.grad(last)(factors), 1 / factors)


@pytest.mark.parametrize("width", [3, 70] if FULL_SWEEP else [3])
def test_windows_count_each_time_that_they_cover_an_element(width):
    found = vkt.grad(lambda x: sliding_window_view(x, width).sum())(vkt.zeros(150))
    assert_same(found, np.convolve(np.ones(151 - width), np.ones(width)).astype("f4"))


def test_what_as_strided_reaches_outside_an_argument_is_constant(x):
    assert vkt.grad(lambda y: squares(y.as_strided((3,), (1,), 0)))(x[1:]).tolist() == [4, 6, 0]


def test_a_mask_needs_no_wait_to_be_written_through(x, grad):
    def loss(x):
        y = x * x
        y[x > 2] = x[0]
        return y.sum()

    assert grad(loss)(x).tolist() == [4, 4, 0, 0]


def test_kept_views_of_an_argument_are_ordinary_tensors_afterwards(x):
    kept = []
    vkt.grad(lambda x: kept.extend((x, x[1:])) or squares(x))(x)
    assert [each.storage for each in kept] == [x.storage] * 2


def test_a_gradient_crosses_devices(x):
    other = device_with("minimum")
    found = vkt.grad(lambda x: squares(x.to(other)))(x)
    assert (found.tolist(), found.device) == ([2, 4, 6, 8], x.device)


# Memory and work


def launches(function, *args):
    function(*args)
    before = work_done(vkt.device())
    function(*args)
    return sum(work_done(vkt.device())[:2]) - sum(before[:2])


def test_whole_tensors_need_no_fill_and_no_copy(x):
    def loss(w):
        return ((w.reshape(2, 2).T + 1).T.reshape(-1) * x).sum()

    assert launches(vkt.grad(loss), x) == launches(loss, x) + 2  # the seed, and one product
    assert launches(vkt.jit(vkt.grad(lambda x: squares(x * x + x))), x) == 1


def test_a_write_saves_only_what_a_rule_needs(x):
    def loss(update, w):
        y = w + 1
        update(y, x)
        return y.sum()

    adding, multiplying = (
        partial(vkt.grad(loss, 1), f) for f in (vkt.vTensor.__iadd__, vkt.vTensor.__imul__)
    )
    assert launches(adding, x) == launches(multiplying, x) == 5


def test_a_small_slice_of_a_large_storage_takes_little_memory():
    large, sizes = vkt.zeros((64, 4096)), []

    @vkt.custom_vjp
    def watched(x):
        return x

    def backward(_, g):
        sizes.append(vkt.device().stats().bytes_in_use - before)
        return (g,)

    watched.defvjp(lambda x: (x, None), backward)
    before = vkt.device().stats().bytes_in_use
    found = vkt.grad(lambda c: watched(c[0]) + sum(c[k : k + 4].sum() for k in range(0, 64, 4)))(
        large[:, 5]
    )
    assert found.tolist() == [2] + [1] * 63
    assert sizes[0] < large.nbytes // 16


def test_the_backward_pass_frees_residuals_as_it_goes(x):
    storages, alive = [], []
    watched = vkt.custom_vjp(lambda x: x)
    watched.defvjp(
        lambda x: (x, None), lambda _, g: alive.append([bool(s()) for s in storages]) or (g,)
    )

    def loss(x):
        needed = watched(x) + 1
        unneeded = needed * needed
        storages.extend(weakref.ref(each.storage) for each in (needed, unneeded))
        total = unneeded.sum()
        del needed, unneeded
        alive.append([bool(each()) for each in storages])
        return total

    gc.disable()
    try:
        vkt.grad(loss)(x)
    finally:
        gc.enable()
    assert alive == [[True, False], [False, False]]


def test_a_pullback_keeps_values_that_change_later(x):
    weights = x.copy()
    y, pullback, hidden = vkt.vjp(lambda x: ((h := x * weights) * h, h), x, has_aux=True)
    for each in x, y, weights, hidden:
        each.fill(0)
    for _ in range(2):
        assert pullback(np.ones(4))[0].tolist() == [2, 16, 54, 128]


# Composition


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


# What has no derivative


def test_control_flow_and_printing_may_read_values(x):
    def loss(x):
        assert (f"{x[0]:.1f}", str(x), int(x[1]), bool(x[0])) == ("1.0", "[1. 2. 3. 4.]", 2, True)
        scale = float(vkt.stop_gradient(x[2]))
        return squares(x) * scale if x[0] > 0 else x[0]

    assert vkt.grad(loss)(x).tolist() == [6, 12, 18, 24]


@pytest.mark.parametrize(
    "read",
    [
        lambda x: float(x[0]),
        lambda x: x[::2].tolist(),
        lambda x: np.asarray(x * x),
        pickle.dumps,
        np.from_dlpack,
    ],
)
def test_the_host_may_not_take_floats_that_a_gradient_would_follow(x, read):
    with pytest.raises(vkt.Error, match=r"test_grad.py:\d+: .*stop_gradient"):
        vkt.grad(read)(x)
    assert not recorders


def test_a_view_as_another_dtype_is_refused(x):
    with pytest.raises(vkt.UnsupportedError, match="int32 as float32"):
        vkt.grad(lambda x: x.view("i4").copy().view("f4").sum())(x)


@pytest.fixture(scope="module")
def cube():
    return vkt.ElementwiseKernel("float32 x", "float32 y", "y = x * x * x;", "cube")


def test_a_kernel_is_refused_only_if_a_cotangent_reaches_it(x, cube, grad):
    with pytest.raises(vkt.UnsupportedError, match=r"test_grad.py:\d+: the kernel 'cube' has no"):
        grad(lambda x: cube(x).sum())(x)
    found, aux = grad(lambda x: (squares(x), cube(x)), has_aux=True)(x)
    assert (found.tolist(), aux.tolist()) == ([2, 4, 6, 8], [1, 8, 27, 64])
    assert grad(lambda x: (x * cube(vkt.stop_gradient(x))).sum())(x).tolist() == [1, 8, 27, 64]


def test_a_reduction_kernel_is_refused(x, grad):
    total = vkt.ReductionKernel("float32 x", "float32 y", "x", "a + b", "y = a", "0", "total")
    with pytest.raises(vkt.UnsupportedError, match="'total' has no derivative"):
        grad(total)(x)


# custom_vjp


def test_a_kernel_gets_derivatives_of_any_order(x, cube, grad):
    @partial(vkt.custom_vjp, nondiff_argnums=(0,))
    def scaled(scale, x, shift=0.0):
        return {"y": scale * cube(x) + shift, "count": 1}

    scaled.defvjp(
        lambda scale, x, shift: (scaled(scale, x, shift), x),
        lambda scale, x, g: (3 * scale * x * x * g["y"], g["y"].sum()),
    )
    found = grad(lambda x, shift: scaled(2, x, shift=shift)["y"].sum(), (0, 1))(x, 1.0)
    assert [each.tolist() for each in found] == [[6, 24, 54, 96], 4]
    slope = vkt.grad(lambda x: squares(scaled(1, x)["y"]))
    assert grad(lambda x: slope(x).sum())(x).tolist() == [30, 480, 2430, 7680]


def test_a_rule_applies_to_its_own_result_alone(x):
    doubled = vkt.custom_vjp(lambda x: x)
    doubled.defvjp(lambda x: (x, None), lambda _, g: (g.__imul__(2),))
    assert vkt.grad(lambda x: ((doubled(x) + x) * 5).sum())(x).tolist() == [15] * 4


def test_what_a_custom_function_captured_is_differentiated(x):
    def loss(x):
        times = vkt.custom_vjp(lambda y: y * x)
        times.defvjp(lambda y: (y * x, x), lambda x, g: (10 * g * x,))
        return times(x).sum()

    assert vkt.grad(loss)(x).tolist() == [11, 22, 33, 44]


@pytest.mark.parametrize(
    ("forward", "backward", "error", "words"),
    [
        (None, None, vkt.UnsupportedError, "defvjp"),
        (lambda x: x, print, TypeError, "must return a pair"),
        (lambda x: (x, None), lambda _, g: g, TypeError, "must return a tuple"),
        (lambda x: (x, None), lambda _, g: (g[1:],), ValueError, r"\(3,\).*\(4,\)"),
        (lambda x: (x.__imul__(2), None), lambda _, g: (g,), vkt.UnsupportedError, "wrote to"),
    ],
)
def test_bad_rules_are_explained(x, forward, backward, error, words):
    function = vkt.custom_vjp(lambda x: x)
    if forward:
        function.defvjp(forward, backward)
    with pytest.raises(error, match=words):
        vkt.grad(lambda x: (function(x) + x).sum())(x)

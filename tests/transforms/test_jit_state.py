"""What a jitted function captures, keeps and changes outside itself."""

from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import TEXTURES, assert_same, counting, traced

import vkt


def test_captured_tensors_are_read_at_their_current_values():
    weights, total = vkt.ones(4), vkt.zeros(4)

    def accumulate(x):
        total[...] += x * weights

    jitted, traces = traced(accumulate)
    jitted(vkt.ones(4))
    weights[...] = 10
    jitted(vkt.ones(4))
    assert (total.tolist(), len(traces)) == ([11] * 4, 1)


def test_a_variable_that_is_bound_anew_is_noticed():
    class Model:
        @vkt.jit
        def forward(self, x):
            return x * self.weight + bias + table["row"] + shift

    model, x = Model(), vkt.ones(2)
    model.weight = bias = kept = vkt.ones(2)
    table, shift = {"row": vkt.zeros(2)}, 0
    assert model.forward(x).tolist() == [2, 2]
    model.weight = kept + 1
    assert model.forward(x).tolist() == [3, 3]
    bias = kept * 5
    assert model.forward(x).tolist() == [7, 7]
    table["row"] = kept * 10
    assert model.forward(x).tolist() == [17, 17]
    shift = 100
    assert model.forward(x).tolist() == [117, 117]


class Layer:
    gain = 1.0

    def __init__(self, weight):
        self.weight, self.mask = weight, None

    @property
    def scaled(self):
        return self.weight * self.gain

    def __call__(self, x):
        return x * self.scaled * (1 if self.mask is None else self.mask)


def test_state_is_followed_through_objects_containers_and_helpers():
    def helper(x):
        return activation(x) + options["shift"] + offsets

    def forward(x):
        for layer in model.layers:
            x = layer(x)
        return helper(x)

    def check():
        before = len(traces)
        for _ in range(2):
            assert_same(jitted(x), forward(x).numpy())
        assert len(traces) == before + 1

    x, twos = vkt.ones(2), vkt.full(2, 2.0)
    model = first = SimpleNamespace(layers=[Layer(x)])
    activation, options, offsets = vkt.positive, {"shift": np.float32(0)}, np.zeros(2, "f4")
    jitted, traces = traced(forward)
    check()
    for name, value in ("weight", twos), ("gain", 3.0), ("mask", twos[:]):
        setattr(model.layers[0], name, value)
        check()
    model.layers.append(Layer(twos))
    check()
    options["shift"] = np.float32(5)
    check()
    activation = vkt.negative
    check()
    offsets = offsets + 1
    check()
    model = SimpleNamespace(layers=[Layer(twos), *first.layers])
    check()


def test_a_failed_trace_leaves_good_values_in_what_it_kept():
    kept, x, image = {}, vkt.ones(3), TEXTURES[0].upload(counting(3))

    def failing(x):
        x += 1
        image[...] += 1
        kept.update(table=vkt.arange(3) * 2, total=(x + image).sum(), view=x[1:])
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        vkt.jit(failing)(x)
    assert kept["table"].tolist() == [0, 2, 4]
    assert kept["total"].item() == counting(3).sum() + 9
    assert kept["view"].storage is x.storage
    assert x.tolist() == [1, 1, 1]
    assert_same(image, counting(3))


def test_captured_tensors_that_the_function_swaps_are_swapped_on_each_call():
    grid = SimpleNamespace(old=vkt.ones(2), new=vkt.zeros(2))

    @vkt.jit
    def step():
        grid.new[...] = grid.old + grid.old
        grid.old, grid.new = grid.new, grid.old

    with pytest.warns(RuntimeWarning, match="changes 'old'"):
        [step() for _ in range(3)]
    assert grid.old.tolist() == [8, 8]


def test_a_function_that_keeps_tensors_runs_once_on_a_captured_argument():
    state, sums = vkt.arange(500), [vkt.asarray(0)]

    def step(x):
        x[1:] = state[:-1]
        sums.append(sums[-1] + state.sum())

    with pytest.warns(RuntimeWarning, match="changes the list 'sums'"):
        vkt.jit(step)(state)
    assert state.tolist() == [0, *range(499)]
    assert [each.item() for each in sums] == [0, sum(range(499))]


def test_an_argument_may_also_be_captured():
    def shifted(x):
        x[1:] = state[:-1] * 2
        return state + 0

    jitted, state = vkt.jit(shifted), vkt.arange(5)
    for aliased in True, False, True:
        state[...] = vkt.arange(5) if aliased else state
        result = jitted(state if aliased else vkt.zeros(5, "i8"))
        assert result.tolist() == [0, 0, 2, 4, 6]


def test_changes_to_an_arguments_lists_and_dicts_reach_the_caller():
    def step(state, log):
        state["x"] = state["x"] * 2
        log[0][0] = state["x"] + 1

    jitted, traces = traced(step)
    state, log = {"x": vkt.ones(2)}, [[vkt.ones(2)]]
    for k in 2, 4, 8:
        jitted(state, log)
        assert (state["x"].tolist(), log[0][0].tolist()) == ([k, k], [k + 1, k + 1])
    assert len(traces) == 1


def test_a_function_that_keeps_tensors_is_traced_until_it_stops():
    made = {}

    def lazily(x):
        if not made:
            made["table"] = vkt.arange(3) * 2
        return x + made["table"]

    jitted, traces = traced(lazily)
    assert [jitted(vkt.full(3, k)).tolist() for k in range(4)] == [
        [k, k + 2, k + 4] for k in range(4)
    ]
    assert len(traces) == 2

    log, x = [], vkt.arange(4)
    keeping = vkt.jit(lambda t: log.extend([t + len(log), t[1:]]))
    with pytest.warns(RuntimeWarning, match="traced on every call"):
        [keeping(x) for _ in range(8)]
    assert [t.tolist()[0] for t in log[::2]] == list(range(0, 16, 2))
    assert all(t.storage is x.storage for t in log[1::2])


@pytest.mark.parametrize("change", ["t.shape = 2, 2", "t.resize(3)", "hash(e); t += 1"])
@pytest.mark.parametrize("use", ["lambda: (t + 1, e + 1)", "lambda: [x + 1 for x in both]"])
def test_a_captured_tensor_that_becomes_another_view_is_traced_again(change, use):
    t = vkt.ones(4)
    names = {"t": t, "e": (e := t[0]), "both": [t, e], "keeps_the_storage": t[...]}
    jitted = vkt.jit(plain := eval(use, names))
    jitted()
    exec(change, names)
    assert [x.tolist() for x in jitted()] == [x.tolist() for x in plain()]


def test_only_its_own_tensors_may_be_given_a_shape():
    t = vkt.ones(4)

    def fold(x):
        x.shape = 2, 2
        return x

    for function in fold, lambda _: fold(t):
        with pytest.raises(vkt.Error, match="did not make"):
            vkt.jit(function)(t)
    assert vkt.jit(lambda x: fold(x[:]))(t).shape == (2, 2)
    assert t.shape == (4,)


def test_looking_at_an_argument_does_not_make_a_key_of_its_tensors():
    @dataclass(frozen=True)
    class State:
        step: vkt.vTensor
        table: np.ndarray

    t = vkt.ones(4)
    state = State(t[0], np.ones(2))
    vkt.jit(lambda state: state.step + 1)(state)
    assert state.step.storage is t.storage
    with pytest.raises(TypeError, match=r"unhashable.*under jit"):
        vkt.jit(lambda x: {x})(t[0])

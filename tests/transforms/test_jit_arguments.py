"""What a jitted function takes and returns, besides tensors and numbers."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pytest
from helpers import traced

import vkt


def declared(**options):
    @dataclass(**options)
    class State:
        position: vkt.vTensor
        rate: float
        name: str = "state"

        def moved(self):
            return type(self)(self.position + self.rate, self.rate * 2)

    return State


@pytest.mark.parametrize(
    "options",
    [{}, {"frozen": True}, {"slots": True}, {"frozen": True, "eq": False, "slots": True}],
    ids=str,
)
def test_dataclasses_are_arguments_and_results(options):
    kind = declared(**options)
    (jitted, traces), state = traced(kind.moved), kind(vkt.zeros(2), 1.0)
    for _ in range(3):
        state = jitted(state)
    assert (type(state), state.position.tolist(), state.rate) == (kind, [7, 7], 8.0)
    assert (type(state.rate), len(traces)) == (float, 1)


def test_a_dataclass_keeps_what_post_init_made_and_its_changes_reach_the_caller():
    @dataclass
    class Model:
        weight: vkt.vTensor
        history: list = field(default_factory=list)

        def __post_init__(self):
            self.weight, self.bias = self.weight * 2, vkt.ones(2)

        def step(self):
            self.weight = self.weight + self.bias
            return self

    (jitted, traces), model = traced(Model.step), Model(vkt.ones(2))
    history = model.history
    assert jitted(jitted(model)) is model
    assert (model.weight.tolist(), len(traces)) == ([4, 4], 1)
    assert model.history is history


def test_a_dataclass_that_is_no_record_is_watched_as_an_object():
    @dataclass
    class Node:
        weight: vkt.vTensor
        other: Any = None

    jitted = vkt.jit(lambda node: node.weight * 2)
    with_array, cyclic = Node(vkt.ones(1), np.ones(2)), Node(vkt.ones(1))
    cyclic.other = [cyclic, cyclic]
    for node in with_array, cyclic:
        assert jitted(node).item() == 2
        node.weight = vkt.full(1, 5.0)
        assert jitted(node).item() == 10


def test_an_outside_object_is_returned_itself():
    settings = declared()(vkt.ones(1), 1.0)
    jitted = vkt.jit(lambda: settings)
    assert jitted() is jitted() is settings
    settings = declared()(settings.position, 1.0)
    assert jitted() is settings


def test_slices_are_arguments_and_results():
    jitted, traces = traced(lambda x, key: (x[key] + 1, key, slice(1, x.shape[0])))
    x = vkt.arange(4).reshape(2, 2)
    for key in slice(1), slice(1), slice(None, None, -1), np.s_[..., 1:]:
        result, same, made = jitted(x, key)
        assert (result.tolist(), same, made) == ((x[key] + 1).tolist(), key, slice(1, 2))
    assert len(traces) == 3


@pytest.mark.parametrize(
    "wrap",
    [
        lambda k: {k: 0},
        lambda k: frozenset([k]),
        lambda k: (k,),
        lambda k: dict.fromkeys([k, 2]),
    ],
)
def test_equal_keys_of_other_types_get_their_own_traces(wrap):
    jitted, x = vkt.jit(lambda x, k: x * min(k)), vkt.ones(2, dtype=vkt.int32)
    for key in 1, 1.0, True, np.int64(1), 1:
        assert jitted(x, wrap(key)).dtype == (x * key).dtype


def test_the_same_object_twice_is_the_same_inside():
    is_self_attention = vkt.jit(lambda query, key: query + (query is key))
    x = vkt.zeros(1)
    assert [is_self_attention(x, y).item() for y in (x, x[:], x)] == [1, 0, 1]

    @vkt.jit
    def push(target, source):
        target.append(source[-1] + 1)
        return source[-1]

    shared = [x]
    assert (push([x], [x]).item(), push(shared, shared).item()) == (0, 1)

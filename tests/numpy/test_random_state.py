"""Bit generators and their state, and the legacy functions."""

import copy
import json
import pickle

import numpy as np
import pytest
from helpers import assert_same, traced

import vkt
from vkt import random
from vkt.random import Generator, RandomState, default_rng


def words(rng):
    return rng.integers(2**62, size=3).tolist()


def test_each_spelling_of_a_seed_gives_one_stream():
    kinds = random.PCG64, random.PCG64DXSM, random.MT19937, random.SFC64, random.Philox
    for rng in [
        *(Generator(kind(7)) for kind in kinds),
        Generator(bit_generator=random.Philox(key=7)),
        *map(
            default_rng, [random.PCG64(7), random.SeedSequence(7), RandomState(7), vkt.asarray(7)]
        ),
    ]:
        assert words(rng) == words(default_rng(7))


def test_a_seed_may_hold_tensors():
    three, legacy = vkt.asarray(3), RandomState()
    legacy.seed((7, three))
    for seed in [7, three], legacy, random.SeedSequence(vkt.asarray([7, 3])):
        assert words(default_rng(seed)) == words(default_rng([7, 3]))
    child = random.SeedSequence(three, spawn_key=(three,))
    assert words(default_rng(child)) == words(default_rng(3).spawn(4)[3])


def test_numpys_generators_are_seeds():
    for make in np.random.default_rng, np.random.PCG64, np.random.RandomState:
        theirs = make(1)
        assert (
            words(default_rng(make(1))) == words(default_rng(theirs)) != words(default_rng(theirs))
        )


def test_a_state_comes_back_through_json_and_is_shared_by_its_generators():
    rng = default_rng()
    words(rng)
    saved, twin = json.dumps(rng.bit_generator.state), copy.copy(rng)
    expected = words(rng), words(rng)
    rng.bit_generator.state = json.loads(saved)
    assert (words(rng), words(Generator(rng.bit_generator))) == expected
    assert words(twin) == expected[0]
    with pytest.raises(ValueError, match="PCG64"):
        rng.bit_generator.state = np.random.PCG64(0).state


def test_children_and_jumps_are_new_streams_that_a_pickle_remembers():
    rng = default_rng(3)
    first, stored = rng.spawn(2), pickle.dumps(rng)
    assert b"numpy" not in stored
    assert words(pickle.loads(stored).spawn(1)[0]) == words(default_rng(3).spawn(3)[2])
    others = rng.bit_generator.jumped(), random.Philox(3, counter=[0, 1, 0, 0])
    streams = [*first, *rng.spawn(2), *map(Generator, others), rng]
    assert len({word for each in streams for word in words(each)}) == 21


def test_the_functions_draw_a_generators_numbers():
    random.seed(5)
    rng = default_rng(5)
    for ours, theirs in [
        (random.rand(2, 3), rng.random((2, 3))),
        (random.randn(4), rng.standard_normal(4)),
        (random.ranf(()), rng.random()),
        (random.randint(2, 9, 5, "u1"), rng.integers(2, 9, 5, "u1")),
        (random.random_integers(6, size=9), rng.integers(1, 7, 9)),
        (random.normal([0, 1]), rng.normal([0, 1])),
        (random.permutation(6), rng.permutation(6)),
    ]:
        assert_same(ours, theirs.numpy())
    assert random.uniform(5, 2, 100).min() > 2  # only a Generator refuses this order


def test_single_samples_are_pythons_numbers():
    for value in random.rand(), random.randn(), random.sample(), random.normal(vkt.asarray(1.0)):
        assert type(value) is float
    for value in random.randint(5), random.choice(5), random.choice(vkt.arange(5)):
        assert type(value) is int
    assert random.choice([0.1, 0.2], p=[1, 0]) == 0.1
    assert random.choice(["a"]) == "a"


def test_single_samples_are_the_streams_and_seldom_dispatch():
    state, rng = RandomState(1), default_rng(1)
    floats, integers = rng.random(600).tolist(), default_rng(1).integers(9, size=600).tolist()
    with vkt.profile() as profile:
        drawn = [state.rand() if k % 3 else state.randint(9) for k in range(600)]
    assert drawn == [floats[k] if k % 3 else integers[k] for k in range(600)]
    assert sum(each.calls for name, each in profile.kernels.items() if "random" in name) <= 6
    with pytest.raises(ValueError, match="low >= high"):
        state.randint(0)
    assert state.rand() == rng.random().item()
    state.seed(2)
    assert state.rand() == default_rng(2).random().item()


@pytest.mark.parametrize("legacy", [True, False])
def test_the_global_state_comes_back(legacy):
    saved, expected = pickle.dumps(random.get_state(legacy)), random.rand(3).numpy()
    random.seed()
    random.set_state(pickle.loads(saved))
    assert_same(random.rand(3), expected)
    with pytest.raises(ValueError, match="MT19937"):
        random.set_state(np.random.RandomState(0).get_state(legacy))


def test_a_replay_follows_the_global_state():
    def step(x):
        return x * random.rand() + random.randn(3)

    jitted, traces = traced(step)
    results = []
    for function in jitted, step:
        for seed in 1, 2:
            random.seed(seed)
            results += [function(vkt.ones(3)).tolist() for _ in range(2)]
    assert results[:4] == results[4:]
    assert (len(traces), len({*map(tuple, results)})) == (1, 4)


def test_a_replay_seeds_again():
    def step():
        before = random.rand(2)
        random.seed(9)
        return vkt.stack([before, random.rand(2)])

    jitted, results = vkt.jit(step), []
    for function in jitted, step:
        random.seed(1)
        results.append([*(function().tolist() for _ in range(3)), random.rand()])
    assert results[0] == results[1]


def test_jit_refuses_to_read_a_state_that_a_replay_would_not_see():
    rng = default_rng(0)
    for function in random.get_state, lambda: rng.spawn(1):
        with pytest.raises(TypeError, match="did not seed"):
            vkt.jit(function)()

    def inside():
        return default_rng(0).spawn(2)[1].random(2)

    assert vkt.jit(inside)().tolist() == inside().tolist()

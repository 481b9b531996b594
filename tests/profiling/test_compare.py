"""`vkt.compare`."""

from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import pytest

import vkt
from vkt._profiling import benchmarking

compare = partial(vkt.compare, max_time=0)


@cache
def add(**options):
    source = """
        layout(push_constant) uniform Push { float bias; };
        layout(binding = 0) readonly buffer X { float x[]; };
        layout(binding = 1) writeonly buffer Y { float y[]; };
        void main() { y[gl_GlobalInvocationID.x] = x[gl_GlobalInvocationID.x] + bias; }
    """
    return vkt.Kernel(source, name="add", **options)


def test_it_says_where_two_kernels_differ():
    x, y = vkt.asarray([4, vkt.nan, 1, 2**20]), vkt.zeros(4)
    a, b = partial(add(), push=[0]), partial(add(), push=[2**-10])
    result = compare(a, b, x, y=y, threads=4)
    [(name, found)] = result.outputs.items()
    assert (name, found.count, found.index) == ("y", 2, (2,))
    assert (found.max_abs, found.max_ulps) == (2**-10, 2**13)
    assert not result
    assert "the results differ" in str(result)
    assert compare(a, b, x, y, threads=4, ulps=2**13).agree
    assert y.tolist() == [0] * 4


def test_both_start_from_the_same_inputs_when_arguments_alias():
    x = vkt.arange(4.0)
    assert compare(add(), lambda x, y, **_: vkt.add(x, 1, out=y), x, x, threads=4, push=[1])
    assert x.tolist() == [0, 1, 2, 3]


def test_an_output_that_holds_the_answer_already_does_not_excuse_a_kernel():
    x = vkt.arange(4.0)
    result = compare(partial(add(), threads=4), partial(add(), threads=3), x, x + 1, push=[1])
    assert [(x.count, x.index) for x in result.outputs.values() if x] == [(1, (3,))]


def test_nor_does_one_behind_a_writeonly_reference():
    fill = vkt.Kernel("""
        #extension GL_EXT_buffer_reference : require
        layout(buffer_reference) writeonly buffer Y { float at[]; };
        layout(push_constant) uniform Push { Y y; };
        void main() { y.at[gl_GlobalInvocationID.x] = 1; }
    """)
    assert not compare(partial(fill, threads=4), partial(fill, threads=3), push=[vkt.ones(4)])


def test_a_function_may_return_what_the_kernel_writes():
    kernel, x, y = partial(add(), threads=4, push=[1]), vkt.arange(4.0), vkt.zeros(4)
    assert compare(lambda x, y: x.numpy() + 1, kernel, x, y)
    assert compare(kernel, lambda x, y: 2 * x, x, y).outputs["y"].count == 3


def test_a_kernels_checks_raise():
    with pytest.raises(IndexError):
        compare(add(checks="bounds"), add(), vkt.ones(4), vkt.ones(4), threads=5, push=[0])


def test_a_tuned_kernel_brings_its_threads():
    x, y = vkt.arange(4.0), vkt.zeros(4)
    tuning = vkt.tune(
        add(), x, y, threads=4, push=[1], extra={"n": [0]}, max_time=0, progress=False
    )
    assert compare(partial(add(), threads=4, push=[1]), tuning.best, x, y)


def test_functions_have_their_changed_arguments_and_results_compared():
    @dataclass
    class State:
        parts: list

    def step(by, state, host):
        state.parts[1] += by
        host[0] += 1
        return {"sum": state.parts[1].sum(), "size": 2}

    state, host = State([vkt.ones(2), vkt.ones(2)]), np.zeros(2)
    result = compare(partial(step, 1), partial(step, 2), state, host)
    counts = {name: found.count for name, found in result.outputs.items()}
    assert counts == {"state.parts[1]": 2, "host": 0, "result.sum": 1, "result.size": 0}
    assert (state.parts[1].tolist(), host.tolist()) == ([1, 1], [0, 0])


@pytest.mark.parametrize(
    ("a", "b", "error", "match"),
    [
        (lambda x: None, lambda x: x, ValueError, "nothing to compare"),
        (lambda x: x, lambda x: x[0], ValueError, "b returns"),
        (lambda x: x.fill(2), vkt.sum, ValueError, "writes x, .* returns the shapes"),
        (np.ones(2), np.ones(2), TypeError, "two kernels or functions"),
    ],
)
def test_mistakes_are_named(a, b, error, match):
    with pytest.raises(error, match=match):
        compare(a, b, vkt.ones(2))


@pytest.mark.parametrize(("slower", "jitter"), [(3, 0), (1, 0.5)])
def test_the_ratio_and_its_noise(monkeypatch, rng, slower, jitter):
    spent = []
    monkeypatch.setattr(benchmarking, "perf_counter", lambda: sum(spent))

    def spend(seconds):
        spent.append(seconds * (1 + jitter * rng.random()))
        return 0

    result = vkt.compare(partial(spend, 0.01), partial(spend, 0.01 * slower))
    assert result.ratio == pytest.approx(slower, rel=jitter / 4 + 1e-9)
    low, high = result.interval
    assert low - 1e-9 <= result.ratio <= high + 1e-9
    assert (high - low > 0.02) == bool(jitter)
    assert ("a tie" in str(result)) == (low <= 1 <= high)
    assert result.ratio == result.b.total.median / result.a.total.median

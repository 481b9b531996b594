"""The checks that every function owes, run on each row of tests/support/operations.py."""

import builtins
import inspect
import sys
from functools import partial

import numpy as np
import pytest
from helpers import BUFFER, FULL_SWEEP, PLACEMENTS, assert_same, cases
from numpy2 import NUMPY_2, numpy2
from operations import (
    CALLS,
    CHECKING,
    FUNCTIONS,
    THROUGH_NUMPY,
    ULPS,
    WAITING,
    compare,
    lookup,
    on_host,
    run,
    through_numpy,
)
from public_api import is_function

import vkt

WITHOUT_A_TWIN = {"__array_namespace_info__", "asnumpy", "erf"}
# Each takes an array of the shape (4, 6, 5).
VIEWS = {
    "dense": lambda x: x[:2].reshape(4, 3, 5)[1:3],
    "strided": lambda x: x[::2, ::-2, ::-1],
    "transposed": lambda x: x[:3, :5, 1:3].transpose(2, 0, 1),
}
# The first two are classes in NumPy, and the others hand their options on to its functions.
PASSING_ON = [
    "finfo",
    "iinfo",
    "array2string",
    "format_float_positional",
    "format_float_scientific",
]
SMALLEST = {"empty": lambda x: x[:, :0], "0-d": lambda x: x[0, 0, 0, ...]}

pytestmark = pytest.mark.filterwarnings(
    "ignore::RuntimeWarning", "ignore:.*discards the imaginary", "ignore:.*row_stack"
)


def test_no_function_is_left_out():
    assert set(FUNCTIONS) - WITHOUT_A_TWIN == set(CALLS)
    named_as_numpys = {name for name in vkt.__all__ if hasattr(numpy2, name)}
    own = {name for name in named_as_numpys if getattr(vkt, name) is not getattr(numpy2, name)}
    functions = {name for name in own if is_function(getattr(vkt, name))}
    files = "load save savez savez_compressed loadtxt genfromtxt savetxt fromfile"
    assert functions - set(FUNCTIONS) == {*files.split(), "show_config", "show_runtime"}


def test_a_star_import_hides_no_more_builtins_than_the_first_release():
    released = {"abs", "all", "any", "bool", "max", "min", "pow", "round", "sum"}
    released |= {"array", "copy", "profile", "random"}
    assert set(vkt.__all__) & {*vars(builtins), *sys.stdlib_module_names} == released


def every(step):
    """A sample of the functions, for tests that compile shaders. The full sweep has them all."""
    return list(CALLS)[:: 1 if FULL_SWEEP else step]


def arrays(rng, dtype, shape=(2, 3, 5)):
    """The hosts of a and b."""
    values = rng.integers(1, 4, (2, *shape))
    kind = np.dtype(dtype).kind
    return {"b": values > 1, "f": values / 2, "c": values / 2 + 0.25j}.get(kind, values).astype(
        dtype
    )


def dtype_for(name):
    """float32, unless the function is for integers."""
    try:
        run(name, vkt, *vkt.ones((2, 2, 3, 5)))
    except TypeError:
        return "i4"
    return "f4"


def check_agreement(name, hosts, tensors):
    """vkt gives what NumPy gives, or refuses what it refuses."""
    if not lookup(numpy2, name) and not NUMPY_2:
        pytest.skip(f"NumPy 1.26 has no {name}")
    try:
        expected = run(name, numpy2, *hosts)
    except TypeError:
        with pytest.raises(TypeError):
            run(name, vkt, *tensors)
    except (ValueError, IndexError):
        with pytest.raises((ValueError, IndexError)):
            on_host(run(name, vkt, *tensors))  # a bad index in a tensor raises at the wait
    else:
        compare(run(name, vkt, *tensors), expected, ULPS.get(name, 5))


@pytest.mark.parametrize(
    ("name", "dtype", "view", "placement"),
    cases(
        every(3),
        ["?", "u1", "i4", "i8", "f2", "f4", "c8"],
        VIEWS,
        [BUFFER, PLACEMENTS[5], PLACEMENTS[6]],
        where=lambda _, dtype, __, placement: placement.holds(dtype),
        count=110,
        full_count=1500,
    ),
)
def test_dtypes_views_and_textures(rng, name, dtype, view, placement):
    hosts = arrays(rng, dtype, (4, 6, 5))
    mirrors = [VIEWS[view](placement.mirror(host)) for host in hosts]
    check_agreement(name, mirrors, [VIEWS[view](placement.upload(host)) for host in hosts])


@pytest.mark.parametrize("name", CALLS)
def test_values_in_the_usual_dtype(rng, name):
    """The sample above may give a function only bools, or a dtype that it refuses."""
    hosts, view = arrays(rng, dtype_for(name), (4, 6, 5)), VIEWS["strided"]
    check_agreement(name, [view(host) for host in hosts], [view(vkt.asarray(h)) for h in hosts])


@pytest.mark.parametrize(("name", "view"), cases(CALLS, SMALLEST))
def test_empty_and_0d_tensors(rng, name, view):
    hosts = arrays(rng, dtype_for(name))
    tensors = [SMALLEST[view](vkt.asarray(host)) for host in hosts]
    check_agreement(name, [SMALLEST[view](host) for host in hosts], tensors)


@pytest.mark.parametrize(
    "name", [name for name in CALLS if "out" in inspect.signature(FUNCTIONS[name]).parameters]
)
def test_out_may_overlap_the_inputs(rng, name):
    hosts = arrays(rng, dtype_for(name))
    expected = run(name, vkt, *vkt.asarray(hosts))
    wanted = expected if isinstance(expected, tuple) else (expected,)
    memory = vkt.zeros(1024, hosts.dtype)
    a, b = memory[: hosts.size].reshape(hosts.shape).copyfrom(hosts)
    # Each output starts a little way into an input.
    outs = [memory.create_view(x.shape, x.dtype, 8 + 128 * i) for i, x in enumerate(wanted)]
    out = tuple(outs) if isinstance(expected, tuple) else outs[0]
    result = run(name, vkt, a, b, **{name: partial(FUNCTIONS[name], out=out)})
    assert result is out or all(x is y for x, y in zip(result, out, strict=True))
    for actual, each in zip(outs, wanted, strict=True):
        assert_same(actual, each.numpy(), any_nan=True)


@pytest.mark.parametrize("name", sorted({*every(4), *WAITING}))
def test_jit(rng, name):
    jitted, dtype = vkt.jit(partial(run, name, vkt)), dtype_for(name)
    if name in WAITING:
        with pytest.raises(vkt.Error, match="trac"):
            jitted(*vkt.asarray(arrays(rng, dtype)))
        return
    for _ in "trace", "replay":
        hosts = arrays(rng, dtype)
        expected = on_host(run(name, vkt, *vkt.asarray(hosts)))
        compare(jitted(*vkt.asarray(hosts)), expected, ULPS.get(name, 5))


@pytest.mark.parametrize("name", THROUGH_NUMPY)
def test_numpys_namesake_computes_on_the_device(rng, name):
    hosts = arrays(rng, dtype_for(name))
    expected, tensors = on_host(run(name, vkt, *vkt.asarray(hosts))), vkt.asarray(hosts)
    before = vkt.device().stats().bytes_downloaded
    actual = through_numpy(name, *tensors)
    assert name in WAITING | CHECKING or vkt.device().stats().bytes_downloaded == before
    compare(actual, expected)


@pytest.mark.parametrize(
    "name", [name for name in CALLS if lookup(np, name) and name not in PASSING_ON]
)
def test_the_signature_takes_numpys_arguments(name):
    twin, own = lookup(np, name), inspect.signature(FUNCTIONS[name]).parameters
    if isinstance(twin, np.ufunc):
        assert list(own)[twin.nin] == "out"
        assert list(own)[-1] == "kwargs"
        return
    try:
        theirs = inspect.signature(twin).parameters.values()
    except ValueError:
        pytest.skip("this NumPy gives no signature for a function that is written in C")
    for position, each in enumerate(theirs):
        if each.kind is each.POSITIONAL_OR_KEYWORD:
            # clip's released names and NumPy 2's `shape` win, and the others stand beside them.
            assert list(own)[position] == each.name.removeprefix("a_").replace("newshape", "shape")
        if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY):
            assert each.name in own or each.name == "like"

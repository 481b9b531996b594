"""What jit makes of a function: how many dispatches, how much memory, and the same values."""

import numpy as np
import pytest
from helpers import VARIANTS, assert_same, cases, counting
from hypothesis import given, settings
from hypothesis import strategies as st
from strict_driver import Wrapper

import vkt
from vkt._kernels.launch import recipe
from vkt._kernels.reduction import rows
from vkt._layout.composition import compose
from vkt._layout.geometry import Geometry, row_major
from vkt._layout.loops import collapse
from vkt._transforms.jit import binding, fusion
from vkt._transforms.jit.arguments import FlatArguments
from vkt._transforms.jit.capture import capture


def commands(function, *hosts, tolerance=0):
    """How many commands a later call takes. Results and arguments must end as without jit."""
    jitted, device = vkt.jit(function), vkt.device()
    for _ in range(2):
        ours, theirs = ([vkt.asarray(a) for a in hosts] for _ in range(2))
        before = device.stats()
        got = jitted(*ours)
        after = device.stats()
        wanted = function(*theirs)
        results = zip(*((r if type(r) is tuple else (r,)) for r in (got, wanted)), strict=True)
        for a, b in [*results, *zip(ours, theirs, strict=True)]:
            if tolerance:
                assert (a.shape, a.dtype) == (b.shape, b.dtype)
                np.testing.assert_allclose(a.numpy(), b.numpy(), tolerance, tolerance)
            elif b is not None:
                assert_same(a, b.numpy(), any_nan=True)
    return after.dispatches + after.copies - before.dispatches - before.copies


def gelu(x):
    return 0.5 * x * (1 + vkt.tanh(0.7978845608 * (x + 0.044715 * x * x * x)))


def adam(p, m, v, g):
    m[...] = 0.9 * m + 0.1 * g
    v[...] = 0.99 * v + 0.01 * g * g
    p -= 0.001 * m / (vkt.sqrt(v) + 1e-8)


def dead(x):
    vkt.sort(x @ x.T)
    y = x.copy()
    y[...] = x * 2
    return y


def in_place(x):
    y = x + 1
    y *= 2
    y -= x
    return y


ONE_DISPATCH = {
    "gelu": gelu,
    "views": lambda x: (x + 1).T[::-2, 1:] * 2,
    "broadcast": lambda x: (x[0] + 1) * (x[:, :1] - 2),
    "casts": lambda x: ((x * 3).astype("u1") + 200).astype("f2") / 7,
    "bits": lambda x: (x * 3).view("u4") >> 3,
    "reshape": lambda x: (x + x[0]).reshape(-1) * 2,
    "created": lambda x: x * vkt.arange(x.shape[1], dtype="f4") + vkt.ones_like(x),
    "host data": lambda x: x * np.arange(20, dtype="f4") + [1] * 20,
    "reduction": lambda x: ((x - 1) * x.T.T).astype("i4").sum(axis=0),
    "reshaped reduction": lambda x: (x + x[0]).reshape(-1).argmax(),
    "short reduction": lambda x: vkt.sqrt(
        (x[:, :3] * x[:, 3:6]).max(axis=1) + x[:2, :12].argmin(0)
    ),
    "scalars alone": lambda x: vkt.ones_like(x).mean(axis=1),
    "two results": lambda x: ((y := vkt.exp(x)), y * 2),
    "repeated": lambda x: vkt.sin(x) + vkt.sin(x).T.T,
    "dead": dead,
    "in place": in_place,
}


@pytest.mark.parametrize("name", ONE_DISPATCH)
def test_a_chain_is_one_dispatch(rng, name):
    assert commands(ONE_DISPATCH[name], rng.uniform(0, 9, (12, 20)).astype("f4")) == 1


def softmax(x, axis=-1):
    e = vkt.exp(x - x.max(axis=axis, keepdims=True))
    return e / e.sum(axis=axis, keepdims=True)


def layer_norm(x):
    scale = vkt.arange(x.shape[-1], dtype=x.dtype)
    centred = x - x.mean(axis=-1, keepdims=True)
    return centred / vkt.sqrt(x.var(axis=-1, keepdims=True) + 1e-5) * scale + 1


def normalise_in_place(x):
    x += 1
    x /= (lengths := vkt.sqrt((x * x).sum(axis=-1, keepdims=True)))
    return lengths


ROWS = {
    "softmax": softmax,
    "columns": lambda x: softmax(x.mT, -2),
    "layer norm": layer_norm,
    "in place": normalise_in_place,
    "mixed": lambda x: (x.argmax(axis=-1) + 1, (x > x.mean(axis=-1, keepdims=True))),
}


@pytest.mark.parametrize(
    ("name", "shape", "dtype", "variant", "tag"),
    cases(
        ROWS,
        [(3, 5, 128), (300, 7), (2, 1, 1500), (9, 48)],
        ["f4", "f2"],
        VARIANTS,
        [None, "minimum"],
        count=8,
        full_count=30,
    ),
)
def test_reductions_and_maps_over_rows_are_one_dispatch(
    rng, tuned, name, shape, dtype, variant, tag
):
    # Sums of these are exact, except a softmax's.
    host = rng.integers(-3, 4, shape).astype(dtype)
    with tuned(variant, tag):
        assert commands(ROWS[name], host, tolerance=4 * np.finfo(dtype).eps) == 1


@pytest.mark.parametrize("length", [48, 256])
def test_a_cpu_keeps_the_exponentials_of_many_rows(rng, monkeypatch, tuned, length):
    monkeypatch.setattr(rows, "_WORTH_UNROLLING", 0)
    shapes, shape_of = [], rows._shape
    monkeypatch.setattr(rows, "_shape", lambda *each: shapes.append(shape_of(*each)) or shapes[-1])
    host = rng.standard_normal((21, length), "f4")
    host[0, -1], host[1, 1:] = np.nan, -np.inf
    with tuned("lines"):
        result = vkt.jit(softmax)(vkt.asarray(host)).numpy()
    powers = np.exp(host - host.max(axis=1, keepdims=True))
    np.testing.assert_allclose(result, powers / powers.sum(axis=1, keepdims=True), rtol=1e-6)
    assert (shapes[-1].lines, shapes[-1].resident) == (True, True)


def test_a_value_for_each_channel_is_loaded_for_every_tile(rng):
    def normalised(image, mean):
        return vkt.moveaxis(image[:, ::-1] - mean[1:4], -1, 0).contiguous()

    image, mean = rng.integers(0, 256, (50, 44, 3), "u1"), rng.random(5, "f4")
    result = vkt.jit(normalised)(vkt.asarray(image), vkt.asarray(mean))
    np.testing.assert_array_equal(result.numpy(), np.moveaxis(image[:, ::-1] - mean[1:4], -1, 0))


@pytest.mark.parametrize(
    ("length", "tag"), cases([3, 20, 772, 1001, 8192, 8196], [None, "minimum"], count=6)
)
def test_a_row_in_registers_may_end_anywhere(rng, tuned, length, tag):
    def statistics(x):
        return x - x.sum(axis=1, keepdims=True), x.max(axis=1), x.min(axis=1), x.argmax(axis=1)

    host = rng.integers(-9, 9, (37, length)).astype("f4")
    host[0], host[1], host[2, -1], host[3, 0] = -1 - abs(host[0]), 1 + abs(host[1]), np.nan, -np.nan
    with tuned("gpu", tag):
        results = vkt.jit(statistics)(vkt.asarray(host))
    for result, expected in zip(results, statistics(host), strict=True):
        np.testing.assert_array_equal(result.numpy(), expected)


def test_rows_may_end_where_their_block_of_memory_does():
    x = vkt.zeros((4096, 1024))  # 16 MiB, so it has a block of its own
    assert (vkt.jit(softmax)(x) == 1 / 1024).all()


def test_updates_of_several_arguments_are_one_dispatch(rng):
    assert commands(adam, *rng.random((4, 5000), "f4")) == 1


def test_a_repeated_reduction_or_product_runs_once():
    x = counting((9, 9))
    assert commands(lambda x: x.max(axis=0) - x.max(axis=0) * (x @ x) + x @ x, x) == 2


def test_all_pairs_are_never_stored(rng):
    def pulls(points):
        offsets = points[None] - points[:, None]
        return (offsets * ((offsets * offsets).sum(axis=-1, keepdims=True) % 7)).sum(axis=1)

    assert commands(pulls, rng.integers(-9, 9, (256, 3)).astype("f4")) <= 2


def test_a_costly_value_is_not_computed_for_each_broadcast():
    assert commands(lambda x: x * vkt.exp(x[0] / 999), counting((300, 300))) == 2


@pytest.mark.parametrize("steps", [1, 2, 7])
def test_a_stencil_takes_a_dispatch_a_step_and_one_copy(rng, steps):
    def diffuse(u):
        for _ in range(steps):
            u[1:-1, 1:-1] = 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])

    assert commands(diffuse, rng.random((20, 21), "f4")) == steps + 1


def test_a_long_chain_is_cut_into_few_kernels():
    def chain(x, y):
        for _ in range(1000):
            x = x + y
        return x

    assert commands(chain, counting(9), counting(9)) == 8


def test_many_loads_of_one_storage_meet_their_writes(monkeypatch):
    def running(x):
        y = x + x
        first = y[0] + y[1]
        for i in range(1, len(y)):
            y[i] += y[i - 1]
        return first, y[2] + y[-1]

    monkeypatch.setattr(fusion, "_MAX_WAITING", 2)
    assert commands(running, counting((6, 3))) <= 7


def test_a_cheap_chain_is_not_repeated_by_every_reader():
    def chain(x):
        return tuple((x := -x).max() for _ in range(12))

    nodes = capture(chain, FlatArguments((vkt.ones(9),), {}, False)).tracer.nodes
    assert max(kernel.weight for kernel in fusion.fused(nodes)) <= 4


def test_what_is_fused_away_is_never_compiled(retune, monkeypatch):
    device, sources, compile_glsl = retune(), [], recipe.compile_glsl
    monkeypatch.setattr(
        recipe, "compile_glsl", lambda s, check: sources.append(s) or compile_glsl(s, check=check)
    )
    x = vkt.asarray(counting(9), device=device)
    jitted = vkt.jit(gelu)(x)
    assert len(sources) == 1
    assert_same(gelu(x), jitted.numpy())  # the trace's plans serve eager calls too


def test_temporaries_share_memory(monkeypatch):
    def products(x):
        for _ in range(20):
            x = x @ x.T
        return x

    sizes, make = [], binding.new_buffer
    monkeypatch.setattr(binding, "new_buffer", lambda d, n: sizes.append(n) or make(d, n))
    assert_same(vkt.jit(products)(vkt.eye(32)), np.eye(32, dtype="f4"))
    assert sizes == [32 * 32 * 4] * 3  # two in turns, and the result


def test_a_replay_takes_no_call_for_each_operation(monkeypatch):
    def scans(count):
        def function(x):
            for _ in range(count):
                x = x.cumsum() - x
            return x

        return vkt.jit(function)

    class Noting(Wrapper):
        def __getattr__(self, name):
            called.append(name)
            return super().__getattr__(name)

    x, called, counts = vkt.zeros(8), [], []
    functions = [scans(3), scans(60)]
    for function in functions:
        function(x)
    Noting().install(monkeypatch)
    for function in functions:
        vkt.synchronize()
        called.clear()
        function(x)
        counts.append([name for name in called if name.startswith("vkCmd")].count("vkCmdDispatch"))
        assert called.count("vkCmdExecuteCommands") == 1
    assert counts == [0, 0]


def test_fused_kernels_show_in_profiles_and_listings():
    jitted, x = vkt.jit(gelu), vkt.ones(8)
    assert "// ==== multiply+add+tanh ====" in vkt.glsl(jitted, x)
    with vkt.profile() as profile:
        jitted(x)
    assert "multiply+add+tanh" in str(profile)


def positions(geometry):
    grid = np.indices(geometry.sizes).reshape(len(geometry.sizes), -1)
    return (np.dot(geometry.strides, grid) + geometry.offset).tolist()


@settings(max_examples=300, derandomize=True, deadline=None)
@given(
    st.tuples(*[st.integers(-9, 9)] * 2),
    st.tuples(*[st.integers(1, 4)] * 2),
    st.tuples(*[st.sampled_from([0, 1, -1, 2, 6, -6, 7, 12])] * 2),
    st.integers(0, 29),
)
def test_a_composed_view_pairs_the_same_elements(steps, sizes, strides, offset):
    written, read = row_major((5, 6))._replace(sizes=(5, 5)), Geometry((5, 5), steps, 100)
    view = Geometry(sizes, strides, offset)
    pairs = dict(zip(positions(written), positions(read), strict=True))
    composed = compose(collapse([written, read]), view)
    if composed is not None:
        assert positions(composed[1]) == [pairs[place] for place in positions(view)]
    elif sizes == (1, 1):
        assert offset not in pairs

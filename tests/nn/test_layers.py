"""What the layers owe beyond PyTorch's values, which test_torch_layers.py has."""

import builtins
import math
import re
from fractions import Fraction

import numpy as np
import pytest
from helpers import BFLOAT16, FULL_SWEEP, TEXTURE, TEXTURES, assert_same, confirm_absent
from layer_calls import CALLS, arguments, evaluate

import vkt
from vkt import nn


def each_call(*usual):
    """These cases need shaders of their own, so only the full sweep has them all."""
    return pytest.mark.parametrize("call", CALLS if FULL_SWEEP else usual)


def result_of(call, arrays, upload, transform=lambda f: f):
    tensors = {n: upload(a) if a.dtype.kind == "f" else vkt.asarray(a) for n, a in arrays.items()}
    return transform(lambda tensors: evaluate(call, nn, tensors))(tensors)


def single(array):
    return vkt.asarray(array, "f4")


@each_call("relu6(x)")
def test_a_texture_gives_a_texture_of_its_kind(rng, call):
    arrays = arguments(call, rng)
    placement = TEXTURES[CALLS.index(call) % len(TEXTURES)] if FULL_SWEEP else TEXTURE
    found = result_of(call, arrays, lambda a: placement.upload(a.astype("f4")))
    expected = result_of(call, arrays, single).numpy()
    np.testing.assert_allclose(found.numpy(), expected, 1e-5, 1e-5)
    if found.ndim:
        assert found.storage_type == placement.upload(expected).storage_type


@each_call("glu(x)")
def test_a_reversed_view_under_jit(rng, call):
    arrays = arguments(call, rng)
    found = result_of(call, arrays, lambda a: single(a[::-1].T.copy()).T[::-1], vkt.jit)
    np.testing.assert_allclose(found.numpy(), result_of(call, arrays, single).numpy(), 1e-5, 1e-5)


@each_call("softmax(x, -1)")
@pytest.mark.parametrize("dtype", [np.dtype("f2"), BFLOAT16][: 1 + FULL_SWEEP], ids=str)
def test_half_floats_round_once(rng, call, dtype):
    arrays = arguments(call, rng)
    found = result_of(call, arrays, lambda a: vkt.asarray(a, dtype))
    if "one_hot" not in call and "max_norm" not in call:  # NumPy's promotion; a rounded table
        assert_same(found, result_of(call, arrays, single).astype(dtype).numpy(), any_nan=True)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_gelu_is_accurate_in_its_lower_tail(rng, dtype):
    if not confirm_absent(vkt.device(), dtype):
        x = rng.uniform(-12.5 if dtype == "f4" else -37, 6, 1000).astype(dtype)
        # erfc magnifies the rounding of its argument, so that is made good to first order.
        exact = [-Fraction(each) * Fraction(math.isqrt(2**199), 2**100) for each in x.tolist()]
        z, rest = np.array([(each, each - Fraction(float(each))) for each in exact], "f8").T
        tails = np.vectorize(math.erfc)(z) - rest * 2 / math.sqrt(math.pi) * np.exp(-z * z)
        np.testing.assert_allclose(nn.gelu(x).numpy(), x * tails / 2, 8 * np.finfo(dtype).eps)


def test_the_tanh_form_of_gelu_keeps_its_tail_too():
    x = np.linspace(-9, -3, 25)
    expected = x / (1 + np.exp(-math.sqrt(8 / math.pi) * (x + 0.044715 * x**3)))
    np.testing.assert_allclose(nn.gelu(single(x), "tanh").numpy(), expected, 3e-5)


def test_a_large_mean_costs_a_norm_no_accuracy():
    found = nn.layer_norm(single([1e6 - 1, 1e6 + 1]), 2, eps=0.0)
    assert found.tolist() == [-1, 1]


@pytest.mark.parametrize("name", ["silu", "relu"][: 1 + FULL_SWEEP])
def test_inplace_writes_through_a_view_and_keeps_the_gradient(name):
    function, start = getattr(nn, name), single([-2, -1, 0, 1, 2])

    def in_place(x):
        y = x * 1
        part = y[1:]
        assert function(part, inplace=True) is part
        return (y * y).sum()

    def plain(x):
        return x[0] ** 2 + (function(x[1:]) ** 2).sum()

    for found, expected in zip(
        *(vkt.value_and_grad(f)(start) for f in (in_place, plain)), strict=True
    ):
        np.testing.assert_allclose(found.numpy(), expected.numpy(), 1e-6)


def test_running_statistics_are_updated_by_each_jitted_step_and_pass_no_gradient():
    mean, var, x = vkt.zeros(1), vkt.ones(1), single([[1], [5]])

    def loss(x):
        nn.batch_norm(x, mean, var, training=True, momentum=0.5)
        return (x + mean + var).sum()

    step = vkt.jit(vkt.grad(loss))
    assert [step(x).tolist() for _ in range(3)] == [[[1], [1]]] * 3
    assert (mean.item(), var.item()) == (3 * 7 / 8, 1 + 7 * 7 / 8)


def test_one_hot_counts_the_classes():
    assert nn.one_hot(vkt.asarray([[2], [0]])).tolist() == [[[0, 0, 1]], [[1, 0, 0]]]


def test_dropout_keeps_the_mean_and_its_gradient_has_the_same_mask():
    vkt.random.seed(0)
    result, pullback = vkt.vjp(lambda x: nn.dropout(x, 0.75), vkt.ones(10_000))
    assert set(result.tolist()) == {0, 4}
    assert abs(result.numpy().mean() - 1) < 0.07
    assert_same(pullback(vkt.ones(10_000))[0], result.numpy())


def test_a_seed_repeats_dropout_and_each_jitted_call_draws_anew():
    def three_calls(function):
        vkt.random.seed(1)
        return [tuple(function(vkt.ones(64)).tolist()) for _ in range(3)]

    plain = three_calls(nn.dropout)
    assert len(set(plain)) == 3
    assert three_calls(vkt.jit(nn.dropout)) == plain


@pytest.mark.parametrize(
    ("name", "rank", "leading"),
    [("1d", 2, 1), ("1d", 3, 2), ("2d", 3, 2), ("2d", 4, 2), ("3d", 4, 1), ("3d", 5, 2)],
)
def test_dropout_of_channels(name, rank, leading):
    vkt.random.seed(2)
    shape = (12,) * leading + (2,) * (rank - leading)
    channels = getattr(nn, f"dropout{name}")(vkt.ones(shape)).numpy().reshape(*shape[:leading], -1)
    assert not np.ptp(channels, axis=-1).any()
    assert all(np.ptp(channels, axis=axis).any() for axis in range(leading))


@pytest.mark.parametrize(
    "call",
    ["embedding(i, x)", "one_hot(i, 3)", "cross_entropy(x[:2], i)", "nll_loss(x[:2], i)"],
)
@pytest.mark.parametrize("index", [-1, 3])
def test_an_index_out_of_range(call, index):
    x = vkt.ones((3, 3))
    with pytest.raises(IndexError, match=f"less than 3.*but one is {index}"):
        evaluate(call, nn, {"x": x, "i": [0, index]})
    result = evaluate(call, nn, {"x": x, "i": vkt.asarray([0, index])})
    with pytest.raises(IndexError, match="at least 0 and less than 3"):
        result.numpy()
    vkt.device().synchronize()  # it is raised once


def test_a_jitted_lookup_checks_each_call():
    lookup, table = vkt.jit(nn.embedding), vkt.ones((3, 2))
    assert lookup(vkt.asarray([2]), table).tolist() == [[1, 1]]
    with pytest.raises(IndexError, match="less than 3"):
        lookup(vkt.asarray([-1]), table).numpy()


BAD = """
relu(i)  # TypeError input must hold floats, not int64
relu([1.0], inplace=True)  # TypeError writes into a vTensor
prelu(x, x[0, :2])  # ValueError weight has shape (2,), but an input of shape (2, 3)
hardtanh(x, 1, 0)  # ValueError min_val, 1, is greater
softshrink(x, -1)  # ValueError lambd must not be negative
celu(x, 0)  # ValueError alpha must not be 0
gelu(x, "erf")  # ValueError approximate must be
glu(x)  # ValueError dim -1 must have an even size, but input has shape (2, 3)
softmax(x, 2)  # ValueError dim is 2, but the input has shape (2, 3)
layer_norm(x, [2])  # ValueError normalized_shape is (2,), which is not the end of the input's shape
rms_norm(x, 3, x)  # ValueError weight has shape (2, 3), but an input of shape (2, 3) needs (3,)
group_norm(x, 2)  # ValueError num_groups is 2, which does not divide the input's 3 channels
batch_norm(x[0], None, None)  # ValueError must have shape (N, C, ...), not (3,)
batch_norm(x, None, None)  # ValueError needs running_mean and running_var
batch_norm(x, x[0], None, training=True)  # ValueError both of running_mean and running_var
batch_norm(x, x[0], x[:, 0], training=True)  # ValueError running_var has shape (2,)
batch_norm(x, [0.0] * 3, x[0], training=True)  # TypeError writes into a vTensor
batch_norm(x[:1], None, None, training=True)  # ValueError only 1 value for each variance
batch_norm(x, x[0], x[1], eps=-1)  # ValueError eps must not be negative
embedding(x, x)  # TypeError input must hold integers
embedding(i, x[0])  # ValueError weight must have shape (rows, features), not (3,)
embedding(i, x, 2)  # ValueError padding_idx is 2, but weight has 2 rows
embedding(i, x, sparse=True)  # TypeError does not support sparse=True
embedding_bag(i, x)  # ValueError has shape (2,) and offsets are missing
embedding_bag(i, x, i, mode="min")  # ValueError mode must be
embedding_bag(i[None], x, per_sample_weights=x)  # ValueError not mode 'mean' and shape (2, 3)
gumbel_softmax(x, 0)  # ValueError tau must be positive
multi_margin_loss(x, i, 3)  # ValueError p must be 1 or 2
one_hot(i[:0])  # ValueError pass num_classes
dropout(x, 1.5)  # ValueError p must be from 0 to 1, not 1.5
dropout2d(x)  # ValueError (N, C, H, W) or (N, C, L), not (2, 3)
cross_entropy(x.T, i)  # ValueError target has shape (2,), but an input of shape (3, 2) needs
cross_entropy(x, x.T)  # ValueError target has shape (3, 2), but input has (2, 3)
cross_entropy(x, x[:, 0])  # TypeError target must hold integers
cross_entropy(x, x, ignore_index=0)  # ValueError ignore_index needs a target of indices
cross_entropy(x, i, x[:, 0])  # ValueError weight has shape (2,)
cross_entropy(x, i, label_smoothing=2)  # ValueError label_smoothing must be from 0 to 1
nll_loss(x, i, reduction="batchmean")  # ValueError reduction must be
mse_loss(x, x, reduce=False)  # TypeError deprecated reduce; pass reduction
l1_loss(x, x.T)  # ValueError input of shape (2, 3) and target of shape (3, 2) do not broadcast
huber_loss(x, x, delta=0)  # ValueError delta must be positive
binary_cross_entropy(x * 2, x).item()  # ValueError must be from 0 to 1
binary_cross_entropy_with_logits(x[0], x[0], x)  # ValueError weight of shape (2, 3) does not
gaussian_nll_loss(x, x, -x).item()  # ValueError var must not be negative
"""


@pytest.mark.parametrize("line", BAD.strip().splitlines(), ids=lambda line: line.split("  #")[0])
def test_bad_input(line):
    call, expectation = line.split("  # ")
    kind, message = expectation.split(" ", 1)
    with pytest.raises(getattr(builtins, kind), match=re.escape(message)):
        evaluate(call, nn, {"x": vkt.ones((2, 3)), "i": vkt.asarray([0, 1])})


def test_likely_mistakes_warn_at_the_callers_line():
    with pytest.warns(UserWarning, match="takes dim=1|broadcast to") as caught:
        nn.softmax(vkt.ones((2, 3))), nn.mse_loss(vkt.ones((2, 1)), vkt.ones(2))
    assert [each.filename for each in caught] == [__file__] * 2

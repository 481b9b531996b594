"""The arguments and results of `grad` and its kin."""

from collections import defaultdict, namedtuple
from dataclasses import dataclass

import numpy as np
import pytest
from finite_differences import squares
from helpers import FULL_SWEEP, TEXTURE, assert_same, confirm_absent, counting

import vkt

Pair = namedtuple("Pair", "first second")


@dataclass(frozen=True)
class Layer:
    weight: vkt.vTensor
    bias: vkt.vTensor | None = None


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
        (lambda x: vkt.grad(squares)({"a": [x, 3]}), TypeError, r"0\['a'\]\[1\] has int"),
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


def test_a_branch_may_return_a_constant(x):
    value, found = vkt.value_and_grad(lambda x: squares(x) if x[0] > 1 else 2.0)(x)
    assert (value.item(), found.tolist()) == (2, [0] * 4)


class Model:
    def __init__(self, weight):
        self.layers = [Layer(weight)]


@pytest.mark.parametrize("hide", [Model, lambda x: defaultdict(list, weight=x)])
def test_tensors_that_a_transform_would_pass_over_are_refused(x, hide):
    with pytest.raises(TypeError, match=r"argument 0\['a'\]\[1\] has type .* cannot reach"):
        vkt.grad(lambda _: x[0], allow_int=True)({"a": [x, hide(x)]})
    with pytest.raises(TypeError, match="the result has type"):
        vkt.vjp(hide, x)
    with pytest.raises(TypeError, match="stop_gradient's argument has type"):
        vkt.stop_gradient(hide(x))


def test_doubles_keep_their_width_in_single_precision(x):
    if confirm_absent(vkt.device(), "f8"):
        return
    wide = x.astype("f8")
    with vkt.precision("single"):
        found = vkt.grad(lambda x: x[0])(wide)
        assert_same(found, np.array([1.0, 0, 0, 0]))
        if FULL_SWEEP:
            found = vkt.grad(lambda x: squares(x[vkt.asarray([2])]))(wide)
            assert_same(found, np.array([0, 0, 6.0, 0]))

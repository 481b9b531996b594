"""`custom_vjp`."""

from functools import partial

import pytest
from finite_differences import squares

import vkt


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


def test_a_rule_may_run_on_the_host(x):
    on_host = vkt.custom_vjp(lambda x: x.numpy() ** 2)
    on_host.defvjp(lambda x: (on_host(x), x.numpy()), lambda x, g: (2 * x * g.numpy(),))
    assert vkt.grad(lambda x: (x * on_host(x)).sum())(x).tolist() == [3, 12, 27, 48]


def test_a_method_gets_a_rule(x, grad):
    class Layer:
        slope = 2

        @partial(vkt.custom_vjp, nondiff_argnums=(0,))
        def __call__(self, x):
            return x

        __call__.defvjp(lambda self, x: (x, None), lambda self, _, g: (g * self.slope,))

    layer = Layer()
    gradient = grad(lambda x: layer(x).sum())
    assert gradient(x).tolist() == [2] * 4
    layer.slope = 3
    assert gradient(x).tolist() == [3] * 4

"""Random programs give the same under jit, eagerly and in NumPy, on first and later calls."""

import random

import numpy as np
import pytest
from helpers import BUFFER, FULL_SWEEP, TEXTURES, assert_same, device_with
from operations import CALLS, ULPS, WAITING, compare
from strict_driver import Reversing

import vkt

SIDE = 6
VIEWS = [
    "{}",
    "{}",
    "{}.T",
    "{}[::-1]",
    "{}[:, ::-1]",
    "{}[1]",
    "{}[:, 2:3]",
]
PARTS = ["[...]", "[1:]", "[:-1]", "[:, 1:]", "[::2]", "[1:-1, 1:-1]", "[3]"]
# Slices of the same shape as each part.
ALIKE = {
    "[...]": ["[...]", ".T", "[::-1]"],
    "[1:]": ["[1:]", "[:-1]"],
    "[:-1]": ["[1:]", "[:-1]", ".T[1:]"],
    "[:, 1:]": ["[:, :-1]", "[:, 1:]"],
    "[::2]": ["[1::2]", "[:3]"],
    "[1:-1, 1:-1]": ["[2:, 1:-1]", "[1:-1, :-2]", "[1:-1, 1:-1]"],
    "[3]": ["[2]", "[:, 3]"],
}
VALUES = [
    "{a} + {b}",
    "{a} - {b}",
    "{a} * 3 + {b}",
    "{a}.copy()",
    "{a} + {b}.sum(axis=0, dtype='i4')",
    "{a} - ({a} + {c}).max(axis=1, keepdims=True)",
    "{a} + ({c} - {b}).min()",
    "({a} - {a}.sum(axis=1, dtype='i4')[:, None]).min(axis=1)[:, None] + {c}",
    "({a} + {b}).reshape(4, 9)[::-1].reshape(6, 6)",
    "xp.concatenate([({a} + {b})[4:], {c}[:4]])",
    "{a} @ {c}",
    "{a}.cumsum(axis=1, dtype='i4')",
    "xp.zeros_like({a})",
]


def program(chance, length):
    """The source of a function of three square matrices, whose variables are such matrices too."""
    names, lines = ["x", "y", "z"], []

    def recent():
        return chance.choice(names[-3:] if chance.random() < 0.6 else names)

    for _ in range(length):
        kind = chance.random()
        if kind < 0.55:
            a, c = (chance.choice(VIEWS[:5]).format(recent()) for _ in range(2))
            value = chance.choice(VALUES).format(a=a, b=chance.choice(VIEWS).format(recent()), c=c)
            names.append(f"t{len(names)}")
            lines.append(f"{names[-1]} = {value}")
        else:
            part, target = chance.choice(PARTS), recent()
            a, b = (
                chance.choice([target, recent()]) + chance.choice(ALIKE[part]) for _ in range(2)
            )
            value = chance.choice([a, f"{a} + {b}", f"{a} - {b}", "7"])
            # NumPy's own assignment is not safe for every overlap.
            line = f"{target}{part} {chance.choice(['=', '+='])} safe({value})"
            lines += [line] * chance.choice([1, 1, 1, 2, 3])
    results = ", ".join(chance.choice(VIEWS).format(recent()) for _ in range(2))
    return "\n    ".join(["def f(xp, x, y, z):", *lines, f"return {results}"])


def defined(source, safe):
    space = {"safe": safe}
    exec(source, space)
    return space["f"]


def arguments(whole, places):
    return [whole[start : start + SIDE] for start in places]


@pytest.mark.parametrize("seed", range(30 if FULL_SWEEP else 8))
def test_jit_eager_and_numpy_agree(seed, monkeypatch):
    chance, rng = random.Random(seed), np.random.default_rng(seed)
    source = program(chance, chance.randint(3, 12))
    plain = defined(source, lambda value: value)
    jitted, oracle = vkt.jit(plain), defined(source, np.copy)
    placement = chance.choice(TEXTURES) if seed % 4 == 3 else BUFFER
    device = device_with(["minimum", "staged", None][seed % 3])
    places = chance.choice([(0, 6, 12), (12, 0, 6), (0, 0, 6), (0, 2, 12), (4, 0, 2)])
    Reversing().install(monkeypatch)
    for shift in (0, 0, 2) if placement is BUFFER else (0, 0):
        host = rng.integers(-9, 9, (20, SIDE), "i4")
        starts = [place + shift for place in places]
        tensors = [placement.upload(host, device) for _ in range(2)]
        expected = oracle(np, *arguments(host, starts))
        for function, tensor in zip((jitted, plain), tensors, strict=True):
            results = function(vkt, *arguments(tensor, starts))
            for got, wanted in zip((*results, tensor), (*expected, host), strict=True):
                assert_same(got, wanted, f"{places}\n{source}")


TRACEABLE = sorted(set(CALLS) - WAITING)


def tensors_of(result):
    results = result if isinstance(result, (tuple, list)) else [result]
    return [vkt.asarray(each).copy() for each in results]


@pytest.mark.parametrize("name", random.Random(0).sample(TRACEABLE, 40 if FULL_SWEEP else 5))
def test_a_public_function_gives_the_same_between_fused_copies(rng, name):
    def plain(a, b):
        return tensors_of(eval(CALLS[name], {**vars(vkt), "a": a[::-1].copy(), "b": b}))

    jitted = vkt.jit(plain)
    for _ in range(2):
        a, b = vkt.asarray(rng.integers(1, 4, (2, 2, 3, 5), "i4"))
        for got, wanted in zip(jitted(a, b), plain(a, b), strict=True):
            if name in ULPS:  # it has a float reduction, which may add in another order
                compare(got, wanted.numpy(), ULPS[name])
            else:
                assert_same(got, wanted.numpy(), any_nan=True)

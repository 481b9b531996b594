"""einsum, and the products that are composed of others."""

import numpy as np
import pytest
from helpers import FULL_SWEEP, assert_same, run_python
from snippets import check_line, check_refused, lines

import vkt
from vkt._numpy import subscripts
from vkt._primitives.contraction import contract

PRODUCTS = """
    np.inner(t, m), np.inner(2, i), np.inner(z, z), np.vdot(m, m.T), np.vdot(z, [1, 2j, 3]),
        np.vdot(2, 3)
    np.kron(m, v), np.kron(v, t), np.kron(s, m), np.kron([[1], [2]], [1, 2]), np.kron(m[:0], m)
    np.cross(m.T, v[:3]), np.cross(t, m, 1, 0, 0), np.cross(m, m[::-1], axis=0),
        np.cross(z, z[::-1])
    np.cross(v[:2], v[2:]), np.cross(m.T, [1, 2.0]), np.cross(m[:, :2], v[:2]),
        np.cross([1, 0], [0, 1])
    np.dot([1, 2], [3, 4]), np.dot(2, 3), np.outer(2, [1, 2]), np.tensordot([1, 2], [3, 4], 1),
        np.matmul([1], [2])
    np.matmul(t, m, axes=[(0, 2), (1, 0), (1, 0)]), np.matmul(m, v[:3], axes=[(1, 0), 0, 0])
    np.matvec(t, m[:2]), np.vecmat(z, m), np.matvec(m, v[:3], axes=[(1, 0), 0, 0]),
        np.vecmat([1, 2], [[1], [2]])  # NumPy 2
    np.vecdot(t, m, axis=-2, keepdims=True), np.vecdot(m, m.T, axes=[0, 1]),
        np.vecdot(t, v[:4], keepdims=True)  # NumPy 2
"""
SUMS = """
    np.einsum("ij,kj", m, m), np.einsum("ji", m), np.einsum("Ba", m), np.einsum("ii", m[:, :3]),
        np.einsum("ij->", im)
    np.einsum("...j,j", t, m[0]), np.einsum("i...,...->...i", t, m[:1]),
        np.einsum("a...b->b...", t), np.einsum("...", s)
    np.einsum(" i j , j -> i ", m, [1, 2, 3, 4.0]), np.einsum(",i,", s, v, s), np.einsum(",", 2, 3),
        np.einsum("i,i", z, z)
    np.einsum("ij,ij->i", m, m[:, :1]), np.einsum("ij,jk", m[:, :0], m[:0]),
        np.einsum("ij,j,k", m[:0], m[0], v)
    np.einsum("i,j->i", [np.inf, 1], v[:0]), np.einsum(b"i,i", v, v),
        np.einsum_path("i,j,k", v, v, v, optimize=("greedy", 0))[0]
    np.einsum(m, [0, 1], m, [2, 1]), np.einsum(t, [..., 30, 1], [1, ...,30]), np.einsum(m, [26, 0]),
        np.einsum(v, [0], [])
    np.einsum("ij,kj", im > 4, im > 6), np.einsum("ij->i", im > 8),
        np.einsum("i->", i.astype("i1") * 25)
    np.einsum("i,i", v, v, dtype="i8", casting="unsafe"),
        np.einsum("i,i", i.astype("i1") * 25, i > 0, dtype="i8")
    x = np.empty((), "i8"); y = i.astype("i1") * 25; np.einsum("i,i", y, y, out=x) is x, x
    np.einsum("ii->i", m[:, :3])[...] = 0; np.einsum("ijk->kij", t)[0] = 0; m, t
    np.isfortran(np.einsum("ij,kj", m, m, order="F")),
        np.isfortran(np.einsum("ij,ij->ij", m.T, m.T, order="A"))
    [np.einsum("ij,kj,k,l", m, m, v[:3], v, optimize=x)
        for x in (True, "greedy", "optimal", ("greedy", 1))]
    [np.einsum("ij,kj,k", m, m, v[:3], optimize=["einsum_path", *x])
        for x in ([(2, 0), (0, 1)], [(0, 1, 2)])]
    np.einsum_path("ij,jk,k", m, m.T, v[:3], optimize=False)[0],
        np.einsum_path("...i,i", t, m[0])[0]
"""
REFUSED = """
    np.inner(m, v)  # not aligned
    np.vdot(m, v)  # differ in size
    np.cross(v, v)  # 2 or 3 components
    np.matvec(v, v)  # NumPy 2: 2 or more dimensions
    np.vecmat(v, m)  # NumPy 2: not aligned
    np.matmul(m, m, axes=[(0, 1)])  # an entry for each
    np.einsum("i")  # at least one operand
    np.einsum("i,j", v)  # do not describe 1
    np.einsum("i", m)  # do not fit
    np.einsum("ijk...", m)  # do not fit
    np.einsum("i1", m)  # '1' in a letter's place
    np.einsum("..i", m)  # '.' in a letter's place
    np.einsum("i->j", v)  # no input has it
    np.einsum("i->ii", v)  # repeats 'i'
    np.einsum("...i->i", m)  # needs an ellipsis
    np.einsum("ii", m[:1])  # could not be broadcast
    np.einsum("ij,j", m, v)  # could not be broadcast
    np.einsum(v, [52])  # from 0 to 51
    np.einsum("i,i", v, v, dtype="i8")  # cannot cast float32 to int64
    np.einsum("i,i", v, v, out=i[0, ...])  # cannot cast
    np.einsum("i,i", v, i, casting="no")  # cannot cast
    np.einsum("ij->i", m, out=v)  # out has shape
    np.einsum("i,i,i", v, v, v, optimize=3)  # optimize is
"""


@pytest.mark.parametrize("line", lines(PRODUCTS + SUMS))
def test_calls_give_numpys_results(line):
    check_line(line)


@pytest.mark.parametrize("line", lines(REFUSED))
def test_bad_input_raises_numpys_error_and_names_the_cause(line):
    check_refused(line)


def random_equation(rng):
    sizes = dict(zip("abcde", rng.choice([1, 2, 3, 9], 5), strict=True))
    terms, operands = [], []
    for _ in range(rng.integers(1, 5)):
        terms.append("".join(rng.choice(list(sizes), rng.integers(0, 4))))
        own = {label: size if rng.random() < 0.85 else 1 for label, size in sizes.items()}
        operands.append(rng.integers(-2, 3, [own[label] for label in terms[-1]]).astype("f4"))
    used = rng.permutation(sorted(set("".join(terms))))
    return f"{','.join(terms)}->{''.join(used[: rng.integers(0, len(used) + 1)])}", operands


def test_random_equations(rng):
    for _ in range(300 if FULL_SWEEP else 20):
        equation, hosts = random_equation(rng)
        actual = vkt.einsum(equation, *map(vkt.asarray, hosts))
        assert_same(actual.numpy() + 0, np.einsum(equation, *hosts) + 0, equation)


@pytest.mark.parametrize("equation", ["ia,ib,ic->abc", "ia,ja,ka->ijk", "ia,ja,ib,jb->ij"])
def test_large_intermediate_results_are_computed_in_slabs(rng, monkeypatch, equation):
    shape = (64, 8) if equation.endswith("abc") else (8, 64)
    hosts = rng.integers(-2, 3, (equation.count(",") + 1, *shape)).astype("f4")
    path = ["einsum_path", *[(0, 1)] * (len(hosts) - 1)]
    if len(hosts) == 4:
        path[1] = 0, 3
    sizes = []

    def noting(*arguments):
        sizes.append((result := contract(*arguments)).geometry.size)
        return result

    monkeypatch.setattr("vkt._numpy.einsum.contract", noting)
    monkeypatch.setattr(subscripts, "SMALL_INTERMEDIATE", 1)
    monkeypatch.setattr(subscripts, "plan", subscripts.plan.__wrapped__)
    actual, expected = vkt.einsum(equation, *hosts, optimize=path), np.einsum(equation, *hosts)
    assert_same(actual.numpy() + 0, expected + 0)
    assert max(sizes) <= hosts.size + expected.size


def test_a_chain_of_matrices_is_ordered_even_without_optimize():
    steps = subscripts.plan(
        "ij,jk,k", ((99, 99), (99, 99), (99,)), subscripts.as_order(False)
    ).steps
    assert [step.labels for step in steps] == ["j", "i"]


def test_intermediate_results_of_half_floats_do_not_overflow():
    big, small = vkt.full(4, 1024, "f2"), vkt.full(4, 2**-10, "f2")
    path = ["einsum_path", (0, 1), (0, 1)]
    assert_same(vkt.einsum("i,i,i", big, big, small, optimize=path), np.float16(4096))


@pytest.mark.parametrize(
    ("optimize", "cause"),
    [("best", "no method 'best'"), (["einsum_path", (0, 3), (0, 1)], "does not contract 3")],
)
def test_a_bad_order_is_named(optimize, cause):
    for function in vkt.einsum, vkt.einsum_path:
        with pytest.raises(ValueError, match=cause):
            function("i,i,i", [1, 2], [1, 2], [1, 2], optimize=optimize)


def test_opt_einsum_is_imported_only_for_three_operands_and_jit_trusts_it():
    source = """
        import sys, vkt
        x = vkt.ones(2)
        vkt.einsum("i,i", x, x)
        cubes = vkt.jit(lambda x: vkt.einsum("i,i,i", x, x, x))
        print("opt_einsum" in sys.modules, cubes(x).item())
    """
    assert run_python(source) == "False 2.0"

"""Index tricks, ranges, writes at indices, choices, and functions that call Python's."""

import math
import pickle

import numpy as np
import pytest
from docstrings import run_doctest
from helpers import assert_same, confirm_absent
from snippets import check_line, check_refused, lines

import vkt

DIAGONALS = """
    [t.diagonal(k, *axes) for k in (-9, -1, 0, 2) for axes in [(0, 1), (-1, 1)]], im.trace(1),
        t.trace(0, 1, 2, "i8")
    np.diag([1, 2], -2), np.diag(m, 5), np.diag(v[:0], 1), np.diagflat(m[:2, :2], 1), np.diagflat(3)
    np.fill_diagonal(m, [1, 2]), np.fill_diagonal(im.T, 0.5), np.fill_diagonal(t[:, :2, :2], v), m,
        im, t
    x = np.zeros((8, 3), "f4"); np.fill_diagonal(x, v, wrap=True); np.fill_diagonal(m, m[:, 3]); x,
        m
    np.tri(3), np.tri(2, 4, -1, bool), np.tri(0), np.tri(-1, 2), np.diag_indices(2, 3)
    [f(*shape) for f in (np.tril_indices, np.triu_indices)
        for shape in [(0,), (3, -1, 5), (4, 9), (4, -9, 2)]]
"""
WRITES = """
    [np.take(m, x, 1, mode=mode) for x in ([-9, 4, 1], i - 4, -1, i[4])
        for mode in ("wrap", "clip")]
    np.take(v, [True, False]), np.take(v, i > 2),
        np.take(np.arange(300), i.astype("i1") - 4, mode="wrap")
    m.T.put([0, -1, 5], [7, 8]), m.put(i * 9, v, "wrap"), v.put([-1, 9], 0, mode="clip"), m, v
    np.put(v, [], []), np.put(v, [0], []), np.put(i, [[0], [0]], [1.5, 2.5]), np.put(s, 0, 7), v, i,
        s
    np.put(v, [4, 3, 2, 1, 0], v), np.putmask(i, i > 1, i[::-1]), v, i
    np.putmask(m.T, im.ravel() - 5, v), np.place(im.T, m > 4, [-1, -2]), np.place(v, v < 0, []), m,
        im, v
    np.put_along_axis(m, np.array([[0, -1]]), [7, 8], 1), np.put_along_axis(t, im[None] % 2, m, 0),
        m, t
    np.unravel_index(im, (2, 3, 4), order="F"), np.unravel_index(7, (3, 4)),
        np.unravel_index([1, 2], 3)
    [np.ravel_multi_index((i - 2, i), (2, 3), mode, "F")
        for mode in ("wrap", "clip", ("clip", "wrap"))]
    np.ravel_multi_index(im % 3, (3, 3, 3)), np.ravel_multi_index((1, 2), (3, 4), order="F")
"""
CHOICES = """
    np.choose(i % 3, [v, 0, -v]), (im % 2).choose(t), np.choose(i > 2, (1, 2.5)),
        np.choose(1, [v, -v])
    [np.choose(i - 3, [m[:, :1], v], mode=mode) for mode in ("wrap", "clip")],
        np.choose([[0], [1]], m)
    np.compress([0, 2, 1], m, 0), m.compress(v > 2), np.compress([], m, 1),
        np.compress([1, 0, 0, 0], m, 0)
    np.select([m > 6, m > 2], [m, v[:4]], -1), np.select([i > 2], [1.5]),
        np.select([True, False], [i, 0])
    np.select([[True, False]], [[1, 2]], [7, 8]), np.select(im > 4, m)
    np.piecewise(v, [v > 1, v > 4], [lambda x, k: x - k * x.mean(), 7, lambda x, k: -x], 2)
    np.piecewise(i, i > 2, [1.5]), np.piecewise(s, [s < 0, s > 0], [-1, np.negative]),
        np.piecewise(v, [v > 9], [np.max])
    np.piecewise(2.0, True, [5]), np.piecewise(v[:2], [True, False], [1, 2])
"""
TRICKS = """
    np.mgrid[:3], np.mgrid[0:1:5j], np.mgrid[:2, 1:6:2], np.mgrid[:1:0.25, -1:1:3j], np.mgrid[:2,],
        np.mgrid[: i[0], :1]
    np.ogrid[3:0:-1], np.ogrid[:2, :1:2j, 5:6], np.ogrid[2:3:1j, :0]
    np.r_[1, 2], np.r_[v, 0, 1:3], np.r_[0:1:3j, 5], np.r_[m, m], np.r_[[1, 2], (s, s)], np.r_[v],
        np.r_[True, i > 2]
    np.r_[i.astype("i1"), 1], np.r_[i, 0.5], np.r_[z, 1]  # NumPy 2
    np.r_["1", m, m], np.r_["0,2", v, v], np.r_["0,2,0", v, v], np.r_["1,3,1", v, :5],
        np.r_["-1,3,-2", m, m]
    np.c_[v, v], np.c_[m, m[:, 0]], np.c_[1, 2], np.c_[:3, 3:6], np.c_[v], np.c_["0", v, v],
        np.c_[t, t]
    m[np.s_[1:, ::2]], np.index_exp[1], m[np.ix_([2, 0], m[0] > 1)], np.ix_([], i), np.ix_()
    np.indices((2, 3)), np.indices((2, 1), "f4", sparse=True), np.indices(()), np.indices((0, 2))
    np.fromfunction(lambda x, y, k: x * k + y, (2, 3), k=2),
        np.fromfunction(np.equal, (2, 2), dtype=int)
    list(np.ndindex(2, 0)), list(np.ndindex(())), list(np.ndindex(m.shape)),
        list(np.ndenumerate(m.T))
    x = np.broadcast(m[:, :1], v, 1); x.shape, x.nd, x.size, x.numiter, next(x), x.index, list(x)
    [list(each) for each in np.broadcast([[1], [2]], i).iters], np.broadcast().shape
"""
RANGES = """
    np.linspace(0, 1, 5, retstep=True), np.linspace(1j, 2, 4, False, True),
        math.isnan(np.linspace(0, 1, 1, retstep=True)[1])
    np.linspace(v, 10, 4, retstep=True), np.linspace([0, 1], m[:, :1], 3, False, axis=-1),
        np.linspace(z, 0, 3)
    np.linspace(i, -7, 7, dtype=int), np.linspace(v, 0.5, 3, dtype=int), np.linspace(v, 1, 1),
        np.linspace(v, 1, 0)
    np.logspace(-8, 8, 17), np.logspace(0, 4, 5, dtype=int), np.logspace(1, 3, 2, False, 2),
        np.logspace(0, 1, 0)
    np.logspace(s, 0, 3), np.logspace(0, v[:2], 3, axis=1),
        np.logspace(0, 2, 3, base=[2, 3], axis=-1)
    np.geomspace(1, 1000, 4, dtype=int), np.geomspace(-1, -8, 3, False), np.geomspace(1j, 8j, 4)
    np.geomspace(-v, v - 12, 3, axis=1), np.geomspace(s, 9, 3, False), np.geomspace([1, 2], 8, 1)
    np.geomspace(z, 8, 3)  # NumPy 2
"""
FUNCTIONAL = """
    [np.apply_along_axis(f, axis, t) for f in (np.sum, np.diag, len, lambda x: [x[0], 1])
        for axis in (0, -1)]
    np.apply_along_axis(lambda x, k, n: float(x[k]) + n, 0, v, 1, n=2),
        np.apply_along_axis(np.sum, 1, m[:, :0])
    np.apply_over_axes(np.sum, t, [0, -1]), np.apply_over_axes(np.cumsum, t, 1)
    np.vectorize(lambda x, y: math.hypot(x, y) if x > y else 0.0)(m, v[:4]),
        np.vectorize(math.gcd)(i, 6)
    np.vectorize(lambda x: 0 if x < 4 else x / 2)(v), np.vectorize(lambda x: x > 2)(s),
        np.vectorize(divmod)(i, 2)
    np.vectorize(lambda x: np.sqrt(x) if x > 3 else 0, otypes="f")(v),
        np.vectorize(abs, ["i8"])(v[:0])
    np.vectorize(lambda p, x, k: p[0] * x + k, excluded={0})([2, 3], x=v, k=v),
        np.vectorize(len)(["a", "bc"])
    np.vectorize(otypes=["f4"])(math.sqrt)(i), np.vectorize(math.sin).__name__,
        np.vectorize(lambda: 1)()
    np.vectorize("{:.0f}0".format)(v).tolist(), np.vectorize(lambda x: (x, 1), "O")(i).tolist()
    seen = []; np.vectorize(lambda x: seen.append(x) or 1, cache=True)(i);
        np.vectorize(seen.append, "O")(i); seen
    np.vectorize(np.dot, signature="(m,n), (n) -> (m)")(t[:, None], m),
        np.vectorize(np.sum, signature="(n)->()")(v)
    np.vectorize(lambda x, k: (x.max(), x[:2] * k), signature="(n),()->(),(k)")(m, v[:3])
    np.vectorize(np.negative, "f", signature="(n)->(n)")(m[:0])
"""
REFUSED = """
    np.diagonal(v)  # at least 2
    np.diagonal(m, 0, 1, -1)  # repeated axis
    np.diag(t)  # a vector or a matrix
    np.fill_diagonal(t, 0)  # equal size
    np.diag_indices_from(m)  # equal size
    np.triu_indices_from(t)  # takes a matrix
    np.take(v, 0, mode="mirror")  # mode is
    np.take(v[:0], [0], mode="wrap")  # out of bounds
    np.put(v, [5], 0)  # out of bounds
    np.put(v, i, 0)  # out of bounds
    np.put([1], 0, 0)  # writes into a vTensor
    np.putmask(v, [True], 0)  # does not fit
    np.place(v, v > 0, [])  # no values
    np.put_along_axis(m, i, 0, 0)  # need 2 dimensions
    np.put_along_axis(m, m, 0, 0)  # must be integers
    np.choose([2], [1, 2])  # names no choice
    np.choose(i - 2, [1, 2, 3, 4])  # names no choice
    np.choose(v, [1, 2])  # must be integers
    np.choose(i % 2, [m, m])  # broadcast
    np.choose(0, [])  # at least one
    np.compress(m, m)  # 1-d condition
    np.compress([0, 0, 0, 1], m, 0)  # out of bounds
    np.select([i], [v])  # must be bools
    np.select([i > 0], [])  # a choice for each
    np.piecewise(v, [v > 0], [1, 2, 3])  # 1 or 2 functions
    np.ix_(im)  # takes vectors
    np.r_[1, "0"]  # only before
    np.r_["x", 1]  # a directive
    np.r_[m, v]  # must match
    np.broadcast(m, v)  # broadcast
    np.linspace(v, 1, -1)  # negative
    np.geomspace(0, 1)  # zero
    np.geomspace(v - 1, 1)  # zero
    np.apply_along_axis(np.sum, 1, m[:0])  # no line
    np.apply_over_axes(lambda x, axis: x.sum(), m, 0)  # made shape
    np.vectorize(abs)(v[:0])  # needs otypes
    np.vectorize(abs, signature="n->n")  # has the form
    np.vectorize(np.dot, signature="(n),(n)->()")(m, v)  # does not end in
    np.vectorize(np.sum, signature="(n)->(),()")(m)  # should give 2
    np.vectorize(np.sum, signature="(n)->()")(m, m)  # takes 1
"""


@pytest.mark.parametrize("line", lines(DIAGONALS + WRITES + CHOICES + TRICKS + RANGES + FUNCTIONAL))
def test_calls_give_numpys_results(line):
    check_line(line, ulps=16)


@pytest.mark.parametrize("line", lines(REFUSED))
def test_bad_input_raises_numpys_error_and_names_the_cause(line):
    check_refused(line)


@pytest.mark.parametrize("name", ["mgrid", "r_"])
def test_the_examples_of_the_index_objects(name):
    run_doctest(name, type(getattr(vkt, name)))


def test_decades_between_numbers_are_exact():
    assert_same(vkt.logspace(-9, 9, 19), np.logspace(-9, 9, 19).astype("f4"))
    assert_same(vkt.geomspace(1e-9, 1e9, 19), np.geomspace(1e-9, 1e9, 19).astype("f4"))


def test_long_geometric_ranges_are_not_uploaded():
    before = vkt.device().stats().bytes_uploaded
    result = vkt.logspace(0, 2, 70_000)
    assert vkt.device().stats().bytes_uploaded - before < 100
    np.testing.assert_allclose(result.numpy(), np.logspace(0, 2, 70_000), 2e-6)


def test_put_along_axis_takes_flat_indices_into_any_view():
    x = vkt.zeros((2, 3), int)
    vkt.put_along_axis(x.T, vkt.asarray([1, 4]), [7, 8], None)
    assert x.tolist() == [[0, 0, 8], [7, 0, 0]]


def test_vectorize_says_that_it_cannot_be_traced_and_can_be_pickled():
    with pytest.raises(vkt.Error, match="trac"):
        vkt.jit(vkt.vectorize(math.sin))(vkt.ones(2))
    assert pickle.loads(pickle.dumps(vkt.vectorize(abs)))([-1]).tolist() == [1]


def test_host_numbers_keep_double_precision_beside_doubles():
    if confirm_absent(vkt.device(), "f8"):
        return
    x = vkt.zeros(1, "f8")
    results = [
        *(vkt.r_[0.1, x], vkt.append([0.1], x), vkt.block([0.1, x]), vkt.insert(x, 0, 0.1)),
        *(vkt.choose([0], [[0.1], x]), vkt.select([x == 0], [[0.1]], x), vkt.kron([0.1], x + 1)),
        *(vkt.pad(x, 1, constant_values=0.1), vkt.vectorize(lambda x: x + 0.1)(x)),
        *(vkt.linspace(0.1, x), vkt.geomspace(0.1, x + 1), vkt.einsum("i,", x + 1, 0.1)),
    ]
    assert [result.item(0) for result in results] == [0.1] * len(results)


def test_indices_from_the_host_that_are_out_of_range_raise_at_once():
    with pytest.raises(ValueError, match="index -1 is out of bounds for size 4"):
        vkt.unravel_index([0, -1], (2, 2))
    with pytest.raises(ValueError, match="index 3 is out of bounds for size 3"):
        vkt.ravel_multi_index((5, 3), (2, 3), ("wrap", "raise"))

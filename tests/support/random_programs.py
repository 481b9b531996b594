"""Random polynomials of two arrays, with views and writes in place, that NumPy and vkt both run."""

import math
import operator

import numpy as np
from random_views import pick, random_factors, random_key

import vkt

SHAPES = (4, 6), (2, 3, 4)


def _namespace(x):
    return vkt if isinstance(x, vkt.vTensor) else np


def _host_copy(x):
    """NumPy's writes with index arrays are not safe under overlap."""
    return x.copy() if isinstance(x, np.ndarray) else x


def _real(read):
    return lambda pool: read(pool).real


def _mean(read, share):
    return lambda pool: read(pool).sum().real * share


class Program:
    """A list of steps over a list of arrays, which is drawn by running them on NumPy's."""

    def __init__(self, rng, dtype, length, *, strided=True):
        self._rng, self._strided, self.steps = rng, strided, []
        self.inputs = [self.random(shape, dtype) for shape in SHAPES]
        self._pool = [each.copy() for each in self.inputs]
        for _ in range(length):
            self.steps.append(pick(rng, [self._new, self._write, self._write, self._scatter])())
            self.steps[-1](self._pool)
        reads = [self._read() for _ in range(length // 4)] + [
            operator.itemgetter(k) for k in (0, -1)
        ]
        self._terms = [(read, self.random(read(self._pool).shape, dtype)) for read in reads]

    def random(self, shape, dtype):
        real, imaginary = self._rng.uniform(-1, 1, (2, *shape))
        return np.asarray(real + 1j * imaginary if np.dtype(dtype).kind == "c" else real, dtype)

    def __call__(self, *inputs):
        pool = list(inputs)
        for step in self.steps:
            step(pool)
        return sum((read(pool) * weights).sum().real for read, weights in self._terms)

    def _view(self):
        """Return a function from the arrays to a view that is not empty, and can be written."""
        rng = self._rng
        while True:
            number = rng.integers(len(self._pool))
            base = self._pool[number]
            key = random_key(rng, base.shape) if rng.random() < 0.8 else ...
            order = rng.permutation(base[key].ndim).tolist()
            part = pick(rng, [None, None, "real", "imag"]) if base.dtype.kind == "c" else None
            if base[key].size:
                break

        def view(pool):
            found = pool[number][key].transpose(order)
            return getattr(found, part) if part else found

        return view

    def _read(self):
        rng, view = self._rng, self._view()
        shape = view(self._pool).shape
        axis = int(rng.integers(len(shape) or 1))
        kind = pick(rng, ["view", "view", "reshape", "broadcast", "windows", "take", "along"])
        if kind == "reshape":
            factors = random_factors(rng, math.prod(shape))
            return lambda pool: view(pool).reshape(factors)
        if kind == "broadcast":
            return lambda pool: _namespace(pool[0]).broadcast_to(view(pool), (2, *shape))
        if kind == "view" or not shape or (kind == "windows" and not self._strided):
            return view
        if kind == "windows":
            width = int(rng.integers(shape[axis])) + 1
            return lambda pool: _namespace(pool[0]).lib.stride_tricks.sliding_window_view(
                view(pool), width, axis
            )
        if kind == "take":
            key = self._array_key(shape)
            return lambda pool: view(pool)[key]
        indices = rng.integers(shape[axis], size=(*shape[:axis], 3, *shape[axis + 1 :]))
        return lambda pool: _namespace(pool[0]).take_along_axis(view(pool), indices, axis)

    def _array_key(self, shape):
        rng = self._rng
        if rng.random() < 0.25:
            mask = rng.random(shape[: rng.integers(len(shape)) + 1]) < 0.5
            mask.flat[0] = True
            return mask
        key = [slice(None)] * len(shape)
        for axis in rng.integers(len(shape), size=2):
            key[axis] = rng.integers(-shape[axis], shape[axis], pick(rng, [(3,), (2, 1)]))
        return tuple(key)

    def _value(self, shape, is_real):
        """Return a function that gives something which broadcasts to a shape."""
        rng = self._rng
        for _ in range(30):
            read = self._read()
            found = read(self._pool)
            sizes = found.shape
            fits = len(sizes) <= len(shape) and all(
                n in (1, m) for n, m in zip(sizes[::-1], shape[::-1], strict=False)
            )
            if fits and (found.size > 1 or rng.random() < 0.1):
                return _real(read) if is_real else read
        return _mean(read, 1 / found.size) if rng.random() < 0.7 else None

    def _new(self):
        first = self._read()
        second = self._value(first(self._pool).shape, False)
        combine = pick(self._rng, [operator.add, operator.mul])

        def step(pool):
            result = combine(first(pool), second(pool) if second else 0.5)
            pool.append(_namespace(pool[0]).asarray(result))

        return step

    def _write(self):
        view = self._view()
        target = view(self._pool)
        value = self._value(target.shape, target.dtype.kind != "c")
        update = pick(self._rng, [None, operator.iadd, operator.imul])

        def step(pool):
            found = _host_copy(value(pool)) if value else 0.5
            update(view(pool), found) if update else view(pool).__setitem__(..., found)

        return step

    def _scatter(self):
        view = self._view()
        target = view(self._pool)
        if not target.shape:
            return self._write()
        key = self._array_key(target.shape)
        value = self._value(target[key].shape, target.dtype.kind != "c")
        return lambda pool: view(pool).__setitem__(key, _host_copy(value(pool)) if value else 0.5)

    def at(self, *moves):
        """Return the value, in double precision, with some changes added to the inputs."""
        moved = [each.astype(np.result_type(each, "f8")) for each in self.inputs]
        for move in moves:
            moved = [x + step for x, step in zip(moved, move, strict=True)]
        return self(*moved)

    def gradients(self, step=1e-6):
        """Return central differences, with JAX's sign for the imaginary parts."""
        found = [np.zeros(x.shape, np.result_type(x, "f8")) for x in self.inputs]
        for number, gradient in enumerate(found):
            for index in np.ndindex(gradient.shape):
                for unit in (1, 1j) if gradient.dtype.kind == "c" else (1,):
                    move = [np.zeros_like(each) for each in found]
                    move[number][index] = step * unit
                    change = self.at(move) - self.at([-each for each in move])
                    gradient[index] += change / (2 * step * unit)
        return found

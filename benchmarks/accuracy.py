"""Measure the worst error of each elementary function on the current device, as a Markdown table.

Run it as `python -m benchmarks.accuracy [FUNCTION ...]`. The tests use it with fewer samples.
"""

import argparse
import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import vkt

Array = NDArray[Any]

UNARY = [
    *("reciprocal", "sqrt", "exp", "expm1", "log", "log1p", "log2", "log10", "sin", "cos", "tan"),
    *("asin", "acos", "atan", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh"),
]
BINARY = ["divide", "pow", "atan2", "hypot", "logaddexp", "remainder", "floor_divide"]
BINARY += ["logaddexp2", "fmod"]
REAL_FUNCTIONS = [*UNARY, "exp2", "cbrt", "erf", *BINARY]
COMPLEX_FUNCTIONS = [*UNARY, "divide", "pow", "abs", "sign"]
# The functions that fast_math changes, and the arguments that they are measured on.
FAST = {
    **dict.fromkeys(["divide", "reciprocal", "atan", "atan2", "hypot", "tanh"], (-100, 100)),
    **dict.fromkeys(["sqrt", "log", "log2", "log10"], (0.001, 100)),
    **dict.fromkeys(["exp", "sinh", "cosh"], (-80, 80)),
    **dict.fromkeys(["sin", "cos"], (-3.14, 3.14)),
    **dict.fromkeys(["tan", "asin", "acos"], (-1, 1)),
    "pow": (0.1, 10),
}

# The oracle computes in these. Only some platforms have a long double that is wider than a double.
WIDER = {"float32": "f8", "float64": "g", "complex64": "c16", "complex128": "G"}
HAS_LONG_DOUBLE = np.finfo(np.longdouble).nmant > 52

BATCH = 2**18


class Worst(NamedTuple):
    ulps: float
    operands: tuple[Any, ...]


def real_samples(rng: np.random.Generator, count: int, dtype: np.dtype) -> Array:
    """Draw finite numbers from the whole range, and from where algorithms have their seams."""
    info = np.finfo(dtype)

    def sizes(low: float, high: float) -> Array:
        return np.exp2(rng.uniform(low, high, each))

    each = -(-count // 7)
    ranges = [
        sizes(info.minexp - info.nmant, info.maxexp - 0.001),
        sizes(-info.nmant - 6, info.nmant + 6),
        sizes(-3, 5),
        rng.uniform(0, 1, each),
        rng.uniform(0, 0.75 * info.maxexp, each),  # to just past the overflow of exp
        1 + sizes(-info.nmant, -1) * rng.choice([-1, 1], each),
        np.round(sizes(0, info.nmant)) * (np.pi / 2),
    ]
    signs = rng.choice([-1, 1], count)
    return (signs * rng.permutation(np.concatenate(ranges))[:count]).astype(dtype)


def samples(rng: np.random.Generator, count: int, dtype: np.dtype) -> Array:
    if dtype.kind != "c":
        return real_samples(rng, count, dtype)
    values = real_samples(rng, 2 * count, np.finfo(dtype).dtype).view(dtype)
    values[::8] = np.exp(1j * rng.uniform(-4, 4, values[::8].size))
    # Both parts near one end of the range, where a plain formula overflows or underflows.
    info = np.finfo(dtype)
    ends = rng.choice([info.tiny * 4, info.max * 0.99], values[1::16].size)
    values[1::16] = ends * rng.uniform(-1, 1, 2 * ends.size).view("c16")
    return values


def operands_for(name: str, rng: np.random.Generator, count: int, dtype: np.dtype) -> list[Array]:
    operands = [samples(rng, count, dtype) for _ in range(1 + (name in BINARY))]
    if name == "pow":
        # Most random powers are out of range or undefined, so aim them.
        x, y = operands
        reach = 0.7 * np.finfo(dtype).maxexp
        logarithm = np.log(x if dtype.kind == "c" else abs(x))
        aimed = (rng.uniform(-reach, reach, count) / logarithm).astype(dtype)
        aimed[::3] = np.round(aimed[::3].real)
        keep = (rng.random(count) < 0.25) & (dtype.kind != "c")
        operands[1] = np.where(keep, y, np.where(np.isfinite(aimed), aimed, 1))
    return operands


def numpy_function(name: str) -> Any:
    """Return NumPy's function for a name of the standard, which NumPy 1 spells otherwise."""
    if name == "erf":
        return lambda x: np.vectorize(math.erf, [x.dtype])(x)
    return getattr(np, name, None) or getattr(np, "power" if name == "pow" else "arc" + name[1:])


def wide_erf(x: Array) -> Array:
    """Python's takes no long double. This series has terms of one sign, so nothing cancels."""
    x = x.clip(-7, 7)
    total = np.ones_like(x)
    for n in range(180, 0, -1):
        total = 1 + total * (2 * x * x) / (2 * n + 1)
    return x * total * np.exp(-x * x) / np.sqrt(np.arctan(x.dtype.type(1)))


def oracle(name: str, *operands: Array) -> Array:
    if name == "floor_divide":  # a step function has no more exact value than NumPy's
        return np.floor_divide(*operands).astype(WIDER[operands[0].dtype.name])
    wide = [operand.astype(WIDER[operand.dtype.name]) for operand in operands]
    z = wide[0]
    if name == "erf":
        return wide_erf(z)
    if name == "sign":
        return z / abs(z)
    if name == "log1p" and z.dtype.kind == "c":  # NumPy's loses a small z
        small = np.log1p(z.real * (2 + z.real) + z.imag**2) / 2 + 1j * np.angle(1 + z)
        return np.where(abs(z) < 0.5, small, np.log(1 + z))
    return numpy_function(name)(*wide)


def errors(name: str, result: Array, *operands: Array) -> Array:
    """Return each element's error in ulps. A wrong NaN counts as an infinite error."""
    info = np.finfo(result.dtype)
    exact = oracle(name, *operands)
    size = abs(exact)
    if name.startswith("logaddexp"):  # its two terms may cancel, and either may be flushed
        size = np.maximum(size, abs(np.maximum(*operands))).clip(info.tiny / info.eps)
    _, exponent = np.frexp(np.clip(np.nan_to_num(size), info.tiny, info.max))
    ulp = np.ldexp(np.ones_like(size), exponent - 1 - info.nmant)
    if name == "pow" and result.dtype.kind == "c":  # the exponent magnifies each rounding
        base, power = (operand.astype(exact.dtype) for operand in operands)
        ulp *= (1 + abs(power) * (1 + abs(np.log(base)))) * np.fmax(size / info.max, 1)

    def distance(got: Array, wanted: Array) -> Array:
        gap = abs(np.clip(got, -info.max, info.max) - np.clip(wanted, -info.max, info.max))
        flushed = (got == 0) & (abs(wanted) < info.tiny * (1 + 4 * info.eps))
        return np.where(flushed | (np.isnan(got) & np.isnan(wanted)), 0, gap)

    apart = np.hypot(distance(result.real, exact.real), distance(result.imag, exact.imag))
    return np.where(np.isnan(apart), np.inf, apart / ulp)


def measure_fast(name: str, count: int) -> tuple[float, float]:
    """Return the worst absolute error, over max(1, |result|), and the worst in ulps."""
    rng = np.random.default_rng(0)
    operands = [rng.uniform(*FAST[name], count).astype("f4") for _ in range(1 + (name in BINARY))]
    result = vkt.jit(getattr(vkt, name), fast_math=True)(*map(vkt.asarray, operands)).numpy()
    exact = oracle(name, *operands)
    mixed = abs(result - exact) / np.maximum(abs(exact), 1)
    return float(mixed.max()), float(errors(name, result, *operands).max())


def print_fast(names: list[str], count: int) -> None:
    print("| function | arguments | error | ulps |\n|---|---|---|---|")
    for name in (each for each in names if each in FAST):
        (low, high), (mixed, ulps) = FAST[name], measure_fast(name, count)
        print(f"| `{name}` | {low:g} to {high:g} | {mixed:.1e} | {ulps:.3g} |", flush=True)


def measure(name: str, dtype: np.dtype, count: int, device: vkt.Device | None = None) -> Worst:
    rng = np.random.default_rng(0)
    worst = Worst(0, ())
    for start in range(0, count, BATCH):
        with np.errstate(all="ignore"):
            operands = operands_for(name, rng, min(BATCH, count - start), dtype)
            result = getattr(vkt, name)(*(vkt.asarray(each, device=device) for each in operands))
            ulps = errors(name, result.numpy(), *operands)
        at = ulps.argmax()
        if ulps[at] > worst.ulps:
            worst = Worst(float(ulps[at]), tuple(operand[at] for operand in operands))
    return worst


def main() -> None:
    everything = list(dict.fromkeys(REAL_FUNCTIONS + COMPLEX_FUNCTIONS))
    parser = argparse.ArgumentParser(prog="python -m benchmarks.accuracy", description=__doc__)
    parser.add_argument("functions", nargs="*", default=everything)
    parser.add_argument("--samples", type=int, default=2**21, help="a real dtype gets this many")
    parser.add_argument("--dtypes", nargs="+", choices=WIDER, default=list(WIDER))
    parser.add_argument("--where", action="store_true", help="show the worst operands too")
    parser.add_argument("--fast-math", action="store_true", help="measure float32 under that")
    arguments = parser.parse_args()
    if unknown := set(arguments.functions) - set(everything):
        parser.error(f"cannot measure {', '.join(sorted(unknown))}")

    device = vkt.device()
    doubles = device.features.float64 and HAS_LONG_DOUBLE
    dtypes = [np.dtype(name) for name in arguments.dtypes if doubles or WIDER[name] not in "gG"]
    counts = {"f": arguments.samples, "c": -(-arguments.samples // 8)}  # that oracle is slow
    print(f"{device.name}, {device.driver}")
    if arguments.fast_math:
        print_fast(arguments.functions, arguments.samples)
        return
    print(f"Worst ulps in {counts['f']:,} real or {counts['c']:,} complex samples\n")
    print("| function |", " | ".join(map(str, dtypes)), "|\n|---|" + "---|" * len(dtypes))
    for name in arguments.functions:
        cells = []
        for dtype in dtypes:
            if name not in (COMPLEX_FUNCTIONS if dtype.kind == "c" else REAL_FUNCTIONS):
                cells.append("")
                continue
            worst = measure(name, dtype, counts[dtype.kind])
            where = f" at {', '.join(map(str, worst.operands))}" if arguments.where else ""
            cells.append(f"{worst.ulps:.2f}{where}")
        print(f"| `{name}` |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()

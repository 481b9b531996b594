"""Reads the subscripts of `einsum`, and plans its products. Both depend on shapes alone."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain
from math import prod
from operator import index
from string import ascii_letters, ascii_lowercase, ascii_uppercase
from typing import Any, NamedTuple

from .._layout.geometry import MAX_RANK, Sizes, check_rank

_NUMBERED = ascii_uppercase + ascii_lowercase
# An intermediate result may have this many elements, or as many as the operands and the result.
SMALL_INTERMEDIATE = 2**24


class Equation(NamedTuple):
    """A label for each axis of each operand and of the result, with no ellipsis left."""

    inputs: list[str]
    output: str
    sizes: dict[str, int]

    def __str__(self) -> str:
        return f"{','.join(self.inputs)}->{self.output}"


class Order(NamedTuple):
    """How to search for the order of the products, or that order itself."""

    method: str | tuple[Sizes, ...] = "auto"
    memory_limit: int | None = None


class Step(NamedTuple):
    """Take two operands off the list, and append their product, which has these labels."""

    first: int
    second: int
    labels: str


class Plan(NamedTuple):
    """In `distinct`, `reduced` and `steps`, labels occur once, and none has size 1."""

    equation: Equation
    distinct: list[str]  # each operand's diagonal
    reduced: list[str]  # that, summed over the labels that it alone has
    steps: list[Step]
    most_elements: int


def split_arguments(arguments: Sequence[Any]) -> tuple[str, Sequence[Any]]:
    """Return the subscripts and the operands, from either of `einsum`'s two forms."""
    if len(arguments) < 2:
        raise ValueError("einsum needs subscripts, and at least one operand")
    if isinstance(text := arguments[0], (str, bytes)):
        return text.decode() if isinstance(text, bytes) else text, arguments[1:]
    inputs = ",".join(map(_spelled, arguments[1::2]))
    output = f"->{_spelled(arguments[-1])}" if len(arguments) % 2 else ""
    return inputs + output, arguments[:-1:2]


def _spelled(labels: Iterable[Any]) -> str:
    numbers = [each if each is ... else index(each) for each in labels]
    if any(each is not ... and not 0 <= each < len(_NUMBERED) for each in numbers):
        raise ValueError(f"einsum's labels are numbers from 0 to 51, not {numbers}")
    return "".join("..." if each is ... else _NUMBERED[each] for each in numbers)


def as_order(optimize: Any) -> Order:
    """Read NumPy's `optimize`."""
    if optimize is None or isinstance(optimize, bool):
        return Order()
    if isinstance(optimize, str):
        return Order(optimize)
    if isinstance(optimize, (list, tuple)) and optimize:
        first, *rest = optimize
        if first == "einsum_path":
            return Order(tuple(tuple(map(index, step)) for step in rest))
        if isinstance(first, str) and len(rest) == 1:
            return Order(first, int(rest[0]) or 1)  # opt_einsum refuses a limit of 0
    raise TypeError(f"optimize is a bool, a method's name or a path, not {optimize!r}")


def parse(subscripts: str, shapes: Sequence[Sizes]) -> Equation:
    left, arrow, right = subscripts.replace(" ", "").partition("->")
    terms = left.split(",")
    if len(terms) != len(shapes):
        raise ValueError(f"subscripts {subscripts!r} do not describe {len(shapes)} operands")
    *named, named_output = (_letters(term, subscripts) for term in (*terms, right))
    hidden = [len(shape) - len(letters) for shape, letters in zip(shapes, named, strict=True)]
    for term, shape, count in zip(terms, shapes, hidden, strict=True):
        if count < 0 or (count and "..." not in term):
            raise ValueError(f"subscripts {term!r} do not fit an operand of shape {shape}")
    # The axes of the ellipses get labels of their own, which line up on the right.
    unused = chain(sorted(set(ascii_letters) - set(left)), map(chr, range(256, 256 + MAX_RANK)))
    batch = "".join(unused)[: max(hidden)]
    inputs = [x.replace("...", batch[len(batch) - n :]) for x, n in zip(terms, hidden, strict=True)]
    if not arrow:
        right = "..." + "".join(sorted(x for x in "".join(named) if left.count(x) == 1))
    elif batch and "..." not in right:
        raise ValueError(f"the output of {subscripts!r} needs an ellipsis, as the operands have")
    for label in named_output:
        if label not in left or right.count(label) > 1:
            raise ValueError(f"the output of {subscripts!r} repeats {label!r}, or no input has it")
    return Equation(inputs, right.replace("...", batch), _sizes(inputs, shapes, subscripts))


def _letters(term: str, subscripts: str) -> str:
    letters = term.replace("...", "", 1)
    if others := set(letters) - set(ascii_letters):
        raise ValueError(f"subscripts {subscripts!r} have {min(others)!r} in a letter's place")
    return letters


def _sizes(inputs: list[str], shapes: Sequence[Sizes], subscripts: str) -> dict[str, int]:
    """A size of 1 broadcasts between operands, but not along a diagonal."""
    sizes: dict[str, int] = {}
    for labels, shape in zip(inputs, shapes, strict=True):
        for label, size in zip(labels, shape, strict=True):
            known = sizes.get(label, 1)
            if size != shape[labels.index(label)] or len({size, known} - {1}) > 1:
                listed = " ".join(map(str, shapes))
                raise ValueError(f"shapes {listed} could not be broadcast as {subscripts!r} asks")
            sizes[label] = known if size == 1 else size
    return sizes


@lru_cache(maxsize=1024)
def plan(subscripts: str, shapes: tuple[Sizes, ...], order: Order) -> Plan:
    inputs, output, sizes = equation = parse(subscripts, shapes)
    check_rank(len(output))
    distinct = [
        _once(label for label, size in zip(labels, shape, strict=True) if size != 1)
        for labels, shape in zip(inputs, shapes, strict=True)
    ]
    every = "".join(distinct) + output
    reduced = [_once(label for label in labels if every.count(label) > 1) for labels in distinct]
    output = _once(label for label in output if sizes[label] != 1)
    left, steps = list(reduced), []
    for first, second in map(sorted, _pairs(Equation(reduced, output, sizes), order.method)):
        b, a = left.pop(second), left.pop(first)
        # With the shared labels first, the others merge into the rows and columns of matrices.
        labels = _once([*(label for label in a if label in b), *a, *b])
        needed = "".join(left) + output
        left.append(_once(label for label in labels if label in needed) if left else output)
        steps.append(Step(first, second, left[-1]))
    elements = sum(prod(sizes[label] for label in labels) for labels in (*reduced, output))
    return Plan(equation, distinct, reduced, steps, max(elements, SMALL_INTERMEDIATE))


def _once(labels: Iterable[str]) -> str:
    return "".join(dict.fromkeys(labels))


def _pairs(equation: Equation, method: str | tuple[Sizes, ...]) -> Sequence[Sizes]:
    """Return the operands of each product. A path that is not made of pairs is chosen anew."""
    count = len(equation.inputs)
    if not isinstance(method, str):
        check_path(method, count)
        if all(len(step) == 2 for step in method):
            return method
        method = "auto"
    return [(0, 1)] * (count - 1) if count <= 2 else search(equation, Order(method))[0]


def check_path(path: Sequence[Sizes], count: int) -> None:
    left = count
    for step in path:
        if not step or len(set(step) & set(range(left))) != len(step):
            break
        left -= len(step) - 1
    else:
        if left == 1:
            return
    raise ValueError(f"the path {list(path)} does not contract {count} operands to one")


def search(equation: Equation, order: Order) -> tuple[list[Sizes], object]:
    """Return a path, and a report on it."""
    import opt_einsum

    method: Any = order.method if isinstance(order.method, str) else list(order.method)
    if method == "greedy":  # opt_einsum's ignores arithmetic, so it is only for many operands
        method = "auto"
    shapes = [tuple(max(equation.sizes[x], 1) for x in labels) for labels in equation.inputs]
    try:
        path, report = opt_einsum.contract_path(
            str(equation), *shapes, shapes=True, optimize=method, memory_limit=order.memory_limit
        )
    except KeyError:
        raise ValueError(f"einsum has no method {method!r}; try 'greedy' or 'optimal'") from None
    return [tuple(sorted(step)) for step in path], report

"""Rewrites the operators that GLSL cannot overload: complex arithmetic, and stores to raw arrays.

Each piece's text is used once and in order, so that no line of a body moves.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ..._dtypes import DType
from ..._kernels.elementwise import ops
from .library import Library, glsl_type

_ARITHMETIC = {"+": ops.add, "-": ops.subtract, "*": ops.multiply, "/": ops.divide}
ASSIGNMENTS = frozenset(("=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="))


class Element(NamedTuple):
    """`y[index]` of a raw array, and what follows it, such as a swizzle."""

    table: str
    dtype: DType
    place: str  # the index
    suffix: str = ""


class Piece(NamedTuple):
    """A token, or a whole operand, as translated GLSL."""

    text: str
    space: str = ""
    is_operand: bool = False
    is_complex: bool = False  # taking a real for one is harmless
    output: DType | None = None  # it is an output's variable, of this dtype
    element: Element | None = None


def joined(pieces: Sequence[Piece]) -> str:
    return "".join(piece.space + piece.text for piece in pieces)


def with_complex_arithmetic(pieces: Sequence[Piece], library: Library) -> list[Piece]:
    signed: list[Piece] = []
    for piece in pieces:
        signed.append(piece)
        while piece.is_operand and _ends_with_sign(signed):
            space = signed[-2].space
            signed[-2:] = [Piece(signed[-2].text + joined(signed[-1:]), space, *piece[2:4])]
    return _binary(_binary(signed, ("*", "/", "%"), library), ("+", "-"), library)


def _ends_with_sign(pieces: Sequence[Piece]) -> bool:
    unary = len(pieces) == 2 or (len(pieces) > 2 and not pieces[-3].is_operand)
    return unary and pieces[-2].text in ("+", "-")


def _binary(pieces: Sequence[Piece], signs: Sequence[str], library: Library) -> list[Piece]:
    done: list[Piece] = []
    for right in pieces:
        done.append(right)
        if len(done) > 2 and right.is_operand and done[-2].text in signs and done[-3].is_operand:
            left, sign, _ = done[-3:]
            is_complex = (left.is_complex or right.is_complex) and sign.text != "%"
            text = left.text + joined(done[-2:])
            if is_complex:
                function = library.function(_ARITHMETIC[sign.text])
                text = f"{function}({left.text}{sign.space},{joined([right])})"
            done[-3:] = [Piece(text, left.space, True, is_complex)]
    return done


def with_assignments(pieces: Sequence[Piece], library: Library) -> list[Piece]:
    """Convert what is assigned to outputs, and store to raw arrays. They group from the right."""
    done = list(pieces)
    for k in reversed(range(1, len(done))):
        target, sign = done[k - 1 : k + 1]
        special = target.output is not None or target.element or target.is_complex
        if sign.text in ASSIGNMENTS and special:
            end = _end_of_value(done, k + 1)
            value = sign.space + joined(done[k + 1 : end])
            text = _assignment(target, sign.text, value, library)
            done[k - 1 : end] = [Piece(text, target.space, True, target.is_complex)]
    return done


def stepped(element: Element, sign: str, library: Library, *, before: bool) -> str:
    """Return `++y[k]` if the sign is `before` the element, else `y[k]++`."""
    value, result = (library.variable(glsl_type(element.dtype)) for _ in range(2))
    step = sign + value if before else value + sign
    return _update(element, value, f"{result} = {step}", library) + f", {result})"


def _end_of_value(pieces: Sequence[Piece], start: int) -> int:
    questions = 0
    for k in range(start, len(pieces)):
        text = pieces[k].text
        questions += (text == "?") - (text == ":")
        if text in (";", ",") or text.startswith("#") or questions < 0:
            return k
    return len(pieces)


def _assignment(target: Piece, sign: str, value: str, library: Library) -> str:
    element = target.element
    if element is None:
        return _to_variable(target, sign, value, library)
    if sign == "=" and not element.suffix:
        converted = f"{library.conversion(element.dtype)}({value})"
        return f"{library.setter(element.table, element.dtype)}({element.place}, {converted})"
    name = library.variable(glsl_type(element.dtype))
    copy = target._replace(text=name + element.suffix)
    if not element.suffix:
        copy = copy._replace(output=element.dtype)
    change = _to_variable(copy, sign, value, library)
    return _update(element, name, change, library) + f"{element.suffix})"


def _update(element: Element, value: str, change: str, library: Library) -> str:
    """Return the start of a comma expression that loads into `value`, changes and stores it."""
    table, dtype, index, _ = element
    get, set_, k = (
        library.getter(table, dtype),
        library.setter(table, dtype),
        library.variable("uint"),
    )
    return f"({k} = {index}, {value} = {get}({k}), {change}, {set_}({k}, {value})"


def _to_variable(target: Piece, sign: str, value: str, library: Library) -> str:
    name = target.text
    if target.is_complex and sign[0] in _ARITHMETIC:
        sign, value = "=", f"{library.function(_ARITHMETIC[sign[0]])}({name},{value})"
    if target.output is None:
        return f"{name} {sign}{value}"
    if sign != "=":
        value = f"{name} {sign[:-1]} ({value})"
    return f"{name} = {library.conversion(target.output)}({value})"

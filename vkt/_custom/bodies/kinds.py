"""Tells bools from numbers in a body, and writes the conversions that C makes and GLSL does not.

Both conversions are constant expressions, and neither compiles for a vector.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from .syntax import Token

# A vector or an array has the kind of its elements, and a struct's kind is its name.
BOOL, NUMBER, UNKNOWN = "bool", "float", "?"
# Text that a macro pastes without brackets, so that it may not stay one operand.
LOOSE = "#"


class Typed(NamedTuple):
    """An expression."""

    tokens: Sequence[Token]
    kind: str


def agreed(kinds: Iterable[str]) -> str:
    distinct = set(kinds)
    return distinct.pop() if len(distinct) == 1 else UNKNOWN


def as_number(value: Typed) -> Typed:
    return Typed(_followed(value, "?", "1", ":", "0"), NUMBER) if value.kind == BOOL else value


def as_bool(value: Typed) -> Typed:
    return Typed(_followed(value, "!=", "0"), BOOL) if value.kind == NUMBER else value


def as_kind(value: Typed, kind: str) -> Typed:
    return as_bool(value) if kind == BOOL else as_number(value) if kind == NUMBER else value


def as_condition(value: Typed) -> Typed:
    if value.kind != UNKNOWN:
        return as_bool(value)
    brackets = bracketed(value.tokens)
    return Typed([Token("bool", brackets.space), brackets._replace(space="")], BOOL)


def balanced(left: Typed, right: Typed) -> tuple[Typed, Typed]:
    """Make a number of a bool that stands beside one."""
    mixed = NUMBER in (left.kind, right.kind)
    return (as_number(left), as_number(right)) if mixed else (left, right)


def bracketed(tokens: Sequence[Token]) -> Token:
    first, *rest = tokens
    return Token("(", first.space, first.line, [first._replace(space=""), *rest], ")")


def _followed(value: Typed, *words: str) -> list[Token]:
    operand = value.tokens if len(value.tokens) == 1 else [bracketed(value.tokens)]
    return [bracketed([*operand, *(Token(word, " ") for word in words)])]

"""Parses a body's expressions, to convert between bools and numbers wherever C would.

C's casts become constructors. Only what GLSL would refuse is changed. What cannot be parsed is
left for the compiler to judge.
"""

from __future__ import annotations

import re
from collections import ChainMap
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from . import kinds, syntax
from .kinds import BOOL, LOOSE, NUMBER, UNKNOWN, Typed, agreed, as_bool, as_number
from .library import FUNCTIONS
from .operators import ASSIGNMENTS
from .syntax import Token, at

_LEVELS = "?", "||", "^^", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %"
_PRECEDENCE = {sign: level for level, signs in enumerate(_LEVELS, 2) for sign in signs.split()}
_PRECEDENCE |= {",": 0} | dict.fromkeys(ASSIGNMENTS, 1)
_LOGICAL, _EQUALITIES, _ORDERINGS = ("||", "^^", "&&"), ("==", "!="), ("<", ">", "<=", ">=")
ARITHMETIC = frozenset(("|", "^", "&", "<<", ">>", "+", "-", "*", "/", "%", "~", *_ORDERINGS))

_PREDICATES = "isnan", "isinf", "isfinite", "signbit"
_OF_VECTORS = re.compile("any|all|not|equal|notEqual|(?:less|greater)Than(?:Equal)?")
# Beside vkt's own functions, these take and give numbers.
_NUMERIC = re.compile(
    r"min|max|clamp|(?:smooth)?step|fma|mod|fract|round(?:Even)?|exp2|ldexp|inversesqrt|radians"
    r"|degrees|length|dot|distance|real|imag|find[LM]SB|(?:fast_|atomic|bit)\w+|\w+BitsTo\w+"
)


class Signature(NamedTuple):
    """The kinds that a function, a struct's constructor or a macro gives and takes."""

    result: str
    parameters: Sequence[str]


@dataclass
class Names:
    """The kinds of all that has been declared so far."""

    types: dict[str, str]
    variables: ChainMap[str, str] = field(default_factory=ChainMap)
    members: dict[str, dict[str, str]] = field(default_factory=dict)
    functions: dict[str, list[Signature]] = field(default_factory=dict)
    macros: dict[str, str] = field(default_factory=dict)  # those that take no arguments
    # Where a macro pastes an argument without brackets, by its name and the position.
    bare: set[tuple[str, int]] = field(default_factory=set)

    def of_type(self, name: str) -> str:
        if name not in self.types and syntax.is_glsl_type(name):
            return BOOL if name.startswith("b") else NUMBER
        return self.types.get(name, UNKNOWN)


class _SyntaxError(Exception):
    pass


def typed(tokens: Sequence[Token], names: Names) -> Typed:
    """Return an expression with its conversions, or else the tokens as they are."""
    parser = _Parser(tokens, names)
    try:
        value = parser.expression(0)
    except _SyntaxError:
        return Typed(tokens, LOOSE)
    return value if parser.position == len(tokens) else Typed(tokens, LOOSE)


def inside(
    brackets: Token, names: Names, convert: Callable[[Typed], Typed] = lambda value: value
) -> Typed:
    """Return brackets with the expression in them converted."""
    value = typed(brackets.items, names)
    if value.tokens is brackets.items:  # it is no expression, or a macro hides a part
        return Typed([brackets], UNKNOWN)
    value = convert(value._replace(kind=UNKNOWN) if value.kind == LOOSE else value)
    return Typed([brackets._replace(items=value.tokens)], value.kind)


class _Parser:
    def __init__(self, tokens: Sequence[Token], names: Names) -> None:
        self._tokens, self._names, self.position = tokens, names, 0

    def _peek(self) -> str:
        return at(self._tokens, self.position).text

    def _take(self) -> Token:
        if self.position == len(self._tokens):
            raise _SyntaxError
        self.position += 1
        return self._tokens[self.position - 1]

    def expression(self, lowest: int) -> Typed:
        left = self._operand()
        while (level := _PRECEDENCE.get(self._peek(), -1)) >= lowest:
            sign = self._take()
            if sign.text == "?":
                left = self._choice(left, sign)
            elif sign.text in ASSIGNMENTS:
                left = self._assignment(left, sign, self.expression(level))
            else:
                left = _binary(left, sign, self.expression(level + 1))
        return left

    def _choice(self, condition: Typed, question: Token) -> Typed:
        yes, colon = self.expression(0), self._take()
        if colon.text != ":":
            raise _SyntaxError
        yes, no = kinds.balanced(yes, self.expression(1))
        tokens = [*kinds.as_condition(condition).tokens, question, *yes.tokens, colon, *no.tokens]
        loose = LOOSE in (condition.kind, yes.kind, no.kind)
        return Typed(tokens, LOOSE if loose else agreed((yes.kind, no.kind)))

    def _assignment(self, target: Typed, sign: Token, value: Typed) -> Typed:
        if sign.text == "=":
            value = kinds.as_kind(value, target.kind)
        elif target.kind == BOOL and self._is_pure(target.tokens):
            again = Typed(syntax.on_one_line(target.tokens), BOOL)
            value = Typed([kinds.bracketed(value.tokens)], value.kind)
            result = _binary(again, Token(sign.text[:-1], " "), value)
            sign, value = sign._replace(text="="), as_bool(result._replace(kind=NUMBER))
        else:
            value = as_number(value)
        return Typed([*target.tokens, sign, *value.tokens], target.kind)

    def _is_pure(self, tokens: Sequence[Token]) -> bool:
        """Tell whether an expression may be evaluated twice."""
        effects = {"++", "--", *ASSIGNMENTS, *self._names.functions}
        words = (token.text for token in syntax.flattened(tokens))
        return not any(word in effects or word.startswith("atomic") for word in words)

    def _operand(self) -> Typed:
        token = self._take()
        if token.text in ("!", "-", "+", "~", "++", "--", "&"):
            value = self._operand()
            if token.text == "!":
                value = kinds.as_condition(value)
            elif token.text in ("-", "+", "~"):
                value = as_number(value)
            return Typed([token, *value.tokens], value.kind)
        if token.text == "(" and len(token.items) == 1 and self._is_type(token.items[0].text):
            return self._cast(token)
        value = self._primary(token)
        while self._peek() in ("[", "(", ".", "++", "--"):
            value = self._suffixed(value, self._take())
        return value

    def _is_type(self, name: str) -> bool:
        return self._names.of_type(name) in (BOOL, NUMBER) and name not in self._names.variables

    def _cast(self, brackets: Token) -> Typed:
        """Write C's `(float)x` as `float(x)`."""
        type_, value = brackets.items[0], self._operand()
        if value.kind == LOOSE:
            raise _SyntaxError
        tokens = [type_._replace(space=brackets.space), kinds.bracketed(value.tokens)]
        return Typed(tokens, self._names.of_type(type_.text))

    def _primary(self, token: Token) -> Typed:
        names, text = self._names, token.text
        if text == "(":
            return inside(token, names)
        if text == "{":  # an initializer list
            return Typed([token], UNKNOWN)
        if re.match(r"\.?\d", text):
            return Typed([token], NUMBER)
        if not token.is_name:
            raise _SyntaxError
        if self._peek() == "(":
            return self._call(token, self._take())
        return Typed([token], names.macros.get(text) or names.variables.get(text, UNKNOWN))

    def _suffixed(self, value: Typed, token: Token) -> Typed:
        suffix, kind = [token], value.kind
        if token.text == "[":
            suffix = list(inside(token, self._names, as_number).tokens)
        elif token.text == "(":  # as in float[2](a, b)
            suffix = list(inside(token, self._names).tokens)
        elif token.text == ".":
            suffix.append(member := self._take())
            if self._peek() == "(":  # size, length, real or imag
                kind = NUMBER
            elif kind in self._names.members:
                kind = self._names.members[kind].get(member.text, UNKNOWN)
        return Typed([*value.tokens, *suffix], kind)

    def _call(self, function: Token, brackets: Token) -> Typed:
        parts = syntax.split(brackets.items, ",")
        arguments = [typed(part, self._names) for part, _ in parts]
        result, wanted = self._signature(function.text, [each.kind for each in arguments])
        items: list[Token] = []
        for k, (argument, (_, comma)) in enumerate(zip(arguments, parts, strict=True)):
            has_operators = any(token.text in _PRECEDENCE for token in argument.tokens)
            if not (has_operators and (function.text, k) in self._names.bare):
                argument = kinds.as_kind(argument, wanted[k])
            items += *argument.tokens, *comma
        return Typed([function, brackets._replace(items=items)], result)

    def _signature(self, name: str, given: Sequence[str]) -> Signature:
        names, count = self._names, len(given)
        as_given = [UNKNOWN] * count
        if name in names.functions:
            found = [each for each in names.functions[name] if len(each.parameters) == count]
            wanted = [agreed(each.parameters[k] for each in found) for k in range(count)]
            return Signature(agreed(each.result for each in found), wanted)
        if name in names.macros or names.of_type(name) != UNKNOWN:
            return Signature(names.of_type(name), as_given)
        if _OF_VECTORS.fullmatch(name):
            return Signature(BOOL, as_given)
        if name == "mix" and count == 3:  # which selects by a bool
            kind = NUMBER if NUMBER in given else agreed(given[:2])
            return Signature(UNKNOWN if kind == LOOSE else kind, [kind, kind, UNKNOWN])
        if name in FUNCTIONS or _NUMERIC.fullmatch(name):
            return Signature(BOOL if name in _PREDICATES else NUMBER, [NUMBER] * count)
        return Signature(UNKNOWN, as_given)


def _binary(left: Typed, sign: Token, right: Typed) -> Typed:
    kind = BOOL
    if sign.text == ",":
        kind = right.kind
    elif sign.text in _LOGICAL:
        left, right = kinds.as_condition(left), kinds.as_condition(right)
    elif sign.text in _EQUALITIES:
        left, right = kinds.balanced(left, right)
    else:
        left, right = as_number(left), as_number(right)
        if sign.text not in _ORDERINGS:
            kind = LOOSE if LOOSE in (left.kind, right.kind) else NUMBER
    return Typed([*left.tokens, sign, *right.tokens], kind)

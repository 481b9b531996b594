"""Generates the GLSL of a fused kernel's terms, as one expression or as one reduction."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from ..._kernels.elementwise.planner import HEAVY, LIGHT, MEDIUM, Expression
from ..._kernels.launch.interface import bits_type
from ..._kernels.reduction.shader import Reduction
from ..._storage.operand import Scalar
from .kernel import Term

# Up to these total weights, a fused expression is tiled as a light one, or as a medium one.
_STILL_LIGHT, _STILL_MEDIUM = 4, 32
_MAX_NAMED = 8  # operations in a kernel's name
# What a preamble defines: the steps of `Code`, and the parts of an unrolled reduction.
_GENERATED = re.compile(r"\b(?=step\d+\b|[A-Za-z]+_[0-9a-f]{8}\b)")


class Code:
    """GLSL statements over the inputs `x0`, `x1`, …, with a function for each expression."""

    def __init__(self) -> None:
        self.inputs: list[Any] = []
        self.lines: list[str] = []
        self.expressions: list[Expression] = []
        self.names: dict[Term, str] = {}
        self._functions: dict[tuple[str, str, str], str] = {}

    def name(self, term: Term) -> str:
        """Return the variable that holds a term, after computing it if need be."""
        if term not in self.names:
            self.names[term] = self._compute(term) if term.expression else self.load(term)
        return self.names[term]

    def load(self, term: Term) -> str:
        self.inputs.append(term.source)
        return f"x{len(self.inputs) - 1}"

    def _compute(self, term: Term) -> str:
        assert term.expression
        arguments = ", ".join([self.name(each) for each in term.arguments])
        key = bits_type(term.dtype), parameters(term.arguments), term.expression.body
        function = self._functions.setdefault(key, f"step{len(self._functions)}")
        self.expressions.append(term.expression)
        name = f"v{len(self.expressions)}"
        self.assign(term, name, f"{function}({arguments})")
        return name

    def assign(self, term: Term, name: str, value: str) -> None:
        self.lines.append(f"{bits_type(term.dtype)} {name} = {value};")

    @property
    def preamble(self) -> str:
        functions = [
            f"{result} {function}({declared}) {{\n{body}\n}}"
            for (result, declared, body), function in self._functions.items()
        ]
        preambles = dict.fromkeys(each.preamble for each in self.expressions if each.preamble)
        return "\n".join([*preambles, *functions])

    def summary(self, *more: Expression | Reduction) -> dict[str, Any]:
        """Return the fields that an expression or a reduction gets from all of its parts."""
        parts = [*self.expressions, *more]
        weights = [part.weight for part in parts]
        overall = LIGHT if sum(weights) <= _STILL_LIGHT else MEDIUM
        names = list(dict.fromkeys(part.name for part in parts))
        if len(names) > _MAX_NAMED:
            names[_MAX_NAMED - 1 : -1] = ["…"]
        return {
            "includes": tuple(dict.fromkeys(file for part in parts for file in part.includes)),
            "weight": HEAVY if sum(weights) > _STILL_MEDIUM else max(overall, *weights),
            "name": "+".join(names),
            "preamble": self.preamble,
            "iterations": sum(part.iterations for part in parts),
        }


def parameters(terms: Sequence[Term]) -> str:
    return ", ".join(f"{bits_type(term.dtype)} x{k}" for k, term in enumerate(terms))


def as_expression(outputs: Sequence[Term]) -> tuple[Expression, list[Any]]:
    """Return the expression that gives these terms, and its inputs."""
    code = Code()
    first, *others = [code.name(term) for term in outputs]
    stores = [f"y{k} = {name};" for k, name in enumerate(others, 1)]
    body = "\n".join(["", *code.lines, *stores, f"return {first};", ""])
    return Expression(body, outputs=len(outputs), **code.summary()), code.inputs


def with_prefix(expression: Expression, prefix: str) -> Expression:
    """Rename what an expression defines, so that it can share a shader with other fused code."""
    body, preamble = (_GENERATED.sub(prefix, x) for x in (expression.body, expression.preamble))
    return expression._replace(body=body, preamble=preamble)


def as_reduction(reduction: Reduction, arguments: Sequence[Term]) -> tuple[Reduction, list[Any]]:
    """Return the reduction that takes these terms in place of its inputs, and its own inputs."""
    code = Code()
    given = {k: (code.name(term), term) for k, term in enumerate(arguments)}
    scalars = {k: pair for k, pair in given.items() if type(pair[1].source) is Scalar}
    fused = reduction._replace(
        map="\n".join(["", *code.lines, _given(given, reduction.map)]),
        finish=_given(scalars, reduction.finish),
        **code.summary(reduction),
    )
    return fused, code.inputs


def _given(inputs: dict[int, tuple[str, Term]], body: str) -> str:
    """Wrap `body` in a scope that binds its `x0`, `x1`, … to the given variables."""
    outer = [f"{bits_type(term.dtype)} given{k} = {name};" for k, (name, term) in inputs.items()]
    inner = [f"{bits_type(term.dtype)} x{k} = given{k};" for k, (_, term) in inputs.items()]
    return f"{' '.join(outer)}\n{{ {' '.join(inner)}\n{body} }}"

"""Generates the shader of a `RowKernel`."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache

from ..._kernels.elementwise.planner import MEDIUM, Expression, operand_names
from ..._kernels.launch.interface import bits_type
from ..._kernels.launch.plan import planned
from ..._kernels.reduction.rows import RowShader, plan_rows
from ..._kernels.reduction.shader import OWN_NAMES, Reduction, total_lines
from ..._storage.operand import Operand, Scalar
from ..._vulkan.runtime import Runtime
from .expressions import Code, parameters
from .graph import Node
from .kernel import Term
from .rows import RowKernel, RowTotal

_OWN_NAMES = *OWN_NAMES, "finish", "element", "shared_totals", "row_total"


def row_launch(rows: RowKernel) -> Node:
    runtime = next(iter(rows.outputs)).storage._runtime
    code = _RowCode(runtime)
    text = code.text(rows.outputs)
    summary = code.summary(*code.reductions)
    del summary["preamble"], summary["iterations"]
    shader = RowShader(text, len(rows.outputs), **summary, recomputes=code.recomputes)
    operands = (*rows.outputs, *code.inputs)
    plan = planned(runtime, plan_rows, shader, *[each.form for each in operands])
    return Node(None, plan, operands, tuple(range(len(rows.outputs))))


def _loading(names: Iterable[str]) -> str:
    """Return the statement that loads these inputs' `k`-th vectors in a step."""
    return f"if (!RESIDENT) {{ {' '.join(f'get_{name}(vector, k);' for name in names)} }}"


class _RowCode(Code):
    """What is the same all along a row is a global, which `main` assigns between the passes.

    What moves is computed in each pass that needs it, for element `i` of vector `k`.
    """

    def __init__(self, runtime: Runtime) -> None:
        super().__init__()
        self.reductions: list[Reduction] = []
        self._shuffles = runtime.features.subgroup_shuffle
        self._globals: list[str] = []
        self._passes: list[str] = []
        self._main: list[str] = []
        self._numbers: dict[Term, int] = {}
        self._loaded: list[str] = []  # by the present pass
        self._costly: list[Expression] = []  # what the passes compute for each element
        self.moves = cache(self._moves)

    @property
    def recomputes(self) -> bool:
        return len(set(self._costly)) < len(self._costly)

    def text(self, outputs: dict[Operand, Term]) -> str:
        names, lines, loads = self._pass(outputs.values())
        along, once = dict[str, str](), dict[str, str]()
        for target, out, name in zip(operand_names(len(outputs), 0), outputs, names, strict=True):
            (along if out.geometry.strides[-1] else once)[target] = name
        stores = [
            "EACH_STEP(vector) {",
            "[[unroll]] for (int k = 0; k < DEPTH; k++) {",
            _loading(loads),
            f"[[unroll]] for (int i = 0; i < WIDTH; i++) {{\n{lines}",
            *(f"results_{target}[k][i] = {name};" for target, name in along.items()),
            "} }",
            *(f"put_{target}(vector);" for target in along),
            "}",
        ]
        main = [
            "void main() {\nfind_row();",
            "if (RESIDENT) [[unroll]] for (int k = 0; k < DEPTH; k++) {",
            *(f"get_x{k}(0u, k);" for term, k in self._numbers.items() if self.moves(term)),
            "}",
            *self._main,
            "if (!has_work) return;",
            *(f"if (thread_id == 0u) store_{t}(origin_{t}(), {n});" for t, n in once.items()),
            *stores * bool(along),
            "}\n",
        ]
        head = "#define SHARES_OUTPUTS (ROW_THREADS > 1u)", self.preamble
        return "\n".join([*head, *self._globals, *self._passes, *main])

    def _moves(self, term: Term) -> bool:
        if term.arguments:
            return not isinstance(term, RowTotal) and any(map(self.moves, term.arguments))
        return type(term.source) is not Scalar and term.source.geometry.strides[-1] != 0

    def assign(self, term: Term, name: str, value: str) -> None:
        if self.moves(term):
            super().assign(term, name, value)
            if term.expression and term.expression.weight >= MEDIUM:
                self._costly.append(term.expression)
        else:
            self._globals.append(f"{bits_type(term.dtype)} {name};")
            self._main.append(f"{name} = {value};")

    def load(self, term: Term) -> str:
        if isinstance(term, RowTotal):
            return self._reduce(term)
        if term not in self._numbers:
            self._numbers[term] = len(self.inputs)
            self.inputs.append(term.source)
        name = f"x{self._numbers[term]}"
        if self.moves(term):
            self._loaded.append(name)
            return f"vectors_{name}[k][i]"
        self.assign(term, f"still_{name}", f"load_{name}(origin_{name}())")
        return f"still_{name}"

    def _pass(self, terms: Iterable[Term]) -> tuple[list[str], str, list[str]]:
        """Return the terms' names, the lines that compute them, and the inputs to load for it."""
        outer = self.lines, self._loaded, {t: n for t, n in self.names.items() if self.moves(t)}
        self.lines, self._loaded = [], []
        self._forget_moving()
        found = [self.name(term) for term in terms], "\n".join(self.lines), self._loaded
        self._forget_moving()
        self.lines, self._loaded, moving = outer
        self.names |= moving
        return found

    def _forget_moving(self) -> None:
        for term in [term for term in self.names if self.moves(term)]:
            del self.names[term]

    def _reduce(self, total: RowTotal) -> str:
        names, lines, loads = self._pass(total.arguments)
        reduction, number = total.reduction, len(self.reductions)
        self.reductions.append(reduction)
        scalars = [
            f"{bits_type(term.dtype)} x{k} = {names[k]};"
            for k, term in enumerate(total.arguments)
            if not self.moves(term)
        ]
        self._passes += [
            *(f"#define {name} {name}{number}" for name in _OWN_NAMES),
            *total_lines(reduction, parameters(total.arguments), shuffles=self._shuffles),
            f"{bits_type(total.dtype)} finish(Total total) {{",
            *scalars,
            f"{reduction.finish} }}",
            f"Term element(int k, int i) {{\n{lines}\nreturn map({', '.join(names)}); }}",
            f"#define GET_INPUTS {_loading(loads)}",
            '#include "reduction/all_reduce.glsl"',
            '#include "reduction/rows/total.glsl"',
            *(f"#undef {name}" for name in (*_OWN_NAMES, "Term", "IDENTITY", "GET_INPUTS")),
        ]
        self.assign(total, f"total{number}", f"finish{number}(row_total{number}())")
        return f"total{number}"

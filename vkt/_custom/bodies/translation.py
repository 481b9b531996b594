"""From a user's snippets to GLSL that can stand inside a generated shader.

Every name that the user declares gets a prefix, so that none meets the generator's or a keyword.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from math import e, pi
from struct import pack, unpack

from ..._dtypes import DOUBLES, KNOWN, DType, float32, int64, kind_of
from ..._errors import UnsupportedError
from ..._kernels.elementwise.planner import HEAVY, LIGHT, MEDIUM
from ..._kernels.elementwise.values import family
from ..._vulkan.runtime import Runtime
from . import operators, syntax
from .library import FUNCTIONS, Library, glsl_type
from .operators import ASSIGNMENTS, Element, Piece, joined
from .parameters import Parameters
from .statements import Conversions
from .syntax import Snippet, Token, at

PREFIX = "my_"
GENERATED = '\n#line 1 "generated"\n'

_DTYPES = {name: dtype for name, dtype in KNOWN.items() if isinstance(name, str) and name != "bool"}
_DTYPES["bfloat16"] = float32
_CONSTANTS = {"INFINITY": "(1.0 / 0.0)", "NAN": "uintBitsToFloat(0x7fc00000u)"}
_NUMBERS = {"M_PI": repr(pi), "M_E": repr(e)}
_KEYWORDS = ("if", "else", "for", "while", "do", "switch", "case", "return")
_REAL_VALUED = ("abs", "real", "imag", "length", "dot", "distance", "isnan", "isinf", "isfinite")
_ATOMICS = ("atomicAdd", "atomicMin", "atomicMax")
_SWIZZLE = re.compile("[xyzw]{1,4}|[rgba]{1,4}|[stpq]{1,4}|length")
_FLOAT = re.compile(r"(?=.*[.eE])[\d.]+(?:[eE][-+]?\d+)?")
# Past these many tokens, a tile should not repeat a body as often, or at all.
_SHORT, _LONG = 40, 200
# The iterations that a user's own loop is planned for. A reduction then takes eight elements.
_ALLOWANCE = 7500


class Translator:
    """Translates one kernel's snippets, for one choice of dtypes.

    `tables` gives the raw parameters' names in the shader, and `sizes` the GLSL for
    `_ind.size()` and the like. `variables` has the types of the kernel's further names.
    """

    def __init__(
        self,
        runtime: Runtime,
        parameters: Parameters,
        snippets: Sequence[Snippet],
        dtypes: dict[str, DType],
        tables: dict[str, str],
        sizes: dict[str, str],
        variables: dict[str, str],
    ) -> None:
        self._parameters = {each.name: each for each in parameters.all}
        self._dtypes, self._tables, self._sizes = dtypes, tables, sizes
        self._words = [word for snippet in snippets for word in snippet.words]
        self.types = {name: d for name, d in _DTYPES.items() if name in self._words}
        self.types |= {name: d for name, d in dtypes.items() if name not in self._parameters}
        tokens = [token for snippet in snippets for token in snippet.tokens]
        self.structs = syntax.structs(tokens)
        self._own_types = {*self.structs, *syntax.macros(tokens)}
        self.type_names = {*self._own_types, *self.types}
        found = list(syntax.declarations(tokens, self.type_names))
        self._functions = {each.name for each in found if each.then == "("} | self._own_types
        self._variables = {each.name for each in found if each.then != "("}
        self._variables |= {*self._parameters, *variables}
        members = (syntax.declarations(each, self.type_names) for each in self.structs.values())
        self._members = {each.name for struct in members for each in struct}
        self._further = variables
        self._given = variables | {name: glsl_type(dtypes[name]) for name in self._parameters}
        given = [*variables.items(), *self._given.items()]
        self._conversions = Conversions(
            {name: glsl_type(dtype) for name, dtype in self.types.items()},
            [*found, *(syntax.Declaration(type_, name, "") for name, type_ in given)],
        )

        used = dtypes | self.types
        self.complex_names = {name for name, dtype in used.items() if dtype.kind == "c"}
        self.complex_names |= {each.name for each in found if each.type in self.complex_names}
        floats = [dtype for dtype in dtypes.values() if kind_of(dtype) in "fc"]
        self._double_literals = bool(floats) and all(dtype in DOUBLES for dtype in floats)
        wide = [name for name, dtype in used.items() if family(dtype) in "IU"]
        wide += [word for word in self._words if re.fullmatch(r"u?int64_t|[iu]64vec\d", word)]
        if wide and not runtime.features.int64:
            raise UnsupportedError(
                f"{wide[0]!r} in {parameters.kernel} is a 64-bit integer, which this device's "
                "shaders lack; use int32 or uint32, converting with .astype"
            )
        self.library = Library(int64=bool(wide), complex_=bool(self.complex_names))
        self._cost = len(self._words)
        self.iterations = _ALLOWANCE * ("for" in self._words or "while" in self._words)

    @property
    def weight(self) -> int:
        """How much the snippets that were translated do for an element."""
        if self._cost > _LONG or self.iterations:
            return HEAVY
        return MEDIUM if self._cost > _SHORT or self._tables or self.complex_names else LIGHT

    def translate(
        self, snippet: Snippet, *, expression: bool = False, hiding: Sequence[str] = ()
    ) -> str:
        """Return lines that the compiler's messages name as the snippet's own.

        The preamble comes first. What statements declare holds in the snippets that follow.
        """
        self._snippet, tokens = snippet, snippet.tokens
        # A name that the snippet declares anew may not be the parameter's.
        self._hidden = {each.name for each in syntax.declarations(tokens, self.type_names)}
        self._hidden.update(hiding)
        if expression and at(tokens, len(tokens) - 1).text == ";":
            tokens = tokens[:-1]
        if expression:
            with self._conversions.scope({name: self._further[name] for name in hiding}):
                tokens = self._conversions.statements(tokens)
        else:
            tokens = self._conversions.statements(tokens)
            self._conversions.enter(self._given if snippet.name == "preamble" else {})
        return f'\n#line 1 "{snippet.name}"\n{joined(self._pieces(tokens))}\n'

    def member(self, name: str) -> str:
        """Return the name of a struct's member. One that could be a swizzle stays as it is."""
        return PREFIX + name if name in self._members and not _SWIZZLE.fullmatch(name) else name

    def _pieces(self, tokens: Sequence[Token], *, in_struct: bool = False) -> list[Piece]:
        pieces: list[Piece] = []
        k = 0
        while k < len(tokens):
            start = tokens[k]
            if in_struct and start.is_name and not at(tokens, k + 1).is_name:
                piece, k = Piece(self.member(start.text)), k + 1
            else:
                piece, k = self._head(tokens, k)
            while piece.is_operand and at(tokens, k).text in ("[", "."):
                piece, k = self._suffixed(piece, tokens, k)
            piece = piece._replace(space=start.space)
            before, then = pieces[-1].text if pieces else "", at(tokens, k).text
            steps = [sign for sign in (before, then) if sign in ("++", "--")]
            if piece.element and (steps or then in ASSIGNMENTS):
                self._check_written(start)
            if piece.element and steps:
                first = before in steps
                text = operators.stepped(piece.element, steps[0], self.library, before=first)
                space = (pieces.pop() if first else tokens[k]).space
                piece, k = Piece(text, space + piece.space, True), k + (not first)
            elif piece.is_operand and then in steps:
                piece, k = Piece(piece.text + tokens[k].space + then, piece.space, True), k + 1
            pieces.append(piece)
        if self.complex_names:
            pieces = operators.with_complex_arithmetic(pieces, self.library)
        return operators.with_assignments(pieces, self.library)

    def _inside(self, token: Token, *, in_struct: bool = False) -> Piece:
        pieces = self._pieces(token.items, in_struct=in_struct)
        is_complex = any(piece.is_complex for piece in pieces)
        return Piece(token.text + joined(pieces) + token.end, "", token.text == "(", is_complex)

    def _head(self, tokens: Sequence[Token], k: int) -> tuple[Piece, int]:
        """Return the token at `k`, or the start of an operand there, and where the rest starts."""
        token, then = tokens[k], at(tokens, k + 1)
        name = token.text
        if name == "#":
            piece = self._directive(token)
        elif token.end:
            piece = self._inside(token, in_struct=at(tokens, k - 2).text == "struct")
            if at(tokens, k - 1).text in ("if", "for", "while", "switch"):
                piece = Piece(piece.text)
        elif name in self._sizes or (name in self._tables and name not in self._hidden):
            return self._indexed(tokens, k)
        elif not token.is_name or name in _KEYWORDS:
            piece = Piece(self._literal(name), "", bool(re.match(r"\.?\d", name)))
        elif then.text == "(":
            return self._call(token, then), k + 2
        else:
            piece = self._name(name, is_type=then.is_name)
        return piece, k + 1

    def _directive(self, token: Token) -> Piece:
        kind, hidden = at(token.items, 0).text, self._hidden
        if kind not in ("define", "undef", "if", "ifdef", "ifndef", "elif"):
            return Piece(_verbatim(token._replace(space="")))
        head = 2 if kind == "define" else 1
        self._hidden = set()  # a macro is for the bodies, where names are the parameters'
        if kind == "define" and at(token.items, 2)[:2] == ("(", ""):
            head, own = 3, {each.text for each in token.items[2].items if each.is_name}
            self._variables |= own
            self._hidden = own
        parts = *([each] for each in token.items[1:head]), token.items[head:]
        text = "".join(joined(self._pieces(part)) for part in parts)
        self._hidden = hidden
        return Piece(f"#{kind}{text}{token.end}")

    def _literal(self, text: str) -> str:
        """GLSL reads 0.1 as a float, which would spoil a kernel of doubles."""
        if not self._double_literals or not _FLOAT.fullmatch(text) or text == ".":
            return text
        value = float(text)
        return text if value < 1e38 and unpack("f", pack("f", value))[0] == value else text + "lf"

    def _name(self, name: str, *, is_type: bool) -> Piece:
        if name in self.types and name not in self._parameters:
            return Piece(glsl_type(self.types[name]))
        known = name in self._variables or name in self._functions
        if name in self._own_types or (known and not is_type):
            parameter = self._parameters.get(name)
            written = parameter and parameter.written and name not in self._hidden
            output = self._dtypes[name] if written and self._snippet.name != "preamble" else None
            return Piece(PREFIX + name, "", True, name in self.complex_names, output)
        return Piece(self._literal(_NUMBERS.get(name) or _CONSTANTS.get(name, name)), "", True)

    def _call(self, function: Token, brackets: Token) -> Piece:
        name, library = function.text, self.library
        commas = [k for k, token in enumerate(brackets.items) if token.text == ","]
        if name in _ATOMICS and commas and name not in self._functions:
            return self._atomic(function, brackets, commas[0])
        arguments = self._inside(brackets)
        is_complex = arguments.is_complex and name not in _REAL_VALUED
        op = FUNCTIONS.get("atan2" if name == "atan" and commas else name)
        if name in self._functions:
            name, is_complex = PREFIX + name, is_complex or name in self.complex_names
        elif name in self.types:
            dtype = self.types[name]
            is_complex = dtype.kind == "c"
            name = library.conversion(dtype) if is_complex and not commas else glsl_type(dtype)
        elif op and (self.complex_names or name not in ("abs", "sign")):
            name = library.function(op)
            self._add_iterations(max(map(op.iterations, (float32, int64))))
            self._cost += _SHORT * (op.weight(float32 if "f" in op.code else KNOWN["bool"]) - 1)
            self._cost += _LONG * (bool(self.complex_names) or self._double_literals)
        elif name in ("real", "imag"):
            name = library.part(name)
        elif name.startswith("fast_"):
            name = name.removeprefix("fast_")
        elif name in ("printf", "debugPrintfEXT"):
            message = f"{name} works in a vkt.Kernel, but not here; write the value to an output"
            raise self._snippet.error(function.line, message)
        return Piece(name + brackets.space + arguments.text, "", True, is_complex)

    def _indexed(self, tokens: Sequence[Token], k: int) -> tuple[Piece, int]:
        """Return `y[index]` or `y.size()`."""
        token, then = tokens[k], at(tokens, k + 1)
        name, table = token.text, self._tables.get(token.text)
        if [each.text for each in tokens[k + 1 : k + 4]] == [".", "size", "("]:
            return Piece(self._sizes.get(name) or f"int(size_{table}())", "", True), k + 4
        if table is None or then.text != "[":
            ways = f"{name}.size()" + f" or {name}[index]" * bool(table)
            raise self._snippet.error(token.line, f"{name!r} can be used only as {ways}")
        dtype = self._dtypes[name]
        index = f"{self.library.index()}({then.space}{self._inside(then).text[1:-1]})"
        text = f"{self.library.getter(table, dtype)}({index})"
        return Piece(text, "", True, dtype.kind == "c", None, Element(table, dtype, index)), k + 2

    def _suffixed(self, piece: Piece, tokens: Sequence[Token], k: int) -> tuple[Piece, int]:
        """Add an index or a member to an operand."""
        token, name = tokens[k], at(tokens, k + 1).text
        if token.text == "[":
            suffix, is_complex, k = self._inside(token).text, piece.is_complex, k + 1
        elif name in ("real", "imag") and at(tokens, k + 2).text == "(":
            suffix, is_complex, k = ".x" if name == "real" else ".y", False, k + 3
        else:
            is_complex = name in self._members and name in self.complex_names
            suffix, k = f".{at(tokens, k + 1).space}{self.member(name)}", k + 2
        suffix, element = token.space + suffix, piece.element
        element = element and element._replace(suffix=element.suffix + suffix)
        return Piece(piece.text + suffix, "", True, is_complex, None, element), k

    def _atomic(self, function: Token, brackets: Token, comma: int) -> Piece:
        target = [token for token in brackets.items[:comma] if token.text != "&"]
        pieces = self._pieces(target)
        element = pieces[0].element if len(pieces) == 1 else None
        if element is None or element.dtype.itemsize != 4:
            message = f"{function.text} needs an element of a raw int32, uint32 or float32 output"
            raise self._snippet.error(function.line, message)
        self._check_written(target[0])
        table, dtype, index, _ = element
        value = (
            f"{self.library.conversion(dtype)}({joined(self._pieces(brackets.items[comma + 1 :]))})"
        )
        self._cost += _LONG
        self._add_iterations(_ALLOWANCE)  # it swaps until no other invocation comes between
        name = self.library.atomic(function.text, table, dtype)
        return Piece(f"{name}({pieces[0].space}{index}, {value}{brackets.end}", "", True)

    def _add_iterations(self, count: int) -> None:
        self.iterations = min(self.iterations + count, _ALLOWANCE)

    def _check_written(self, token: Token) -> None:
        if not self._parameters[token.text].written:
            message = f"{token.text!r} is an input; list it in out_params to change it"
            raise self._snippet.error(token.line, message)


def _verbatim(token: Token) -> str:
    return token.space + token.text + "".join(map(_verbatim, token.items)) + token.end

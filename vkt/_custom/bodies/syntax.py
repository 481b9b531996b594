"""Just enough of GLSL's syntax to rewrite a body: tokens, brackets and declarations."""

from __future__ import annotations

import re
from collections.abc import Container, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from ..._errors import CompileError

_TOKEN = re.compile(
    r"""((?:[^\S\n]|\\\n|//[^\n]*|/\*.*?\*/)*)
    ( 0[xX]\w+ | (?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?\w* | \w+ | "(?:\\.|[^"\\\n])*"
    | \+\+ | -- | && | \|\| | \^\^ | \#\# | (?:<<|>>)=? | [-+*/%&|^<>=!]= | /\* | . | \Z )""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_CLOSERS = {"(": ")", "[": "]", "{": "}", "#": "\n"}
_TYPE = re.compile(
    r"void|bool|u?int|float|double|u?int64_t|(?:[biud]|[iu]64)?vec[234]|d?mat[234](?:x[234])?"
)


class Token(NamedTuple):
    """A word, or a bracket with what is inside it. A directive is a bracket from # to its end."""

    text: str
    space: str = ""  # before it, with the comments
    line: int = 0
    items: Sequence[Token] = ()
    end: str = ""  # the closing bracket, with the space before that

    @property
    def is_name(self) -> bool:
        return self.text.isidentifier()


NOTHING = Token("")


class Snippet:
    """One string of a user's GLSL, named as the argument that it came in."""

    def __init__(self, kernel: str, name: str, text: str) -> None:
        if not isinstance(text, str):
            raise TypeError(f"the {name} of {kernel} must be a string of GLSL, not {text!r}")
        self.kernel, self.name = kernel, name
        self.text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
        self.tokens = self._parse()
        self.words = [token.text for token in flattened(self.tokens)]

    def error(self, line: int, message: str) -> CompileError:
        return CompileError(f"{self.kernel} does not compile:\n{self.quote(line, message)}")

    def quote(self, line: int, message: str) -> str:
        lines = self.text.rstrip().split("\n")
        line = max(min(line, len(lines)), 1)  # what is missing at the end is noticed after it
        return f"{self.name}:{line}: error: {message}\n{line:5} | {lines[line - 1].strip()}"

    def _parse(self) -> list[Token]:
        stack: list[tuple[Token, list[Token]]] = [(NOTHING, [])]
        space, line = "", 1
        for skipped, text in _TOKEN.findall(self.text + "\n"):
            space += skipped if skipped.isascii() else skipped.encode("ascii", "replace").decode()
            line += skipped.count("\n")
            opener, items = stack[-1]
            token = Token(text, space, line)
            line += text == "\n"
            if text == _CLOSERS.get(opener.text):
                stack.pop()
                stack[-1][1].append(opener._replace(items=items, end=space + text))
            elif text in ("\n", ""):
                space += text
                continue
            elif text in (")", "]", "}", "/*"):
                raise self.error(line, f"this {text!r} has no partner")
            elif text in _CLOSERS:
                stack.append((token, []))
            else:
                items.append(token)
            space = ""
        opener, items = stack[-1]
        if opener is not NOTHING:
            raise self.error(opener.line, f"this {opener.text!r} is never closed")
        return items


def at(tokens: Sequence[Token], place: int) -> Token:
    return tokens[place] if 0 <= place < len(tokens) else NOTHING


def flattened(tokens: Sequence[Token]) -> Iterator[Token]:
    for token in tokens:
        yield token
        yield from flattened(token.items)


def split(tokens: Sequence[Token], separator: str) -> list[tuple[Sequence[Token], Sequence[Token]]]:
    """Return each part, and the separator after it, if any."""
    ends = [k for k, token in enumerate(tokens) if token.text == separator]
    bounds = zip([-1, *ends], [*ends, len(tokens)], strict=True)
    return [(tokens[k + 1 : end], tokens[end : end + 1]) for k, end in bounds if tokens]


def on_one_line(tokens: Sequence[Token]) -> list[Token]:
    """Return a copy that moves no line of the text that it is put into."""
    return [t._replace(space=" ", items=on_one_line(t.items), end=t.end[-1:]) for t in tokens]


def is_glsl_type(name: str) -> bool:
    return bool(_TYPE.fullmatch(name))


def macros(tokens: Sequence[Token]) -> dict[str, Token]:
    """Return the `#define` directives by name."""
    directives = (token for token in flattened(tokens) if token.text == "#")
    return {at(d.items, 1).text: d for d in directives if at(d.items, 0).text == "define"}


def structs(tokens: Sequence[Token]) -> dict[str, Sequence[Token]]:
    """Return what is between the braces of each struct."""
    words = list(flattened(tokens))
    starts = (k for k, token in enumerate(words) if token.text == "struct")
    return {words[k + 1].text: words[k + 2].items for k in starts if at(words, k + 2).text == "{"}


class Declaration(NamedTuple):
    type: str
    name: str
    then: str  # the next token: "(" for a function, "[" for an array


def declarations(tokens: Sequence[Token], types: Container[str]) -> Iterator[Declaration]:
    """Yield all that is declared, at any depth, with GLSL's own types or with `types`."""
    current = ""
    for k, token in enumerate(tokens):
        # A macro's name is among the types, but does not declare the word after it.
        is_macro = token.text == "#" and at(token.items, 0).text == "define"
        yield from declarations(token.items[2 * is_macro :], types)
        before, then = at(tokens, k - 1).text, at(tokens, k + 1).text
        if before == "[":  # as in float[3] weights
            before = at(tokens, k - 2).text
        if token.text in (";", "{"):
            current = ""
        elif token.is_name and not at(tokens, k + 1).is_name and not _TYPE.fullmatch(token.text):
            if _TYPE.fullmatch(before) or before in types:
                current = before
            elif before != ",":
                continue
            if current and token.text not in types:
                yield Declaration(current, token.text, then)


def macro_words(tokens: Sequence[Token]) -> set[str]:
    """Return the words that macros may bring into any snippet."""
    return {token.text for token in flattened(list(macros(tokens).values()))}


def overwrites(tokens: Sequence[Token], name: str) -> bool:
    """Tell whether statements are sure to assign to a variable before they can read it."""
    for k, token in enumerate(tokens):
        if token.text == name and at(tokens, k + 1).text == "=":
            value = takewhile(lambda each: each.text != ";", tokens[k + 2 :])
            reads = any(each.text == name for each in flattened(list(value)))
            return at(tokens, k - 1).text in ("", ";", "{") and not reads
        if any(each.text in (name, "return", "continue", "#") for each in flattened([token])):
            break
    return False

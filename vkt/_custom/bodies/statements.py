"""Follows a body's declarations and scopes, so that its bools and numbers mix as they do in C."""

from __future__ import annotations

from collections import ChainMap, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from . import syntax
from .expressions import ARITHMETIC, Names, Signature, inside, typed
from .kinds import BOOL, LOOSE, NUMBER, UNKNOWN, agreed, as_condition, as_kind, as_number
from .syntax import Token, at

_CONSTANTS = {"true": BOOL, "false": BOOL}
_CONSTANTS |= dict.fromkeys(("INFINITY", "NAN", "M_PI", "M_E"), NUMBER)


class Conversions:
    """Writes C's implicit conversions into one kernel's snippets, which must come in order.

    `types` gives the GLSL type for each placeholder and dtype, and `declared` has all the
    kernel's variables.
    """

    def __init__(self, types: Mapping[str, str], declared: Sequence[syntax.Declaration]) -> None:
        self._names = names = Names({}, ChainMap(dict(_CONSTANTS)))
        names.types = {name: names.of_type(type_) for name, type_ in types.items()}
        self._declared = declared
        self._returns = UNKNOWN

    def enter(self, variables: Mapping[str, str]) -> None:
        """Start a scope with these variables, whose types are given by name."""
        kinds = {name: self._names.of_type(type_) for name, type_ in variables.items()}
        self._names.variables = self._names.variables.new_child(kinds).new_child()

    @contextmanager
    def scope(self, variables: Mapping[str, str]) -> Iterator[None]:
        outer = self._names.variables
        self.enter(variables)
        yield
        self._names.variables = outer

    def statements(self, tokens: Sequence[Token]) -> list[Token]:
        done: list[Token] = []
        k = 0
        while k < len(tokens):
            k = self._statement(tokens, k, done)
        return done

    def _statement(self, tokens: Sequence[Token], k: int, done: list[Token]) -> int:
        """Add the statement that starts at `k` to `done`, and return where the next starts."""
        names = self._names
        while at(tokens, k).text == "if" and at(tokens, k + 1).text == "(":
            done += tokens[k], *inside(tokens[k + 1], names, as_condition).tokens
            k = self._statement(tokens, k + 2, done)
            if at(tokens, k).text != "else":
                return k
            done.append(tokens[k])
            k += 1
        if k == len(tokens):
            return k
        token, then = tokens[k], at(tokens, k + 1)
        if token.text in ("while", "switch") and then.text == "(":
            convert = as_condition if token.text == "while" else as_number
            done += token, *inside(then, names, convert).tokens
            return self._statement(tokens, k + 2, done)
        if token.text == "for" and then.text == "(":
            with self.scope({}):
                done += token, self._loop_head(then)
                return self._statement(tokens, k + 2, done)
        if token.text == "do":
            done.append(token)
            return self._statement(tokens, self._statement(tokens, k + 1, done), done)
        if token.text in ("{", "#", "else") or (token.text == "[" and then.text != ";"):
            done.append(self._block(token) if token.text == "{" else self._directive(token))
            return k + 1
        end = _end_of_statement(tokens, k)
        done += self._simple(tokens[k:end])
        return end

    def _block(self, braces: Token) -> Token:
        with self.scope({}):
            return braces._replace(items=self.statements(braces.items))

    def _loop_head(self, brackets: Token) -> Token:
        items: list[Token] = []
        for k, (part, semicolon) in enumerate(syntax.split(brackets.items, ";")):
            is_test = k == 1
            items += (
                as_condition(typed(part, self._names)).tokens if is_test else self._simple(part)
            )
            items += semicolon
        return brackets._replace(items=items)

    def _simple(self, tokens: Sequence[Token]) -> list[Token]:
        """Convert a statement that has no other in it, or a function or a struct."""
        first, last = at(tokens, 0), at(tokens, len(tokens) - 1)
        if last.text == ";":
            return [*self._simple(tokens[:-1]), last]
        if first.text in ("case", "default"):
            return list(tokens)
        if first.text == "return":
            return [first, *as_kind(typed(tokens[1:], self._names), self._returns).tokens]
        if first.text == "struct" and at(tokens, 2).text == "{":
            self._struct(tokens[1].text, tokens[2])
            return [*tokens[:3], *self._declarators(tokens[3:], tokens[1].text)]
        type_, start = _declared_type(tokens)
        if type_ and at(tokens, start + 1).text == "(":
            return self._function(tokens, type_, start)
        if type_:
            return [*tokens[:start], *self._declarators(tokens[start:], type_)]
        if last.text == "{":  # after a macro
            return [*tokens[:-1], self._block(last)]
        return list(typed(tokens, self._names).tokens)

    def _declarators(self, tokens: Sequence[Token], type_: str) -> list[Token]:
        kind, scope = self._names.of_type(type_), self._names.variables.maps[0]
        done: list[Token] = []
        for part, comma in syntax.split(tokens, ","):
            start = next((k + 1 for k, token in enumerate(part) if token.text == "="), len(part))
            done += *part[:start], *as_kind(typed(part[start:], self._names), kind).tokens, *comma
            name = at(part, 0).text
            scope[name] = agreed((kind, scope.get(name, kind)))  # twice, under #if and #else
        return done

    def _struct(self, name: str, braces: Token) -> None:
        names = self._names
        with self.scope({}):
            self.statements(braces.items)
            members = dict(names.variables.maps[0])
        names.types[name] = UNKNOWN if name in names.members else name
        names.members[name] = members
        names.functions.setdefault(name, []).append(
            Signature(names.types[name], [*members.values()])
        )

    def _function(self, tokens: Sequence[Token], type_: str, start: int) -> list[Token]:
        names, kinds, parameters = self._names, [], {}
        for part, _ in syntax.split(tokens[start + 1].items, ","):
            declared, k = _declared_type(part)
            if at(part, 0).text != "void":
                kinds.append(names.of_type(declared or at(part, 0).text))
            if declared:
                parameters[part[k].text] = declared
        signature = Signature(names.of_type(type_), kinds)
        names.functions.setdefault(tokens[start].text, []).append(signature)
        if tokens[-1].text != "{":
            return list(tokens)
        self._returns = signature.result
        with self.scope(parameters):
            body = self._block(tokens[-1])
        self._returns = UNKNOWN
        return [*tokens[:-1], body]

    def _directive(self, token: Token) -> Token:
        """Convert a macro's text, and note what it gives and takes."""
        items, names = token.items, self._names
        if token.text != "#" or at(items, 0).text != "define" or len(items) < 2:
            return token
        name, has_parameters = items[1].text, at(items, 2)[:2] == ("(", "")
        parameters = (
            [each.text for each in items[2].items if each.is_name] if has_parameters else []
        )
        head, text = items[: 2 + has_parameters], items[2 + has_parameters :]
        outer, returns = names.variables, self._returns
        names.variables = ChainMap(dict.fromkeys(parameters, LOOSE), self._anywhere())
        self._returns = UNKNOWN
        value = typed(text, names)
        for each in syntax.declarations(text, names.types):  # it may hide a name in any scope
            names.macros[each.name] = self._anywhere().get(each.name, UNKNOWN)
        converted = self.statements(text) if value.kind == LOOSE else value.tokens
        names.variables, self._returns = outer, returns

        signs = {each.text for each in text[1:] if not each.end and not each.is_name} - {"."}
        holds = not signs or (value.kind == NUMBER and not signs & {"?", "=", ","})
        kind = value.kind if holds else LOOSE
        if has_parameters:
            wanted = [self._use_of(name, *each, text) for each in enumerate(parameters)]
            names.functions.setdefault(name, []).append(Signature(kind, wanted))
        else:
            alias = names.of_type(text[0].text) if len(text) == 1 else UNKNOWN
            names.types[name] = agreed((alias, names.types.get(name, alias)))
            names.macros[name] = kind if names.macros.get(name, kind) == kind else LOOSE
        return token._replace(items=[*head, *converted])

    def _anywhere(self) -> dict[str, str]:
        """Return the kinds that names have wherever a macro may be used."""
        found = defaultdict(list)
        for each in self._declared:
            found[each.name].append(self._names.of_type(each.type))
        return _CONSTANTS | {name: agreed(kinds) for name, kinds in found.items()}

    def _use_of(self, macro: str, position: int, name: str, text: Sequence[Token]) -> str:
        """Return NUMBER for a macro's parameter that is only ever an operand of arithmetic."""
        uses = list(_uses(text, name))
        if not all(is_bracketed for is_bracketed, _ in uses):
            self._names.bare.add((macro, position))
        return NUMBER if uses and all(is_operand for _, is_operand in uses) else UNKNOWN


def _uses(tokens: Sequence[Token], name: str) -> Iterator[tuple[bool, bool]]:
    """Yield whether each use of a name is in brackets of its own, and an operand of arithmetic."""
    for k, token in enumerate(tokens):
        before, after = at(tokens, k - 1), at(tokens, k + 1)
        alone = token.text == "(" and [each.text for each in token.items] == [name]
        if token.text == name or (alone and not before.is_name):
            is_whole = after.text not in (".", "[", "(", "##") and before.text not in (
                ".",
                "##",
                "!",
            )
            yield alone, is_whole and not ARITHMETIC.isdisjoint((before.text, after.text))
        else:
            yield from _uses(token.items, name)


def _end_of_statement(tokens: Sequence[Token], start: int) -> int:
    first = tokens[start].text
    for k in range(start, len(tokens)):
        text = tokens[k].text
        closes = text == "{" and first != "struct" and at(tokens, k - 1).text != "="
        if text == ";" or closes or (text == ":" and first in ("case", "default")):
            return k + 1
    return len(tokens)


def _declared_type(tokens: Sequence[Token]) -> tuple[str, int]:
    """Return a declaration's type and the position of its first name, or else no type."""
    words = []
    for k, token in enumerate(tokens):
        if token.is_name:
            words.append(k)
        elif token.text != "[":
            break
    return (tokens[words[-2]].text, words[-1]) if len(words) > 1 else ("", 0)

"""Gathers a shader's files into one text, and translates glslang's messages about it.

In that text `#line` gives the files plain names. So it is the whole cache key, and no path or
encoding of the user's reaches glslang. glslang still decides which includes are active: a missing
file or a cycle becomes an `#error`, which matters only if it is reached.
"""

from __future__ import annotations

import os
import re
import zlib
from collections import Counter, deque
from collections.abc import Callable, Container, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple, TypeAlias

from .._errors import CompileError
from .glslang import INCLUDE_PATH, SHADERS, compile_with_lines
from .sources import at_line, decode, for_glslang, in_any_case, normalized, without_comments

TEXT = "<string>"
_VERSION = re.compile(r"^[ \t]*(#[ \t]*version\b[ \t\w]*)", re.MULTILINE)
_INCLUDE = re.compile(r'^[ \t]*(#[ \t]*include[ \t]*("[^"\n]*"|<[^>\n]*>))', re.MULTILINE)
_COMPUTED = re.compile(r"^[ \t]*(#[ \t]*include[ \t]+([A-Za-z_]\w*))[ \t]*$", re.MULTILINE)
# A macro that stands for a file's name, or for another macro.
_NAMING = re.compile(
    r'^[ \t]*#[ \t]*define[ \t]+(\w+)[ \t]+("[^"\n]*"|<[^>\n]*>|[A-Za-z_]\w*)[ \t]*$', re.MULTILINE
)
_FUNCTION = re.compile(r"\bvoid\s+(\w+)\s*\(\s*(?:void\s*)?\)\s*\{")
_ONCE = re.compile(r"^[ \t]*(#[ \t]*pragma[ \t]+once)\b", re.MULTILINE)
_ERROR = re.compile(r"^ERROR: (?:(\S+?):(\d+): )?(.*(?:\n(?:GL_| +).*)*)", re.MULTILINE)
_GUARD = re.compile(r"\s*#[ \t]*(?:ifndef[ \t]|if[ \t]*![ \t]*defined\b)[ \t(]*(\w+)[ \t)]*\n")
_CONDITIONAL = re.compile(r"^[ \t]*#[ \t]*(if|ifdef|ifndef|elif|else|endif)\b", re.MULTILINE)
# An include as `_flattened` numbers it, a user's `#line` or the end of a branch, to its line's end.
_DIRECTIVE = re.compile(
    r"^(?:[ \t]|/\*\s*\*/)*#[ \t]*"
    r"(?:include VKT_(?P<include>\d+)|line[ \t]+(?P<line>\d+)|elif|else|endif)\b"
    r"(?P<rest>(?:\\\n|/\*\s*\*/|.)*)\n",
    re.MULTILINE,
)
_LINE = re.compile(r'^#line (\d+) "(\w+)"$', re.MULTILINE)
_IN_CONDITIONAL = re.compile(r"'#(if|el|endif)|'preprocessor evaluation'")
_DEFERRED = re.compile(r"\A(?:(?!ERROR: ).*\n)*ERROR: .*VKT_DEFERRED ([\d ]+)")  # the first error
_COPY = "vkt_source_"  # and its number: what glslang calls a source
_MAX_REPEATS = 64  # of one file, since guarded files can include each other freely

_Route: TypeAlias = tuple[int, ...]  # the numbers of the includes that lead to a file


class Source(NamedTuple):
    name: str  # as messages show it
    text: str
    folder: Path | None  # absolute: where its includes are looked for first


class _Include(NamedTuple):
    source: int
    line: int
    span: tuple[int, int] | None  # of the directive, in the text; None for a macro's choice
    written: str  # the name with its quotes, or a macro
    target: int | None


class Tree:
    """A main source, the lines that go before it, and all that they could include."""

    def __init__(
        self,
        main: Source,
        before: list[Source],
        virtual: Mapping[str, str],
        earlier: Tree | None = None,
        include_dirs: Sequence[Path] = (),
        entry: str = "main",
    ) -> None:
        self.sources = [main, *before]
        self.paths: dict[Path, str | None] = {}  # each path that was tried, and its text
        self._earlier = earlier.paths if earlier else {}
        self._virtual, self._include_dirs, self._entry = virtual, include_dirs, entry
        self._numbers: dict[str, int] = {}  # of the sources, by real path or virtual name
        self._code: list[str] = []  # each source without its comments
        self._includes: list[_Include] = []
        # For each `#include MACRO`, an include for each name that the macro may stand for.
        self._choices: dict[int, dict[str, int]] = {}
        self._names: dict[int, dict[tuple[int, int], str]] = {}  # those names, by source and span
        if main.name != TEXT:
            self.paths[Path(main.name).absolute()] = main.text
            self._numbers[os.path.realpath(main.name)] = 0
        version = _VERSION.search(without_comments(main.text))
        self._version_line = main.text.count("\n", 0, version.start()) + 1 if version else 0
        self._version = version[0].strip() if version else "#version 450"
        self._order = [*range(1, len(self.sources)), 0]

    def compile(self) -> tuple[bytes, bool]:
        """Return the SPIR-V, and whether glslang ran."""
        self.read()
        reached: set[_Route] = set()
        while True:
            text = self._flattened(reached)
            try:
                return compile_with_lines(text)
            except CompileError as error:
                if not (deferred := _DEFERRED.search(str(error))):
                    raise CompileError(self._explain(str(error), text)) from None
                reached.add(tuple(map(int, deferred[1].split())))

    def read(self) -> None:
        """Read all that could be included."""
        while len(self._code) < len(self.sources):  # which grows meanwhile
            self._scan(len(self._code))
            if len(self._code) == len(self.sources) and self._choices:
                self._find_choices()

    def _find_choices(self) -> None:
        """Find the files that each `#include MACRO` could mean, by all the macro's definitions."""
        found = [(n, each) for n, code in enumerate(self._code) for each in _NAMING.finditer(code)]
        for n, choices in self._choices.items():
            site = self._includes[n]
            macros = [site.written]
            for macro in macros:  # which grows meanwhile
                for number, definition in (each for each in found if each[1][1] == macro):
                    if (value := definition[2])[0] not in '"<':
                        macros += [value] * (value not in macros)
                        continue
                    self._names.setdefault(number, {})[definition.span(2)] = value
                    if value not in choices:
                        choices[value], target = len(self._includes), self._find(site.source, value)
                        self._includes.append(_Include(site.source, site.line, None, value, target))

    def _chosen(self, n: int, included: Callable[[int], str]) -> str:
        """Return the text for an `#include MACRO`, whose names `_edited` has made numbers."""
        macro = self._includes[n].written
        branches = (
            f"#elif {macro} == {_number_of(name)}\n{included(choice)}\n"
            for name, choice in self._choices[n].items()
        )
        return f"#if 0\n{''.join(branches)}#else\n#error VKT_INCLUDE {n}\n#endif\n"

    def _flattened(self, reached: Container[_Route]) -> str:
        """Return the text for glslang.

        Guarded files can include each other along countless routes, most of which are never
        taken. So a repeated include is left out, with an `#error`, until it proves to be `reached`.
        """
        times: Counter[int] = Counter()
        guards = [self._guard(number) for number in range(len(self.sources))]

        def included(n: int, route: _Route) -> str:
            if n in self._choices:
                return self._chosen(n, lambda choice: included(choice, route))
            target = self._includes[n].target
            if target is None:
                return f"#error VKT_INCLUDE {n}\n"
            guard, here = guards[target], (*route, n)
            if n in route:
                stub = f"#error VKT_INCLUDE {n}\n"
            elif here in reached or times[target] < (1 if guard else _MAX_REPEATS):
                return written_out(target, here)
            else:
                stub = f"#error VKT_DEFERRED {' '.join(map(str, here))}\n"
            return f"#ifndef {guard}\n{stub}#endif\n" if guard else stub

        def written_out(number: int, route: _Route) -> str:
            times[number] += 1
            text = for_glslang(self._edited(number, lambda n, _: f"#include VKT_{n}"))
            parts: list[str] = []
            start, line = 0, 1
            for match in _DIRECTIVE.finditer(text):
                if not (match["include"] or match["line"] or parts):
                    continue
                # The `#line` after an include is skipped with it, so each branch needs its own.
                kept = text[start : match.start() if match["include"] else match.end()]
                parts.append(f'#line {line} "{_COPY}{number}"\n{kept}')
                if match["include"] and without_comments(match["rest"]).strip(" \t\n\\"):
                    parts.append("#error extra content after the name of an include\n")
                elif match["include"]:
                    parts.append(included(int(match["include"]), route))
                line = int(match["line"] or line + text.count("\n", start, match.end()))
                start = match.end()
            parts.append(f'#line {line} "{_COPY}{number}"\n{text[start:]}\n')
            return self._once(number, "".join(parts))

        texts = [written_out(number, ()) for number in self._order]
        return "\n".join([*self._head(), *texts, '#line 2 "main"', *self._tail(), ""])

    def _guard(self, number: int) -> str | None:
        """Return the macro that, once defined, empties a whole source."""
        code = self._code[number]
        if _ONCE.search(code):
            return f"VKT_SEEN_{number}"
        if not (guard := _GUARD.match(code)):
            return None
        depth = 0
        for match in _CONDITIONAL.finditer(code):
            depth += match[1].startswith("if") - (match[1] == "endif")
            if depth == 0 or (depth == 1 and match[1].startswith("el")):
                return guard[1] if depth == 0 and not code[match.end() :].strip() else None
        return None

    def listing(self) -> str:
        """After `read`, return the whole shader as one text, with its includes written out."""
        times: Counter[int] = Counter()

        def written_out(number: int, outer: tuple[int, ...]) -> str:
            def include(n: int, directive: str) -> str:
                if n in self._choices:
                    return self._chosen(n, lambda choice: include(choice, "#error no such file"))
                target = self._includes[n].target
                if target is None or times[target] > _MAX_REPEATS:
                    return directive
                return "" if target in (*outer, number) else written_out(target, (*outer, number))

            times[number] += 1
            return self._once(number, self._edited(number, include).strip("\n") + "\n")

        texts = (written_out(number, ()) for number in self._order)
        return "\n".join([*self._head(), *filter(str.strip, texts), *self._tail()])

    def _head(self) -> list[str]:
        head = [self._version, "#extension GL_GOOGLE_include_directive : enable"]
        code = "\n".join(self._code)
        if re.search(r"\b(printf|debugPrintfEXT)\b", code):
            head.append("#extension GL_EXT_debug_printf : enable")
            if not re.search(r"(#\s*define|void)\s+printf\b", code):
                head.append("#define printf debugPrintfEXT")
        return head + ["#define main vkt_main"] * (self._entry != "main")

    def _tail(self) -> list[str]:
        """glslang starts at `main`, so another entry point is called from there."""
        return ["#undef main", f"void main() {{ {self._entry}(); }}"] * (self._entry != "main")

    def _scan(self, number: int) -> None:
        code = without_comments(self.sources[number].text)
        self._code.append(code)
        for match in _INCLUDE.finditer(code):
            line, target = code.count("\n", 0, match.start()) + 1, self._find(number, match[2])
            self._includes.append(_Include(number, line, match.span(1), match[2], target))
        for match in _COMPUTED.finditer(code):
            line, self._choices[len(self._includes)] = code.count("\n", 0, match.start()) + 1, {}
            self._includes.append(_Include(number, line, match.span(1), match[2], None))

    def _edited(self, number: int, include: Callable[[int, str], str]) -> str:
        """Return a source without the directives that vkt acts on, and with other includes."""
        text, code = self.sources[number].text, self._code[number]
        edits = [(match.span(1), "") for match in _ONCE.finditer(code)]
        edits += [(span, _number_of(name)) for span, name in self._names.get(number, {}).items()]
        if version := _VERSION.search(code):  # only the main source's counts
            edits.append((version.span(1), ""))
        for n, found in enumerate(self._includes):
            if found.source == number and found.span:
                edits.append((found.span, include(n, text[slice(*found.span)])))
        for (start, end), new in sorted(edits, reverse=True):
            text = text[:start] + new + text[end:]
        return text

    def _once(self, number: int, text: str) -> str:
        """Give a text the guard that a source's `#pragma once` asks for."""
        if _ONCE.search(self._code[number]):
            return f"#ifndef VKT_SEEN_{number}\n#define VKT_SEEN_{number}\n{text}#endif\n"
        return text

    def _folders(self, number: int, written: str) -> list[Path]:
        """Return where to look: as a C compiler does, and then beside the main file."""
        own, main = self.sources[number].folder, self.sources[0].folder
        if number and own and own.is_relative_to(SHADERS):  # users' files must not hide vkt's
            folders = [own, *INCLUDE_PATH, main]
        elif written[0] == "<":
            folders = [*self._include_dirs, *INCLUDE_PATH, own, main]
        else:
            folders = [own, *self._include_dirs, main, *INCLUDE_PATH]
        return [folder for folder in dict.fromkeys(folders) if folder]

    def _find(self, number: int, written: str) -> int | None:
        name = written[1:-1]
        if name in self._virtual:
            return self._add(name, Source(name, normalized(self._virtual[name]), SHADERS))
        spellings = dict.fromkeys([name, name.replace("\\", "/")])
        paths = [folder / each for folder in self._folders(number, written) for each in spellings]
        for path in chain(paths, map(in_any_case, paths)):
            if (text := self._read(path)) is not None:
                return self._add(os.path.realpath(path), Source(str(path), text, path.parent))
        return None

    def _read(self, path: Path) -> str | None:
        if path not in self.paths:
            self.paths[path] = self._earlier.get(path)
            # Path's `is_file` raises for some bad names.
            if path not in self._earlier and os.path.isfile(path):  # noqa: PTH113
                try:
                    self.paths[path] = _read_text(path)
                except OSError as error:
                    raise CompileError(f"cannot read {path}: {error.strerror}") from None
        return self.paths[path]

    def _add(self, identity: str, source: Source) -> int:
        if identity not in self._numbers:
            self._numbers[identity] = len(self.sources)
            self.sources.append(source)
        return self._numbers[identity]

    @property
    def texts(self) -> dict[str, str]:
        return {source.name: source.text for source in self.sources}

    def real_name(self, copy: str) -> str | None:
        match = re.fullmatch(rf"{_COPY}(\d+)|main", copy)
        number = int(match[1] or 0) if match else len(self.sources)
        return self.sources[number].name if number < len(self.sources) else None

    def _explain(self, output: str, flattened: str) -> str:
        """Return glslang's first error, at the user's line. Any others only follow from it."""
        match = _ERROR.search(output)
        if match is None:
            return output
        main, message = self.sources[0], " ".join(match[3].removeprefix("'' :").split())
        in_tail = match[1] == "main" and message.startswith(f"'{self._entry}'")
        if in_tail or "Missing entry point" in message:
            return self._explain_entry()
        if match[1] is None:
            return f"{main.name}: {message}"
        copy, line = match[1], int(match[2])
        if _IN_CONDITIONAL.match(message):
            copy, line = _location_of_error(flattened) or (copy, line)
        if include := re.search(r"VKT_INCLUDE (\d+)", message):
            return self._explain_include(self._includes[int(include[1])])
        if copy == "main":  # after the version, it is the end of the input
            line = self._version_line if line == 1 else main.text.rstrip().count("\n") + 1
        unknown = re.findall(r"^WARNING: .*extension not supported: (\w+)", output, re.MULTILINE)
        notes = "".join(f"\nThis glslang does not know the extension {name}." for name in unknown)
        return at_line(self.texts, (self.real_name(copy) or copy, line), message) + notes

    def _explain_entry(self) -> str:
        folders = (source.folder or Path() for source in self.sources)
        own = (c for c, f in zip(self._code, folders, strict=True) if not f.is_relative_to(SHADERS))
        found = [name for name in _FUNCTION.findall("\n".join(own)) if name != self._entry]
        others = f", only {', '.join(dict.fromkeys(found))}; choose one with entry=" * bool(found)
        return (
            f"{self.sources[0].name}: Missing entry point: there is no void {self._entry}(){others}"
        )

    def _explain_include(self, include: _Include) -> str:
        if include.written[0] not in '"<':
            message = f'{include.written} is not defined as the name of a file, such as "x.glsl"'
        elif include.target is None:
            folders = self._folders(include.source, include.written)
            searched = " or ".join(map(str, folders))
            message = f"cannot find {include.written} in {searched}; include_dirs= adds folders"
        else:
            cycle = [include.source, *self._route(include.target, include.source)]
            names = " -> ".join(self.sources[number].name for number in cycle)
            message = f"the includes form a cycle: {names}; guard them with #ifndef or #pragma once"
        return at_line(self.texts, (self.sources[include.source].name, include.line), message)

    def _route(self, start: int, end: int) -> list[int]:
        """Return the shortest chain of includes from one source to another."""
        routes, queue = {start: [start]}, deque([start])
        while queue:
            number = queue.popleft()
            for source, _, _, _, target in self._includes:
                if source == number and target is not None and target not in routes:
                    routes[target] = [*routes[number], target]
                    queue.append(target)
        return routes.get(end, [start])


def _number_of(name: str) -> str:
    """Return a number that stands for a file's name, since `#if` cannot compare strings."""
    return str(zlib.crc32(name.encode(errors="replace")) >> 1)


def _read_text(path: Path) -> str:
    return path.read_text("utf-8") if SHADERS in path.parents else decode(path.read_bytes(), path)


def _location_of_error(flattened: str) -> tuple[str, int] | None:
    """Find an error in a branch's end. glslang misplaces it, having skipped a `#line` before it."""
    try:
        compile_with_lines(_LINE.sub("", flattened))
    except CompileError as error:
        if (match := _ERROR.search(str(error))) and match[2]:
            for distance, text in enumerate(flattened.split("\n")[: int(match[2]) - 1][::-1]):
                if directive := _LINE.match(text):
                    return directive[2], int(directive[1]) + distance
    return None

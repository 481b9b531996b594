"""From HLSL and Slang to SPIR-V, by the compiler in slangpy's wheels, in this process.

Slang asks vkt for each file. So files are decoded as GLSL's are, and every path that was tried is
known, for the cache and for reloading.
"""

from __future__ import annotations

import hashlib
import json
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from .. import _cache as disk
from .._errors import CompileError
from . import slangpy
from .includes import TEXT, Source
from .slang_library import Request, real_name, run
from .sources import at_line, decode, for_glslang, in_any_case, macros, unescaped, without_comments

_OPTIONS = (
    *("-O0", "-g1"),  # the driver optimises, and the checks name lines
    "-preserve-params",  # as in GLSL, an unused resource keeps its place among the arguments
    "-matrix-layout-column-major",  # the default of slangc and DXC, though not of this interface
    "-fvk-use-entrypoint-name",
    "-enable-machine-readable-diagnostics",
)
# Slang lacks the types of minimum precision, for which 32 bits are always right.
_AS_IN_DXC = {"__spirv__": "1"} | {
    f"min16{scalar}{shape}": scalar + shape
    for scalar in ("float", "int", "uint")
    for shape in ("", *"1234", *(f"{rows}x{columns}" for rows in "234" for columns in "234"))
}
_BINARY = ".slang-module"
# A diagnostic: its code, severity, file, the line and column of its start and end, and message.
_DIAGNOSTIC = re.compile(r"^(E\d+)\t([\w ]+)\t(.*?)\t(\d+)\t\d+\t\d+\t\d+\t(.*)", re.MULTILINE)
_NO_ENTRY, _NO_INCLUDE = "E38000", "E15300"
_MORE_FOLDERS = "\ninclude_dirs= adds folders to look in."
_ENTRY = re.compile(r"\bnumthreads\b[^;{}#]*?\bvoid\s+(\w+)\s*\(", re.IGNORECASE)


class Compilation:
    """One entry point of a main source, and the files that it turns out to need."""

    def __init__(
        self,
        main: Source,
        language: str,
        entry: str,
        defines: Mapping[str, object],
        include_dirs: Sequence[Path],
    ) -> None:
        self._main, self._language, self._entry = main, language, entry
        self._macros = macros(defines, language)
        if language == "hlsl":
            self._macros = _AS_IN_DXC | self._macros
        self._folders = [*map(str, include_dirs), "." if main.name == TEXT else str(main.folder)]
        self._files: dict[str, bytes | None] = {}  # by the names that Slang asked for
        self._served: dict[str, bytes] = {}
        self._ignores_case = False  # until an include is not found
        self.texts = {main.name: main.text}

    @property
    def paths(self) -> tuple[Path, ...]:
        """All that could change the result, some of which may not exist."""
        names = [*[self._main.name] * (self._main.name != TEXT), *self._files]
        paths = [Path(name).absolute() for name in names]
        return tuple(dict.fromkeys([*paths, *map(in_any_case, paths * self._ignores_case)]))

    def run(self) -> tuple[bytes, bool]:
        """Return the SPIR-V, and whether Slang ran.

        One entry of the cache lists the files that the last run asked for. Their contents complete
        the key of the entry that has the SPIR-V.
        """
        path = self._library()
        stat = path.stat()
        tool = str(path), stat.st_size, stat.st_mtime_ns, _OPTIONS
        request = *self._main[:2], self._language, self._entry, self._macros, self._folders
        key = _digest(tool, request)
        if listed := disk.read(key):
            self._ignores_case, *names = json.loads(listed)
            self._files = {name: self._read(name) for name in names}
            if spirv := disk.read(_digest(key, self._files)):
                for name in self._files:
                    self._contents(name)
                return spirv, False
            self._files, self._ignores_case = {}, False
        spirv = self._compile(str(path), self._entry)
        disk.write(_digest(key, self._files), spirv)
        disk.write(key, json.dumps([self._ignores_case, *self._files]).encode())
        return spirv, True

    def shown(self, name: str) -> str:
        """Return what messages call a file of Slang's."""
        is_main = name == self._main.name or real_name(name) == real_name(self._main.name)
        return self._main.name if is_main else real_name(name)

    def _library(self) -> Path:
        path, problem = slangpy.locate("slang-compiler")
        if path is None or problem:
            raise CompileError(
                f"HLSL and Slang need vkt's extra [slang]{f' ({problem})' * bool(problem)}; "
                f"install it with {slangpy.INSTALL}, or pass SPIR-V"
            )
        return path

    def _read(self, name: str) -> bytes | None:
        path = in_any_case(Path(name)) if self._ignores_case else Path(name)
        try:
            # Path's `is_file` raises for some bad names.
            return path.read_bytes() if os.path.isfile(path) else None  # noqa: PTH113
        except OSError as error:
            raise CompileError(f"cannot read {path}: {error.strerror}") from None

    def _contents(self, name: str) -> bytes | None:
        """Return what Slang is to see of a file."""
        if name not in self._files:
            self._files[name] = self._read(name)
        data = self._files[name]
        if data is None or name.endswith(_BINARY):
            return data
        if name not in self._served:
            self.texts[real_name(name)] = text = decode(data, Path(name), "source code")
            self._served[name] = for_glslang(text).encode(errors="replace")
        return self._served[name]

    def _compile(self, library: str, entry: str) -> bytes:
        spirv, output = self._call(library, entry)
        if spirv:
            return spirv
        if _NO_INCLUDE in output and not self._ignores_case:
            self._files, self._ignores_case = {}, True
            return self._compile(library, entry)
        # A missing entry point also makes an error that has no line.
        errors = {
            code
            for code, kind, _, line, _ in _DIAGNOSTIC.findall(output)
            if "error" in kind and (int(line) or code == _NO_ENTRY)
        }
        if errors != {_NO_ENTRY}:
            raise CompileError(self._explain(output) + _MORE_FOLDERS * (_NO_INCLUDE in output))
        code = "\n".join(map(without_comments, self.texts.values()))
        found = [name for name in dict.fromkeys(_ENTRY.findall(code)) if name != entry]
        if entry == self._entry == "main" and len(found) == 1:
            return self._compile(library, found[0])
        others = f", only {', '.join(found)}; choose one with entry=" * bool(found)
        raise CompileError(f"{self._main.name} has no entry point {entry!r}{others}")

    def _call(self, library: str, entry: str) -> tuple[bytes, str]:
        """Return the SPIR-V, which is empty after an error, and the diagnostics."""
        options = [*_OPTIONS, *["-unscoped-enum"] * (self._language == "hlsl")]
        # The interface takes no macros with parameters, so those go before the text.
        lines = [f"#define {name} {value}\n" for name, value in self._macros.items() if "(" in name]
        text = "".join([*lines, "#line 1\n" * bool(lines), for_glslang(self._main.text)])
        plain = {name: value for name, value in self._macros.items() if "(" not in name}
        source = self._main.name, text, self._language, entry
        return run(library, Request(*source, options, plain, self._folders, self._contents))

    def _explain(self, output: str) -> str:
        """Return the first error, at the user's line."""
        found = _DIAGNOSTIC.findall(output)
        for at, (_, severity, file, line, message) in enumerate(found):
            if "error" in severity:
                # The next record may say more about the same place.
                for _, kind, _, _, detail in found[at + 1 : at + 2]:
                    if kind == "span" and detail:
                        message = detail if message in detail else f"{message}: {detail}"
                message = unescaped(message)
                if not (file and int(line)):
                    return f"{self._main.name}: {message}"
                return at_line(self.texts, (self.shown(file), int(line)), message)
        return f"{self._main.name}: {output.strip() or 'Slang failed'}"


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()

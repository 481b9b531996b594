"""Slang's C interface, in the library that slangpy's wheels hold."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
from uuid import UUID

from .._errors import CompileError
from . import slangpy
from .sources import in_any_case, unescaped

_INTERFACE = """
    typedef struct {
        int32_t (*query_interface)(void *, const char *, void **);
        uint32_t (*add_ref)(void *), (*release)(void *);
        void *(*cast_as)(void *, const char *);
        int32_t (*load_file)(void *, const char *, void **);
        int32_t (*identify)(void *, const char *, void **);
        int32_t (*combine)(void *, unsigned, const char *, const char *, void **);
        int32_t (*path_type)(void *, const char *, unsigned *);
        int32_t (*path)(void *, int, const char *, void **);
        void (*clear_cache)(void *);
        int32_t (*enumerate)(void *, const char *, void *, void *);
        uint8_t (*os_path_kind)(void *);
    } FileSystem;
    void *slang_createBlob(const char *, size_t);
    void *spCreateSession(const char *);
    int spFindProfile(void *, const char *);
    void *spCreateCompileRequest(void *);
    void spDestroyCompileRequest(void *);
    void spSetFileSystem(void *, FileSystem **);
    int32_t spProcessCommandLineArguments(void *, const char **, int);
    int spAddCodeGenTarget(void *, int);
    void spSetTargetProfile(void *, int, int);
    void spAddSearchPath(void *, const char *);
    void spAddPreprocessorDefine(void *, const char *, const char *);
    int spAddTranslationUnit(void *, int, const char *);
    void spAddTranslationUnitSourceString(void *, int, const char *, const char *);
    int spAddEntryPoint(void *, int, const char *, int);
    int32_t spCompile(void *);
    const char *spGetDiagnosticOutput(void *);
    const char *spGetEntryPointCode(void *, int, size_t *);
"""
_SPIRV, _COMPUTE, _FILE = 6, 6, 1  # a SlangCompileTarget, a SlangStage and a SlangPathType
_NOT_FOUND = 0x82000005 - 2**32  # the only failure after which Slang tries its next folder
_LANGUAGES = {"slang": 1, "hlsl": 2}
_FILE_SYSTEM = UUID("5fb632d2-979d-4481-9fee-663c3f1449e1").bytes_le  # ISlangFileSystemExt


class Request(NamedTuple):
    name: str
    text: str
    language: str
    entry: str
    options: Sequence[str]
    macros: Mapping[str, str]
    folders: Sequence[str]
    contents: Callable[[str], bytes | None]  # of a file, or None if there is none


def run(path: str, given: Request) -> tuple[bytes, str]:
    """Return the SPIR-V, which is empty after an error, and the diagnostics."""
    ffi, raised, spirv = _ffi(), list[BaseException](), b""
    options = [ffi.new("char[]", option.encode()) for option in given.options]
    with slangpy.compiling:
        slang, session = _session(path)
        methods = _file_system(slang, given.contents, raised)
        table = ffi.new("FileSystem *", methods)
        file_system = ffi.new("FileSystem **", table)
        request = slang.spCreateCompileRequest(session)
        try:
            if slang.spProcessCommandLineArguments(request, options, len(options)) < 0:
                raise CompileError(f"{path} does not take the options {' '.join(given.options)}")
            slang.spSetFileSystem(request, file_system)
            target = slang.spAddCodeGenTarget(request, _SPIRV)
            slang.spSetTargetProfile(request, target, slang.spFindProfile(session, b"spirv_1_5"))
            for folder in given.folders:
                slang.spAddSearchPath(request, _encoded(folder))
            for name, value in given.macros.items():
                slang.spAddPreprocessorDefine(request, _encoded(name), _encoded(value))
            unit = slang.spAddTranslationUnit(request, _LANGUAGES[given.language], b"vkt_main")
            slang.spAddTranslationUnitSourceString(
                request, unit, _encoded(given.name), _encoded(given.text)
            )
            slang.spAddEntryPoint(request, unit, _encoded(given.entry), _COMPUTE)
            size = ffi.new("size_t *")
            if slang.spCompile(request) >= 0 and (
                code := slang.spGetEntryPointCode(request, 0, size)
            ):
                spirv = ffi.unpack(code, size[0])
            output = slang.spGetDiagnosticOutput(request)
            diagnostics = _decoded(ffi.string(output)) if output else ""
        finally:
            slang.spDestroyCompileRequest(request)
    if raised:
        raise raised[0]
    return spirv, diagnostics


def _file_system(
    slang: Any, contents: Callable[[str], bytes | None], raised: list[BaseException]
) -> list[Any]:
    """Return the methods of an ISlangFileSystemExt. What they raise goes into `raised`."""
    ffi = _ffi()

    def text(name: Any) -> str:
        return unescaped(_decoded(ffi.string(name))).replace("\\", os.sep)

    def give(data: bytes | None, blob: Any) -> int:
        if not data:
            return _NOT_FOUND
        blob[0] = slang.slang_createBlob(data, len(data))
        return 0

    def cast_as(self: Any, interface: Any) -> Any:
        return self if ffi.unpack(interface, 16) == _FILE_SYSTEM else ffi.NULL

    def query_interface(self: Any, interface: Any, found: Any) -> int:
        found[0] = cast_as(self, interface)
        return 0 if found[0] else _NOT_FOUND

    def identify(_: Any, name: Any, blob: Any) -> int:
        return give(_encoded(real_name(text(name))), blob)

    def combine(_: Any, kind: int, start: Any, name: Any, blob: Any) -> int:
        folder = Path(text(start)).parent if kind == _FILE else Path(text(start))
        return give(_encoded(str(folder / text(name))), blob)

    def path_type(_: Any, name: Any, kind: Any) -> int:
        kind[0] = _FILE
        return 0 if contents(text(name)) else _NOT_FOUND

    methods: dict[str, Callable[..., Any]] = {
        "query_interface": query_interface,
        "add_ref": lambda _: 1,
        "release": lambda _: 1,
        "cast_as": cast_as,
        "load_file": lambda _, name, blob: give(contents(text(name)), blob),
        "identify": identify,
        "combine": combine,
        "path_type": path_type,
        "path": lambda self, _, name, blob: identify(self, name, blob),
        "clear_cache": lambda _: None,
        "enumerate": lambda *_: _NOT_FOUND,
        "os_path_kind": lambda _: 0,
    }
    return [
        ffi.callback(
            field.type,
            methods[name],
            error=_NOT_FOUND if field.type.result.cname == "int32_t" else None,
            onerror=lambda _type, error, _traceback: raised.append(error),
        )
        for name, field in ffi.typeof("FileSystem").fields
    ]


def real_name(name: str) -> str:
    """Return the one name of a file, by which Slang and messages know it."""
    return os.path.realpath(in_any_case(Path(name)))


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def _decoded(data: bytes) -> str:
    try:
        return data.decode(errors="surrogatepass")
    except UnicodeDecodeError:
        return data.decode(errors="replace")


@cache
def _ffi() -> Any:
    import cffi

    ffi = cffi.FFI()
    ffi.cdef(_INTERFACE)
    return ffi


@cache
def _session(path: str) -> tuple[Any, Any]:
    """Load the library and its core module, which takes a third of a second."""
    try:
        slang = _ffi().dlopen(path)
        if session := slang.spCreateSession(_ffi().NULL):
            return slang, session
    except (OSError, AttributeError) as error:
        raise CompileError(f"{path} does not work: {error}") from None
    raise CompileError(f"{path} does not work: it cannot start a session")

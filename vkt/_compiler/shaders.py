"""A user's shader, from GLSL, HLSL, Slang or SPIR-V."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from .._errors import CompileError
from . import printf
from .entry_points import renamed, with_entry
from .hoisting import hoist_constants
from .includes import TEXT, Source, Tree
from .opcodes import Op
from .reflection import reflect
from .sources import compute_section, decode, define_lines, normalized, unescaped
from .spirv import Instruction, Module, is_spirv, reading, text_of, words_of
from .validation import validate

_LANGUAGES = {".hlsl": "hlsl", ".hlsli": "hlsl", ".slang": "slang"}
_DEBUG_INFO = "NonSemantic.Shader.DebugInfo."
_DEBUG_SOURCE, _DEBUG_LINE, _DEBUG_NO_LINE = 35, 103, 104
_EXT_INSTS = Op.ExtInst, 4433  # the second may refer forward
# With these DXC and Slang describe HLSL's semantics, types and counters to tools.
_NOTES = 5634, 5635, 5636
_NOTE_EXTENSIONS = (
    "SPV_GOOGLE_decorate_string",
    "SPV_GOOGLE_hlsl_functionality1",
    "SPV_GOOGLE_user_type",
)
_FILE_NAME = re.compile(r"[^\n;{#]*\.(comp|glsl|hlsl|slang|spv)")


@dataclass(frozen=True)
class Shader:
    spirv: bytes
    source: str = ""  # the main GLSL
    files: tuple[Path, ...] = ()  # all that could change it, some of which may not exist
    compiled: bool = False  # whether a compiler ran
    texts: Mapping[str, str] = field(default_factory=dict)  # by the names in messages
    listing: str = ""  # GLSL that compiles alone, with the defines and the includes written out
    tree: Tree | None = field(default=None, compare=False, repr=False)


def load(
    shader: str | os.PathLike[str] | bytes,
    *,
    defines: Mapping[str, object] | None = None,
    include_dirs: Sequence[Path] = (),
    entry: str = "main",
    language: str | None = None,
    includes: Mapping[str, str] | None = None,
    earlier: Shader | None = None,
) -> Shader:
    """Compile or read a shader. `includes` are files that are not on disk.

    The files that an `earlier` load of this shader saw are taken from it, as they were then.
    """
    seen = earlier.tree if earlier else None
    if not seen:
        _check_folders(include_dirs)
    if seen:
        main = seen.sources[0]
    elif isinstance(shader, str):
        if _FILE_NAME.fullmatch(shader):
            raise CompileError(f"a str is source code; for a file, pass pathlib.Path({shader!r})")
        main = Source(TEXT, normalized(shader), _working_directory())
    elif isinstance(shader, (bytes, bytearray, memoryview)):
        return _from_spirv(bytes(shader), defines, entry)
    elif isinstance(shader, os.PathLike):
        path = Path(shader)
        data = path.read_bytes()
        if is_spirv(data) or path.suffix == ".spv":
            return _from_spirv_file(path, data, defines, entry)
        language = language or _LANGUAGES.get(path.suffix.lower(), "glsl")
        text = decode(data, path, "GLSL" if language == "glsl" else "source code")
        main = Source(str(path), text, path.absolute().parent)
    else:
        raise TypeError(
            f"a shader is GLSL as a str, a path, or SPIR-V as bytes, not a {type(shader).__name__}"
        )
    if not (entry.isidentifier() and entry.isascii()):
        raise ValueError(f"entry is the name of a function, not {entry!r}")
    defines = {} if defines is None else defines
    if language in (None, "glsl"):
        main = main._replace(text=compute_section(main.text, main.name))
        macros = Source("<defines>", define_lines(defines), None)
        return _from_glsl(Tree(main, [macros], includes or {}, seen, include_dirs, entry), entry)
    return _from_slang(main, str(language), entry, defines, include_dirs)


def _check_folders(include_dirs: Sequence[Path]) -> None:
    for folder in include_dirs:
        # Path's `is_dir` raises for some bad names.
        if not os.path.isdir(folder):  # noqa: PTH112
            if os.path.lexists(folder):
                raise NotADirectoryError(f"include_dirs has {folder}, which is not a folder")
            raise FileNotFoundError(f"include_dirs has {folder}, which does not exist")


def _from_glsl(tree: Tree, entry: str) -> Shader:
    text = tree.sources[0].text
    try:
        spirv, compiled = tree.compile()
        hoist_constants(module := Module(spirv))
        spirv = _with_real_names(module, tree)
        if entry != "main":
            spirv = renamed(Module(spirv), entry)
        _check(spirv, tree.texts)
    except CompileError as error:
        if re.search(r"\[\s*numthreads\s*\(", text) and "local_size_" not in text:
            error.args = (f'{error}\nFor HLSL or Slang, pass language="hlsl" or "slang".',)
        error._files = tuple(tree.paths)
        raise
    return Shader(spirv, text, tuple(tree.paths), compiled, tree.texts, tree.listing(), tree)


def _from_slang(
    main: Source,
    language: str,
    entry: str,
    defines: Mapping[str, object],
    include_dirs: Sequence[Path],
) -> Shader:
    from .slang import Compilation
    from .slang_output import tidied

    compilation = Compilation(main, language, entry, defines, include_dirs)
    try:
        spirv, compiled = compilation.run()
        with reading():
            spirv = tidied(Module(_for_drivers(Module(spirv))), compilation.shown)
        _check(spirv, compilation.texts)
        validate(spirv, f"the SPIR-V that Slang made of {main.name}")
    except CompileError as error:
        error._files = compilation.paths
        raise
    return Shader(spirv, "", compilation.paths, compiled, compilation.texts)


def _working_directory() -> Path | None:
    try:
        return Path.cwd()
    except OSError:  # it was deleted
        return None


def _with_real_names(module: Module, tree: Tree) -> bytes:
    """Name the user's files in place of the copies, and drop the copies' text."""
    files = {args[2] for args in module.all(Op.Source) if len(args) > 2}
    files |= {args[0] for args in module.all(Op.Line)}
    code = []
    for op, args in module.code:
        if op == Op.String:
            text = module.strings[args[0]]
            text = (tree.real_name(text) or text) if args[0] in files else unescaped(text)
            args = (args[0], *words_of(text))
        if op not in (Op.Source, Op.SourceContinued):
            code.append(Instruction(op, args))
    return module.with_code(code)


def _check(spirv: bytes, texts: Mapping[str, str]) -> None:
    if reflect(spirv).prints:
        with reading():
            printf.formats(Module(spirv), texts)


def _from_spirv_file(
    path: Path, data: bytes, defines: Mapping[str, object] | None, entry: str
) -> Shader:
    try:
        return replace(_from_spirv(data, defines, entry), files=(path.absolute(),))
    except CompileError as error:
        named = CompileError(f"{path}: {error}")
        named._files = (path.absolute(),)
        raise named from None


def _from_spirv(data: bytes, defines: Mapping[str, object] | None, entry: str) -> Shader:
    module = Module(data)
    if defines:
        raise ValueError("SPIR-V is compiled already, so it takes no defines")
    with reading():
        spirv = _for_drivers(module)
        if len(module.all(Op.EntryPoint)) > 1 or entry != "main":
            spirv = with_entry(Module(spirv), entry)
    _check(spirv, {})
    validate(spirv)
    return Shader(spirv)


def _for_drivers(module: Module) -> bytes:
    """Of all that is meant for debuggers keep only printf, and lines in their classic form."""
    sets = {id_ for id_, name in module.imports.items() if name.startswith(_DEBUG_INFO)}
    numbers = {args[1]: args[2] for args in module.all(Op.Constant)} if sets else {}
    files = {}
    for at, (op, args) in enumerate(module.code):
        if op in _EXT_INSTS and args[2] in sets:
            if args[3] == _DEBUG_SOURCE:
                files[args[1]] = args[4]
            elif args[3] == _DEBUG_LINE:
                module.code[at] = Instruction(Op.Line, (files[args[4]], numbers[args[5]], 0))
            elif args[3] == _DEBUG_NO_LINE:
                module.code[at] = Instruction(Op.NoLine, ())
    return without_debug_info(module, keep=printf.INSTRUCTION_SET)


def without_debug_info(module: Module, keep: str = "") -> bytes:
    """Drop the non-semantic instructions and the source text, which tools may refuse.

    Vulkan 1.2 takes non-semantic instructions only with an extension, and an older spirv-val
    rejects the name of a newer language, such as Slang.
    """
    debug = {id_ for id_, name in module.imports.items() if name.startswith("NonSemantic.")}
    sets = {id_ for id_ in debug if module.imports[id_] != keep}
    gone = sets | {args[1] for op, args in module.code if op in _EXT_INSTS and args[2] in sets}
    extensions = [*_NOTE_EXTENSIONS, "SPV_KHR_relaxed_extended_instruction"]
    extensions += ["SPV_KHR_non_semantic_info"] * (sets == debug)

    def stays(op: int, args: tuple[int, ...]) -> bool:
        if op == Op.Extension:
            return text_of(args) not in extensions
        if op in (Op.DecorateId, Op.DecorateString, Op.MemberDecorateString):
            return args[1 + (op == Op.MemberDecorateString)] not in _NOTES
        if op in (Op.ExtInstImport, Op.Name, Op.Decorate):
            return args[0] not in gone
        if op in (Op.Source, Op.SourceContinued):
            return False
        return op not in _EXT_INSTS or args[1] not in gone

    return module.with_code([instruction for instruction in module.code if stays(*instruction)])

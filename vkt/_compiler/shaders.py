"""A user's shader, from GLSL text, a file or SPIR-V."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from .. import _cache as cache
from .._errors import CompileError
from . import executables, printf
from .includes import TEXT, Source, Tree
from .opcodes import Op
from .reflection import reflect
from .sources import decode, define_lines, normalized, unescaped
from .spirv import Instruction, Module, is_spirv, reading, text_of, words_of

# Layouts and versions that a device lacks are refused later, by name.
_VALIDATE = ("--scalar-block-layout", "--allow-localsizeid", "--target-env")
_FILE_NAME = re.compile(r"[^\n;{#]*\.(comp|glsl|spv)")


@dataclass(frozen=True)
class Shader:
    spirv: bytes
    source: str = ""  # the main GLSL
    files: tuple[Path, ...] = ()  # all that could change it, some of which may not exist
    compiled: bool = False  # whether glslang ran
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
    if seen:
        main = seen.sources[0]
    elif isinstance(shader, str):
        if _FILE_NAME.fullmatch(shader):
            raise CompileError(f"a str is GLSL; for a file, pass pathlib.Path({shader!r})")
        main = Source(TEXT, normalized(shader), _working_directory())
    elif isinstance(shader, (bytes, bytearray, memoryview)):
        return _from_spirv(bytes(shader), defines)
    elif isinstance(shader, os.PathLike):
        path = Path(shader)
        data = path.read_bytes()
        if is_spirv(data) or path.suffix == ".spv":
            return _from_spirv_file(path, data, defines)
        main = Source(str(path), decode(data, path), path.absolute().parent)
    else:
        raise TypeError(
            f"a shader is GLSL as a str, a path, or SPIR-V as bytes, not a {type(shader).__name__}"
        )
    macros = Source("<defines>", define_lines({} if defines is None else defines), None)
    tree = Tree(main, [macros], includes or {}, seen)
    try:
        spirv, compiled = tree.compile()
        spirv = _with_real_names(Module(spirv), tree)
        _check(spirv, tree.texts)
    except CompileError as error:
        error._files = tuple(tree.paths)
        raise
    return Shader(spirv, main.text, tuple(tree.paths), compiled, tree.texts, tree.listing(), tree)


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


def _from_spirv_file(path: Path, data: bytes, defines: Mapping[str, object] | None) -> Shader:
    try:
        return replace(_from_spirv(data, defines), files=(path.absolute(),))
    except CompileError as error:
        named = CompileError(f"{path}: {error}")
        named._files = (path.absolute(),)
        raise named from None


def _from_spirv(data: bytes, defines: Mapping[str, object] | None) -> Shader:
    module = Module(data)
    if defines:
        raise ValueError("SPIR-V is compiled already, so it takes no defines")
    with reading():
        spirv = without_debug_info(module, keep=printf.INSTRUCTION_SET)
    _check(spirv, {})
    _validate(spirv, module.version)
    return Shader(spirv)


def _validate(spirv: bytes, version: tuple[int, int]) -> None:
    """Run spirv-val if there is one, since a driver may crash on what is not valid."""
    program = executables.find("spirv-val")
    key = hashlib.sha256(repr(_VALIDATE).encode() + spirv).hexdigest()
    if program is None or cache.read(key):
        return
    vulkan = "vulkan1.2" if version <= (1, 5) else "vulkan1.3"
    status, messages = executables.run([program, *_VALIDATE, vulkan, "-"], spirv)
    if status:
        release = " ".join(executables.run([program, "--version"])[1].split()[:2])
        raise CompileError(
            f"spirv-val rejects the SPIR-V, which is invalid or newer than {release}:\n{messages}"
        )
    cache.write(key, b"valid")


def without_debug_info(module: Module, keep: str = "") -> bytes:
    """Drop the non-semantic instructions and the source text, which tools may refuse.

    Vulkan 1.2 takes non-semantic instructions only with an extension, and an older spirv-val
    rejects the name of a newer language, such as Slang.
    """
    debug = {id_ for id_, name in module.imports.items() if name.startswith("NonSemantic.")}
    sets = {id_ for id_ in debug if module.imports[id_] != keep}
    gone = sets | {args[1] for args in module.all(Op.ExtInst) if args[2] in sets}

    def stays(op: int, args: tuple[int, ...]) -> bool:
        if op == Op.Extension:
            return text_of(args) != "SPV_KHR_non_semantic_info" or sets != debug
        if op in (Op.ExtInstImport, Op.Name, Op.Decorate):
            return args[0] not in gone
        if op in (Op.Source, Op.SourceContinued):
            return False
        return op != Op.ExtInst or args[1] not in gone

    return module.with_code([instruction for instruction in module.code if stays(*instruction)])

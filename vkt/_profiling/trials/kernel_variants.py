"""From a candidate to the `Kernel` and the specialization constants that run it."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from ..._compiler.declarations import SpecConstant
from ..._compiler.reflection import Reflection
from ..._compiler.shaders import Shader
from ..._compiler.sources import define_lines, without_comments
from ..._custom.constants import pack_spec
from ..._custom.kernel import Kernel
from ..._errors import CompileError, UnsupportedError, warn
from ..._layout.geometry import as_integers
from .space import DEFINE, LOCAL_SIZE, SPEC, SUBGROUP_SIZE, Candidate, Space

_FIRST_ID = 1000  # for a local size that had none; far from those that a host's list would give
_FIXED_SIZE = (
    "the shader's local size is fixed; declare it with `layout(local_size_x_id = 0) in;`, or write "
    "it as a macro, as in `[numthreads(SIZE, 1, 1)]`, and tune that with defines="
)


class Variants:
    """Compiles a kernel once for each set of defines, with its other options as they are."""

    def __init__(self, kernel: Kernel, space: Space) -> None:
        self._kernel, self._space = kernel, space
        self._made: dict[str, Kernel | CompileError] = {}
        self._declared: dict[SpecConstant, None] = {}  # by any variant

    def resolved(self, candidate: Candidate) -> tuple[Kernel, dict[int, Any]]:
        """Return a candidate's kernel, and its constants by id."""
        defines = self._space.part(candidate, DEFINE)
        chosen = self._space.part(candidate, SUBGROUP_SIZE)
        lanes = chosen.get(SUBGROUP_SIZE, self._kernel._options.subgroup_size)
        kernel = self._with(defines, lanes)
        shader = _reflection(kernel)
        self._declared |= dict.fromkeys(shader.spec)
        given = self._space.part(candidate, SPEC).items()
        # One that this variant lacks may be behind an #if. `check_constants` finds a misspelling.
        spec = {one.id: value for key, value in given if (one := _constant(shader.spec, key))}
        if self._space.part(candidate, LOCAL_SIZE):
            size = _local_size(candidate)
            if not _can_set(shader, size):
                kernel = self._with(defines | _ids_for_local_size(shader), lanes)
                if not _can_set(shader := _reflection(kernel), size):
                    raise UnsupportedError(_FIXED_SIZE)
            for id_, count in zip(shader.local_size_ids, size, strict=True):
                if id_ is not None and spec.setdefault(id_, count) != count:
                    raise ValueError(
                        f"constant {id_} is both {spec[id_]} and, for the local size, {count}"
                    )
        return kernel, spec

    def _with(self, defines: Mapping[str, Any], subgroup_size: int | None) -> Kernel:
        base = self._kernel
        if not defines and subgroup_size == base._options.subgroup_size:
            return base
        if (key := repr((defines, subgroup_size))) not in self._made:
            defines = {**(base._options.defines or {}), **defines}
            options = base._options._replace(defines=defines or None, subgroup_size=subgroup_size)
            try:
                self._made[key] = Kernel(base._origin, name=base.name, **options.changed())
            except CompileError as error:
                self._made[key] = error
        if isinstance(made := self._made[key], CompileError):
            raise made
        return made

    def as_given(self, like: Candidate) -> Candidate:
        """Return the values that the tuned parameters have in the kernel itself, where known."""
        options, shader = self._kernel._options, _reflection(self._kernel)
        values: Candidate = {}
        for name in self._space.tuned:
            kind = self._space.kinds[name]
            if kind == DEFINE and name in (options.defines or {}):
                values[name] = (options.defines or {})[name]
            elif kind == SPEC and (constant := _constant(shader.spec, name)):
                values[name] = constant.default
            elif kind == LOCAL_SIZE:  # in the form that the user's functions take
                size, form = shader.local_size, like[name]
                values[name] = size[: len(form)] if isinstance(form, tuple) else size[0]
            elif kind == SUBGROUP_SIZE and options.subgroup_size:
                values[name] = options.subgroup_size
        return values

    def check_early(self, candidates: Sequence[Candidate]) -> None:
        """Refuse what no candidate could mean, before the many compiles."""
        shader, space = _shader(self._kernel), self._space
        if not shader.texts and DEFINE in space.kinds.values():
            raise ValueError("SPIR-V is compiled already, so it takes no defines")
        if LOCAL_SIZE in space.kinds.values() and not _has_layout(self._kernel):
            sizes = map(_local_size, candidates)
            if not all(_can_set(_reflection(self._kernel), size) for size in sizes):
                raise UnsupportedError(_FIXED_SIZE)
        defines = [space.part(candidate, DEFINE) for candidate in candidates]
        texts = [text for name, text in shader.texts.items() if name != "<defines>"]
        texts += [line.split(" ", 2)[2] for x in defines for line in define_lines(x).splitlines()]
        words = set(re.findall(r"\w+", "\n".join(map(without_comments, texts))))
        for name in space.tuned:
            if space.kinds[name] == DEFINE and name.partition("(")[0] not in words:
                self._check_used(name, [each[name] for each in defines], words)

    def _check_used(self, name: str, values: list[Any], words: set[str]) -> None:
        """A name that is nowhere in the text may yet be pasted together, or be in a module."""
        from difflib import get_close_matches

        with suppress(CompileError):
            lanes = self._kernel._options.subgroup_size
            variants = (self._with({name: value}, lanes) for value in (values[0], values[-1]))
            if all(_shader(each).spirv == _shader(self._kernel).spirv for each in variants):
                close = get_close_matches(name, sorted(words), 1)
                raise TypeError(
                    f"the shader never uses the define {name!r}; "
                    + (f"is it {close[0]!r}? Or, " if close else "")
                    + "if only the host needs it, give it in extra="
                )

    def check_constants(self) -> None:
        """Refuse a constant that none of the variants so far declares."""
        declared = [*dict.fromkeys(_reflection(self._kernel).spec) | self._declared]
        for name, kind in self._space.kinds.items():
            if kind == SPEC and not _constant(declared, name):
                if name in self._space.tuned and not self._kernel._options.strict_spec:
                    raise TypeError(f"there is no specialization constant {name!r} to tune")
                pack_spec(declared, {name: 0}, self._kernel._options.strict_spec)

    def warn_of_idle_defines(self, kernels: Sequence[tuple[Candidate, Kernel]]) -> None:
        """Warn of a define that the text has, but only where the compiler does not look."""
        for name in self._space.tuned:
            if self._space.kinds[name] != DEFINE:
                continue
            # By the other parameters, this one's values and the modules that they gave.
            groups: dict[str, tuple[set[str], set[bytes]]] = {}
            for candidate, kernel in kernels:
                others = repr([candidate[each] for each in self._space.tuned if each != name])
                values, modules = groups.setdefault(others, (set(), set()))
                values.add(repr(candidate[name]))
                modules.add(_shader(kernel).spirv)
            counts = [len(modules) for values, modules in groups.values() if len(values) > 1]
            if counts and max(counts) == 1:
                warn(f"each value of the define {name!r} gives the same SPIR-V", RuntimeWarning)


def spec_by_key(kernel: Kernel, spec: Any) -> Any:
    """Return constants that are listed as for a call, as a dict."""
    if not isinstance(spec, (list, tuple, np.ndarray)):
        return spec
    if not kernel._options.strict_spec:
        return dict(enumerate(spec))
    declared = _reflection(kernel).spec
    pack_spec(declared, [0] * len(spec))  # which refuses a list that is too long
    if len(spec) <= len(declared):
        return {constant.id: value for constant, value in zip(declared, spec, strict=False)}
    return {constant.id: spec[constant.id] for constant in declared}


def _ids_for_local_size(shader: Reflection) -> dict[str, str]:
    """Return a macro that adds the missing ids to GLSL's `layout(local_size_x = 64) in;`.

    Patching the SPIR-V would miss the uses of `gl_WorkGroupSize` that the compiler has folded.
    """
    first = max([_FIRST_ID, *(constant.id + 1 for constant in shader.spec)])
    missing = [n for n, id_ in enumerate(shader.local_size_ids) if id_ is None]
    ids = [f"local_size_{'xyz'[axis]}_id = {first + axis}" for axis in missing]
    anchor = "local_size_x" if 0 in missing else "local_size_x_id"
    return {anchor: ", ".join([*ids, anchor])}


def _local_size(candidate: Candidate) -> tuple[int, ...]:
    return (*as_integers(candidate[LOCAL_SIZE], "a local size"), 1, 1)[:3]


def _can_set(shader: Reflection, size: Sequence[int]) -> bool:
    axes = zip(shader.local_size_ids, shader.local_size, size, strict=True)
    return all(id_ is not None or now == wanted for id_, now, wanted in axes)


def _constant(declared: Sequence[SpecConstant], key: Any) -> SpecConstant | None:
    return next((each for each in declared if key == each.id or (key and key == each.name)), None)


def _has_layout(kernel: Kernel) -> bool:
    return any("local_size_x" in text for text in _shader(kernel).texts.values())


def _shader(kernel: Kernel) -> Shader:
    return kernel._specialize(None).compiled.shader


def _reflection(kernel: Kernel) -> Reflection:
    return kernel._specialize(None).reflection

"""The public `Kernel`.

It keeps three caches. Compiled modules are keyed by source (`compiled`), pipelines by
specialization constants (`specialization`), and launches by the arguments' shapes and dtypes
(`bound_launch`).
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._compiler.glslang import SHADERS
from .._errors import CompileError, warn
from .._tensor.tensor import vTensor
from .._tracing import tracer, tracers
from . import checks as _checks
from .options import Options

if TYPE_CHECKING:
    from .._vulkan.device import DeviceLike
    from .._vulkan.shader_statistics import ShaderStatistics
    from .reflection import Reflection
    from .structs import StructArray


class Kernel:
    """A compute shader: a `str` is source code, a path object is a file, and `bytes` are SPIR-V.

    Its bindings, constants and local size come from the shader itself. It is compiled at once, and
    belongs to no device: it runs where its arguments are.

    GLSL with no `#version` is version 450, and the target is Vulkan 1.2. `#include "x"` needs no
    extension. It looks beside the including file, in `include_dirs`, beside the main file (for a
    string, in the working directory), and then among vkt's shaders, of which only `vkt.glsl` is
    public. docs/sources.md has the rules for each language.

    Args:
        shader: Source code, the path of a source or SPIR-V file, or SPIR-V up to version 1.6. A
            file may be UTF-8, UTF-16, UTF-32 or Windows-1252, and its comments may be in any
            encoding. SPIR-V is validated if the extra `[slang]` or `spirv-val` is installed; with
            neither, an invalid module can crash the driver.
        defines: Preprocessor macros. A bool, an int or a float becomes a literal of that type, a
            string is one line of GLSL, and None only defines the name.
        name: What profiles and messages call it. By default a file's stem, or else `"kernel"`.
        reload: Whether each call first compares the file and its includes with what was loaded,
            and reloads on a change.
        checks: `"none"`; `"bounds"`, which raises an `IndexError` for an index out of range; or
            `"all"`, which also raises a `RaceError` for a race. Both come by the next wait. None
            is `"bounds"` under `VKT_DEBUG=1`, and else `"none"`.
        include_dirs: More folders for `#include` to look in.
        entry: The function to run. `"main"` also stands for a module's only entry point.
        language: `"glsl"`, `"hlsl"` or `"slang"`. By default a file's suffix says, and text is
            GLSL. The last two need the extra `[slang]`.
        subgroup_size: The invocations that each subgroup must have. By default the driver chooses.
        strict_spec: If false, a call may give specialization constants whose ids the shader lacks,
            as when an optimiser has removed them. A list then has a value for each id from 0.

    Raises:
        CompileError: The shader has an error. The message gives its file, line and text.

    Examples:
        >>> scale = vkt.Kernel('''
        ...     layout(local_size_x = 64) in;
        ...     layout(binding = 0) readonly buffer X { float x[]; };
        ...     layout(binding = 1) writeonly buffer Y { float y[]; };
        ...     void main() {
        ...         uint i = gl_GlobalInvocationID.x;
        ...         if (i < y.length()) y[i] = FACTOR * x[i];
        ...     }
        ... ''', defines={"FACTOR": 10.0})
        >>> y = vkt.empty(3)
        >>> scale(vkt.arange(3.0), y, threads=3)
        >>> y.tolist()
        [0.0, 10.0, 20.0]
    """

    def __init__(
        self,
        shader: str | os.PathLike[str] | bytes,
        *,
        defines: Mapping[str, object] | None = None,
        name: str | None = None,
        reload: bool = False,
        checks: str | None = None,
        include_dirs: Iterable[str | os.PathLike[str]] = (),
        entry: str = "main",
        language: str | None = None,
        subgroup_size: int | None = None,
        strict_spec: bool = True,
    ) -> None:
        self._origin = Path(shader).absolute() if isinstance(shader, os.PathLike) else shader
        self._options = Options.checked(
            defines=defines,
            checks=checks,
            include_dirs=include_dirs,
            entry=entry,
            language=language,
            subgroup_size=subgroup_size,
            strict_spec=strict_spec,
        )
        if name is not None and not isinstance(name, str):
            raise TypeError(f"a kernel's name is a string, not {name!r}")
        self._name = name or _default_name(self._origin)
        self._watching = reload
        self._seen: dict[str, bytes | None] = {}
        self._compile(_contents([self._need_file()] if reload else []))

    @property
    def name(self) -> str:
        """What profiles and messages call it."""
        return self._name

    @property
    def reflection(self) -> Reflection:
        """The shader's bindings, constants, local size and needs."""
        from .reflection import public

        self._refresh()
        return public(self._reflection)

    def __call__(
        self,
        /,
        *arguments: Any,
        threads: int | Iterable[int] | None = None,
        groups: int | Iterable[int] | vTensor | None = None,
        push: Any = None,
        spec: Any = None,
        **named: Any,
    ) -> None:
        """Record a dispatch, with an argument for each binding in (set, binding) order.

        It runs on its arguments' device, or with no tensor on the current one, and does not wait.
        Its arguments and the device's limits are checked before anything is recorded.

        | binding | argument |
        |---|---|
        | `buffer` | a buffer tensor of one of the block's scalar types, or a `struct_array` |
        | `uniform` block | such a tensor, padded as the block is; or host values, as for `push` |
        | `image2D` and its kin | a texture of that storage type and format |
        | `sampler2D` and its kin | a `Sampled`; or a texture or a `Mipmap`, with default modes |
        | `texture2D` and its kin | a texture or a `Mipmap` |
        | `sampler` | a `Sampled`, of which only the modes count |
        | `samplerBuffer`, `imageBuffer` | a buffer tensor |
        | `TENSOR_IN`, `TENSOR_OUT` | any tensor; these come from `#include <vkt.glsl>` |
        | an array of bindings | a list of these, of any length if the array is runtime-sized |

        A view that cannot be bound as it is goes through a copy, and so does an input that
        overlaps an output. Two outputs may be the very same view, but may not overlap otherwise.

        Among constants, a vector or an array is a sequence, and a struct is a dict or a sequence.
        A matrix is its rows, as in NumPy, or flat numbers column by column, as in GLSL. Each
        number is packed to its declared type; an integer type takes only whole numbers. A
        `buffer_reference` takes a tensor, which is checked and tracked as for a `buffer`; None for
        null; or host values for its block, such as a list of more tensors. A `buffer` that holds
        references, and that the shader only reads, takes host values too.

        Args:
            *arguments: One for each binding. Gaps in the numbers take none, and a binding that
                the shader never uses may be given None.
            threads: One to three counts of invocations, x first. They are rounded up to whole
                workgroups, so the shader must guard against the extra ones. Zero runs nothing.
            groups: One to three counts of workgroups, in place of `threads`. A tensor of three
                uint32 makes an indirect dispatch, which downloads nothing. If its counts are past
                the device's limit, nothing runs, and the next wait raises the `LimitError`.
            push: Every push constant: a dict by name or position, or a list. A list has a value
                for each member, all their numbers flat, or a number for each 4-byte word.
            spec: Specialization constants: a dict by name or id, or a list in the order of the
                ids. Those left out keep their defaults. Each new set of values makes a pipeline,
                but runs no compiler.
            **named: Arguments by the name of a binding's variable, its block or a member. They
                follow any given by position, and bindings that the shader never uses may be left
                out.

        Raises:
            LimitError: The shader or the call is past a limit of the device or its tags.
            UnsupportedError: The shader needs a feature or a kind of binding that is missing.
            OverflowError: A constant is out of range for its type.

        Examples:
            >>> ramp = vkt.Kernel('''
            ...     layout(local_size_x = 2) in;
            ...     layout(constant_id = 0) const int STEP = 1;
            ...     layout(push_constant) uniform Push { int start; };
            ...     layout(binding = 0) writeonly buffer Y { int y[]; };
            ...     void main() {
            ...         int i = int(gl_GlobalInvocationID.x);
            ...         y[i] = start + STEP * i;
            ...     }
            ... ''')
            >>> y = vkt.empty(4, dtype=vkt.int32)
            >>> ramp(y, groups=2, push={"start": 100}, spec={"STEP": 5})
            >>> y.tolist()
            [100, 105, 110, 115]
        """
        if self._watching:
            self._refresh()
        if tracers and (tracing := tracer()):
            tracing.requires(self._is_still, self._specialize, _checks.default)
        specialization = self._specialize(spec)
        if named:
            arguments = specialization.in_order(arguments, named)
        specialization.call(arguments, threads, groups, push)

    def struct_array(
        self, binding: str | int, data: Any = None, *, spec: Any = None, device: DeviceLike = None
    ) -> StructArray:
        """Copy structs to a device, with the offsets and the padding that the shader declares.

        A block that is just an array of structs gives those structs. Any other block is one
        struct, whose fields are the block's members.

        Args:
            binding: A block's name as for a call, or its argument's position; or the name of a
                push constant that is a `buffer_reference`.
            data: A NumPy structured array, a dict with an array or a tensor for each field, or
                another `StructArray`. Fields are matched by name, and converted to the shader's
                types. An int makes that many zeroed elements, and None zeroes a block of fixed
                size.
            spec: Specialization constants as for a call, where an array's length depends on one.
            device: Where to put them; by default where the data is, or else the current device.

        Returns:
            The structs, which any kernel that declares the same layout takes as an argument.

        Examples:
            >>> move = vkt.Kernel('''
            ...     struct Body { vec3 place; vec3 speed; };
            ...     layout(binding = 0) buffer Bodies { Body bodies[]; };
            ...     void main() {
            ...         uint i = gl_GlobalInvocationID.x;
            ...         bodies[i].place += bodies[i].speed;
            ...     }
            ... ''')
            >>> host = np.ones(2, [("place", "f4", 3), ("speed", "f4", 3)])
            >>> bodies = move.struct_array("bodies", host)
            >>> move(bodies, threads=2)
            >>> bodies.itemsize, bodies.numpy()["place"].tolist()
            (32, [[2.0, 2.0, 2.0], [2.0, 2.0, 2.0]])
        """
        from .structs import for_block

        self._refresh()
        return for_block(*self._specialize(spec).block_named(binding), data, device)

    def statistics(
        self, *, spec: Any = None, device: DeviceLike = None, gpu: str | None = None
    ) -> ShaderStatistics:
        """Return the registers, spills and instructions that a driver's compiler gives the shader.

        A child process compiles it, without checks or `printf`, and nothing runs. Each tensor of
        vkt.glsl counts as a dense buffer of its declared type, such as float32 for `float`. A
        count is not a time: it shows waste, but cannot choose between two clean shaders.

        Args:
            spec: Specialization constants, as for a call.
            device: A device of this machine; by default the current one.
            gpu: In place of a device, a GPU of the lab, such as `"amd:navi21"`, which this machine
                need not have. `vkt lab` lists them, and `vkt lab install` sets them up.

        Returns:
            The same few figures for every driver, the driver's own, and the machine code.

        Raises:
            UnsupportedError: The driver gives no statistics, as with a software device, or the
                shader needs a feature that the GPU lacks.
            LimitError: The shader is past a limit of the GPU.
            NoDeviceError: The lab is not installed, or this is not Linux on x86-64.

        Examples:
            >>> from contextlib import suppress
            >>> source = "layout(binding = 0) buffer X { float x; }; void main() { x *= 2; }"
            >>> with suppress(vkt.NoDeviceError):  # until `vkt lab install`
            ...     found = vkt.Kernel(source).statistics(gpu="amd:navi21")
            ...     assert found.spills == 0 and found.instructions < 20
        """
        from .statistics import statistics_of

        self._refresh()
        return statistics_of(self._specialize(spec), device=device, gpu=gpu)

    def reload(self) -> bool:
        """Compile the file again, and tell whether that worked.

        If it did not, a `RuntimeWarning` shows the error, and the last good version stays.

        Returns:
            True if the kernel is now the file as it stands.

        Raises:
            ValueError: The kernel was not made from a file.

        Examples:
            >>> from pathlib import Path
            >>> path = Path("answer.comp")
            >>> source = "layout(binding = 0) buffer Y { int y; }; void main() { y = 1; }"
            >>> _ = path.write_text(source)
            >>> answer, y = vkt.Kernel(path), vkt.zeros(1, dtype=vkt.int32)
            >>> _ = path.write_text(source.replace("y = 1", "y = 42"))
            >>> answer.reload()
            True
            >>> answer(y, groups=1)
            >>> y.tolist()
            [42]
        """
        before = _contents([self._need_file(), *self._seen])
        try:
            self._compile(before)
        except (CompileError, OSError) as error:
            self._seen = _contents(getattr(error, "_files", ())) | before
            warn(f"kernel '{self._name}' keeps its last good version: {error}", RuntimeWarning)
            return False
        return True

    def _compile(self, before: dict[str, bytes | None]) -> None:
        """`before` holds the files as read earlier, so an edit made while glslang runs is seen."""
        # `import vkt` does without the SPIR-V reader.
        from .compiled import CompiledShader
        from .specialization import specializer

        compiled = CompiledShader(self._name, self._origin, self._options)
        self._specialize, self._reflection = specializer(compiled), compiled.reflection
        if self._watching:
            files = _contents(compiled.shader.files)
            self._seen = {path: before.get(path, now) for path, now in files.items()}
        if tracing := tracer():  # the plain function would read the files on each call
            tracing.requires(partial(_are_current, _contents(compiled.shader.files)))

    def _refresh(self) -> None:
        if self._watching and not _are_current(self._seen):
            self.reload()

    def _is_still(self, version: object, checks: str | None) -> bool:
        """Tell whether a call would now run the version that a trace recorded."""
        self._refresh()
        return self._specialize is version and checks == _checks.default

    def _need_file(self) -> Path:
        if not isinstance(self._origin, Path):
            raise ValueError("only a Kernel made from a file can reload; pass a pathlib.Path")
        return self._origin

    def __reduce__(self) -> tuple[partial[Kernel], tuple[object]]:
        again = partial(Kernel, name=self._name, reload=self._watching, **self._options.changed())
        return again, (self._origin,)

    def __repr__(self) -> str:
        return f"<vkt.Kernel '{self._name}'>"


def _default_name(origin: object) -> str:
    return Path(origin.name.removesuffix(".spv")).stem if isinstance(origin, Path) else "kernel"


def _contents(files: Iterable[str | Path]) -> dict[str, bytes | None]:
    """Read the user's files. Modification times are too coarse to show every edit."""
    return {str(path): _read(str(path)) for path in files if SHADERS not in Path(path).parents}


def _are_current(files: dict[str, bytes | None]) -> bool:
    return all(_read(path) == seen for path, seen in files.items())


def _read(path: str) -> bytes | None:
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123 - Path is slower
            return file.read()
    except OSError:
        return None

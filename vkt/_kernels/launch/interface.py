"""How a shader sees its operands: their declarations in GLSL, and their parameters."""

from __future__ import annotations

from collections.abc import Sequence
from struct import Struct
from typing import NamedTuple

from ..._compiler.float_modes import FloatMode, FloatModes
from ..._dtypes import DType
from ..._layout.loops import Loop
from ..._layout.packing import COMPONENTS
from ..._storage.operand import COUNT, Form
from ..._vulkan.runtime import Runtime
from .tuning import tuning_for


def bits_type(dtype: DType) -> str:
    """Return the GLSL type that holds an element's bits."""
    return {8: "uvec2", 16: "uvec4"}.get(dtype.itemsize, "uint")


def divisor(n: int) -> tuple[int, int]:
    """Return the two words of a `Divisor` in access.glsl."""
    return n, (2**32 - 1) // n


class Table(NamedTuple):
    """An operand that the shader indexes itself, through table.glsl."""

    loop: Loop  # over its elements, in row-major order
    size: int
    shift: int  # in bytes, to where its positions count from


class Interface:
    """The operands of one shader, of which the first `outputs` are written.

    The parameters start with `slots`, which each call patches, and go on with `words`, the
    textures' packings. A kernel's own follow. The GLSL numbers the operands from `first`.
    """

    def __init__(
        self, names: Sequence[str], forms: Sequence[Form], outputs: int = 1, *, first: int = 0
    ) -> None:
        self.names, self.forms, self.outputs = names, forms, outputs
        self.tables: dict[int, Table] = {}  # by the operands' numbers
        self.images = 0
        self.has_float64 = any(dtype.char in "dD" for _, dtype in forms)
        self.words: list[int] = []
        self._sizes = {dtype.itemsize for g, dtype in forms if g is not None and not g.packing}
        codes = [_slot_code(form) for form in forms]
        self.slots = Struct("<" + "".join(codes))
        self._defines: list[dict[str, object]] = []
        for number, (name, (geometry, dtype)) in enumerate(zip(names, forms, strict=True)):
            defines: dict[str, object] = {
                "T_NAME": name,
                "T_NUMBER": number - first,
                "T_BYTES": dtype.itemsize,
                "T_BITS": bits_type(dtype),
                "T_WRITTEN": int(number < outputs),
                "T_KIND": "SCALAR"
                if geometry is None
                else "COUNTER"
                if dtype is COUNT
                else "BUFFER",
                "T_PARAM": Struct("<" + "".join(codes[:number])).size // 4,
            }
            if geometry is not None and (packing := geometry.packing):
                defines |= {
                    "T_KIND": packing.storage_type.name,
                    "T_PARAM": self.first_free_param,
                    "T_BINDING": self.images,
                    "T_FORMAT": f"{COMPONENTS[packing.lanes]}{8 * dtype.itemsize}ui",
                    "T_LANES": packing.lanes,
                }
                self.images += 1
                self.words += [
                    *(word for n in packing.whcn[:3] for word in divisor(n)),
                    packing.axis,
                ]
            self._defines.append(defines)

    @property
    def first_free_param(self) -> int:
        return self.slots.size // 4 + len(self.words)

    def head(self, runtime: Runtime, modes: FloatModes) -> list[str]:
        """Return a shader's first lines. Features that it cannot use are left out, to share it."""
        tuning = tuning_for(runtime)
        features = {
            "HAS_INT64": runtime.features.int64,
            "WIDE_LANES": tuning.wide_lanes,
            "SUBGROUPS_OF_8": uses_lines(runtime),
            "READONLY_INPUTS": tuning.readonly_inputs,
            "HAS_STORAGE_8BIT": runtime.features.storage_8bit and 1 in self._sizes,
            "HAS_STORAGE_16BIT": runtime.features.storage_16bit and 2 in self._sizes,
            "EXACT_DIVISION_AND_SQRT": tuning.exact_division,
            "NATIVE_FLOAT16": tuning.native_float16,
            "KEEPS_SUBNORMALS_32": (FloatMode.DenormPreserve, 32) in modes,
            "KEEPS_SUBNORMALS_64": (FloatMode.DenormPreserve, 64) in modes,
        }
        return [
            "#version 450",
            "#extension GL_GOOGLE_include_directive : require",
            *(f"#define {name}" for name, present in features.items() if present),
            '#include "prelude.glsl"',
        ]

    def declarations(self, *includes: str) -> list[str]:
        """Return the lines that read tensor.glsl, and any more includes, once for each operand.

        Tables get table.glsl in place of those.
        """
        numbers = range(len(self.names))
        return [line for number in numbers for line in self.declaration(number, *includes)]

    def declaration(self, number: int, *includes: str) -> list[str]:
        more = ("table.glsl",) if number in self.tables else includes
        return [
            *self.defines(number),
            *(f'#include "{include}"' for include in ("tensor.glsl", *more)),
            *(f"#undef {name}" for name in self._defines[number]),
        ]

    def defines(self, number: int) -> list[str]:
        """Return the lines that describe an operand to tensor.glsl."""
        return [f"#define {name} {value}" for name, value in self._defines[number].items()]


def float_modes(runtime: Runtime, *, subnormals: bool = True) -> FloatModes:
    """Without `subnormals`, float32 arithmetic may flush them even on a device that need not."""
    controls = runtime.physical.float_controls
    if not tuning_for(runtime).native_float16:
        controls = controls._replace(specials=tuple({*controls.specials} - {16}), to_even=())
    if not subnormals and controls.float32_is_independent:
        controls = controls._replace(subnormals=tuple({*controls.subnormals} - {32}))
    widths = {
        FloatMode.SignedZeroInfNanPreserve: controls.specials,
        FloatMode.DenormPreserve: controls.subnormals,
        FloatMode.RoundingModeRTE: controls.to_even,
    }
    return tuple((mode, width) for mode in widths for width in sorted(widths[mode]))


def uses_lines(runtime: Runtime) -> bool:
    """Tell whether each subgroup of a workgroup can read lines, as lines.glsl describes."""
    return tuning_for(runtime).lines > 0 and _has_subgroups_of_eight(runtime)


def _has_subgroups_of_eight(runtime: Runtime) -> bool:
    """Vulkan does not say how subgroups are filled. Software drivers do it in order."""
    in_order = runtime.physical.kind == "software" and runtime.physical.subgroup_size == 8
    return in_order and runtime.features.subgroup_shuffle


def _slot_code(form: Form) -> str:
    geometry, dtype = form
    if geometry is None:
        return f"{max(dtype.itemsize, 8)}s"
    return "" if geometry.packing else "Q"

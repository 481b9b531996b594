"""Parameter lists such as "T x, raw float32 y", and the arguments that users give for them."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from itertools import combinations
from typing import Any, NamedTuple

from ..._dtypes import DType, as_dtype, kind_of
from ..._layout.geometry import Sizes
from ..._layout.overlap import EXACT
from ..._layout.views import broadcast_sizes
from ..._primitives.inputs import WEAK, as_input, device_of
from ..._primitives.scalars import packer, varying_scalar
from ..._promotion import result_type
from ..._storage.operand import Operand, Scalar, shares_bytes
from ..._tensor.base import TensorBase, operand_of
from ..._tracing.floats import TracedFloat
from ..._vulkan.device import Device

_PARAMETER = re.compile(r"\s*(raw\s+)?(\w+)\s+([A-Za-z]\w*)\s*", re.ASCII)
_RANKS = {"b": 0, "i": 1, "u": 1, "f": 2, "c": 3}


class Parameter(NamedTuple):
    name: str
    type: DType | str  # a dtype, or a placeholder's letter
    raw: bool
    written: bool


class Parameters:
    """A kernel's inputs and then its outputs.

    An argument's *form* is an operand's, or the type of a Python number.
    """

    def __init__(self, kernel: str, in_params: str, out_params: str) -> None:
        if not isinstance(kernel, str) or not re.fullmatch(r"[A-Za-z_]\w*", kernel, re.ASCII):
            raise ValueError(f"a kernel's name must be an identifier, not {kernel!r}")
        self.kernel = kernel
        self.inputs = _parse(in_params, "in_params")
        self.outputs = _parse(out_params, "out_params")
        self.all = self.inputs + self.outputs
        if not self.outputs:
            raise ValueError(f"{kernel} has no out_params, and a kernel cannot change its inputs")
        names = [each.name for each in self.all]
        letters = {each.type for each in self.all if isinstance(each.type, str)}
        for name in names:
            if names.count(name) > 1 or name in letters:
                raise ValueError(f"{kernel} uses the name {name!r} twice in its parameters")

    def read(self, arguments: Sequence[Any]) -> tuple[Device, list[Any], tuple[Any, ...]]:
        """Return the device, the arguments as operands and numbers, and their forms."""
        count = len(self.inputs)
        if len(arguments) != count and len(arguments) != len(self.all):
            raise TypeError(self._miscounted(len(arguments)))
        device = device_of(*arguments)
        values, forms = [], []
        for parameter, value in zip(self.all, arguments, strict=False):
            if isinstance(value, TensorBase):
                value = value._operand
            elif parameter.written:
                operand_of(value, f"the output {parameter.name!r} of {self.kernel}")
            elif type(value) is TracedFloat:
                values.append(value)
                forms.append(float)
                continue
            elif type(value) not in WEAK:
                try:
                    value = as_input(value, device)
                except TypeError as error:
                    raise type(error)(f"{self.label(parameter)}: {error}") from None
            values.append(value)
            forms.append(type(value) if type(value) in WEAK else value.form)
        return device, values, tuple(forms)

    def label(self, parameter: Parameter) -> str:
        return f"parameter {parameter.name!r} of {self.kernel}"

    def _miscounted(self, given: int) -> str:
        inputs, outputs = (", ".join(p.name for p in each) for each in (self.inputs, self.outputs))
        end = len(self.inputs) if given < len(self.inputs) else None
        missing = ", ".join(repr(each.name) for each in self.all[given:end])
        return (
            f"{self.kernel} takes {len(self.inputs)} arguments ({inputs}), or {len(self.all)} with "
            f"its outputs ({outputs}), but got {given}" + (missing and f": missing {missing}")
        )

    def dtypes(self, forms: Sequence[Any]) -> dict[str, DType]:
        """Return the dtype of each parameter and placeholder. Only arrays can conflict."""
        found: dict[str, DType] = {}
        setters: dict[str, str] = {}
        numbers: dict[str, list[Any]] = {}
        for parameter, form in sorted(zip(self.all, forms, strict=False), key=_outputs_first):
            wanted = parameter.type
            if not is_array(form):
                if parameter.raw:
                    raise TypeError(f"{self.label(parameter)} is raw, and cannot be a number")
                if isinstance(wanted, str):
                    numbers.setdefault(wanted, []).append(_number_type(form))
                continue
            why = f"is declared {wanted}"
            if isinstance(wanted, str):
                setter = setters.setdefault(wanted, parameter.name)
                why = f"has type {wanted}, which {setter!r} made {found.get(wanted)}"
                wanted = found.setdefault(wanted, form[1])
            if form[1] != wanted:
                raise TypeError(
                    f"{self.label(parameter)} {why}, but its argument is {form[1]}; "
                    "convert it with .astype"
                )
        found = {letter: result_type(*types) for letter, types in numbers.items()} | found
        for parameter in self.all:
            letter = parameter.type
            if isinstance(letter, str) and letter not in found:
                raise TypeError(
                    f"no input decides the type {letter} of {self.label(parameter)}; "
                    "pass the outputs too"
                )
            found[parameter.name] = found[letter] if isinstance(letter, str) else letter
        return found

    def packers(
        self, forms: Sequence[Any], dtypes: dict[str, DType]
    ) -> list[tuple[int, Callable[[Any], Scalar]]]:
        """Return, by place, the functions that make scalars of the numbers."""
        return [
            (place, _packer(self.label(parameter), form, dtypes[parameter.name]))
            for place, (parameter, form) in enumerate(zip(self.inputs, forms, strict=False))
            if not is_array(form)
        ]

    def broadcast(self, forms: Sequence[Any]) -> Sizes | None:
        """Return the shape that the arrays broadcast to, without the raw ones; None if none."""
        shapes = {
            parameter.name: form[0].sizes
            for parameter, form in zip(self.all, forms, strict=False)
            if is_array(form) and not parameter.raw
        }
        try:
            return broadcast_sizes(*shapes.values()) if shapes else None
        except ValueError:
            listed = ", ".join(f"{name} {shape}" for name, shape in shapes.items())
            raise ValueError(
                f"the arguments of {self.kernel} could not be broadcast together: {listed}"
            ) from None

    def check_shapes(self, forms: Sequence[Any], sizes: Sizes) -> None:
        for parameter, (geometry, _) in zip(self.outputs, forms[len(self.inputs) :], strict=False):
            if not parameter.raw and geometry.sizes != sizes:
                raise ValueError(
                    f"the output {parameter.name!r} of {self.kernel} has shape {geometry.sizes}, "
                    f"but the result has shape {sizes}"
                )

    def check_apart(self, outputs: Sequence[Operand]) -> None:
        for (p, a), (q, b) in combinations(zip(self.outputs, outputs, strict=True), 2):
            if shares_bytes(a, b, EXACT):
                raise ValueError(
                    f"the outputs {p.name!r} and {q.name!r} of {self.kernel} share elements"
                )


def is_array(form: Any) -> bool:
    return not isinstance(form, type) and form[0] is not None


def refuse(**options: object) -> None:
    """Refuse those of CuPy's options that it would be wrong to ignore."""
    for name, value in options.items():
        if value:
            raise TypeError(f"{name}={value!r} is for CUDA and has no meaning in vkt; leave it out")


def _outputs_first(pair: tuple[Parameter, Any]) -> bool:
    return not pair[0].written


def _number_type(form: Any) -> Any:
    return form if isinstance(form, type) else form[1]


def _packer(label: str, form: Any, dtype: DType) -> Callable[[Any], Scalar]:
    given = result_type(_number_type(form))
    if _RANKS[kind_of(given)] > _RANKS[kind_of(dtype)]:
        kind = {"f": "a float", "c": "a complex number"}.get(given.kind, "an integer")
        raise TypeError(f"{label} is {dtype}, which cannot hold {kind}")
    pack = packer(dtype)

    def packed(number: Any) -> Scalar:
        if type(number) is TracedFloat:
            return varying_scalar(number, dtype)
        if type(number) is Scalar:  # one of NumPy's integers or bools
            number = int.from_bytes(number.bits, "little", signed=number.dtype.kind == "i")
        try:
            return pack(number)
        except OverflowError:
            raise OverflowError(f"{label} is {dtype}, which cannot hold {number}") from None

    return packed


def _parse(text: str, which: str) -> tuple[Parameter, ...]:
    if not isinstance(text, str):
        raise TypeError(f'{which} must be a string such as "T x, float32 y", not {text!r}')
    parameters = []
    for part in text.split(",") if text.strip() else ():
        match = _PARAMETER.fullmatch(part)
        if not match or match[2] == "raw":
            raise ValueError(
                f'cannot read {part.strip()!r} in {which}: write "[raw] type name", with a dtype '
                "or one letter as the type, and a name that starts with a letter"
            )
        raw, type_, name = match.groups()
        try:
            dtype = type_ if len(type_) == 1 and type_.isalpha() else as_dtype(type_)
        except TypeError:
            raise TypeError(
                f"parameter {name!r} has the type {type_!r}, which is neither a tensor's dtype "
                "nor a placeholder of one letter"
            ) from None
        parameters.append(Parameter(name, dtype, bool(raw), which == "out_params"))
    return tuple(parameters)

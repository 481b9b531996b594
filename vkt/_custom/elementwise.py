"""`ElementwiseKernel`: a user's GLSL statements, run by the built-in element-wise kernels."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import prod
from operator import index
from typing import Any, NamedTuple, SupportsIndex

from .._dtypes import DType, int32
from .._errors import CompileError, LimitError
from .._kernels.elementwise.copy import fill
from .._kernels.elementwise.evaluation import evaluate, plan_expression, staged_operands
from .._kernels.elementwise.planner import Expression, operand_names
from .._kernels.launch.plan import Plan, launch, planned
from .._layout.geometry import Geometry, Sizes, row_major
from .._precision import Mode, current_mode
from .._primitives.elementwise import result_geometry
from .._primitives.scalars import packer
from .._storage.operand import Counter, Operand, Scalar, allocate
from .._tensor.base import TensorBase
from .._tensor.tensor import wrap
from .._vulkan.device import Device
from .._vulkan.runtime import Runtime
from .bodies.library import from_bits, glsl_type, to_bits
from .bodies.messages import in_users_words
from .bodies.parameters import Parameter, Parameters, is_array, refuse
from .bodies.syntax import Snippet, macro_words, overwrites
from .bodies.translation import GENERATED, PREFIX, Translator
from .debug_output import loop_guard
from .pickling import PickledAsArguments


class _PreparedMap(NamedTuple):
    """All that depends only on the arguments' geometries and dtypes, which is cached."""

    packers: Sequence[tuple[int, Callable[[Any], Scalar]]]
    fresh: Sequence[tuple[Geometry, DType, bool]]  # outputs to allocate, and whether to zero them
    order: Sequence[int]  # the expression's operands, as positions among the parameters
    extras: Sequence[Counter | Scalar]  # its last operands, for `i` and `_ind.size()`
    expression: Expression
    plan: Plan | None  # where one dispatch does it all, unless the operands overlap


class ElementwiseKernel(PickledAsArguments):
    """A kernel that runs GLSL statements for each element of its arguments, broadcast together.

    The signature is CuPy's, with GLSL in place of CUDA. It reads any view of a buffer or a texture
    in place.

    A parameter is `[raw] type name`. Its type is a dtype, or a placeholder of one letter, and both
    are types in the code too. Any name is free but `i` and those that start with `_`.

    | dtype | in GLSL |
    |---|---|
    | bool | `bool` |
    | int8 to int32, uint8 to uint32 | `int`, `uint`; wrapped once, when stored |
    | int64, uint64 | `int64_t`, `uint64_t`, where the device has `features.int64` |
    | float16, bfloat16, float32 | `float`; rounded once, when stored |
    | float64 | `double`. If all floating parameters are doubles, so are literals |
    | complex64, complex128 | `vec2`, `dvec2`; complex `+ - * /`, `real`, `imag`, `T(re, im)` |

    Bools and numbers mix as in C: a bool counts as the int 0 or 1, so `x * mask` and `(x > 0) * x`
    work, and a number is true unless it is 0.

    A `raw` array does not broadcast. `y[k]` is its element `k` in row-major order, and `y.size()`
    its size. Out of range, a read gives 0 and a write does nothing. `i` is the current element's
    flat index, and `_ind.size()` the number of elements. `atomicAdd`, `atomicMin` and `atomicMax`
    take raw int32, uint32 and float32 outputs.

    `exp`, `pow`, `tanh` and vkt's other element-wise functions have NumPy's special cases, while
    `fast_exp` and the like are the driver's. `min`, `max`, `/`, `%` and all else are GLSL's.
    `INFINITY`, `NAN`, `M_PI` and `M_E` are defined. There is no `printf`.

    Args:
        in_params: The inputs, separated by commas.
        out_params: The outputs, likewise.
        operation: GLSL statements. What they assign to an output is converted to its type. They
            may read an output too, which starts at zero unless it was passed.
        name: What profiles and messages call it.
        reduce_dims: Ignored.
        preamble: GLSL for the top level, such as functions and structs.
        no_return: Whether a call returns None.
        return_tuple: Whether a call returns a tuple even for one output.
        options: Must be empty.
        loop_prep: GLSL statements that run before `operation`.
        after_loop: Must be empty.

    Examples:
        >>> squared = vkt.ElementwiseKernel("T x, T y", "T z", "T d = x - y; z = d * d", "squared")
        >>> squared(vkt.arange(4.0), 1).tolist()
        [1.0, 0.0, 1.0, 4.0]
    """

    def __init__(
        self,
        in_params: str,
        out_params: str,
        operation: str,
        name: str = "kernel",
        reduce_dims: bool = True,
        preamble: str = "",
        no_return: bool = False,
        return_tuple: bool = False,
        *,
        options: Sequence[str] = (),
        loop_prep: str = "",
        after_loop: str = "",
    ) -> None:
        refuse(options=options, after_loop=after_loop)
        self._parameters = Parameters(name, in_params, out_params)
        if any(parameter.name == "i" for parameter in self._parameters.all):
            raise ValueError(f"{name} cannot have a parameter 'i': that is the element's index")
        texts = {"preamble": preamble, "loop_prep": loop_prep, "operation": operation}
        self._snippets = [Snippet(name, *each) for each in texts.items()]
        self._no_return = no_return
        self._returns_tuple = return_tuple or len(self._parameters.outputs) > 1

    _construct = __init__

    @property
    def name(self) -> str:
        """What profiles and messages call it."""
        return self._parameters.kernel

    def __repr__(self) -> str:
        return f"<vkt.ElementwiseKernel {self.name}>"

    def __call__(
        self,
        *args: Any,
        size: SupportsIndex | None = None,
        stream: None = None,
        block_size: int = 128,
    ) -> Any:
        """Take the inputs, and then all the outputs or none. Return the outputs.

        An input that overlaps an output is read as it was before the call. Outputs may not overlap
        each other.

        Args:
            *args: Tensors, NumPy arrays or numbers. An array must have exactly its parameter's
                dtype. A number is converted, except from float to integer or complex to real.
            size: The number of elements, where every array is `raw`.
            stream: Must be None.
            block_size: Ignored, but must be positive.

        Returns:
            The output, or a tuple of several, as `no_return` and `return_tuple` say.

        Raises:
            CompileError: The GLSL has an error. The message quotes its line.
            LimitError: `i` or a raw array's indices would reach 2³¹, or a raw array spans more
                than 4 GiB.

        Examples:
            >>> smooth = vkt.ElementwiseKernel("raw T x", "T y", "y = x[i - 1] + x[i] + x[i + 1]")
            >>> smooth(vkt.arange(4.0), size=4).tolist()
            [1.0, 3.0, 6.0, 5.0]
        """
        if stream is not None:
            refuse(stream=stream)
        if block_size <= 0:
            raise ValueError(f"block_size must be positive, not {block_size}")
        try:
            outputs = self._run(args, None if size is None or size == -1 else index(size))
        except CompileError as error:
            raise in_users_words(error, self._snippets) from None
        if self._no_return:
            return None
        tensors = args[len(self._parameters.inputs) :] or tuple(map(wrap, outputs))
        return tensors if self._returns_tuple else tensors[0]

    def _run(self, arguments: Sequence[Any], size: int | None) -> list[Operand]:
        parameters = self._parameters
        device, values, forms = parameters.read(arguments)
        runtime = device._runtime
        on_device = tuple([isinstance(argument, TensorBase) for argument in arguments])
        prepared = planned(runtime, self._prepare, current_mode(), device, forms, on_device, size)
        for position, pack in prepared.packers:
            values[position] = pack(values[position])
        for geometry, dtype, zeroed in prepared.fresh:
            values.append(allocate(device, geometry, dtype))
            if zeroed:
                fill(values[-1], Scalar(bytes(dtype.itemsize), dtype))
        outputs, plan = values[len(parameters.inputs) :], prepared.plan
        if not prepared.fresh:
            storages = [value.storage for value in values if type(value) is Operand]
            if any(storages.count(output.storage) > 1 for output in outputs):
                parameters.check_apart(outputs)
                plan = None
        operands: list[Any] = [*[values[position] for position in prepared.order], *prepared.extras]
        if plan is None:
            evaluate(prepared.expression, *operands)
        else:
            launch(runtime, plan, operands)
        return outputs

    def _prepare(
        self,
        runtime: Runtime,
        _: Mode,  # of the cache's key
        device: Device,
        given: tuple[Any, ...],
        on_device: Sequence[bool],
        size: int | None,
    ) -> _PreparedMap:
        parameters = self._parameters
        dtypes = parameters.dtypes(given)
        packers = parameters.packers(given, dtypes)
        sizes = self._sizes(given, size)
        preamble, *bodies = self._snippets
        hidden = macro_words(preamble.tokens)
        tokens = [token for body in bodies for token in body.tokens]
        read = {p for p in parameters.outputs if p.name in hidden or not overwrites(tokens, p.name)}

        known = list(zip(parameters.all, given, on_device, strict=False))
        forms: list[Any] = [
            form if is_array(form) else (None, dtypes[p.name]) for p, form, _ in known
        ]
        alike = [form[0] for p, form, tensor in known if tensor and not p.raw]
        fresh = []
        for parameter in parameters.all[len(given) :]:
            dtype = dtypes[parameter.name]
            runtime.buffers.check_size(prod(sizes) * dtype.itemsize)
            geometry = result_geometry(runtime, sizes, dtype, [] if parameter.raw else alike)
            forms.append((geometry, dtype))
            fresh.append((geometry, dtype, parameter in read))

        # The first output shapes the tiles, so a texture leads. One that is read is an input too.
        numbered = list(enumerate(parameters.all))
        outputs = numbered[len(parameters.inputs) :]
        outputs.sort(key=lambda each: (each[1].raw, not forms[each[0]][0].packing))
        again = [(position, p) for position, p in outputs if p in read and not p.raw]
        order = [*outputs, *numbered[: len(parameters.inputs)], *again]
        words = hidden.union(*(body.words for body in bodies))
        extras: dict[str, Counter | Scalar] = {}
        if "i" in words or size is not None:
            extras["i"] = Counter(row_major(sizes))
        if words & {"i", "_ind"}:
            if prod(sizes) >= 2**31:
                raise LimitError(f"{self.name} counts with an int, which cannot hold shape {sizes}")
            extras["_ind"] = packer(int32)(prod(sizes))

        expression = self._expression(runtime, [p for _, p in order], list(extras), dtypes)
        if expression.iterations:
            expression = expression._replace(guard=loop_guard(device, self.name))
        operands: list[Any] = [
            *(forms[position] for position, _ in order),
            *(x.form for x in extras.values()),
        ]
        direct = all(operands[k][0].size for k in expression.tables)
        direct = direct and not staged_operands(runtime, expression, *operands)
        plan = plan_expression(runtime, expression, *operands) if direct else None
        positions = [position for position, _ in order]
        return _PreparedMap(packers, fresh, positions, list(extras.values()), expression, plan)

    def _sizes(self, forms: Sequence[Any], size: int | None) -> Sizes:
        parameters = self._parameters
        sizes = parameters.broadcast(forms)
        if size is not None:
            if sizes is not None:
                raise ValueError(f"{self.name} takes size= only where every array is raw")
            if size < 0:
                raise ValueError(f"size must not be negative, but it is {size}")
            return (size,)
        if sizes is None:
            raise ValueError(f"{self.name} has no array but raw ones to loop over; pass size=")
        for parameter in parameters.all[len(forms) :]:
            if parameter.raw:
                raise ValueError(f"{parameters.label(parameter)} is a raw output; pass it")
        parameters.check_shapes(forms, sizes)
        return sizes

    def _expression(
        self, runtime: Runtime, order: list[Parameter], extras: list[str], dtypes: dict[str, DType]
    ) -> Expression:
        """The user's code is a function over values, and the expression's body calls it."""
        count = len(self._parameters.outputs)
        names = operand_names(count, len(order) + len(extras))
        named = list(zip(order, names, strict=False))
        extra = dict(zip(extras, names[len(order) :], strict=True))
        tables = {p.name: name for p, name in named if p.raw}
        sizes = {"_ind": f"int(load_{extra.get('_ind')}(0u))"}
        translator = Translator(
            runtime, self._parameters, self._snippets, dtypes, tables, sizes, {"i": "int"}
        )
        sources = {p: name for p, name in named[count:] if not p.raw}
        declared, arguments, before = [], [], []
        after: list[str] = []
        for parameter, name in named[: len(self._parameters.all)]:
            if parameter.raw:
                continue
            dtype, variable = dtypes[parameter.name], PREFIX + parameter.name
            type_, source = glsl_type(dtype), sources.get(parameter)
            qualifier = "inout" if parameter.written else "const"
            declared.append(f"{qualifier} {type_} {variable}")
            arguments.append(variable)
            value = from_bits(source, dtype) if source else f"{type_}(0)"
            before.append(f"{type_} {variable} = {value};")
            if parameter.written:
                store = "return" if name == "out" else f"{name} ="
                after.insert(0, f"{store} {to_bits(variable, dtype)};")
        if "i" in extra:
            declared.append(f"const int {PREFIX}i")
            arguments.append(f"int({extra['i']}.x)")
        preamble, prep, operation = map(translator.translate, self._snippets)
        # CuPy's body is that of a loop, so `continue` ends it.
        loop = ("do {", "} while (false);") if "continue" in self._snippets[2].words else "{}"
        function = f"void _operation({', '.join(declared)}) {{ {{{prep}{loop[0]}{operation};"
        library = translator.library
        return Expression(
            "\n".join([*before, f"_operation({', '.join(arguments)});", *after]),
            tuple(library.includes),
            translator.weight,
            self.name,
            count,
            "\n".join([*library.definitions.values(), preamble + function + loop[1] + "} }"])
            + GENERATED,
            tuple(k for k, parameter in enumerate(order) if parameter.raw),
            iterations=translator.iterations,
        )

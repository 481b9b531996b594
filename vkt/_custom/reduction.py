"""`ReductionKernel`: a user's GLSL expressions, run by the built-in reduction kernels."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import isfinite, prod
from typing import Any, NamedTuple

from .._dtypes import DType, as_dtype, int32
from .._errors import CompileError, LimitError
from .._kernels.elementwise.copy import contiguous, copy
from .._kernels.elementwise.tables import without_empty
from .._kernels.launch.plan import planned
from .._kernels.reduction.planner import reduce
from .._kernels.reduction.shader import Reduction
from .._layout.geometry import Geometry, Sizes, as_axes, as_integers, is_row_major, row_major
from .._layout.overlap import QUICK, check_writable
from .._precision import Mode, current_mode
from .._primitives.scalars import packer
from .._storage.operand import Counter, Operand, Scalar, allocate, scratch, shares_bytes
from .._tensor.tensor import vTensor, wrap
from .._vulkan.device import Device
from .._vulkan.runtime import Runtime
from .bodies.messages import in_users_words
from .bodies.parameters import Parameters, refuse
from .bodies.reducing import INDICES, reduction_of
from .bodies.syntax import Snippet, macro_words, overwrites
from .bodies.totals import C_TYPES
from .debug_output import loop_guard
from .pickling import PickledAsArguments


class _PreparedReduction(NamedTuple):
    """All that depends only on the arguments' geometries and dtypes, which is cached."""

    packers: Sequence[tuple[int, Callable[[Any], Scalar]]]
    axes: Sizes
    geometry: Geometry  # of a result
    dtypes: Sequence[DType]
    extras: Sequence[Counter | Scalar]  # the last inputs, for indices and sizes
    reduction: Reduction


class ReductionKernel(PickledAsArguments):
    """A kernel that maps each element, combines the values along axes, and maps the total.

    The signature is CuPy's, with GLSL in place of CUDA. Parameters, types and functions are as in
    `ElementwiseKernel`. All the code can read numbers, raw inputs, `_in_ind.size()` and
    `_out_ind.size()`.

    Args:
        in_params: The inputs, separated by commas.
        out_params: The outputs, none of which may be `raw` or named `a`.
        map_expr: An element's value. `_J` is its index along the reduced axes, `_i` is its
            output's flat index, and `_j` is `_J * _out_ind.size() + _i`.
        reduce_expr: Combines `a` and `b`, which come in any order.
        post_map_expr: Assigns the outputs from the total `a`.
        identity: GLSL or a number. With None, an empty reduction is a `ValueError`.
        name: What profiles and messages call it.
        reduce_type: The type of `a` and `b`: a dtype, a placeholder, a GLSL scalar or vector, or
            a struct from `preamble`. By default the first output's.
        reduce_dims: Ignored.
        preamble: GLSL for the top level, such as functions and structs.
        options: Must be empty.

    Examples:
        >>> squares = vkt.ReductionKernel("T x", "T y", "x * x", "a + b", "y = a", "0", "squares")
        >>> squares(vkt.arange(4.0)).item()
        14.0
    """

    def __init__(
        self,
        in_params: str,
        out_params: str,
        map_expr: str,
        reduce_expr: str,
        post_map_expr: str,
        identity: object,
        name: str = "reduce_kernel",
        reduce_type: Any = None,
        reduce_dims: bool = True,
        preamble: str = "",
        options: Sequence[str] = (),
    ) -> None:
        refuse(options=options)
        self._parameters = parameters = Parameters(name, in_params, out_params)
        for parameter in parameters.outputs:
            if parameter.raw or parameter.name == "a":
                why = "cannot be raw" if parameter.raw else "hides the total; rename it"
                raise ValueError(f"the output {parameter.name!r} of {name} {why}")
        reduce_type = parameters.outputs[0].type if reduce_type is None else reduce_type
        if not isinstance(reduce_type, str):
            reduce_type = as_dtype(reduce_type).name
        texts = {
            "preamble": preamble,
            "map_expr": map_expr,
            "reduce_expr": reduce_expr,
            "post_map_expr": post_map_expr,
            "identity": _as_glsl(identity),
            "reduce_type": C_TYPES.get(reduce_type, reduce_type).strip(),
        }
        self._snippets = [Snippet(name, *each) for each in texts.items()]
        self._has_identity = bool(self._snippets[4].tokens)
        hidden, post = macro_words(self._snippets[0].tokens), self._snippets[3].tokens
        self._words = hidden.union(*(snippet.words for snippet in self._snippets[1:]))
        self._reads = [p.name in hidden or not overwrites(post, p.name) for p in parameters.outputs]

    _construct = __init__

    @property
    def name(self) -> str:
        """What profiles and messages call it."""
        return self._parameters.kernel

    def __repr__(self) -> str:
        return f"<vkt.ReductionKernel {self.name}>"

    def __call__(
        self,
        *args: Any,
        out: vTensor | None = None,
        axis: Any = None,
        keepdims: bool = False,
        stream: None = None,
    ) -> Any:
        """Take the inputs, and then all the outputs or none. Return the output, or a tuple.

        Args:
            *args: Tensors, NumPy arrays or numbers, as for `ElementwiseKernel`.
            out: Another way to pass the output, where there is only one.
            axis: The axis or axes to reduce; by default all.
            keepdims: Whether the reduced axes stay, with length 1.
            stream: Must be None.

        Returns:
            The output, or a tuple of several.

        Raises:
            CompileError: The GLSL has an error. The message quotes its line.

        Examples:
            >>> top = vkt.ReductionKernel("T x, T k", "T y", "k * x", "max(a, b)", "y = a", 0)
            >>> top(vkt.arange(6.0).reshape(2, 3), 10, axis=1).tolist()
            [20.0, 50.0]
        """
        refuse(stream=stream)
        count = len(self._parameters.inputs)
        if out is not None:
            if len(args) > count or len(self._parameters.outputs) > 1:
                raise ValueError(f"{self.name} takes out= only for one output, given no other way")
            args = (*args, out) if len(args) == count else args
        try:
            outputs = self._run(args, axis if axis is None else as_integers(axis, "axis"), keepdims)
        except CompileError as error:
            raise in_users_words(error, self._snippets) from None
        tensors = args[count:] or tuple(map(wrap, outputs))
        return tensors if len(tensors) > 1 else tensors[0]

    def _run(self, arguments: Sequence[Any], axis: Sizes | None, keepdims: bool) -> list[Operand]:
        parameters = self._parameters
        device, values, forms = parameters.read(arguments)
        prepared = planned(
            device._runtime, self._prepare, current_mode(), device, forms, axis, bool(keepdims)
        )
        for position, pack in prepared.packers:
            values[position] = pack(values[position])
        inputs, given = values[: len(parameters.inputs)], values[len(parameters.inputs) :]
        for number in prepared.reduction.tables:
            position = number - len(prepared.dtypes)
            inputs[position] = without_empty(inputs[position])
        textures = [k for k, x in enumerate(inputs) if type(x) is Operand and x.geometry.packing]
        for k in textures[device._runtime.limits.max_storage_images :]:
            inputs[k] = contiguous(inputs[k])
        if given:
            parameters.check_apart(given)
            outputs = [_writable(*each, inputs) for each in zip(given, self._reads, strict=True)]
        else:
            outputs = [allocate(device, prepared.geometry, dtype) for dtype in prepared.dtypes]
        reduce(prepared.reduction, prepared.axes, *outputs, *inputs, *prepared.extras)
        for target, output in zip(given, outputs, strict=False):
            if output is not target:
                copy(target, output)
        return outputs

    def _prepare(
        self,
        runtime: Runtime,
        _: Mode,  # of the cache's key
        device: Device,
        forms: tuple[Any, ...],
        axis: Sizes | None,
        keepdims: bool,
    ) -> _PreparedReduction:
        parameters = self._parameters
        count = len(parameters.inputs)
        dtypes = parameters.dtypes(forms)
        packers = parameters.packers(forms, dtypes)
        sizes = parameters.broadcast(forms[:count])
        if sizes is None:
            raise ValueError(f"{self.name} needs an array that is not raw, to reduce over")
        axes = tuple(range(len(sizes))) if axis is None else as_axes(axis, len(sizes))
        kept = tuple(1 if k in axes else n for k, n in enumerate(sizes))
        reduced = tuple(n if k in axes else 1 for k, n in enumerate(sizes))
        shape = kept if keepdims else tuple(n for k, n in enumerate(sizes) if k not in axes)
        parameters.check_shapes(forms, shape)
        for geometry, _ in forms[count:]:
            check_writable(geometry)
        if 0 in reduced and not self._has_identity:
            raise ValueError(
                f"zero-size array to reduction operation {self.name} which has no identity"
            )

        along = row_major(reduced)
        apart = along._replace(strides=tuple(prod(kept) * step for step in along.strides))
        steps = zip(apart.strides, row_major(kept).strides, strict=True)
        whole = Geometry(sizes, tuple(pair[k not in axes] for k, pair in enumerate(steps)))
        counted = {"_i": row_major(kept), "_J": along, "_j": whole}
        counted |= {"_in_ind": whole, "_out_ind": row_major(kept)}
        extras: dict[str, Counter | Scalar] = {}
        for name, geometry in counted.items():
            if name in self._words:
                if (size := geometry.size) >= 2**31:
                    raise LimitError(f"{name} in {self.name} is an int, which cannot hold {size}")
                extras[name] = Counter(geometry) if name in INDICES else packer(int32)(size)
        reduction = reduction_of(
            runtime, parameters, self._snippets, forms, list(extras), dtypes, self._reads
        )
        if reduction.iterations:
            reduction = reduction._replace(guard=loop_guard(device, self.name))
        results = [dtypes[parameter.name] for parameter in parameters.outputs]
        geometry, last = row_major(shape), list(extras.values())
        return _PreparedReduction(packers, axes, geometry, results, last, reduction)


def _writable(output: Operand, is_read: bool, inputs: Sequence[Any]) -> Operand:
    """Return the output if the generator can write it, else a temporary buffer."""
    overlaps = any(type(x) is Operand and shares_bytes(x, output, QUICK) for x in inputs)
    if is_row_major(output.geometry) and not output.geometry.packing and not overlaps:
        return output
    return contiguous(output) if is_read else scratch(output, output.geometry.sizes, output.dtype)


def _as_glsl(identity: Any) -> str:
    """An identity may be a number too. None means that there is none."""
    if identity is None or isinstance(identity, str):
        return identity or ""
    number = identity.item() if hasattr(identity, "item") else identity
    if isinstance(number, complex):
        return f"vec2({_as_glsl(number.real)}, {_as_glsl(number.imag)})"
    if isinstance(number, float) and not isfinite(number):
        return str(number).upper().replace("INF", "INFINITY")
    if isinstance(number, int) and not -(2**31) <= number < 2**31:
        return f"{number}{'u' * (number > 0)}{'l' * (not 0 < number < 2**32)}"
    return str(number).lower()

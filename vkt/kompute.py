"""The bridge to Kompute's Python package, `kp`: tensors both ways, and kernels run by it.

Kompute opens a Vulkan device of its own, so all data passes through the host.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from ._custom.kernel import Kernel
from ._errors import LimitError, UnsupportedError
from ._interop import kompute_shaders as _shaders
from ._numpy.creation import asarray as _asarray
from ._tensor.tensor import vTensor

if TYPE_CHECKING:
    import kp

    from ._vulkan.device import DeviceLike

__all__ = ["from_kp", "run", "to_kp"]

_DTYPES = "bool", "int32", "uint32", "float32", "float64"
_MAX_BYTES = 2**32 - 1  # Kompute counts them in 32 bits


def to_kp(
    manager: kp.Manager, tensor: vTensor, /, *, tensor_type: str | kp.TensorTypes = "device"
) -> kp.Tensor:
    """Copy a tensor's elements, in row-major order, to a new `kp.Tensor` of the same dtype.

    This waits for the device. A `kp.Tensor` is flat, so the shape is lost.

    Args:
        manager: The `kp.Manager` that will own the result.
        tensor: Any view or texture of bool, int32, uint32, float32 or float64.
        tensor_type: `"device"` or `"host"`, or that member of `kp.TensorTypes`. Both the host
            side and the device side of a device tensor are filled.

    Returns:
        A `kp.Tensor` that is ready for a shader, with no sync.

    Raises:
        UnsupportedError: The dtype is another one, such as the default int64. Use `.astype`.
        ValueError: The tensor is empty.
        LimitError: The tensor has 4 GiB or more.

    Examples:
        >>> import kp
        >>> manager = kp.Manager()
        >>> x = vkt.asarray([[1, 2], [3, 4]], dtype=vkt.int32)
        >>> theirs = vkt.kompute.to_kp(manager, x.T)
        >>> theirs.data().tolist()
        [1, 3, 2, 4]
    """
    kp = _import_kp()
    _expect(manager, kp.Manager, "kp.Manager")
    _expect(tensor, vTensor, "vTensor")
    name = tensor_type.name if isinstance(tensor_type, kp.TensorTypes) else tensor_type
    if name not in ("device", "host"):
        raise ValueError(
            f"tensor_type must be 'device' or 'host', the two that take data, not {tensor_type!r}"
        )
    _check_fits(tensor, "the tensor")
    # Not `manager.tensor`, which makes float32 of everything.
    result = manager.tensor_t(tensor.numpy(), getattr(kp.TensorTypes, name))
    manager.sequence().eval(kp.OpTensorSyncDevice([result]))
    return result


def from_kp(
    tensor: kp.Tensor, /, *, sync: kp.Manager | None = None, device: DeviceLike = None
) -> vTensor:
    """Copy what `tensor.data()` holds to a new tensor.

    Args:
        tensor: A `kp.Tensor` of the type device or host. A device tensor's host side is read.
        sync: The tensor's own manager, to copy its device side over its host side first.
        device: Where to put the result; by default the current device.

    Returns:
        A 1-D tensor of the same dtype.

    Raises:
        UnsupportedError: It is a storage tensor, which Kompute cannot read.
        ValueError: The tensor or its manager has been destroyed.

    Examples:
        >>> import kp
        >>> manager = kp.Manager()
        >>> theirs = manager.tensor([1.0, 2.0])
        >>> vkt.kompute.from_kp(theirs).tolist()
        [1.0, 2.0]
    """
    kp = _import_kp()
    _expect(tensor, kp.Tensor, "kp.Tensor")
    if tensor.tensor_type() == kp.TensorTypes.storage:
        raise UnsupportedError("Kompute cannot read a storage tensor; use a device or host one")
    if not tensor.is_init():
        raise ValueError("the kp.Tensor, or its manager, has been destroyed")
    if sync is not None:
        _expect(sync, kp.Manager, "kp.Manager")
        sync.sequence().eval(kp.OpTensorSyncLocal([tensor]))
    return _asarray(tensor.data(), device=device)


def run(
    manager: kp.Manager,
    kernel: Kernel,
    /,
    *arguments: vTensor,
    threads: int | Iterable[int] | None = None,
    groups: int | Iterable[int] | None = None,
    push: Any = None,
    spec: Any = None,
) -> None:
    """Do what `kernel(*arguments, ...)` does, with Kompute's pipeline, buffers and dispatch.

    vkt checks the call and packs the constants, which arrive bit for bit. This waits for the
    result, and copies it back to the arguments that the shader writes.

    Kompute asks for Vulkan 1.1 and enables no device feature, so GLSL is compiled again for that
    version. `printf` prints nothing there, and debug mode checks no bounds.

    Args:
        manager: The `kp.Manager` to run on. It may be on another GPU than the tensors.
        kernel: The kernel to run.
        *arguments: A tensor for each binding, with a dtype and size that `to_kp` takes.
        threads: One to three counts of invocations, x first, rounded up to whole workgroups.
        groups: One to three counts of workgroups, in place of `threads`.
        push: The push constants, as a dict by name or as a list.
        spec: The specialization constants, as a dict by name or id, or as a list.

    Raises:
        UnsupportedError: The shader needs more than Kompute has: a binding that is not one storage
            buffer of set 0; `double`, `float16_t` or integers of 8, 16 or 64 bits; float atomics,
            buffer references or scalar block layout; SPIR-V past version 1.3; or an entry point
            other than `main`. Subgroup operations do work.

    Examples:
        >>> import kp
        >>> double = vkt.Kernel('''#version 450
        ... layout(binding = 0) buffer X { float x[]; };
        ... void main() { x[gl_GlobalInvocationID.x] *= 2; }''')
        >>> x = vkt.asarray([1.0, 2.0, 3.0])
        >>> vkt.kompute.run(kp.Manager(), double, x, threads=3)
        >>> x.tolist()
        [2.0, 4.0, 6.0]
    """
    kp = _import_kp()
    _expect(manager, kp.Manager, "kp.Manager")
    _expect(kernel, Kernel, "vkt.Kernel")
    # This is for the bindings that a shader leaves out. It also makes a destroyed manager raise.
    unused = manager.tensor([0.0])
    device = _shaders.device_named(manager.get_device_properties()["device_name"])

    if kernel._watching:
        kernel.reload()
    specialization = kernel._specialize(spec)
    spirv = _shaders.checked_spirv(specialization, device)
    kernel(*arguments, groups=0, push=push, spec=spec)  # with no groups, this only checks
    workgroups = specialization.groups(device, threads, groups)
    if not all(workgroups):  # Kompute would take 0 to mean its default
        return
    used = [pair for pair in zip(specialization.bindings, arguments, strict=True) if pair[0].used]
    for binding, argument in used:
        _check_fits(argument, binding.label)

    bound, outputs = {}, {}
    for binding, argument in used:
        if not binding.written:
            bound[binding.variable.binding] = to_kp(manager, argument)
            continue
        if argument._operand not in outputs:  # one view may be given for several outputs
            outputs[argument._operand] = argument, to_kp(manager, argument)
        bound[binding.variable.binding] = outputs[argument._operand][1]
    tensors = [bound.get(binding, unused) for binding in range(max(bound, default=0) + 1)]
    # Kompute makes floats of lists, and takes the push constants to be of the others' dtype.
    pushed = specialization.push.pack(() if push is None else push)
    constants = _shaders.spec_bytes(specialization), pushed
    words = [np.frombuffer(bits, np.uint32) for bits in constants]
    algorithm = manager.algorithm(tensors, spirv, workgroups, *words)
    manager.sequence().eval(kp.OpAlgoDispatch(algorithm))
    for argument, result in outputs.values():
        argument[...] = from_kp(result, sync=manager, device=argument.device).reshape(
            argument.shape
        )


def _import_kp() -> Any:
    try:
        import kp
    except ImportError as error:
        raise ImportError(
            "vkt.kompute needs Kompute's package kp: pip install 'vkt[kompute]'. That builds it "
            "with CMake and a C++ compiler, and needs NumPy 1.26; see docs/kompute.md",
            name="kp",
        ) from error
    return kp


def _expect(value: object, type_: type, name: str) -> None:
    if not isinstance(value, type_):
        raise TypeError(f"expected a {name}, not {type(value).__name__}")


def _check_fits(tensor: vTensor, what: str) -> None:
    if tensor.dtype.name not in _DTYPES:
        raise UnsupportedError(
            f"{what} is {tensor.dtype}, but a kp.Tensor holds only {', '.join(_DTYPES)}; "
            ".astype converts its values, and .view reinterprets its bytes"
        )
    if not tensor.size:
        raise ValueError(f"{what} is empty, and Kompute has no empty tensors")
    if tensor.nbytes > _MAX_BYTES:
        raise LimitError(f"{what} has {tensor.nbytes:,} bytes, and a kp.Tensor is under 4 GiB")

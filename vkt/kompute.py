"""The bridge to Kompute's Python package, `kp`: tensors both ways, and kernels run by it.

Kompute opens a Vulkan device of its own, so all data passes through the host.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from ._api.creation import asarray as _asarray
from ._custom.kernel import Kernel
from ._errors import LimitError, UnsupportedError
from ._interop import kompute_shaders as _shaders
from ._tensor.tensor import vTensor

if TYPE_CHECKING:
    import kp

    from ._vulkan.device import DeviceLike

__all__ = ["from_kp", "run", "to_kp"]

_DTYPES = "bool", "int32", "uint32", "float32", "float64"
_MOST_BYTES = 2**32 - 1  # Kompute counts them in 32 bits


def to_kp(
    manager: kp.Manager, tensor: vTensor, /, *, tensor_type: str | kp.TensorTypes = "device"
) -> kp.Tensor:
    """Copy a tensor's elements, in row-major order, to a new `kp.Tensor` of the same dtype.

    `tensor_type` is `"device"` or `"host"`. The result is ready for a shader, with no sync.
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
    """Copy what `tensor.data()` holds to a new 1-D tensor of the same dtype.

    That is a device tensor's host side. Pass its manager as `sync` to bring that up to date first.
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

    It waits for the result, and copies that back to the arguments that the shader writes.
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
    if tensor.nbytes > _MOST_BYTES:
        raise LimitError(f"{what} has {tensor.nbytes:,} bytes, and a kp.Tensor is under 4 GiB")

"""What a tensor is: an operand, with its description in public."""

from __future__ import annotations

from typing import TYPE_CHECKING, NoReturn

from .._dtypes import DType
from .._layout.geometry import Sizes, layout_of
from .._layout.kinds import MemoryLayout, StorageType
from .._primitives.host_values import OnDevice
from .._storage.aliases import root_of
from .._storage.operand import Operand
from .._storage.storage import vTensorStorage
from .._tracing import tracer
from .._vulkan.device import Device
from .flags import Flags

if TYPE_CHECKING:
    from typing_extensions import Self

_new = object.__new__


class TensorBase(OnDevice):
    """The attributes of a `vTensor`. Modules below that class know a tensor by this one."""

    __slots__ = ()

    def _wrap(self, operand: Operand) -> Self:
        tensor = _new(type(self))
        tensor._operand = operand
        return tensor

    @property
    def sizes(self) -> Sizes:
        """The same as `shape`."""
        return self._operand.geometry.sizes

    @property
    def shape(self) -> Sizes:
        """The size of each axis."""
        return self._operand.geometry.sizes

    @property
    def strides(self) -> Sizes:
        """The step along each axis, in elements and not in bytes. A texture's are all 0."""
        sizes, strides, _, packing = self._operand.geometry
        return (0,) * len(sizes) if packing else strides

    @property
    def offset(self) -> int:
        """The elements before the first in the storage; for a texture, in its row-major order."""
        if tracing := tracer():
            tracing.pin(root_of(self._operand.storage))
        return self._operand.geometry.offset

    @property
    def dtype(self) -> DType:
        """The type of the elements, as a NumPy dtype."""
        return self._operand.dtype

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self._operand.geometry.sizes)

    @property
    def size(self) -> int:
        """The number of elements."""
        return self._operand.geometry.size

    @property
    def itemsize(self) -> int:
        """The bytes in one element."""
        return self.dtype.itemsize

    @property
    def nbytes(self) -> int:
        """The bytes in this view's elements, whatever the size of its storage."""
        return self.size * self.dtype.itemsize

    def __sizeof__(self) -> int:
        """Count the elements too, for schedulers that weigh objects with `sys.getsizeof`."""
        unusable = isinstance(self._operand, Unusable)
        return object.__sizeof__(self) + (0 if unusable else self.nbytes)

    @property
    def device(self) -> Device:
        """The device that holds the storage."""
        return self._operand.storage._device

    @property
    def storage(self) -> vTensorStorage:
        """The memory, which every view of this tensor shares."""
        return self._operand.storage

    @property
    def base(self) -> vTensorStorage:
        """NumPy's name for what owns the memory. That is always `storage`, and never a tensor."""
        return self.storage

    @property
    def flags(self) -> Flags:
        """NumPy's facts about the layout, such as `flags.c_contiguous`."""
        return Flags.of(self._operand.geometry)

    def setflags(
        self, write: bool | None = None, align: bool | None = None, uic: bool | None = None
    ) -> None:
        """Set NumPy's flags. A tensor cannot be made read-only, so `write=False` only warns.

        Args:
            write: The flag `writeable`.
            align: The flag `aligned`, which is always true.
            uic: The flag `writebackifcopy`, which is always false.

        Examples:
            >>> vkt.zeros(2).setflags(write=True)
        """
        for name, value in ("writeable", write), ("aligned", align), ("writebackifcopy", uic):
            if value is not None:
                self.flags[name] = value

    @property
    def storage_type(self) -> StorageType:
        """Whether the storage is a buffer, or which kind of texture."""
        return self._operand.storage.storage_type

    @property
    def memory_layout(self) -> MemoryLayout | None:
        """A texture's packing; for a buffer, the first layout in which the view is dense."""
        return layout_of(self._operand.geometry)

    @property
    def texel_components(self) -> int | None:
        """How many elements share a texel: 1, 2 or 4. It is None for a buffer."""
        packing = self._operand.geometry.packing
        return packing.lanes if packing else None


class Unusable:
    """Takes the place of a tensor's operand, so that no method has to check."""

    def __init__(self, state: str, error: type[Exception], message: str) -> None:
        self.state, self._error, self._message = state, error, message

    def _refuse(self, *_: object) -> NoReturn:
        raise self._error(self._message)

    __getattr__ = __getitem__ = __iter__ = _refuse


def operand_of(tensor: object, function: str) -> Operand:
    """Return the operand of an argument that must be a tensor."""
    if not isinstance(tensor, TensorBase):
        raise TypeError(
            f"{function} takes a vTensor, not {type(tensor).__name__}; convert it with vkt.asarray"
        )
    tensor._operand.storage  # noqa: B018 - raises if the tensor is unusable
    return tensor._operand

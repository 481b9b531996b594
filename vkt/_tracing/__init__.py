"""What the lower layers know of `vkt.jit`: whether this thread is tracing, and whom to tell."""

from __future__ import annotations

from collections.abc import Callable, Container, Hashable, Sequence
from threading import get_ident
from typing import TYPE_CHECKING, Any, NoReturn, Protocol
from weakref import ref

if TYPE_CHECKING:  # types of the layers that call a tracer, which all lie above this one
    from weakref import WeakSet

    from .._dtypes import Array, DType
    from .._kernels.launch.plan import Plan
    from .._kernels.reduction.shader import Reduction
    from .._layout.geometry import Sizes
    from .._layout.packing import Packing
    from .._storage.operand import Operand
    from .._storage.storage import vTensorStorage
    from .scalars import ScalarExpressions, ScalarRef


class Tracer(Protocol):
    """Receives a thread's work in place of the device. Nothing runs while it is installed.

    Attributes:
        scalars: Host arithmetic that each replay repeats, such as advancing a random generator.
        generators: The random generators that the traced function seeded itself. Their samples
            are the same on each call, so their positions are constants of the trace.
        outside: The ids of the objects that the traced function was given, or has captured.
        is_lowering: True once fusion is over, and the launches that arrive are those that will
            be replayed. Until then, most are fused away and need no pipeline.
        fast_math: The setting of the innermost jitted function that is running; None for off
            in all of them.
    """

    scalars: ScalarExpressions
    generators: WeakSet[object]
    outside: Container[int]
    is_lowering: bool
    fast_math: bool | None

    def created(
        self,
        storage: vTensorStorage,
        texture: tuple[Packing, DType] | None,
        among: tuple[ScalarRef, int] | None = None,
    ) -> None:
        """Note a new buffer or texture. It has no memory: each replay allocates what it needs.

        Mip levels are allocated together, so each is `among` a list that the scalars make.
        """

    def launched(self, plan: Plan, operands: Sequence[Any]) -> None:
        """Take a launch. The caller records no commands."""

    def reduced(self, reduction: Reduction, axes: Sizes, operands: Sequence[Any]) -> bool:
        """Take a reduction before it is planned, so that it can be fused.

        If this returns False, the caller plans and launches it as usual.
        """

    def uploaded(self, storage: vTensorStorage, at: int, array: Array, dtype: DType) -> None:
        """Take a write of host data to byte `at` of a storage. The caller writes nothing."""

    def provided(self, provide: Callable[..., Operand], *arguments: Any) -> Operand:
        """Return `provide(*arguments)`, an operand that each replay must ask for again."""

    def pin(self, storage: vTensorStorage) -> None:
        """Note that the trace depends on a view's absolute offset in this storage."""

    def requires(self, condition: Callable[..., bool], *arguments: Hashable) -> None:
        """Note that the trace may be replayed only while `condition(*arguments)`."""

    def read(self) -> NoReturn:
        """Raise the error for reading a tensor's values on the host, since there are none yet."""


class CapturedRef(ref[Any]):
    """A trace's reference to an object. A tensor calls its callback on taking another operand."""

    __slots__ = ()


# By thread id. Hot paths test this before calling `tracer()`, since it is nearly always empty.
tracers: dict[int, Tracer] = {}


def tracer() -> Tracer | None:
    """Return the tracer that this thread has installed, if any."""
    return tracers.get(get_ident())


class traced_by:
    """Send this thread's work to a tracer; with None, to the device.

    This is no `contextmanager`: its generator, if a Ctrl-C left it suspended, would restore the
    old tracer whenever it was collected.
    """

    def __init__(self, new: Tracer | None) -> None:
        self._new, self._old = new, tracer()

    def __enter__(self) -> None:
        _install(self._new)

    def __exit__(self, *_: object) -> None:
        _install(self._old)


def _install(new: Tracer | None) -> None:
    if new is None:
        tracers.pop(get_ident(), None)
    else:
        tracers[get_ident()] = new

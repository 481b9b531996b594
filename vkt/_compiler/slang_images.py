"""Takes back what Slang assumes of images.

It guesses formats for sampled ones, such as r32ui, but a `Texture2D<uint>` reads integers of any
width, which only the format Unknown allows. And it asks to read images that have no format, which
many devices cannot, even in a shader that only writes them.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from .opcodes import Op
from .spirv import Instruction

_SAMPLED, _FORMAT, _UNKNOWN = 6, 7, 0  # two operands of OpTypeImage, and a format
# The types that can refer to an image, and the operands with which they do.
_HOLDERS: dict[int, slice] = {
    Op.TypeSampledImage: slice(1, 2),
    Op.TypeArray: slice(1, 2),
    Op.TypeRuntimeArray: slice(1, 2),
    Op.TypeStruct: slice(1, None),
    Op.TypePointer: slice(2, 3),
    Op.TypeFunction: slice(1, None),
    Op.Function: slice(0, None, 3),
}
_UNIQUE = Op.TypeImage, Op.TypeSampledImage, Op.TypeFunction  # which may not be declared twice
_READ_WITHOUT_FORMAT = Instruction(Op.Capability, (55,))
_READS = Op.ImageRead, 320  # and OpImageSparseRead


def with_plain_images(code: Iterable[Instruction]) -> list[Instruction]:
    """Types that differed only in their formats become one."""
    merged: dict[int, int] = {}
    kept = list(_rewritten(code, merged))
    if not any(op in _READS for op, _ in kept):
        kept = [each for each in kept if each != _READ_WITHOUT_FORMAT]
    return [each for each in kept if not (each.op == Op.Name and each.args[0] in merged)]


def _rewritten(code: Iterable[Instruction], merged: dict[int, int]) -> Iterator[Instruction]:
    declared: dict[tuple[int, ...], int] = {}
    for op, operands in code:
        args = list(operands)
        # Any other instruction names a type only as that of its result, which comes first.
        types = _HOLDERS.get(op, slice(1))
        args[types] = [merged.get(id_, id_) for id_ in args[types]]
        if op == Op.TypeImage and args[_SAMPLED] == 1:
            args[_FORMAT] = _UNKNOWN
        if op in _UNIQUE and (first := declared.setdefault((op, *args[1:]), args[0])) != args[0]:
            merged[args[0]] = first
        else:
            yield Instruction(op, tuple(args))

"""The variants of the kernels: the defaults for GPUs and CPUs, and what else `vkt tune` tries.

All give the same results, but for the last bits of a float sum, whose order they decide.
"""

from __future__ import annotations

from typing import Any, Literal, NamedTuple, TypeAlias


class ReductionTuning(NamedTuple):
    """How a reduction is divided among invocations."""

    shares_outputs: bool  # neighbouring invocations share an output, so that their loads coalesce
    row_bytes: int  # in a vector along a reduced axis
    column_bytes: int  # in a vector along a kept axis
    most_columns: int  # outputs for one invocation
    depth: int  # vectors that an invocation loads at a time
    most_terms: int  # elements in those
    busy: int  # invocations that fill the device
    shortest_run: int  # vectors for one invocation; less work is not worth a second pass


class Blocks(NamedTuple):
    """How a product is divided among invocations.

    With cooperative matrices, read subgroups for invocations, and matrices for sums and steps.
    """

    across: int  # invocations of a workgroup, along the columns
    down: int  # and along the rows; more than one go through shared memory
    rows: int  # of an invocation's sums
    columns: int
    depth: int  # steps along the inner dimension in a turn of the loop


class Tuning(NamedTuple):
    workgroup: int  # invocations; the device's limit may lower it
    simple_below: int  # elements; fewer take one each, which needs the fewest pipelines
    row_bytes: int  # of the narrowest operand, for each invocation of a vectorised row
    lines: int  # of 64 bytes, for each workgroup of a dense row; 0 where uniform loads are slow
    tile_side: int  # of an invocation's square tile
    block: tuple[int, int]  # consecutive tiles along x and along y
    shared_tiles: bool  # kernels work through shared memory; there are then no lines
    shared_side: int  # of a transpose's tile there; 0 leaves transposes in registers
    wide_lanes: bool  # move memory as 64-bit integers, where the device has them
    exact_division: bool  # and square roots, as on any CPU; else they are refined
    readonly_inputs: bool  # which takes a second pipeline for work in place
    native_float16: bool  # the device's own conversions, where it promises that they are exact
    sort: Literal["merge", "radix", "cheaper"]  # the last chooses for each shape and dtype
    reduction: ReductionTuning
    large: Blocks  # those that go through shared memory shrink to a low or narrow result
    small: Blocks  # for products that would still leave most of a large block empty
    matrices: Blocks | None  # for float16 products by cooperative matrices
    vector: Blocks | None  # for a row of half floats times a matrix; `down` then lies along k


# Neighbouring invocations should touch neighbouring 16 bytes.
GPU = Tuning(
    workgroup=256,
    simple_below=4096,
    row_bytes=16,
    lines=0,
    tile_side=4,
    block=(8, 8),
    shared_tiles=True,
    shared_side=32,
    wide_lanes=False,
    exact_division=False,
    readonly_inputs=True,
    native_float16=True,
    sort="cheaper",
    reduction=ReductionTuning(
        shares_outputs=True,
        row_bytes=16,
        column_bytes=16,
        most_columns=4,
        depth=4,
        most_terms=64,
        busy=2**18,
        shortest_run=16,
    ),
    large=Blocks(across=16, down=16, rows=8, columns=8, depth=16),
    small=Blocks(across=32, down=1, rows=4, columns=1, depth=4),
    matrices=Blocks(across=2, down=2, rows=4, columns=4, depth=2),
    vector=Blocks(across=16, down=8, rows=1, columns=8, depth=4),
)

# Each access is a loop over SIMD lanes, and shared memory only adds more of them.
CPU = Tuning(
    workgroup=256,
    simple_below=4096,
    row_bytes=32,
    lines=0,
    tile_side=8,
    block=(4, 4),
    shared_tiles=False,
    shared_side=0,
    wide_lanes=True,
    exact_division=True,
    readonly_inputs=False,
    native_float16=True,
    sort="merge",
    # Barriers are slow. Along a row an invocation reads whole cache lines. Down columns, the eight
    # that run in lockstep share one line, and many rows at a time keep the memory busy.
    reduction=ReductionTuning(
        shares_outputs=False,
        row_bytes=64,
        column_bytes=8,
        most_columns=8,
        depth=16,
        most_terms=64,
        busy=2**14,
        shortest_run=128,
    ),
    large=Blocks(across=8, down=1, rows=16, columns=8, depth=4),
    small=Blocks(across=8, down=1, rows=4, columns=1, depth=4),
    matrices=None,
    vector=None,
)

# From lavapipe 26 on, a load from a uniform address is a plain one.
LINES = 32

Candidate: TypeAlias = "tuple[Any, ...]"  # a value for each of a knob's fields


class Knob(NamedTuple):
    """Fields of a tuning that are chosen together, and the candidates besides the default."""

    fields: tuple[str, ...]
    gpu: list[Candidate]
    cpu: list[Candidate]
    of_reduction: bool = False  # the fields are those of its ReductionTuning

    def read(self, tuning: Tuning) -> Candidate:
        record = tuning.reduction if self.of_reduction else tuning
        return tuple(getattr(record, field) for field in self.fields)

    def set(self, tuning: Tuning, candidate: Candidate) -> Tuning:
        changes = dict(zip(self.fields, candidate, strict=True))
        if self.of_reduction:
            return tuning._replace(reduction=tuning.reduction._replace(**changes))
        return tuning._replace(**changes)

    def label(self, candidate: Candidate) -> str:
        """Return a candidate's name, in reports and in the stored tuning."""
        texts = ("x".join(map(str, v)) if isinstance(v, tuple) else v or "off" for v in candidate)
        return " ".join(f"{field}={text}" for field, text in zip(self.fields, texts, strict=True))


def _blocks(*sizes: tuple[int, int, int, int, int]) -> list[Candidate]:
    return [(Blocks(*each),) for each in sizes]


KNOBS = {
    "rows": Knob(
        ("row_bytes", "lines"),
        gpu=[(32, 0), (64, 0)],
        cpu=[(16, 0), (32, 0), (64, 0), (32, 8), (32, 16), (32, 32)],
    ),
    "transposes": Knob(
        ("shared_side", "tile_side", "block"),
        gpu=[(16, 4, (8, 8)), (0, 4, (8, 8)), (0, 4, (16, 4)), (0, 8, (8, 8))],
        cpu=[(0, 8, (2, 64)), (0, 8, (8, 16)), (0, 8, (1, 8)), (0, 4, (4, 64))],
    ),
    "sum loads": Knob(
        ("row_bytes", "column_bytes", "depth"),
        gpu=[(16, 16, 2), (16, 16, 8), (32, 8, 4)],
        cpu=[(32, 8, 8), (64, 16, 16), (64, 32, 8)],
        of_reduction=True,
    ),
    "sum parts": Knob(
        ("busy", "shortest_run"),
        gpu=[(2**14, 64), (2**16, 32), (2**20, 8)],
        cpu=[(2**12, 256), (2**16, 32)],
        of_reduction=True,
    ),
    "workgroups": Knob(("workgroup",), gpu=[(128,)], cpu=[(128,)]),
    "products": Knob(
        ("large",),
        gpu=_blocks(
            (8, 8, 4, 4, 16),
            (16, 16, 4, 4, 16),
            (16, 8, 8, 4, 16),
            (16, 16, 8, 4, 8),
            (16, 16, 8, 8, 8),
        ),
        cpu=_blocks((8, 1, 8, 8, 4), (8, 1, 16, 4, 4), (8, 1, 32, 4, 2), (16, 1, 8, 4, 4)),
    ),
    "float16 products": Knob(
        ("matrices",),
        # The last is the default, except where matrices are emulated.
        gpu=[(None,), *_blocks((2, 2, 2, 2, 2), (2, 2, 4, 2, 2), (2, 2, 4, 4, 2))],
        cpu=_blocks((1, 1, 2, 2, 2), (1, 1, 4, 2, 4)),
    ),
}

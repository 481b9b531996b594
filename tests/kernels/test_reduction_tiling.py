"""Follows a reduction's walk on the host, since software drivers forgive misaligned loads."""

import math

import numpy as np
import pytest
from helpers import cases
from random_views import pick, places, positions, random_geometry

from vkt._kernels.launch import splitting
from vkt._kernels.launch.splitting import Item
from vkt._kernels.launch.variants import CPU, GPU
from vkt._kernels.reduction import tiling
from vkt._layout.geometry import fresh, row_major
from vkt._layout.kinds import LAYOUTS, StorageType
from vkt._layout.views import broadcast

STYLES = {"cpu": CPU.reduction, "gpu": GPU.reduction}


def check_chunks(at, chunk, packing):
    """`at` has the positions of each vector along its last axis."""
    chunks = at.reshape(-1, chunk)
    if packing:
        texels, lanes = places(packing, chunks)
        assert (texels == texels[:, :1]).all()
        assert (lanes == range(chunk)).all()
    else:
        assert (chunks == chunks[:, :1] // chunk * chunk + range(chunk)).all()


def pairs(outputs, inputs):
    return np.sort(outputs.ravel() << 32 | inputs.ravel())


@pytest.mark.parametrize(("tuning", "storage"), cases(STYLES, ["buffer", "texture_3d"]))
def test_each_element_is_loaded_once_by_an_aligned_access(rng, monkeypatch, tuning, storage):
    monkeypatch.setattr(tiling, "_LONG_AXIS", 30)
    monkeypatch.setattr(tiling, "_LARGE_TABLE", (8, 1000))
    wide = 0
    for _ in range(150):
        monkeypatch.setattr(splitting, "MAX_ELEMENTS", pick(rng, [500, 2**26]))
        shape = tuple(pick(rng, [1, 3, 4, 8, 32, 37]) for _ in range(rng.integers(1, 4)))
        view = fresh(shape, StorageType(storage), pick(rng, LAYOUTS), pick(rng, [1, 2, 4, 4]))
        if rng.random() < 0.6:
            view = random_geometry(rng, shape, StorageType(storage))
        out = broadcast(row_major(tuple(pick(rng, [1, n]) for n in shape)), shape)
        items = [
            Item(4, None),
            Item(pick(rng, [1, 2, 4] if view.packing else [1, 4, 8]), view.packing),
        ]
        partition = tiling.partition_of(
            [out, view], items, STYLES[tuning], 128, simple=False, final=False
        )
        found, written = [], []
        for piece in partition.pieces:
            outputs, inputs = (positions(piece.loop.view(number)) for number in (0, 1))
            found.append(pairs(outputs, inputs))
            parts = piece.first_part + np.arange(piece.parts)
            written.append(np.add.outer(np.unique(outputs) * partition.parts, parts).ravel())
            if (chunk := piece.accesses[0].chunk) > 1:
                check_chunks(inputs, chunk, view.packing)
                wide += 1
        expected = pairs(positions(out), positions(view))
        assert np.array_equal(np.sort(np.concatenate(found)), expected), view
        totals = (out.bounds[1] + 1) * partition.parts
        assert np.array_equal(np.sort(np.concatenate(written)), np.arange(totals)), view
    assert wide > 20


@pytest.mark.parametrize(
    ("tuning", "shape", "kept"),
    cases(STYLES, [(3, 2**31 + 1), (2**31, 3), (2**16, 2**16)], [(0, 0), (0, 1), (1, 0)]),
)
def test_huge_work_stays_within_32_bits_and_short_loops(tuning, shape, kept):
    out = broadcast(row_major(tuple(n**keep for n, keep in zip(shape, kept, strict=True))), shape)
    items = [Item(8, None), Item(1, None)]
    partition = tiling.partition_of(
        [out, row_major(shape)], items, STYLES[tuning], 128, simple=False, final=False
    )
    assert sum(piece.loop.size for piece in partition.pieces) == math.prod(shape)
    for piece in partition.pieces:
        assert piece.loop.size <= splitting.MAX_ELEMENTS
        for number, item in enumerate(items):
            low, high = piece.loop.view(number).bounds
            assert (high - low) * item.size <= splitting.MAX_REACH
        elements = math.prod(axis.size for axis in piece.reduced) * piece.vector.size
        assert elements / piece.parts / partition.threads <= tiling.LONGEST_RUN


@pytest.mark.parametrize(("width", "alignment"), [(1024, 8), (1000, 8), (1023, 4), (1025, 4)])
def test_columns_are_read_in_lines_whatever_their_number(width, alignment):
    shape = 1023, width
    views = [broadcast(row_major((width,)), shape), row_major(shape)]
    body, *rest = tiling.partition_of(
        views, [Item(4)] * 2, CPU.reduction, 128, simple=False, final=False, lines=True
    ).pieces
    assert (body.lockstep, body.accesses[0].line) == (tiling.ACROSS, alignment)
    assert sum(piece.loop.size for piece in rest) == 1023 * (width % 16)

"""What software drivers forgive and GPUs do not: misaligned accesses, races, wrapped indices.

These follow the shaders' walk on the host, so no shader runs.
"""

import itertools

import numpy as np
import pytest
from helpers import device_with
from random_views import pick, places, positions, random_geometry

import vkt
from vkt._kernels.elementwise import tiling
from vkt._kernels.launch import splitting
from vkt._kernels.launch.interface import divisor
from vkt._kernels.launch.splitting import Item
from vkt._kernels.launch.variants import CPU, GPU
from vkt._layout import views
from vkt._layout.geometry import fresh, row_major
from vkt._layout.kinds import MemoryLayout, StorageType
from vkt._layout.loops import collapse
from vkt._layout.packing import Packing
from vkt._storage.storage import texture_problem

SIDES = [1, 2, 3, 3, 4, 4, 5, 8, 12, 16, 33, 64, 70]


def walk(tiles, items):
    """Each operand's positions as [tile, y, x], and which of those cells are inside the loop."""
    (x, *rest), (tile_x, tile_y) = tiles.loop.axes, tiles.tile
    counts = [n * side for n, side in zip(tiles.counts, (*tiles.block, *[1] * 32), strict=False)]
    across, *others = (grid.reshape(-1, 1, 1) for grid in np.indices(counts))
    ys = np.arange(tile_y).reshape(-1, 1) + (others[0] * tile_y if rest else 0 * across)
    rows = [
        start
        + 0 * ys
        + sum(i * a.strides[k] for i, a in zip([ys, *others[1:]], rest, strict=False))
        for k, start in enumerate(tiles.loop.offsets)
    ]
    xs = across * tile_x + np.arange(tile_x)
    if tiles.lead and items[0].packing:
        xs = xs - places(items[0].packing, tiles.loop.offsets[0])[1]
    elif tiles.lead:
        xs = xs - rows[0][:, :1] % tiles.accesses[0].chunk
    inside = (xs >= 0) & (xs < tiles.plane[0]) & (ys < tiles.plane[1])
    return [row + xs * step for row, step in zip(rows, x.strides, strict=True)], inside


def check_chunks(at, access, item, written, view):
    at = at[..., ::-1] if access.mirrored else at
    chunks = (at.swapaxes(1, 2) if access.along_y else at).reshape(-1, access.chunk)
    if item.packing:
        texels, lanes = places(item.packing, chunks)
        assert (texels == texels[:, :1]).all()
        assert (lanes == np.arange(access.chunk)).all()
        if written:  # the store replaces the texel, so its other lanes must be padding
            everything = places(item.packing, np.arange(np.prod(item.packing.whcn)))[0]
            assert (np.bincount(everything)[texels[:, 0]] == access.chunk).all(), view
    else:
        assert access.chunk * item.size in (4, 8, 16)
        assert (chunks == chunks[:, :1] + np.arange(access.chunk)).all()
        assert not (chunks[:, 0] % access.chunk).any()


@pytest.mark.parametrize(("start", "kind"), [(0, "line"), (2, "line"), (1, "register")])
def test_lines_need_aligned_rows(start, kind):
    rows = views.part(row_major((4, 1030)), np.s_[:, start : start + 1024])
    loop = collapse([row_major((4, 1024)), rows])
    assert tiling.choose(loop, [Item(4)] * 2, CPU._replace(lines=16), 16384).kind == kind


@pytest.mark.parametrize("tuning", [CPU, GPU], ids=["cpu", "gpu"])
def test_tiles_are_aligned_cover_the_loop_and_share_no_texel(rng, tuning):
    wide = 0
    for _ in range(1500):
        shape = tuple(pick(rng, SIDES) for _ in range(rng.integers(1, 4)))
        if np.prod(shape) > 6000:
            continue
        kinds = [pick(rng, [*[StorageType.BUFFER] * 2, StorageType.TEXTURE_3D]) for _ in "ab"]
        operands = [random_geometry(rng, shape, kind) for kind in kinds]
        items = [
            Item(pick(rng, [1, 2, 4, 8, 16][: 3 if g.packing else 5]), g.packing) for g in operands
        ]
        limit = pick(rng, [0, 0, 4096])
        tiles = tiling.choose(collapse(operands), items, tuning._replace(simple_below=limit), 16384)
        at, inside = walk(tiles, items)

        visited = np.stack([each[inside] for each in at])
        wanted = np.stack([positions(operand).ravel() for operand in operands])
        assert (visited[:, visited[0].argsort()] == wanted[:, wanted[0].argsort()]).all()
        whole = inside.all(axis=(1, 2))
        assert tiles.ragged or whole.all()
        for k, (access, item) in enumerate(zip(tiles.accesses, items, strict=True)):
            if access.chunk > 1:
                wide += 1
                check_chunks(at[k][whole], access, item, k == 0, operands)
        if items[0].packing:
            texels, lanes = places(items[0].packing, visited[0])
            assert not tiles.passes or lanes.max() < tiles.passes
            owners = np.nonzero(inside)[0]
            stores = texels * 4 + lanes if tiles.passes else texels
            assert len({*zip(stores, owners, strict=True)}) == len({*stores})
    assert wide > 300


@pytest.mark.parametrize("tuning", [CPU, GPU], ids=["cpu", "gpu"])
@pytest.mark.parametrize("size", [1, 4])
@pytest.mark.parametrize("channels", [3, 4])
def test_images_take_the_wide_paths(tuning, size, channels):
    shape = channels, 128, 256
    planar, pixels = row_major(shape), fresh(shape, StorageType.BUFFER, MemoryLayout.CHANNELS_LAST)
    texture = fresh(shape, StorageType.TEXTURE_2D, None)
    for pair in itertools.permutations([planar, pixels, texture], 2):
        items = [Item(size, geometry.packing) for geometry in pair]
        tiles = tiling.choose(collapse(pair), items, tuning, 16384)
        assert not tiles.passes
        assert all(access.chunk >= 3 for access in tiles.accesses), tiles


HUGE = row_major((3, 2**31 + 1))


@pytest.mark.parametrize("itemsize", [1, 4, 16])
@pytest.mark.parametrize(
    "view",
    [
        HUGE,
        views.part(HUGE, np.s_[:, 5]),
        views.part(HUGE, np.s_[::-1, :: -(2**20)]),
        views.part(HUGE, np.s_[2, 2**31 - 9 :]),
        views.reverse_axes(row_major((70_000, 70_000))),
    ],
)
def test_offsets_past_32_bits_go_into_the_address(view, itemsize):
    target = row_major(view.sizes)
    loop = collapse([target, view])
    covered, sums, ends = 0, [0, 0], [[], []]
    for piece, shifts in splitting.pieces(loop, [Item(itemsize)] * 2):
        assert piece.size < 2**31
        covered += piece.size
        for k, shift in enumerate(shifts):
            low, high = piece.view(k).bounds
            assert low >= 0
            assert (high + 1) * itemsize < 2**32
            assert shift % 16 == 0
            ends[k] += [low + shift // itemsize, high + shift // itemsize]
            sums[k] += sum(ends[k][-2:]) * piece.size  # twice the sum of its positions
    assert covered == view.size
    for k, geometry in enumerate([target, view]):
        assert (min(ends[k]), max(ends[k])) == geometry.bounds
        assert sums[k] == sum(geometry.bounds) * view.size


def test_a_texture_past_32_bits_is_refused():
    packing = Packing.of((1024, 2048, 2048), StorageType.TEXTURE_3D, MemoryLayout.WIDTH_PACKED)
    error = texture_problem(device_with("apple-m1")._runtime, packing, vkt.uint8)
    assert isinstance(error, vkt.LimitError)
    assert "4,294,967,296" in str(error)


def test_the_reciprocal_is_at_most_one_short(rng):
    edges = [1, 2, 3, 7, 2**16, 2**16 + 1, 2**31 - 1, 2**31, 2**32 - 1]
    for d in edges + rng.integers(1, 2 ** rng.integers(1, 33, 200)).tolist():
        last = (2**32 - 1) // d * d
        for n in [0, d - 1, d, last - 1, last, *edges]:
            assert n // d - (n * divisor(d)[1] >> 32) in (0, 1)

"""Resizing, warping, padding and the moves of blocks, against PyTorch's values and gradients."""

import numpy as np
import pytest
from helpers import FULL_SWEEP, cases
from torch_layers import compare

import vkt

SEEDS = range(40 if FULL_SWEEP else 1)
MODES = [
    *((mode, rank) for mode in ("nearest", "nearest-exact", "area") for rank in (1, 2, 3)),
    *(("linear", 1), ("bilinear", 2), ("bicubic", 2), ("trilinear", 3)),
]


def normal(rng, *shape):
    return rng.standard_normal(shape, "f4")


def random_resize(rng, rank, least=1):
    sizes = rng.integers(2 * least, 14, rank)
    if rng.integers(2):
        return sizes, {"size": rng.integers(least, 20, rank).tolist()}
    factors = (rng.integers(5, 30, rank) / 10).tolist()
    return sizes, {"scale_factor": factors, "recompute_scale_factor": bool(rng.integers(3) == 0)}


def is_kept_or_doubled(sizes, options):
    """There PyTorch's backward pass ignores a factor that its forward pass may use."""
    factors = options.get("scale_factor", ())
    return any(int(n * f) in (n, 2 * n) and f % 1 for n, f in zip(sizes, factors, strict=False))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("mode", "rank"), MODES)
def test_interpolate(mode, rank, seed):
    rng = np.random.default_rng([MODES.index((mode, rank)), seed])
    sizes, options = random_resize(rng, rank)
    if "linear" in mode or mode == "bicubic":
        options["align_corners"] = bool(rng.integers(2))
    # Its two passes also round a tie of "nearest-exact" differently.
    order = 0 if is_kept_or_doubled(sizes, options) or mode == "nearest-exact" else 2
    compare("interpolate", normal(rng, 2, 3, *sizes), mode=mode, order=order, **options)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("mode", ["bilinear", "bicubic", "lanczos"])
def test_antialias(mode, seed):
    rng = np.random.default_rng([len(mode), seed])
    sizes, options = random_resize(rng, 2, least=2)  # at a width of 1, PyTorch repeats a row
    options |= {"antialias": True, "align_corners": mode != "lanczos" and seed % 3 == 1}
    sizes *= 1 + 4 * ("size" in options)
    order = 0 if is_kept_or_doubled(sizes, options) else 2
    compare("interpolate", normal(rng, 1, 2, *sizes), mode=mode, order=order, **options)


@pytest.mark.parametrize("mode", ["nearest", "nearest-exact"])
@pytest.mark.parametrize("rank", [1, 2])
def test_nearest_indices_round_alike(mode, rank):
    rng = np.random.default_rng(rank)
    for _ in range(2000 if FULL_SWEEP else 25):
        length = rng.integers(2, rng.choice([12, 200]))
        x = np.arange(length, dtype="f4").reshape(*[1] * (rank + 1), length)
        for name, value in (
            ("size", rng.integers(1, 200)),
            ("scale_factor", rng.integers(5, 40) / 10),
        ):
            option = {name: [1] * (rank - 1) + [value.item()]}
            compare("interpolate", x, mode=mode, order=0, **option)


def test_one_pixel_gets_the_gradient_of_very_many():
    x = normal(np.random.default_rng(0), 1, 1, 2)
    compare("interpolate", x, size=140_000, mode="linear", tolerance=2e-3)


WARPS = [(2, "bilinear"), (2, "nearest"), (2, "bicubic"), (3, "bilinear"), (3, "nearest")]
PADDINGS = ["zeros", "border", "reflection"]


@pytest.mark.parametrize(
    ("warp", "padding", "aligned", "seed"),
    cases(WARPS if FULL_SWEEP else WARPS[1:4], PADDINGS, [False, True], SEEDS[:5], count=3),
)
def test_grid_sample(warp, padding, aligned, seed):
    (rank, mode), rng = warp, np.random.default_rng(seed)
    x = normal(rng, 2, 3, *rng.integers(1 if seed else 2, 7, rank))
    grid = 1.5 * normal(rng, 2, *[3, 4, 5][:rank], rank)
    grid.reshape(-1)[:5] = -1, 1, 0, 3, -3  # on the borders, and on ties
    options = {"mode": mode, "padding_mode": padding, "align_corners": aligned}
    compare("grid_sample", x, grid, order=1, tolerance=1e-4, **options)


@pytest.mark.parametrize(("warp", "padding"), cases(WARPS, PADDINGS, count=5))
def test_grid_sample_far_away_and_nowhere(warp, padding):
    rank, mode = warp
    x = normal(np.random.default_rng(0), 2, 3, *[4] * rank)
    grid = np.full((2, *[3, 4, 5][:rank], rank), 0.1, "f4")
    far = [9, -9] if padding == "reflection" else [1e30, -3e9]  # reflected, they have no digits
    grid.reshape(-1, rank)[:5, 0] = np.nan, np.inf, -np.inf, *far
    options = {"mode": mode, "padding_mode": padding, "align_corners": False}
    # PyTorch's backward pass crashes on a NaN with "border".
    compare("grid_sample", x, grid, order=0, **options)


@pytest.mark.parametrize("aligned", [False, True])
@pytest.mark.parametrize("size", [(2, 1, 3, 5), (2, 1, 2, 3, 4)])
def test_affine_grid(size, aligned):
    theta = normal(np.random.default_rng(0), 2, len(size) - 2, len(size) - 1)
    compare("affine_grid", theta, size=size, align_corners=aligned)


@pytest.mark.parametrize(
    ("mode", "widths"),
    cases(
        ["constant", "reflect", "replicate", "circular"],
        [(2, 1, 0, 3), (2, -1, -1, 1), (-1, -2, 0, 0), (1, 1, 2, 0, 1, 2), (0, 0, 3, -1)],
        count=5,
    ),
)
def test_pad(mode, widths):
    value = {"value": -1.5} if mode == "constant" else {}
    compare("pad", normal(np.random.default_rng(0), 2, 3, 4, 5), pad=widths, mode=mode, **value)


@pytest.mark.parametrize("mode", ["reflect", "replicate"])
def test_pad_repeats_what_the_other_side_cuts(mode):
    compare("pad", normal(np.random.default_rng(0), 2, 5), pad=(3, -4), mode=mode)


def test_pixel_shuffles():
    x = normal(np.random.default_rng(0), 2, 8, 4, 6)
    compare("pixel_shuffle", x, upscale_factor=2)
    compare("pixel_unshuffle", x[0], downscale_factor=2)
    compare("channel_shuffle", x, groups=2)


@pytest.mark.parametrize("seed", SEEDS)
def test_unfold_and_fold(seed):
    rng = np.random.default_rng(seed)
    kernel, dilation, padding, stride = rng.integers(
        [[1], [1], [0], [1]], [[7], [4], [3], [5]], (4, 2)
    )
    sizes = (kernel - 1) * dilation + rng.integers(1, 12, 2)
    options = {"kernel_size": kernel, "dilation": dilation, "padding": padding, "stride": stride}
    options = {name: value.tolist() for name, value in options.items()}
    columns = compare("unfold", normal(rng, *(2, 3)[seed % 2 :], *sizes), **options)
    compare("fold", normal(rng, *columns.shape), output_size=sizes.tolist(), **options)


def test_the_gradient_of_padding_half_floats_rounds_once():
    g = np.full((1, 3, 3), 2**-11, "f2")  # each is lost if it is added to 1 by itself
    g[0, 1, 1] = 1
    _, pullback = vkt.vjp(lambda x: vkt.nn.pad(x, [1] * 4, "circular"), vkt.ones((1, 1, 1), "f2"))
    assert pullback(vkt.asarray(g))[0].item() == 1 + 2**-8

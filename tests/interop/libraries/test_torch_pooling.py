"""Pooling's values, indices and gradients, against PyTorch's."""

import numpy as np
import pytest
import torch
from helpers import FULL_SWEEP
from torch_layers import compare

import vkt

SEEDS = range(200 if FULL_SWEEP else 1)


def tied(rng, shape):
    """Few distinct values, so that most windows have a tie."""
    return rng.integers(-2, 3, shape).astype("f4")


def random_windows(rng, rank, dilated):
    kernel = rng.integers(1, 6, rank)
    dilation = rng.integers(1, 4, rank) if dilated else 1
    sizes = (kernel - 1) * dilation + rng.integers(1, 8, rank)
    options = {
        "kernel_size": kernel.tolist(),
        "stride": rng.integers(1, 5, rank).tolist(),
        "padding": rng.integers(0, kernel // 2 + 1).tolist(),
        "ceil_mode": bool(rng.integers(2)),
    }
    if dilated:
        options["dilation"] = dilation.tolist()
    return (*(2, 3)[rng.integers(2) :], *sizes), options


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("rank", [1, 2, 3])
def test_max_pool(rank, seed):
    rng = np.random.default_rng([rank, seed])
    shape, options = random_windows(rng, rank, dilated=True)
    compare(f"max_pool{rank}d", tied(rng, shape), **options, return_indices=True)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("rank", [1, 2, 3])
def test_avg_pool(rank, seed):
    rng = np.random.default_rng([rank, seed])
    shape, options = random_windows(rng, rank, dilated=False)
    if rank > 1 and (rank + seed) % 4 == 3:
        options["divisor_override"] = 7
    compare(
        f"avg_pool{rank}d", tied(rng, shape), **options, count_include_pad=(rank + seed) % 2 == 1
    )


@pytest.mark.parametrize("seed", SEEDS[::2])
@pytest.mark.parametrize("rank", [1, 2, 3])
def test_adaptive_pools(rank, seed):
    rng = np.random.default_rng([rank, seed])
    x, size = tied(rng, (2, 3, *rng.integers(1, 14, rank))), rng.integers(1, 9, rank).tolist()
    if rank > 1 and seed % 4 == 0:
        size[0] = None
    compare(f"adaptive_avg_pool{rank}d", x, output_size=size)
    compare(f"adaptive_max_pool{rank}d", x, output_size=size, return_indices=True)


def test_nans_win_and_infinities_tie():
    x = np.random.default_rng(0).choice([np.nan, -np.inf, 1], (2, 9, 9), p=[0.1, 0.8, 0.1])
    for kernel in 3, 9:  # in one pass, and an axis at a time
        options = {"kernel_size": kernel, "stride": 2, "padding": 1, "return_indices": True}
        compare("max_pool2d", x.astype("f4"), **options)


@pytest.mark.parametrize(
    ("name", "shape", "options"),
    [
        ("avg_pool2d", (2, 3, 6, 4), {"kernel_size": 2}),
        ("avg_pool1d", (2, 4), {"kernel_size": 4, "padding": 1, "stride": 3}),
        ("adaptive_avg_pool2d", (2, 3, 7, 7), {"output_size": 1}),
        ("adaptive_avg_pool1d", (1, 140_001), {"output_size": 2}),
        ("adaptive_max_pool1d", (2, 70_001), {"output_size": 1, "return_indices": True}),
        ("max_pool2d", (2, 70, 70), {"kernel_size": 35, "stride": 1, "return_indices": True}),
        ("max_pool2d", (0, 3, 4, 4), {"kernel_size": 2}),
        ("avg_pool2d", (0, 3, 4, 4), {"kernel_size": 2}),
    ],
)
def test_tiles_large_windows_and_empty_batches(name, shape, options):
    compare(name, tied(np.random.default_rng(0), shape), **options)


@pytest.mark.parametrize(("rank", "p"), [(1, 2), (2, 4.0), (3, 2), (2, np.inf), (2, -np.inf)])
def test_lp_pool(rank, p):
    x = tied(np.random.default_rng(rank), (2, *[5] * rank))
    x[0] = 0
    options = {"kernel_size": 2, "stride": 2, "ceil_mode": True}
    compare(f"lp_pool{rank}d", x, order=1, norm_type=p, **options)


@pytest.mark.parametrize("rank", [1, 2, 3])
def test_max_unpool_with_windows_that_share_a_maximum(rank):
    x = np.random.default_rng(rank).standard_normal((2, 3, *[6] * rank), "f4")
    window = 3, 2, 1

    def there_and_back(module, x):
        values, indices = getattr(module, f"max_pool{rank}d")(x, *window, return_indices=True)
        return getattr(module, f"max_unpool{rank}d")(values, indices, *window, tuple(x.shape))

    theirs = torch.tensor(x, requires_grad=True)
    expected = there_and_back(torch.nn.functional, theirs)
    expected.backward(torch.tensor(x))
    found, pullback = vkt.vjp(lambda x: there_and_back(vkt.nn, x), vkt.asarray(x))
    np.testing.assert_array_equal(found.numpy(), expected.detach())
    np.testing.assert_allclose(pullback(vkt.asarray(x))[0].numpy(), theirs.grad, 1e-6)

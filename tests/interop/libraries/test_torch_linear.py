"""Linear layers' values and gradients, against PyTorch's."""

import pytest
from helpers import FULL_SWEEP
from torch_layers import compare

RARE = [
    ("linear", [(5,), (4, 5), ()]),
    ("linear", [(3, 5), (5,)]),
    ("linear", [(3, 5), (4, 5), (3, 1)]),
    ("linear", [(0, 5), (4, 5), (4,)]),
    ("linear", [(3, 0), (4, 0), (4,)]),
    ("linear", [(2, 33, 70), (41, 70)]),
    ("bilinear", [(5,), (2,), (4, 5, 2)]),
    ("bilinear", [(0, 5), (0, 2), (4, 5, 2), (4,)]),
]


@pytest.mark.parametrize(
    ("name", "shapes"),
    [
        ("linear", [(2, 3, 5), (4, 5), (4,)]),
        ("bilinear", [(3, 5), (3, 2), (4, 5, 2), (4,)]),
        *RARE * FULL_SWEEP,
    ],
)
def test_values_and_gradients(rng, name, shapes):
    compare(name, *(rng.normal(size=shape).astype("f4") for shape in shapes), tolerance=1e-4)

"""Data for the tests of sorting and of sets."""

import numpy as np
from helpers import BFLOAT16, random_array


def with_ties(rng, shape, dtype):
    """Random bits and special values, drawn so that most of them occur several times."""
    pool = random_array(rng, 8 + int(np.prod(shape)) // 3, dtype)
    if pool.dtype.kind == "c":  # ties in the real part alone
        pool.real = rng.choice(pool.real[: pool.size // 4], pool.size)
    return rng.choice(pool, shape)


def comparable(array):
    """The same values in a dtype that NumPy orders properly, with NaNs last."""
    return array.astype("f4") if array.dtype == BFLOAT16 else array

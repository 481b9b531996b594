"""NumPy as an oracle, with the names of NumPy 2 that the tests use where 1.26 is installed."""

from types import SimpleNamespace

import numpy as np

NUMPY_2 = not np.__version__.startswith("1.")


def _unique(x, **options):
    parts = list(np.unique(x, return_inverse=True, **options))
    inverse = 1 + options.get("return_index", 0)
    parts[inverse] = parts[inverse].reshape(x.shape)
    return parts


def _nonzero(x):
    if not x.ndim:
        raise ValueError("NumPy 2.1 and later refuse 0-d arrays")
    return np.nonzero(x)


_INVERSES = "cos", "sin", "tan", "tan2", "cosh", "sinh", "tanh"
_ADDED = {
    **{f"a{name}": getattr(np, f"arc{name}") for name in _INVERSES},
    "argsort": lambda x, axis=-1, **_: np.argsort(x, axis, "stable"),
    "astype": np.ndarray.astype,
    "bitwise_invert": np.invert,
    "bitwise_left_shift": np.left_shift,
    "bitwise_right_shift": np.right_shift,
    "concat": np.concatenate,
    "cumulative_prod": np.cumprod,
    "cumulative_sum": np.cumsum,
    "matrix_transpose": lambda x: x.swapaxes(-1, -2),
    "nonzero": _nonzero,
    "permute_dims": np.transpose,
    "pow": np.power,
    "unique_all": lambda x: _unique(x, return_index=True, return_counts=True),
    "unique_counts": lambda x: np.unique(x, return_counts=True),
    "unique_inverse": _unique,
    "unique_values": np.unique,
    "unstack": lambda x, axis=0: tuple(np.moveaxis(x, axis, 0)),
    "vecdot": lambda a, b: (a.conj()[..., None, :] @ b[..., None])[..., 0, 0],
    # These keep an integer dtype only from NumPy 2.1 on.
    **{
        name: lambda x, name=name: x if x.dtype.kind in "biu" else getattr(np, name)(x)
        for name in ("ceil", "floor", "trunc", "fix")
    },
}


numpy2 = np if NUMPY_2 else SimpleNamespace(**vars(np) | _ADDED)

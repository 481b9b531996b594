"""Evaluates an expression with vkt and with NumPy, as `xp`, on copies of some arrays."""

import numpy as np
from helpers import FULL_SWEEP

import vkt


def evaluated(source, hosts, xp=vkt):
    arrays = {name: xp.array(host) for name, host in hosts.items()}
    return eval(source, {"xp": xp, "np": np, "inf": np.inf, "nan": np.nan} | arrays)


def both(source, hosts):
    return evaluated(source, hosts), evaluated(source, hosts, np)


def sampled(sources):
    """Nearly each expression needs new shaders, so only the full sweep takes them all."""
    return sources if FULL_SWEEP else sources[::4]

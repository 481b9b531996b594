"""Integers with more digits than float32, in functions that NumPy computes in float64."""

import numpy as np
import pytest
from helpers import FULL_SWEEP, cases
from twice import MODES, check, lines

_STEPS = np.array([3, 9, 4, 11, 30, 12])
ARRAYS = {
    "i": _STEPS,
    "t": 1_700_000_000 + _STEPS.cumsum(),
    "v": np.array([0.5, -1, 2, 0.25, 3, 1], "f4"),
}

CALLS = """
    xp.gradient(t), xp.cov(t)
    xp.histogram2d(t, v, 3)[0]
    xp.pad(t, 1, 'mean', stat_length=(2, 5))
"""
SLOW_CALLS = """
    xp.gradient(t[::-1], edge_order=2), xp.gradient(-i, t), xp.gradient(np.r_[-2**63, 2**63 - 1])
    xp.cov(t, v), xp.corrcoef(t, i), xp.histogram(t, 'doane')[0]
    xp.interp(t.view('u8') + 1, t, v), xp.interp(t, i, v, period=50)
    xp.interp(0, [-2**63, 2**63 - 1], [0, 2])
    xp.pad(t.view('u8'), 1, 'mean'), xp.pad(-t, 1, 'median', stat_length=(2, 3))
"""


@pytest.mark.parametrize(("call", "mode"), cases(lines(CALLS + FULL_SWEEP * SLOW_CALLS), MODES))
def test_integers_are_not_rounded_before_they_are_subtracted_or_compared(call, mode):
    check(call, ARRAYS, mode)

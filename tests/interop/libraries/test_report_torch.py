"""The rows of `vkt report` on real PyTorch, with its CPU in place of CUDA."""

import pytest
import torch

from vkt._diagnostics.report import runner
from vkt._diagnostics.report.libraries import PyTorch
from vkt._diagnostics.report.rows import rows_for


class OnTheCpu(PyTorch):
    module, _place = torch, "cpu"

    def __init__(self):
        pass


@pytest.mark.parametrize("name", rows_for(runner.SHORTEST_SIDE))
def test_a_row_is_right(name):
    call, check = runner.prepare(OnTheCpu(), runner.SHORTEST_SIDE, name)
    check(call())

"""A jitted function that takes host data from PyTorch."""

import pytest
import torch

import vkt


def test_a_tensor_of_pytorchs_is_watched_like_an_array():
    table = torch.ones(2)
    jitted = vkt.jit(lambda x: x * table.numpy())
    assert jitted(vkt.ones(2)).tolist() == [1, 1]
    table[0] = 5
    assert jitted(vkt.ones(2)).tolist() == [5, 1]


def test_pytorchs_random_numbers_are_new_on_each_call():
    jitted = vkt.jit(lambda x: x * torch.rand(8).numpy())
    with pytest.warns(RuntimeWarning, match="changes .*Generator"):
        first, second = (jitted(vkt.ones(8)).tolist() for _ in range(2))
    assert first != second

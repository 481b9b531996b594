"""Every kernel variant gives NumPy's values on every driver, whichever the device would pick."""

import numpy as np
import pytest
from helpers import (
    BUFFER,
    PLACEMENTS,
    TEXTURE,
    TUNINGS,
    assert_same,
    cases,
    device_with,
    random_array,
)
from random_views import pick, random_recipe

import vkt
from vkt._kernels.elementwise import transfer
from vkt._kernels.launch import splitting


@pytest.mark.parametrize(
    ("name", "tag", "dtype"),
    cases(TUNINGS, [None, "minimum"], ["u1", "u2", "f4", "i8"], count=4),
)
def test_random_views(rng, tuned, name, tag, dtype):
    device = tuned(name, tag)
    placements = [BUFFER] * 4 + [
        p for p in PLACEMENTS if p.holds(dtype) and p.storage == "texture_2d"
    ]
    for _ in range(10):
        shape = tuple(pick(rng, [3, 4, 8, 37, 64]) for _ in range(2)) + (2,) * rng.integers(2)
        hosts, bases, views = [], [], []
        for _ in "ab":
            base, key, axes = random_recipe(rng, shape)
            hosts.append(random_array(rng, base, dtype))
            placement = pick(rng, placements if np.prod(base[:-1]) <= 4096 else [BUFFER])
            bases.append(placement.upload(hosts[-1], device))
            views.append([each[key].transpose(axes) for each in (hosts[-1], bases[-1])])
        for target, source in zip(*views, strict=True):
            target[...] = source
        assert_same(bases[0], hosts[0], str(views[0][1]._operand.geometry))


@pytest.mark.parametrize(
    ("name", "shape", "dtype"),
    cases(TUNINGS, [(64, 96), (3, 67, 45), (17, 250)], ["u1", "f4", "c8", "c16"], count=10),
)
def test_transposes(rng, tuned, name, shape, dtype):
    device = tuned(name)
    host = random_array(rng, shape, dtype if device.features.float64 else dtype.replace("16", "8"))
    assert_same(vkt.asarray(host, device=device).mT.contiguous(), host.swapaxes(-1, -2))


@pytest.mark.parametrize(("name", "dtype"), cases(TUNINGS, ["u1", "f4"]))
def test_mirrored_rows(rng, tuned, name, dtype):
    host = random_array(rng, (9, 136, 3), dtype)
    x = vkt.asarray(host, device=tuned(name))
    assert_same(x.reshape(-1)[::-1].contiguous(), host.ravel()[::-1])
    assert_same(x[:, ::-1].transpose(2, 0, 1).contiguous(), host[:, ::-1].transpose(2, 0, 1))


@pytest.mark.parametrize(
    ("shape", "dtype"), cases([(2, 512), (3, 4200)], ["u1", "i2", "i4", "i8"], count=4)
)
def test_lines(rng, tuned, shape, dtype):
    device = tuned("lines")
    a, b, column = (random_array(rng, sizes, dtype) for sizes in (shape, shape[1], (shape[0], 1)))
    x, y, z = (vkt.asarray(array, device=device) for array in (a, b, column))
    x -= y
    assert_same(x - z, a - b - column)


def test_a_shared_tile_casts_and_broadcasts(rng, tuned):
    host = random_array(rng, (70, 40), "i2")
    target = vkt.empty((2, 40, 70), device=tuned("gpu"))
    target[...] = vkt.asarray(host, device=target.device).T
    assert_same(target, np.broadcast_to(host.T.astype("f4"), target.shape))


@pytest.mark.parametrize("shape", [(3, 8, 20), (4, 8, 20), (8, 4, 12)])
@pytest.mark.parametrize("name", TUNINGS)
def test_packing_and_unpacking_take_one_dispatch_each(rng, tuned, name, shape):
    device, host = tuned(name), random_array(rng, shape, "u1")
    planar, before = vkt.asarray(host, device=device), device.stats().dispatches
    assert_same(planar.to(storage_type="texture_3d").contiguous(), host)
    assert device.stats().dispatches - before == 2


@pytest.mark.parametrize("placement", PLACEMENTS, ids=str)
def test_bytes_in_the_same_order_move_by_transfer_command(rng, placement):
    device = device_with()
    lanes = placement.keywords_on(device).get("texel_components", 4)
    host = random_array(rng, (2, 4, lanes, 8), "f2")
    buffer = vkt.asarray(host, memory_layout=placement.layout, device=device)
    before = device.stats()
    placed = buffer.to(**placement.keywords_on(device)).copy()
    result = placed.to(storage_type="buffer", memory_layout=placement.layout)
    assert device.stats().dispatches == before.dispatches
    assert device.stats().copies > before.copies
    assert_same(result, host)


@pytest.mark.parametrize("placement", [BUFFER, TEXTURE], ids=str)
def test_work_cut_into_pieces(rng, tuned, monkeypatch, placement):
    device, host = tuned("cpu"), random_array(rng, (5, 16, 24), "f4")
    monkeypatch.setattr(splitting, "MAX_ELEMENTS", 1000)
    monkeypatch.setattr(splitting, "MAX_REACH", 4000)
    tensor, before = placement.upload(host, device), device.stats().dispatches
    assert_same(tensor[::-1].mT.copy(), host[::-1].swapaxes(1, 2))
    assert device.stats().dispatches - before > 2


@pytest.mark.parametrize("placement", [BUFFER, TEXTURE], ids=str)
def test_transfers_cut_into_slabs(rng, monkeypatch, placement):
    monkeypatch.setattr(transfer, "SLAB_BYTES", 100)
    host = random_array(rng, (3, 7, 10), "f4")
    tensor = placement.upload(host)
    for value in (
        random_array(rng, (3, 7, 5), "f4"),
        random_array(rng, (7, 1, 5), "f4").swapaxes(0, 1),
    ):
        tensor[..., ::2] = host[..., ::2] = value
        assert_same(tensor.T, host.T)
    assert_same(tensor.copyto(device_with("staged")), host)


@pytest.mark.parametrize("tag", [None, "staged"])
def test_parameters_past_the_push_constants_go_into_a_block(rng, tag):
    device, host = device_with(tag), random_array(rng, (2,) * 12, "i4")
    device._runtime.plans.clear()
    result = vkt.asarray(host, device=device).T.contiguous()
    assert list(device._runtime.plans.values())[-1][0]._block_address is not None
    assert_same(result, host.T)

"""float16 products by cooperative matrices. A device without them must give the same results."""

import re
import struct
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import BUFFER, TEXTURE, WINE, device_with
from strict_driver import Wrapper

import vkt
from vkt._compiler.spirv import Module
from vkt._kernels.launch import cooperative, tuning
from vkt._kernels.launch.variants import GPU, KNOBS, Blocks
from vkt._vulkan import cooperative as shapes
from vkt._vulkan.api import ffi, vk
from vkt._vulkan.cooperative import MatrixShape
from vkt._vulkan.matrices import CooperativeMatrix


@pytest.fixture
def device(retune):
    """Its blocks are small, since lavapipe takes seconds to compile the default ones."""
    usual = tuning.tuning_for(device_with()._runtime)
    with retune(usual._replace(matrices=Blocks(2, 2, 2, 2, 2))) as chosen:
        yield chosen


def halves(rng, *shape):
    return rng.integers(-3, 4, shape).astype("f2")


def check(x, y):
    with vkt.profile() as profile:
        result = x @ y
    with np.errstate(invalid="ignore"):
        a, b = x.numpy().astype("f4"), y.numpy().astype("f4")
        expected = np.einsum("...ik,...kj->...ij", a, b).astype("f2")
    np.testing.assert_array_equal(result.numpy(), expected)
    assert ("matmul_cooperative" in str(profile)) == bool(x.device._runtime.matrix_shape)


@pytest.mark.skipif(WINE, reason="Wine does not pass VK_KHR_cooperative_matrix on")
def test_lavapipe_26_has_them():
    device = device_with()
    mesa = re.search(r"llvmpipe Mesa (\d+)", device.driver)
    if mesa and int(mesa[1]) >= 26 and not device._runtime.debugging:
        assert device._runtime.matrix_shape


def test_no_tag_with_features_has_them():
    device = device_with()
    for tag in "minimum", "raspberry-pi-5", "apple-m1":
        assert tuning.fitted(device_with(tag)._runtime, GPU).matrices is None
    assert device_with("staged")._runtime.matrix_shape == device._runtime.matrix_shape
    default = tuning.tuning_for(device._runtime).matrices
    shape = device._runtime.matrix_shape
    assert bool(default) == (device.kind != "software" and bool(shape) and not shape.emulated)


def test_views_batches_and_edges(rng, device):
    x, y = vkt.asarray(halves(rng, 2, 96, 96)), vkt.asarray(halves(rng, 2, 96, 96))
    check(x, y)
    check(x[0, 1:, 3:], y[:, 3:, :-5])
    check(x[:, :, :1], y[:, :1])
    check(x[:, :, :93], y[:, :93, 8:])
    check(x.mT[:, ::-1, :93], y.mT[:, :93])
    check(x[0, :, ::2], y[1, ::-2])


def test_the_default_blocks(rng, retune):
    with retune(GPU):
        check(vkt.asarray(halves(rng, 136, 72)), vkt.asarray(halves(rng, 152, 72)).T)


def test_few_rows_and_pairs_of_elements(rng, device):
    check(vkt.asarray(halves(rng, 10, 300)), vkt.asarray(halves(rng, 300, 70)))


def test_a_texture_operand(rng, device):
    check(TEXTURE.upload(halves(rng, 3, 70, 20)), BUFFER.upload(halves(rng, 20, 72)))


def test_special_values_reach_only_their_own_sums(rng, device):
    a, b = halves(rng, 71, 19), halves(rng, 19, 75)
    a[70, 18], a[3, 0], b[18, 74] = np.inf, np.nan, -np.inf
    check(vkt.asarray(a), vkt.asarray(b))


@pytest.mark.parametrize("length", [1000, 2500])
def test_sums_are_float32(device, length):
    check(vkt.full((70, length), 3, dtype="f2"), vkt.ones((length, 70), "f2"))


def test_the_pipeline_is_as_the_specification_demands(rng, device, monkeypatch):
    class Watching(Wrapper):
        def vkCreateShaderModule(self, handle, info, *rest):
            self.spirv = bytes(ffi.buffer(info.pCode, info.codeSize))
            return vk.vkCreateShaderModule(handle, info, *rest)

        def vkCreateComputePipelines(self, handle, cache, count, info, *rest):
            self.flags = info.stage.flags
            (self.size,) = struct.unpack("<I", ffi.buffer(info.stage.pSpecializationInfo.pData, 4))
            return vk.vkCreateComputePipelines(handle, cache, count, info, *rest)

    x, shape = vkt.asarray(halves(rng, 96, 96)), device._runtime.matrix_shape
    monkeypatch.setattr(device._runtime.pipelines, "_pipelines", {})
    driver = Watching().install(monkeypatch)
    x @ x
    module = Module(driver.spirv)
    assert not any(5358 <= op <= 5362 for op, _ in module.code)  # NVIDIA's instructions
    assert sum(op == 4456 for op, _ in module.code) == (3 if shape else 0)  # Khronos's types
    assert driver.flags == (2 if shape else 0)  # full subgroups
    assert not shape or driver.size % shape.subgroup == 0


@pytest.mark.parametrize("shape", [(16, 16, 16, 32), (8, 16, 16, 32), (16, 32, 32, 16)], ids=str)
def test_shared_memory_holds_the_tiles_in_either_layout(shape):
    shape = MatrixShape(*shape)
    for blocks in filter(None, [GPU.matrices, *(c for (c,) in KNOBS["float16 products"].gpu)]):
        height, width, steps = cooperative.extents(shape, blocks)
        tiles = [max(n * (steps // 8 + 1), steps * (n // 8 + 1)) for n in (height, width)]
        assert 16 * sum(tiles) <= cooperative.shared_bytes(shape, blocks)


@pytest.mark.parametrize(
    "other",
    [{"scope": "workgroup"}, {"b": "int8"}, {"c": "float16"}, {"saturating": True}, {"m": 4}],
    ids=str,
)
def test_only_float16_into_float32_fits(other):
    fields = {"m": 16, "n": 8, "k": 16, "a": "float16", "b": "float16"}
    fields |= {"c": "float32", "result": "float32"}
    assert shapes._fits(CooperativeMatrix(**fields))
    assert not shapes._fits(CooperativeMatrix(**fields | other))


@pytest.mark.parametrize(
    ("vendor", "name", "signs", "has_units"),
    [
        (0x1002, "AMD Radeon RX 6800", {}, False),
        (0x1002, "AMD Radeon RX 7900 XTX", {"mixed_dots": True}, True),
        (0x1002, "AMD Radeon RX 9070", {"extensions": {"VK_EXT_shader_float8"}}, True),
        (0x8086, "Intel(R) Iris(R) Xe Graphics", {"subgroup": 8}, False),
        (0x8086, "Intel(R) Arc(TM) B580 Graphics", {"subgroup": 16}, True),
        (0x10DE, "NVIDIA GeForce GTX 1660 Ti", {}, False),
        (0x10DE, "NVIDIA T1000 8GB", {}, False),
        (0x10DE, "Tesla T4", {}, True),
        (0x10DE, "NVIDIA GeForce RTX 2060", {}, True),
        (0x10005, "llvmpipe", {"type": 4}, False),
    ],
)
def test_which_cards_have_matrix_units(vendor, name, signs, has_units):
    core = SimpleNamespace(
        vendorID=vendor, deviceName=ffi.new("char[]", name.encode()), deviceType=signs.get("type")
    )
    dots = SimpleNamespace(
        integerDotProduct4x8BitPackedMixedSignednessAccelerated=signs.get("mixed_dots")
    )
    sizes = SimpleNamespace(minSubgroupSize=signs.get("subgroup"))
    assert shapes._has_matrix_units(core, dots, sizes, signs.get("extensions", ())) is has_units


@pytest.mark.parametrize("emulated", [False, True])
def test_emulated_matrices_are_off_unless_tuned(monkeypatch, emulated):
    runtime = device_with()._runtime
    monkeypatch.setattr(tuning, "_is_cpu", lambda _: False)
    monkeypatch.setattr(runtime, "matrix_shape", MatrixShape(8, 8, 8, 8, emulated))
    assert tuning.with_choices(runtime, {}).matrices == (None if emulated else GPU.matrices)
    assert (GPU.matrices,) in tuning.candidates(runtime, "float16 products")

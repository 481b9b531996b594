"""Faults that other GPU array libraries have shipped, each with an input that shows it."""

import gc

import numpy as np
import pytest
from helpers import (
    BFLOAT16,
    BUFFER,
    PLACEMENTS,
    TEXTURE,
    assert_same,
    cases,
    counting,
    device_with,
    run_python,
)

import vkt


@pytest.fixture(params=[None, "minimum"], ids=["plain", "minimum"])
def device(request):
    return device_with(request.param)


everywhere = pytest.mark.parametrize(
    ("placement", "tag"),
    cases(PLACEMENTS, [None, "minimum"], count=9),
)


def uploader(placement, tag):
    return lambda array: placement.upload(array, device_with(tag))


@everywhere
def test_a_fill_reaches_a_strided_target(placement, tag):
    x = uploader(placement, tag)(np.zeros((2, 4), "i4"))
    x[:, ::2] = 7
    assert x.tolist() == [[7, 0, 7, 0], [7, 0, 7, 0]]


@everywhere
def test_a_byte_fill_that_starts_mid_word_stays_in_its_view(placement, tag):
    x = uploader(placement, tag)(np.zeros(9, "u1"))
    x[3:8] = 255
    assert x.tolist() == [0, 0, 0, 255, 255, 255, 255, 255, 0]


@everywhere
def test_a_cast_keeps_the_offsets_of_both_views(placement, tag):
    upload = uploader(placement, tag)
    x = upload(np.zeros(6, "f2"))
    x[1:4] = upload(np.arange(9, dtype="i4"))[5:8]
    assert x.tolist() == [0, 5, 6, 7, 0, 0]


@everywhere
def test_a_view_may_start_at_any_offset(placement, tag):
    x = uploader(placement, tag)(np.arange(8, dtype="f2"))
    x[1:4] = x[3:6]
    assert x.tolist() == [0, 3, 4, 5, 4, 5, 6, 7]


@everywhere
def test_a_broadcast_cannot_be_written(placement, tag):
    x = uploader(placement, tag)(np.zeros(2, "i4"))
    with pytest.raises(ValueError, match=r"share|overlap|broadcast"):
        vkt.broadcast_to(x, (500, 2))[...] = 3
    assert x.tolist() == [0, 0]


@everywhere
def test_a_table_past_the_image_limit_is_right_or_refused(placement, tag):
    data = counting((32769, 2))
    limits = device_with(tag).limits
    lanes = placement.keywords_on(device_with(tag)).get("texel_components", 4)
    rows = -(-32769 // lanes) if placement.layout == "height_packed" else 32769
    limit = {
        "buffer": rows,
        "texture_2d": limits.max_image_dimension_2d,
        "texture_2d_array": limits.max_image_dimension_2d,
        "texture_3d": limits.max_image_dimension_3d,
    }[placement.storage]
    if rows > limit:
        with pytest.raises(vkt.LimitError, match=str(limit)):
            uploader(placement, tag)(data)
    else:
        assert_same(uploader(placement, tag)(data)[::16384], data[::16384])


@everywhere
def test_six_dimensions_fit_any_storage(placement, tag):
    data = counting((2,) * 6)
    assert_same(uploader(placement, tag)(data).T, data.T)


@everywhere
def test_zero_dimensions_fit_any_storage(placement, tag):
    x = uploader(placement, tag)(np.asarray(5, "f4"))
    y = x.copy()
    x[...] = 3
    assert (y.shape, y.item(), x.item()) == ((), 5, 3)


@everywhere
def test_numpy_integers_index_and_bound_slices(placement, tag):
    x = uploader(placement, tag)(np.arange(5, dtype="i4"))
    assert x[np.int8(-2)].item() == 3
    assert x[np.uint8(1) : np.int64(4) : np.int32(2)].tolist() == [1, 3]


def test_a_small_numpy_integer_does_not_overflow_in_the_offset():
    x = vkt.asarray(counting((300, 300), "i4"))
    assert x[np.uint8(200), np.int8(-100)].item() == 60_200


@everywhere
def test_an_index_past_a_view_does_not_reach_its_parent(placement, tag):
    x = uploader(placement, tag)(np.zeros(8, "f4"))
    with pytest.raises(IndexError, match="4"):
        x[2:5][4] = 1
    assert x.tolist() == [0] * 8


@everywhere
def test_narrowing_to_half_rounds_and_overflows_to_infinity(placement, tag):
    x = uploader(placement, tag)(np.array([70000, 2051, -65520], "f4"))
    assert x.astype("f2").tolist() == [np.inf, 2052, -np.inf]


@everywhere
def test_big_endian_data_keeps_its_values(placement, tag):
    x = uploader(placement, tag)(np.array([1, 258, -2.5], ">f4"))
    assert (x.dtype, x.tolist()) == (vkt.float32, [1, 258, -2.5])


@everywhere
def test_a_bfloat16_scalar_array_stays_bfloat16(placement, tag):
    y = uploader(placement, tag)(np.array(2.5, BFLOAT16))
    assert (y.dtype.name, y.shape, float(y)) == ("bfloat16", (), 2.5)


@pytest.mark.parametrize("placement", [BUFFER, TEXTURE], ids=str)
def test_a_transpose_in_place_reads_no_overwritten_element(placement):
    data = counting((300, 300), "i4")
    x = placement.upload(data, device_with())
    x[...] = x.T
    assert_same(x, data.T)


@pytest.mark.slow
def test_a_fill_of_more_workgroups_than_one_axis_allows(device):
    size = 65536 * 1024 + 3
    x = vkt.full(size, 1, dtype="u1", device=device)
    assert (x[-1].item(), np.count_nonzero(x.numpy())) == (1, size)


@pytest.mark.slow
def test_a_strided_copy_of_more_workgroups_than_one_axis_allows():
    data = np.resize(np.arange(251, dtype="u1"), 65536 * 256 + 3)
    assert_same(vkt.asarray(data, device=device_with("minimum"))[::-1], data[::-1])


@pytest.mark.slow
def test_a_view_of_a_tensor_past_the_binding_range(device):
    x = vkt.zeros(2**25 + 4, device=device)
    x[-1] = 6
    assert x.reshape(-1, 2)[-1, ::-1].tolist() == [6, 0]


@pytest.mark.slow
def test_offsets_past_32_bits_are_right_or_refused(device):
    shape = (3, 2**31 + 1)
    try:
        x = vkt.zeros(shape, dtype="u1", device=device)
    except (vkt.LimitError, vkt.OutOfMemoryError):
        assert device.kind != "software" or device.limits.max_allocation_size < 3 * shape[1]
    else:
        x[:, 5] = 9
        assert (x[2, 5].item(), x[0, 7].item()) == (9, 0)


@pytest.mark.slow
def test_a_long_chain_of_work_is_split_over_submits(rng):
    data = rng.integers(2**31, size=(1024, 1024), dtype="i4")
    x = vkt.asarray(data)
    x.device.synchronize()
    before = x.device.stats().submits
    for _ in range(300):
        x = x.copy()
    assert x.device.stats().submits - before > 1
    assert_same(x, data)


def test_a_finaliser_in_a_cycle_never_reads_freed_memory():
    seen = []

    class Owner:
        def __del__(self):
            vkt.zeros((4, 4), storage_type="texture_2d")
            try:
                seen.append(self.tensor.numpy()[0, 0])
            except ValueError:
                seen.append("freed")

    tensor = vkt.full((4, 4), 7.0, storage_type="texture_2d")
    owner = Owner()
    owner.itself, owner.tensor = owner, tensor
    del owner, tensor
    gc.collect()
    assert seen in ([7], ["freed"])


def test_large_negative_strides_are_judged_rightly():
    x = vkt.zeros(30000, dtype=vkt.uint8)
    with pytest.raises(ValueError, match="share"):
        x.as_strided((2, 2), (-5000, -5000), 10000)[...] = 1
    x.as_strided((2, 3), (-4096, -3000), 16000)[...] = 7
    assert np.count_nonzero(x.numpy()) == 6


@pytest.mark.parametrize(
    ("values", "dtype", "expected"),
    [
        ([np.array(1, "u8"), 2**53 + 1], "i8", np.array([1, 2**53 + 1])),
        ([1.5, 2**70], None, np.array([1.5, 2**70], "f4")),
    ],
)
def test_lists_lose_nothing_to_a_common_dtype(values, dtype, expected):
    assert_same(vkt.asarray(values, dtype=dtype), expected)


def test_files_in_the_working_directory_are_not_includes(tmp_path):
    (tmp_path / "prelude.glsl").write_text("not GLSL")
    source = f"import os, vkt; os.chdir({str(tmp_path)!r}); print(vkt.ones(4)[::2].tolist())"
    assert run_python(source, {"VKT_CACHE_DIR": tmp_path / "cache"}) == "[1.0, 1.0]"


def test_a_small_fused_reduction_keeps_its_loops_short():
    """Lavapipe 22.3 ends an invocation's loops after 65,535 turns, and a division is a loop."""
    x, y = vkt.full(2**16, 2**40 + 1), vkt.full(2**16, 3)
    assert vkt.jit(lambda x, y: vkt.sum(x // y))(x, y).item() == 2**16 * ((2**40 + 1) // 3)

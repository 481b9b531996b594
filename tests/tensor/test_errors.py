"""Bad input raises at once, names the cause, and leaves tensors and device usable."""

import numpy as np
import pytest
from helpers import BUFFER, TEXTURE, assert_same, counting, device_with
from numpy.exceptions import AxisError

import vkt
from vkt import LimitError, UnsupportedError

DATA = counting((2, 3, 4))


def check_refusal(statement, error, cause, placement=BUFFER):
    """Runs `statement` with a tensor `t`, which must come through unchanged and usable."""
    t = placement.upload(DATA)
    with pytest.raises(error, match=cause):
        exec(statement, {"np": np, "vkt": vkt, "t": t})
    assert_same(t.copy(), DATA)


def test_error_classes():
    for name in ("NoDeviceError", "CompileError", "DeviceLostError"):
        assert issubclass(getattr(vkt, name), vkt.Error)
    for error, builtin in [
        (vkt.LimitError, ValueError),
        (vkt.OutOfMemoryError, MemoryError),
        (vkt.UnsupportedError, TypeError),
    ]:
        assert issubclass(error, vkt.Error)
        assert issubclass(error, builtin)


@pytest.mark.parametrize(
    ("statement", "error", "cause"),
    [
        ("vkt.empty((2, -1))", ValueError, "negative"),
        ("vkt.empty((2.5,))", TypeError, "integer"),
        ("vkt.empty('ab')", TypeError, "integer"),
        ("vkt.empty(None)", TypeError, "None"),
        ("vkt.empty((1,) * 33)", ValueError, "32"),
        ("vkt.empty(2**62)", LimitError, "alloc"),
        ("vkt.zeros((2**32, 2**32))", ValueError, "alloc|large|big"),
        ("vkt.empty(2, dtype='float33')", TypeError, "float33"),
        ("vkt.empty(2, dtype=object)", TypeError, "object"),
        ("vkt.empty(2, dtype='M8[s]')", TypeError, "datetime"),
        ("vkt.empty(2, dtype='i8', storage_type='texture_2d')", UnsupportedError, "int64"),
        ("vkt.empty(2, dtype='c8', storage_type='texture_3d')", UnsupportedError, "complex64"),
        ("vkt.empty(2, storage_type='image')", ValueError, "(?i)image.*texture_2d"),
        ("vkt.empty(2, memory_layout='nhwc')", ValueError, "(?i)nhwc.*channels_packed"),
        ("vkt.empty(2, device='cuda')", ValueError, "cuda"),
        ("vkt.empty(2, device=1.5)", TypeError, "(?i)device|target"),
        ("vkt.full(2, 256, dtype='u1')", OverflowError, "256"),
        ("vkt.full(2, -1, dtype='u4')", OverflowError, "-1"),
        ("vkt.full(2, 'a')", TypeError, "numbers"),
        ("vkt.asarray([[1, 2], [3]])", ValueError, "inhomogeneous"),
        ("vkt.asarray(['a'])", TypeError, "numbers"),
        ("vkt.asarray(None)", TypeError, "object|None"),
        ("vkt.asarray([300], dtype='i1')", OverflowError, "300"),
        ("vkt.asarray(np.zeros(2, 'f4,f4'))", TypeError, "dtype"),
        ("vkt.vTensor((5, 5), physical_sizes=(4, 6))", ValueError, "physical"),
        ("vkt.vTensor((2,), physical_sizes=(-2, -2))", ValueError, "negative"),
        (
            "vkt.vTensor((2, 3), physical_sizes=(4, 6), memory_layout='height_packed')",
            ValueError,
            "(?i)width",
        ),
    ],
)
def test_bad_creation(statement, error, cause):
    check_refusal(statement, error, cause)


@pytest.mark.parametrize("placement", [BUFFER, TEXTURE], ids=str)
@pytest.mark.parametrize(
    ("statement", "error", "cause"),
    [
        ("t[2]", IndexError, "2 is out of bounds for axis 0"),
        ("t[:, -4]", IndexError, "-4 is out of bounds for axis 1"),
        ("t[..., 2**64]", IndexError, "out of bounds"),
        ("t[0, 0, 0, 0]", IndexError, "too many"),
        ("t[..., 0, ...]", IndexError, "ellipsis"),
        ("t[1.0]", IndexError, "integers"),
        ("t['a']", IndexError, "integers"),
        ("t[::0]", ValueError, "zero"),
        ("t[0.5:]", TypeError, "slice"),
        ("t[(None,) * 30]", (IndexError, ValueError), "32"),
        ("t[2] = 1", IndexError, "out of bounds"),
        ("t[0] = np.ones((4, 3))", ValueError, "broadcast"),
        ("t[0] = t", ValueError, "broadcast"),
        ("t[:0] = np.ones(5)", ValueError, "broadcast"),
        ("t[0, 0] = [1, 2, 3, 'x']", TypeError, "numbers"),
        ("t[0] = object()", TypeError, "object"),
        ("t[0] = 1j", TypeError, "complex"),
        ("t.copyfrom(np.ones(5, 'f4'))", ValueError, "shape"),
        ("t.copyfrom(np.ones((4, 3, 2), 'f4'))", ValueError, "shape"),
        ("t.copyto(t[0])", ValueError, "shape"),
        ("t.copyto(1.5)", TypeError, "(?i)device|target|tensor"),
        ("t.reshape(5, 5)", ValueError, "24"),
        ("t.reshape(5, -1)", ValueError, "24"),
        ("t.reshape(-1, -1)", ValueError, "one unknown"),
        ("t.reshape(-4, -6)", ValueError, "-4, -6"),
        ("t[:0].reshape(0, -1)", ValueError, "reshape"),
        ("t.reshape(2.0, 12)", TypeError, "integer"),
        ("t.reshape((1,) * 32 + (24,))", ValueError, "32"),
        ("t.transpose(0, 1)", ValueError, "axes"),
        ("t.transpose(0, 1, 1)", ValueError, "repeated"),
        ("vkt.permute_dims(t, (0, 1, 3))", AxisError, "3"),
        ("t[0, 0].mT", ValueError, "2|two"),
        ("vkt.broadcast_to(t, (2, 6, 4))", ValueError, "broadcast"),
        ("vkt.broadcast_to(t[:1], (3, 4))", ValueError, "broadcast"),
        ("vkt.broadcast_to(t, (-1, 2, 3, 4))", ValueError, "negative"),
        ("vkt.broadcast_to(t, (2**40, 2, 3, 4)).copy()", LimitError, "max_"),
        ("vkt.broadcast_to(t, (5, 2, 3, 4)).copyfrom(t)", ValueError, "share|broadcast"),
        ("t.T.create_view((2,))", ValueError, "row-major"),
        ("t[::-1].create_view((2,))", ValueError, "row-major"),
        ("t.create_view((25,))", ValueError, "byte"),
        ("t.create_view((2,), byte_offset=2)", ValueError, "multiple|align"),
        ("t.create_view((-1, -2))", ValueError, "negative"),
        ("t.astype(str)", TypeError, "U|str"),
        ("t.item()", ValueError, "size 1|one element"),
        ("len(t[0, 0, 0])", TypeError, "unsized|0-d"),
        ("list(t[0, 0, 0])", TypeError, "0-d"),
    ],
)
def test_bad_use_of_any_tensor(statement, error, cause, placement):
    check_refusal(statement, error, cause, placement)


@pytest.mark.parametrize(
    ("statement", "error", "cause"),
    [
        ("t.as_strided((25,), (1,), 0)", ValueError, "storage"),
        ("t.as_strided((24,), (1,), 1)", ValueError, "storage"),
        ("t.as_strided((), (), 24)", ValueError, "storage"),
        ("t.as_strided((2,), (-1,), 0)", ValueError, "storage"),
        ("t.as_strided((2,), (1,), -1)", ValueError, "storage|negative"),
        ("t.as_strided((2,), (2**32,), 0)", ValueError, "storage"),
        ("t.as_strided((2,), (2**64,), 0)", ValueError, "storage"),
        ("t.as_strided((2,), (1,), 2**32)", ValueError, "storage"),
        ("t.as_strided((2, 2), (1,), 0)", ValueError, "strides"),
        ("t.as_strided((-2,), (1,), 5)", ValueError, "negative"),
        ("t.as_strided((2,), (1.5,), 0)", TypeError, "integer"),
        ("t.view('i8').as_strided((13,), (1,), 0)", ValueError, "storage"),
        ("t.T.view('u1')", ValueError, "contiguous"),
        ("t[..., :3].view('i8')", ValueError, "multiple|divis"),
        ("t[..., 1:3].view('i8')", ValueError, "multiple|align"),
        ("t[0, 0, 0].view('u1')", ValueError, "0-?d"),
        ("t.create_view((13,), 'i8')", ValueError, "byte"),
        ("t.view('i4')[0] = 2**31", OverflowError, "2147483648"),
    ],
)
def test_bad_use_of_a_buffer(statement, error, cause):
    check_refusal(statement, error, cause)


@pytest.mark.parametrize(
    "statement", ["t.as_strided((2,), (1,), 0)", "t.view('i4')", "t.create_view((2,), 'u1')"]
)
def test_a_texture_has_no_raw_bytes(statement):
    check_refusal(statement, UnsupportedError, "texture", TEXTURE)


@pytest.mark.parametrize("tag", [None, "minimum"])
@pytest.mark.parametrize("rank", [2, 3])
def test_a_texture_may_reach_the_limit_but_not_pass_it(rank, tag):
    device = device_with(tag)
    limit = getattr(device.limits, f"max_image_dimension_{rank}d")
    keywords = {"storage_type": f"texture_{rank}d", "memory_layout": "width_packed"}
    for fits, too_large in [
        ((4 * limit,), (4 * limit + 1,)),
        ((limit, 1), (limit + 1, 1)),
        ((limit, 1, 1), (limit + 1, 1, 1)),
    ]:
        with pytest.raises(LimitError, match=str(limit)) as error:
            vkt.empty(too_large, device=device, **keywords)
        assert "buffer" in str(error.value).lower()
        assert_same(vkt.asarray(counting(fits), device=device, **keywords), counting(fits))


@pytest.mark.parametrize(("dtype", "instead"), [("f8", "float32"), ("c16", "complex64")])
def test_a_device_without_float64_says_what_to_pass(dtype, instead):
    device = device_with("minimum")
    t = vkt.zeros(4, device=device)
    for attempt in (
        lambda: vkt.empty(2, dtype=dtype, device=device),
        lambda: vkt.asarray(np.zeros(2, dtype), device=device),
        lambda: t.astype(dtype),
        lambda: t.view(dtype),
        lambda: t.create_view((1,), dtype),
    ):
        with pytest.raises(UnsupportedError, match=instead):
            attempt()


@pytest.mark.parametrize(
    "statement",
    [
        "hash(t)",
        "np.isnat(t)",
        "np.is_busday(t)",
    ],
)
def test_what_is_not_built_raises_type_error_and_downloads_nothing(statement):
    t = vkt.asarray(DATA)
    before = t.device.stats().bytes_downloaded
    with pytest.raises(TypeError):
        exec(statement, {"np": np, "t": t})
    assert t.device.stats().bytes_downloaded == before

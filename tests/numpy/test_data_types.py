"""Data type functions, constants and inspection: what portable code asks of the namespace."""

import itertools

import ml_dtypes
import numpy as np
import pytest
from helpers import (
    BFLOAT16,
    COMPLEXES,
    DTYPES,
    FLOATS,
    INTEGERS,
    TEXTURE,
    assert_same,
    counting,
    device_with,
)

import vkt

STANDARD = [dtype for dtype in DTYPES if dtype not in (np.dtype("f2"), BFLOAT16)]
KINDS = [
    "bool",
    "signed integer",
    "unsigned integer",
    "integral",
    "real floating",
    "complex floating",
    "numeric",
    ("bool", "complex floating"),
]


def test_constants():
    assert (vkt.e, vkt.pi, vkt.inf, vkt.newaxis) == (np.e, np.pi, np.inf, None)
    assert np.isnan(vkt.nan)
    assert vkt.bool_ is vkt.bool
    assert vkt.__array_api_version__ == "2025.12"


def test_finfo_and_iinfo():
    for dtype in FLOATS + COMPLEXES:
        info, expected = vkt.finfo(dtype), ml_dtypes.finfo(dtype)
        assert (info.bits, info.dtype) == (expected.bits, expected.dtype)
        for name in "eps", "max", "min", "smallest_normal":
            assert type(getattr(info, name)) is float
            assert getattr(info, name) == float(getattr(expected, name))
    for dtype in INTEGERS:
        info, expected = vkt.iinfo(vkt.empty(1, dtype)), np.iinfo(dtype)
        for name in "bits", "max", "min", "dtype":
            assert getattr(info, name) == getattr(expected, name)


@pytest.mark.numpy2("isdtype")
def test_isdtype():
    for dtype, kind in itertools.product(DTYPES, [*KINDS, np.dtype("i1")]):
        like = np.dtype("f2") if dtype == BFLOAT16 else dtype
        assert vkt.isdtype(dtype, kind) == np.isdtype(like, kind), (dtype, kind)


def test_can_cast_and_result_type():
    narrowed = {np.dtype("f8"): np.dtype("f4"), np.dtype("c16"): np.dtype("c8")}
    for a, b in itertools.product([*STANDARD, np.dtype("f2")], repeat=2):
        assert vkt.can_cast(a, b) == np.can_cast(a, b), (a, b)
        expected = np.result_type(a, b)
        if a not in narrowed and b not in narrowed:
            expected = narrowed.get(expected, expected)
        assert vkt.result_type(a, b) == expected, (a, b)
    assert vkt.result_type(BFLOAT16, "f2") == "f4"
    assert vkt.result_type(vkt.empty(1, "u1"), 300, True) == "u1"
    assert vkt.result_type("u1", np.int16(1)) == "i2"
    assert vkt.result_type("f2", np.float64(1), 1j) == "c8"
    assert not vkt.can_cast(vkt.empty(1, device=device_with("minimum")), vkt.float64)


def test_astype_and_to_device():
    array, small = counting((2, 3, 4)), device_with("minimum")
    tensor = TEXTURE.upload(array, device_with())
    assert vkt.astype(tensor, "f4", copy=False) is tensor.to_device(tensor.device) is tensor
    assert not vkt.shares_memory(vkt.astype(tensor, "f4"), tensor)
    for moved in vkt.astype(tensor, "i2", device=small), tensor.to_device(small).astype("i2"):
        assert (moved.device, moved.storage_type) == (small, tensor.storage_type)
        assert_same(moved, array.astype("i2"))


@pytest.mark.parametrize("tag", [None, "minimum"])
@pytest.mark.numpy2("__array_namespace_info__")
def test_inspection(tag):
    info, numpys = vkt.__array_namespace_info__(), np.__array_namespace_info__()
    with device_with(tag) as device:
        assert info.default_device() is device
        assert {device, *vkt.devices()} == set(info.devices())
        assert vkt.ones(1).__array_namespace__(api_version="2025.12") is vkt
    absent = () if device.features.float64 else ("float64", "complex128")
    for kind in None, *KINDS:
        expected = {name: d for name, d in numpys.dtypes(kind=kind).items() if name not in absent}
        assert info.dtypes(device=device, kind=kind) == expected
    assert info.default_dtypes(device=device) == {
        "real floating": vkt.asarray(1.0).dtype,
        "complex floating": vkt.asarray(1j).dtype,
        "integral": vkt.asarray(1).dtype,
        "indexing": vkt.int64,
    }
    assert info.capabilities() == {**numpys.capabilities(), "max dimensions": 32}


@pytest.mark.parametrize(
    ("source", "error", "message"),
    [
        ("vkt.finfo('i4')", ValueError, "int32"),
        ("vkt.iinfo(bool)", ValueError, "bool"),
        ("vkt.isdtype(vkt.int8, ('integral', 'float'))", ValueError, "real floating"),
        ("vkt.result_type()", ValueError, "at least one"),
        ("vkt.can_cast(1, 'f4')", TypeError, "1"),
        ("vkt.astype(None, 'f4')", TypeError, "astype"),
        ("vkt.ones(1).__array_namespace__(api_version='1999.12')", ValueError, "2025.12"),
        ("vkt.ones(1).to_device(vkt.device(), stream=1)", ValueError, "stream"),
    ],
)
def test_bad_input(source, error, message):
    with pytest.raises(error, match=message):
        eval(source, {"vkt": vkt})

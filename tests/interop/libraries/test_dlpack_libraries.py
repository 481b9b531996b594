"""DLPack with PyTorch and apache-tvm-ffi."""

import weakref

import numpy as np
import pytest
import torch
import tvm_ffi
from dlpack_peers import Asking
from helpers import DTYPES, TEXTURE, assert_same, counting, random_array, run_python

import vkt


def from_torch(tensor, dtype):
    return tensor.contiguous().view(torch.uint8).numpy().view(dtype)


@pytest.mark.parametrize("copy", [None, False])
@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_dtype_crosses_both_ways(rng, dtype, copy):
    array = random_array(rng, (3, 5), dtype)
    t = vkt.asarray(array)
    theirs = torch.from_dlpack(t, copy=copy)
    assert (theirs.dtype, theirs.device.type) == (getattr(torch, dtype.name), "cpu")
    assert_same(from_torch(theirs, dtype), array)
    assert_same(vkt.from_dlpack(theirs.clone(), copy=copy), array)

    theirs = tvm_ffi.from_dlpack(t if copy is None else Asking(t, copy=False))
    assert tuple(theirs.shape) == (3, 5)
    if dtype.kind != "c":  # it carries these, but has no name for them
        assert str(theirs.dtype) == dtype.name
    assert_same(vkt.from_dlpack(theirs, copy=copy), array)


@pytest.mark.parametrize("copy", [None, False])
def test_their_views_arrive(copy):
    whole = torch.arange(24.0).reshape(4, 6)
    for view in whole.T, whole[1:, 1::2], whole[2, 3], whole[:0], whole[1].expand(3, 6):
        assert_same(vkt.from_dlpack(view, copy=copy), view.numpy())
        assert_same(vkt.from_dlpack(tvm_ffi.from_dlpack(view), copy=copy), view.numpy())


def test_our_views_arrive():
    array = counting((4, 6))
    for t in vkt.asarray(array), TEXTURE.upload(array):
        for key in np.s_[::-1, 1::2], np.s_[2, 3], np.s_[:0]:
            assert_same(torch.from_dlpack(t[key]).numpy(), array[key])
            assert_same(np.from_dlpack(tvm_ffi.from_dlpack(t[key])), array[key])
        with pytest.raises(BufferError):
            torch.from_dlpack(t[::-1], copy=False)


def test_writes_are_shared_only_on_copy_false():
    t = vkt.zeros((2, 3))
    copied, lent = torch.from_dlpack(t), torch.from_dlpack(t.T, copy=False)
    lent[2] += 5
    t += 1
    vkt.synchronize()
    assert t.tolist() == lent.T.tolist() == [[1, 1, 6]] * 2
    assert not copied.any()

    theirs = torch.zeros(3)
    copied, borrowed = vkt.from_dlpack(theirs), vkt.from_dlpack(theirs, copy=False)
    theirs += 5
    borrowed += 1
    assert borrowed.tolist() == theirs.tolist() == [6] * 3
    assert copied.tolist() == [0] * 3


@pytest.mark.parametrize("library", [torch, tvm_ffi])
def test_their_tensor_keeps_our_storage(library):
    t = vkt.zeros(4)
    storage, theirs = weakref.ref(t.storage), library.from_dlpack(Asking(t, copy=False))
    del t
    assert storage() is not None
    del theirs
    assert storage() is None


def test_their_refusals_and_dtypes():
    with pytest.raises(BufferError, match="gradient"):
        vkt.from_dlpack(torch.zeros(3, requires_grad=True))
    with pytest.raises(BufferError, match="no dtype"):
        vkt.from_dlpack(torch.zeros(3, dtype=torch.float8_e5m2))


def test_a_lazily_negated_view_keeps_its_sign():
    view = torch.tensor([1 + 2j]).conj().imag
    assert vkt.from_dlpack(view).tolist() == [-2]
    with pytest.raises(BufferError, match="negates lazily"):
        vkt.from_dlpack(view, copy=False)


def test_exit_is_silent():
    source = """
        import sys, torch, tvm_ffi, vkt
        t = vkt.zeros(100)
        sys.kept = torch.from_dlpack(t), torch.from_dlpack(t, copy=False), tvm_ffi.from_dlpack(t)
        sys.imported = vkt.from_dlpack(torch.zeros(1 << 20), copy=False)
        sys.imported[...] = 1
        print("done")
    """
    assert run_python(source) == "done"


def test_asarray_points_to_dlpack_for_what_numpy_cannot_read():
    with pytest.raises(TypeError, match=r"BFloat16.*vkt\.from_dlpack"):
        vkt.asarray(torch.ones(3, dtype=torch.bfloat16))

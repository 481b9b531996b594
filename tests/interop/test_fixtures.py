"""What each release stored still opens. Never change or remove a file in fixtures/.

`python tests/interop/test_fixtures.py FOLDER` writes a new release's files.
"""

import pickle
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import BUFFER, DOUBLE_DTYPES, DTYPES, TEXTURE, Placement, assert_same

import vkt

FIXTURES = Path(__file__).parents[1] / "fixtures"
PROTOCOLS = [0, 2, 4, 5]


def sample(dtype):
    values = np.array([[0, 1, 2], [3, 100, 127]])
    if dtype.kind == "c":
        return (values - 0.5j).astype(dtype)
    return {"b": values, "u": values, "i": -values}.get(dtype.kind, values / -4).astype(dtype)


CUBE = np.arange(30, dtype="f4").reshape(2, 3, 5)
PLACED = {
    "texture_3d": TEXTURE,
    "texture_2d": Placement("texture_2d", "height_packed"),
    "channels_last": Placement("buffer", "channels_packed"),
}
# Apart, since not every device has them.
DOUBLES = {dtype.name: sample(dtype) for dtype in DOUBLE_DTYPES}
TENSORS = {
    **{dtype.name: sample(dtype) for dtype in DTYPES if dtype not in DOUBLE_DTYPES},
    **dict.fromkeys(PLACED, CUBE),
    "0-d": np.array(-0.0, "f4"),
    "empty": np.zeros((0, 3), "i4"),
}


def without(arrays, key):
    return {name: array for name, array in arrays.items() if name != key}


CONTENTS = {
    "cube.npy": CUBE,
    "tensors.npz": without(TENSORS, "bfloat16"),
    "tensors.safetensors": TENSORS,
    "doubles.npz": DOUBLES,
    "doubles.safetensors": without(DOUBLES, "complex128"),
    "doubles.4.pickle": DOUBLES,
    **{f"tensors.{protocol}.pickle": TENSORS for protocol in PROTOCOLS},
    "out-of-band.5.pickle": CUBE,
}


def opened(path):
    if path.suffix != ".pickle":
        return vkt.load(path)
    buffers = [file.read_bytes() for file in path.parent.glob(f"{path.stem}.buffer")]
    return pickle.loads(path.read_bytes(), buffers=buffers)


@pytest.mark.parametrize("name", CONTENTS)
@pytest.mark.parametrize("release", ["0.1"])
def test_a_stored_file_has_its_values(release, name):
    path, expected = FIXTURES / release / name, CONTENTS[name]
    if name.startswith("doubles") and not vkt.device().features.float64:
        with pytest.raises(vkt.UnsupportedError, match="holds float64"):
            opened(path)
        return
    loaded = opened(path)
    if not isinstance(expected, dict):
        loaded, expected = {"": loaded}, {"": expected}
    assert loaded.keys() == expected.keys()
    for key, tensor in loaded.items():
        assert_same(tensor, expected[key], key)
        placement = PLACED.get(key, BUFFER) if path.suffix == ".pickle" else BUFFER
        assert (tensor.storage_type.value, tensor.memory_layout.value) == placement[:2]
        assert tensor.texel_components == (4 if placement.is_texture else None)


def narrow_textures():
    grey = vkt.asarray(CUBE[0], storage_type="texture_2d", texel_components=1)
    layers = vkt.asarray(CUBE, storage_type="texture_2d_array", texel_components=1)
    pairs = vkt.asarray(CUBE, storage_type="texture_2d", texel_components=2)
    mipmap = vkt.Mipmap([grey, CUBE[1, :1, :2]])
    return grey, layers, pairs, vkt.Sampled(mipmap, "linear", mipmap_filter="nearest")


def test_stored_textures_have_their_texel_formats():
    grey, layers, pairs, sampled = opened(FIXTURES / "textures" / "textures.4.pickle")
    for tensor, values in (grey, CUBE[0]), (layers, CUBE), (pairs, CUBE):
        assert_same(tensor, values)
    assert (grey.storage.extents, grey.texel_components) == ((5, 3, 1), 1)
    assert layers.storage_type is vkt.StorageType.TEXTURE_2D_ARRAY
    assert pairs.texel_components == (2 if vkt.device().features.image_extended_formats else None)
    assert "linear, clamp_to_edge, nearest between levels" in repr(sampled)
    assert_same(sampled._source[1], CUBE[1, :1, :2])


def test_a_dlpack_device_opens_and_names_no_private_path():
    released = (
        b"\x80\x02cvkt._tensor.capsules\nDeviceType\nq\x00K\x07\x85q\x01Rq\x02K\x00\x86q\x03."
    )
    assert pickle.loads(released) == (7, 0)
    new = pickle.dumps(vkt.zeros(1).__dlpack_device__())
    assert b"vkt" not in new
    assert pickle.loads(new) == (7, vkt.device().index)


def write(folder):
    folder.mkdir(parents=True)
    (folder / "textures.4.pickle").write_bytes(pickle.dumps(narrow_textures(), 4))
    for name, content in CONTENTS.items():
        path = folder / name
        if isinstance(content, dict):
            value = {key: PLACED.get(key, BUFFER).upload(array) for key, array in content.items()}
        else:
            value = vkt.asarray(content)
        if path.suffix != ".pickle":
            vkt.save(path, value)
            continue
        protocol, apart = int(name.split(".")[1]), []
        callback = apart.append if name.startswith("out-of-band") else None
        path.write_bytes(pickle.dumps(value, protocol, buffer_callback=callback))
        for buffer in apart:
            path.with_suffix(".buffer").write_bytes(buffer)


if __name__ == "__main__":
    write(Path(sys.argv[1]))

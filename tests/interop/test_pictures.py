"""`vkt.picture`."""

import base64
import io
import re
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import (
    DTYPES,
    FULL_SWEEP,
    TEXTURE,
    Placement,
    assert_same,
    confirm_absent,
    counting,
    random_array,
)
from PIL import Image, ImageShow

import vkt

MAGENTA, ORANGE, CYAN = [255, 0, 255, 255], [255, 96, 0, 255], [0, 255, 255, 255]
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning:vkt._interop")


def pixels(x, **options):
    return vkt.picture(x, **{"zoom": 1} | options).pixels


def greys(x, **options):
    return pixels(x, **options)[..., 0].tolist()


def decoded(data):
    return np.asarray(Image.open(io.BytesIO(data)).convert("RGBA"))


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_dtype(dtype):
    if not confirm_absent(vkt.device(), dtype):
        x = vkt.asarray(np.array([[0, 1], [3, 5]]).astype(dtype))
        expected = {"bool": [[0, 255], [255, 255]], "uint8": [[0, 1], [3, 5]]}
        assert greys(x) == expected.get(dtype.name, [[0, 51], [153, 255]])


@pytest.mark.parametrize(
    ("values", "options", "expected", "told"),
    [
        ([0.2, 0.6], {}, [51, 153], "(1, 2)>"),
        ([-1e-7, 0.2, 1 + 1e-7], {}, [0, 51, 255], "(1, 3)>"),
        ([-1e-7, 1e-7], {}, [0, 255], "from -1e-07 to 1e-07"),
        ([7.0, 7.0], {}, [255, 255], "from 0 to 7"),
        ([-1.7e308, 1.02e308, 1.7e308], {}, [0, 204, 255], "to 1.7e+308"),
        ([2**62, 2**62 + 1, 2**62 + 5], {}, [0, 51, 255], f"to {2**62 + 5}"),
        ([-(2**63), 2**63 - 1], {}, [0, 255], "scaled"),
        ([3j, -4 + 3j, 0], {}, [153, 255, 0], "the modulus"),
        ([-9, 2, 20], {"vmin": 0, "vmax": 10}, [0, 51, 255], "from 0 to 10"),
        ([1, 2], {"vmin": 5}, [0, 0], "from 5"),
        ([1, 2], {"vmax": -5}, [255, 255], "to -5"),
    ],
)
def test_the_range_is_chosen_and_told(values, options, expected, told):
    assert greys(np.array([values]), **options) == [expected]
    assert told in repr(vkt.picture(np.array([values]), **options))


def test_nan_and_infinities_stand_out():
    shown = vkt.picture(vkt.asarray([[np.nan, np.inf, -np.inf, 2, 4]]), zoom=1)
    assert shown.pixels[0].tolist() == [MAGENTA, ORANGE, CYAN, [0, 0, 0, 255], [255] * 4]
    assert (shown.vmin, shown.vmax) == (2, 4)
    assert "1 NaN in magenta; 1 inf in orange; 1 -inf in cyan" in repr(shown)
    assert pixels(np.full((1, 1), np.nan)).tolist() == [[MAGENTA]]
    assert pixels([[[0, 0, 0, np.nan]]], channel_axis=-1).tolist() == [[MAGENTA]]


@pytest.mark.parametrize("count", [1, 2, 3, 4])
def test_channels_come_first_or_last(rng, count):
    host = random_array(rng, (5, 7, count), "u1")
    expected = np.full((5, 7, 4), [0, 0, 0, 255], "u1")
    expected[..., : count if count > 1 else 3] = host
    assert_same(pixels(vkt.asarray(host)), expected)
    assert_same(pixels(TEXTURE.upload(host.transpose(2, 0, 1))), expected)
    assert_same(pixels(host.transpose(0, 2, 1), channel_axis=1), expected)


def test_only_a_texture_settles_where_the_channels_are(rng):
    host = random_array(rng, (4, 2, 4), "u1")
    assert_same(pixels(TEXTURE.upload(host)), host.transpose(1, 2, 0))
    assert_same(pixels(Placement("texture_2d", "width_packed").upload(host)), host)
    with pytest.raises(ValueError, match="first or last; give channel_axis"):
        vkt.picture(vkt.asarray(host))


@pytest.mark.parametrize(("fourth", "alpha"), [(0.2, 51), (0, 255), (-1, 255), (3, 255)])
def test_a_fourth_channel_hides_nothing_unless_it_is_alpha(fourth, alpha):
    shown = vkt.picture([[[0, 2, 10.0, fourth]]], channel_axis=-1, zoom=1)
    assert shown.pixels.tolist() == [[[0, 51, 255, alpha]]]
    assert ("not drawn as alpha" in repr(shown)) == (alpha == 255)


def test_batches_and_levels_make_a_grid():
    batch = np.broadcast_to(counting((2, 3, 1, 1), "u1"), (2, 3, 5, 6))
    assert np.array(greys(batch, channel_axis=None))[::7, ::8].tolist() == [[0, 1, 2], [3, 4, 5]]
    assert pixels(batch.reshape(6, 5, 6), columns=4).shape == (12, 30, 4)
    levels = [vkt.asarray(np.full((3, n, n), n, "u1")) for n in (8, 4, 2, 1)]
    shown = pixels(levels)
    assert shown.shape == (12, 14, 4)
    assert shown[::10, ::10, 2].tolist() == [[8, 4], [2, 1]]
    assert [(shown[..., 0] == n).sum() for n in (8, 4, 2, 1)] == [64, 16, 4, 1]


def test_a_mipmap_and_the_slices_of_a_one_channel_texture(rng):
    host = random_array(rng, (3, 8, 8), "u1")
    slices = vkt.asarray(host, storage_type="texture_3d", texel_components=1)
    assert_same(pixels(slices), pixels(host, channel_axis=None))
    levels = [random_array(rng, (4, n, n), "u1") for n in (4, 2, 1)]
    mipmap = vkt.Mipmap([vkt.asarray(each, storage_type="texture_2d") for each in levels])
    assert_same(pixels(mipmap), pixels(levels, channel_axis=0))


def test_small_pictures_are_enlarged_sharply():
    host = counting((3, 5), "u1")
    assert_same(vkt.picture(host).pixels[..., 1], host.repeat(102, 0).repeat(102, 1))
    assert vkt.picture(host, max_size=12).pixels.shape == (6, 10, 4)


@pytest.mark.parametrize(("dtype", "peak"), [("f4", 3e38), *[("u1", 255)] * FULL_SWEEP])
def test_large_pictures_are_reduced_on_the_device(rng, dtype, peak):
    host = (rng.random((3, 203, 160)) * peak).astype(dtype)
    host[:, 0, :2] = 0, peak
    if dtype == "f4":
        host[1, 202, 9] = np.nan
    x = TEXTURE.upload(host)
    before = x.device.stats().bytes_downloaded
    shown = vkt.picture(x, max_size=26)
    assert x.device.stats().bytes_downloaded - before < host.size // 8
    assert "mean of 8x8" in repr(shown)
    rows = [host[:, k : k + 8].mean(1, float).reshape(3, 20, 8).mean(2).T for k in range(0, 203, 8)]
    expected = np.array(rows) * (255 / peak)
    expected[np.isnan(expected).any(-1)] = MAGENTA[:3]
    assert abs(shown.pixels[..., :3] - expected).max() < 0.51
    assert abs(pixels(host, max_size=26)[..., :3] - expected).max() < 0.51


def test_a_colour_map():
    assert pixels([[0, 9]], cmap="viridis")[0].tolist() == [[68, 1, 84, 255], [253, 231, 37, 255]]


def test_jupyter_gets_the_pixels_and_a_caption(rng):
    plain = vkt.picture(random_array(rng, (5, 6, 4), "u1"), zoom=2)
    assert_same(decoded(plain._repr_png_()), plain.pixels)
    assert plain._repr_html_() is None
    scaled = vkt.picture([[1, 9]], zoom=2)
    html = scaled._repr_html_()
    assert "scaled from 1 to 9" in html
    assert_same(decoded(base64.b64decode(re.search('base64,(.*?)"', html)[1])), scaled.pixels)
    assert not [name for name in dir(vkt.vTensor) if name.startswith("_repr_")]


def test_a_failed_save_keeps_the_old_file(rng, tmp_path):
    opaque, clear = (vkt.picture(random_array(rng, (5, 6, n), "u1"), zoom=1) for n in (3, 4))
    clear.save(tmp_path / "a.PNG")
    assert_same(decoded((tmp_path / "a.PNG").read_bytes()), clear.pixels)
    opaque.save(str(photo := tmp_path / "a.jpg"))
    old = photo.read_bytes()
    with pytest.raises(ValueError, match=r"a\.jpg.*use \.png"):
        clear.save(photo)
    with pytest.raises(ValueError, match="suffix"):
        clear.save(tmp_path / "a")
    with pytest.raises(FileNotFoundError, match=r"b\.png"):
        clear.save(tmp_path / "missing" / "b.png")
    assert photo.read_bytes() == old
    assert len(list(tmp_path.iterdir())) == 2


def test_show_uses_the_notebook_or_a_viewer(monkeypatch):
    shown, seen = vkt.picture([[0, 1]], zoom=1), []
    monkeypatch.setattr(ImageShow, "_viewers", [])
    with pytest.raises(RuntimeError, match="no image viewer"):
        shown.show()
    ImageShow._viewers.append(SimpleNamespace(show=lambda image, **_: not seen.append(image.size)))
    shown.show()
    shell = SimpleNamespace(kernel=None)
    monkeypatch.setitem(sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: shell))
    monkeypatch.setitem(sys.modules, "IPython.display", SimpleNamespace(display=seen.append))
    shown.show()
    assert seen == [(2, 1), shown]


def test_only_encoding_needs_pillow(monkeypatch):
    monkeypatch.setitem(sys.modules, "PIL.Image", None)
    shown = vkt.picture([[0, 1]])
    with pytest.raises(ImportError, match=r"Pillow.*vkt\[picture\]"):
        shown.save("never.png")


@pytest.mark.parametrize(
    ("x", "options", "error", "words"),
    [
        (np.ones(4), {}, ValueError, "reshape"),
        (np.ones((0, 4)), {}, ValueError, "nothing to draw"),
        ([], {}, ValueError, "nothing to draw"),
        ("a.png", {}, TypeError, "takes a tensor"),
        (np.ones((5, 5)), {"channel_axis": 0}, ValueError, "no channel_axis 0"),
        (np.ones((5, 5, 5)), {"channel_axis": 0}, ValueError, "1 to 4 channels"),
        (np.ones((5, 5, 3)), {"channel_axis": "last"}, TypeError, "channel_axis is an int"),
        (np.ones((5, 5, 3)), {"cmap": "viridis"}, ValueError, "one channel"),
        (np.ones((5, 5)), {"cmap": "nothing"}, ValueError, "no colour map"),
        (np.ones((5, 5)), {"vmin": 1, "vmax": 1}, ValueError, "less than vmax"),
        (np.ones((5, 5)), {"vmin": np.nan}, ValueError, "finite"),
        (np.ones((5, 5)), {"zoom": 0}, ValueError, "zoom must be at least 1"),
        (np.ones((5, 5)), {"zoom": 10**30}, ValueError, "too many"),
        (np.ones((99, 5, 5)), {"max_size": 9}, ValueError, "99 pictures"),
    ],
)
def test_bad_input(x, options, error, words):
    with pytest.raises(error, match=words):
        vkt.picture(x, **options)

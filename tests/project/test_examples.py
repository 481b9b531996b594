"""The examples find that vkt agrees with NumPy, and draw the result."""

import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import run, target_text
from PIL import Image

import vkt

EXAMPLES = Path(__file__).parents[2] / "examples"


def picture_of(name, directory, *arguments, env=None):
    output = directory / "out" / "picture.png"
    result = run(sys.executable, EXAMPLES / name, *arguments, "--output", output, env=env)
    assert (result.returncode, result.stderr) == (0, "")
    assert "agree" in result.stdout
    with Image.open(output) as image:
        return np.asarray(image)


def test_kmeans_finds_the_colours_of_noisy_stripes(rng, tmp_path):
    stripes = np.repeat([[200, 30, 30], [30, 200, 30], [30, 30, 200]], 400, 0).reshape(30, 40, 3)
    photo = (stripes + rng.integers(-20, 21, stripes.shape)).astype(np.uint8)
    Image.fromarray(photo).save(tmp_path / "photo.png")
    picture = picture_of("kmeans_photo.py", tmp_path, tmp_path / "photo.png", "--colours", 3)
    before, after = np.split(picture, 2, axis=1)
    assert np.array_equal(before, photo)
    assert np.abs(after - stripes).max() <= 2


def test_heat_spreads(tmp_path):
    picture = picture_of("heat_equation.py", tmp_path, "--size", 48, "--steps", 32)
    warm = [np.count_nonzero(frame[:, :, 0]) for frame in np.split(picture, 4, axis=1)]
    assert 0 < warm[0] < warm[1] < warm[2] < warm[3]


def test_shear_layers_roll_up_on_a_gpu_without_float64(tmp_path):
    env = {"VKT_TARGET": f"{vkt.device().kind}+apple-m1", "VKT_PRECISION": "single"}
    picture = picture_of("spectral_fluid.py", tmp_path, "--size", 32, env=env)
    before, after = (np.ptp(half, axis=1).max() for half in np.split(picture, 2, axis=1))
    assert before < 20 < 80 < after  # how much the colour varies along a row


def test_blur_spreads_a_bar_into_a_gaussian(tmp_path):
    photo = np.zeros((11, 29, 3), np.uint8)
    photo[:, 14] = 255, 128, 0
    Image.fromarray(photo).save(tmp_path / "photo.png")
    picture = picture_of("blur_photo.py", tmp_path, tmp_path / "photo.png", "--sigma", 2)
    before, after = np.split(picture, 2, axis=1)
    bell = np.exp(-((np.arange(29) - 14) ** 2) / 8) / np.sqrt(8 * np.pi)
    assert np.array_equal(before, photo)
    assert np.abs(after - bell[:, None] * [255, 128, 0]).max() <= 2


def test_the_sweep_keeps_to_the_limits_and_plots_a_line_for_each_height(tmp_path):
    output = tmp_path / "sweep.png"
    options = "--size", 37, "--sides", 4, 32, 256, "--seconds", 0.01, "--output", output
    env = {"VKT_TARGET": target_text("minimum")}
    result = run(sys.executable, EXAMPLES / "workgroup_sweep.py", *options, env=env)
    assert result.returncode == 0, result.stderr
    timed = re.findall(r"^\((\d+, \d+)\) +[\d.]+ .?s", result.stdout, re.MULTILINE)
    assert sorted(timed) == ["32, 4", "4, 32", "4, 4"]
    assert "All 3 results agree" in result.stdout
    with Image.open(output) as image:
        colours = {colour[:3] for _, colour in image.getcolors(2**24)}
    blue, orange, green = (31, 119, 180), (255, 127, 14), (44, 160, 44)
    assert colours & {blue, orange, green} == {blue, orange}


@pytest.mark.parametrize(
    ("name", "options"),
    [("blur_photo.py", ["photo.png"]), ("workgroup_sweep.py", ["--size", 16, "--sides", 4])],
)
def test_a_wrong_blur_is_an_error(name, options, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.new("RGB", (8, 8), "white").save("photo.png")
    copy = shutil.copytree(EXAMPLES, tmp_path / "examples")
    shader = copy / "blur.comp"
    shader.write_text(shader.read_text().replace("i <= radius", "i <= 0"))
    result = run(sys.executable, copy / name, *options, "--output", "out.png")
    assert result.returncode == 1
    assert "differs from NumPy's" in result.stderr
    assert not (tmp_path / "out.png").exists()

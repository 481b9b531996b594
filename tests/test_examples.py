"""The examples that run one function on NumPy and on vkt find that they agree, and draw it."""

import sys
from pathlib import Path

import numpy as np
from helpers import run
from PIL import Image

EXAMPLES = Path(__file__).parents[1] / "examples"


def picture_of(name, directory, *arguments):
    output = directory / "out" / "picture.png"
    result = run(sys.executable, EXAMPLES / name, *arguments, "--output", output)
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

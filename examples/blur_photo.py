"""Blur a photograph with the tutorial's shader, which reads it through a sampled texture."""

import argparse
import math
import sys
from pathlib import Path

import numpy as np
from pictures import as_rgb, read_photo, sample_photo, write_png

import vkt

SHADER = Path(__file__).with_name("blur.comp")
# Each of the two passes stores 8 bits, and Vulkan lets it round either way.
TOLERANCE = 2


def gaussian(sigma: float) -> np.ndarray:
    radius = math.ceil(3 * sigma)
    bell = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    return (bell / bell.sum()).astype(np.float32)


def as_texture(pixels: np.ndarray) -> vkt.vTensor:
    """One texel for each pixel of a (height, width, channels) array."""
    return vkt.asarray(pixels.transpose(2, 0, 1), storage_type="texture_2d")


def blur(
    kernel: vkt.Kernel,
    picture: vkt.vTensor,
    weights: vkt.vTensor,
    workgroup: tuple[int, int] = (8, 8),
) -> vkt.vTensor:
    _, height, width = picture.shape
    for direction in (1, 0), (0, 1):
        source, picture = vkt.Sampled(picture, address="mirrored_repeat"), vkt.empty_like(picture)
        push = {"direction": direction}
        kernel(source, weights, picture, threads=(width, height), push=push, spec=workgroup)
    return picture


def numpy_blur(pixels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    radius = len(weights) // 2
    for _ in range(2):
        padded = np.pad(pixels, [(radius, radius), (0, 0), (0, 0)], "symmetric")
        pixels = sum(w * padded[i : i + len(pixels)] for i, w in enumerate(weights))
        pixels = pixels.swapaxes(0, 1)
    return pixels


def checked(picture: vkt.vTensor, expected: np.ndarray, label: str) -> np.ndarray:
    """The texture's pixels, if they are those that NumPy computed."""
    pixels = picture.numpy().transpose(1, 2, 0)
    difference = np.abs(pixels - expected).max()
    if not difference <= TOLERANCE:
        sys.exit(f"error: {label} differs from NumPy's by {difference:.1f} levels of 255")
    return pixels


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", nargs="?", type=Path, help="default: matplotlib's Grace Hopper")
    parser.add_argument("--sigma", type=float, default=4, help="in pixels")
    parser.add_argument("--output", type=Path, default=Path("out/blur_photo.png"))
    arguments = parser.parse_args()
    if not 0 < arguments.sigma <= 100:
        parser.error("--sigma must be above 0 and at most 100")
    photo = as_rgb(read_photo(arguments.photo or sample_photo()))
    weights = gaussian(arguments.sigma)

    result = blur(vkt.Kernel(SHADER), as_texture(photo), vkt.asarray(weights))
    pixels = checked(result, numpy_blur(photo, weights), "the device's blur")
    print(f"All {photo.size // 3:,} pixels agree with NumPy's, on {vkt.device().name}.")
    write_png(np.hstack([photo, pixels]), arguments.output)
    print(f"Wrote {arguments.output}")


if __name__ == "__main__":
    try:
        main()
    except vkt.Error as error:
        sys.exit(f"error: {error}")

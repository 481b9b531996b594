"""Crop, flip and tile a photograph on a Vulkan device, through views of one texture."""

import argparse
import sys
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pictures import read_photo, sample_photo, write_png

import vkt

TILES = 2


@dataclass(frozen=True)
class Step:
    name: str
    seconds: float
    dispatches: int
    copies: int


class Stopwatch:
    """Records what each step costs, with the wait for the device."""

    def __init__(self, device: vkt.Device) -> None:
        self.device = device
        self.steps: list[Step] = []

    @contextmanager
    def step(self, name: str) -> Iterator[None]:
        before = self.device.stats()
        start = time.perf_counter()
        yield
        self.device.synchronize()
        seconds = time.perf_counter() - start
        after = self.device.stats()
        dispatches, copies = after.dispatches - before.dispatches, after.copies - before.copies
        self.steps.append(Step(name, seconds, dispatches, copies))


def centre(size: int) -> slice:
    """The middle half of an axis, rounded up."""
    start = size // 4
    return slice(start, start + (size + 1) // 2)


def mosaic_on_device(photo: np.ndarray, watch: Stopwatch) -> tuple[np.ndarray, vkt.vTensorStorage]:
    """Mirror the photo's centre both ways and tile that. Also gives the texture's storage."""
    height, width, channels = photo.shape

    with watch.step("upload"):
        hwc = vkt.asarray(photo)

    with watch.step("view as CHW"):
        chw = vkt.permute_dims(hwc, (2, 0, 1))

    with watch.step("pack into a texture"):
        try:
            texture = chw.to(storage_type="texture_3d")
        except vkt.LimitError:
            # Devices allow 2-D images much longer sides than 3-D ones.
            texture = chw.to(storage_type="texture_2d")

    with watch.step("crop (a view)"):
        crop = texture[:, centre(height), centre(width)]
    _, h, w = crop.shape

    with watch.step("move the crop to the corner"):
        corner = texture[:, :h, :w]
        corner[...] = crop  # the two overlap, which is safe

    with watch.step("flip it across and down"):
        top = texture[:, :h]
        top[:, :, w:] = corner[:, :, ::-1][:, :, : width - w]
        texture[:, h:] = top[:, ::-1][:, : height - h]

    with watch.step("tile (a view)"):
        pixels = vkt.permute_dims(texture, (1, 2, 0))
        tiles = vkt.broadcast_to(pixels[:, None], (height, TILES, width, channels))

    if any(view.storage is not texture.storage for view in (crop, corner, top, tiles)):
        sys.exit("error: a view does not share the texture's storage")

    with watch.step("unpack into a buffer"):
        dense = tiles.contiguous().reshape((height, TILES * width, channels))

    with watch.step("download"):
        result = dense.numpy()

    return result, texture.storage


def mosaic_in_numpy(photo: np.ndarray) -> np.ndarray:
    """The same picture by other means, to check against."""
    height, width, _ = photo.shape
    crop = photo[centre(height), centre(width)]
    padding = ((0, height - crop.shape[0]), (0, width - crop.shape[1]), (0, 0))
    return np.tile(np.pad(crop, padding, mode="symmetric"), (1, TILES, 1))


def total(steps: list[Step]) -> Step:
    return Step(
        "total",
        sum(step.seconds for step in steps),
        sum(step.dispatches for step in steps),
        sum(step.copies for step in steps),
    )


def print_steps(first: list[Step], warm: list[Step]) -> None:
    print(f"\n{'step':<28}{'dispatches':>11}{'copies':>8}{'first ms':>10}{'warm ms':>10}")
    for cold, step in zip([*first, total(first)], [*warm, total(warm)], strict=True):
        counts = f"{step.dispatches:>11}{step.copies:>8}"
        print(f"{step.name:<28}{counts}{cold.seconds * 1e3:>10.2f}{step.seconds * 1e3:>10.2f}")


def run(path: Path, output: Path) -> None:
    photo = read_photo(path)
    expected = mosaic_in_numpy(photo)
    try:
        device = vkt.device()
    except ValueError as error:  # a bad VKT_TARGET
        sys.exit(f"error: {error}")
    height, width, channels = photo.shape
    print(f"photo    {path.name}: {width} x {height} x {channels}, {photo.dtype}")
    print(f"device   {device.name}, {device.kind}")
    print(f"driver   {device.driver}")

    first, warm = Stopwatch(device), Stopwatch(device)
    for watch in (first, warm):
        result, storage = mosaic_on_device(photo, watch)
        if result.shape != expected.shape or result.tobytes() != expected.tobytes():
            sys.exit("error: the device's result differs from NumPy's")
        texture = f"{storage.storage_type.name}, {' x '.join(map(str, storage.extents))} texels"
        del storage  # so that the warm pass finds the memory in the pool

    print(f"texture  {texture}")
    print_steps(first.steps, warm.steps)
    compiled = device.stats().shaders_compiled
    print(f"\nThe first pass builds pipelines; shaders not yet in the disk cache: {compiled}.")
    print(f"All {expected.nbytes:,} bytes match NumPy.")
    write_png(result, output)
    print(f"Wrote {output}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", nargs="?", type=Path, help="default: matplotlib's Grace Hopper")
    parser.add_argument("--output", type=Path, default=Path("out/photo_views.png"))
    arguments = parser.parse_args()
    warnings.formatwarning = lambda message, *_: f"warning: {message}\n"
    try:
        run(arguments.photo.expanduser() if arguments.photo else sample_photo(), arguments.output)
    except vkt.Error as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()

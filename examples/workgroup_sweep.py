"""Time the blur shader at each workgroup size that the device allows, and plot the times."""

import argparse
import itertools
import sys
from pathlib import Path

import numpy as np
from blur_photo import SHADER, as_texture, gaussian

import vkt


def workgroups(device: vkt.Device, sides: list[int]) -> list[tuple[int, int]]:
    widest, tallest, _ = device.limits.max_workgroup_size
    return [
        (x, y)
        for x, y in itertools.product(sorted(set(sides)), repeat=2)
        if x <= widest and y <= tallest and x * y <= device.limits.max_workgroup_invocations
    ]


def blurred_rows(picture: np.ndarray, weights: np.ndarray, _: np.ndarray) -> np.ndarray:
    """What the shader should write, given its arguments."""
    radius, width = len(weights) // 2, picture.shape[2]
    padded = np.pad(picture, [(0, 0), (0, 0), (radius, radius)], "symmetric")
    return sum(weight * padded[:, :, i : i + width] for i, weight in enumerate(weights))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=1024, help="the picture's side")
    parser.add_argument("--sides", type=int, nargs="+", default=[1, 2, 4, 8, 16, 32, 64, 128])
    parser.add_argument("--seconds", type=float, default=0.5, help="for each workgroup size")
    parser.add_argument("--output", type=Path, default=Path("out/workgroup_sweep.png"))
    arguments = parser.parse_args()
    if min(arguments.size, *arguments.sides) < 1 or not 0 < arguments.seconds < np.inf:
        parser.error("--size, --sides and --seconds must be positive")
    device, size = vkt.device(), arguments.size
    sizes = workgroups(device, arguments.sides)
    if not sizes:
        parser.error(f"no workgroup with these sides fits {device.name}")

    picture = as_texture(np.random.default_rng(0).integers(0, 256, (size, size, 4), np.uint8))
    tuning = vkt.tune(
        vkt.Kernel(SHADER),
        vkt.Sampled(picture, address="mirrored_repeat"),
        vkt.asarray(gaussian(2)),
        vkt.empty_like(picture),
        threads=(size, size),
        push={"direction": (1, 0)},
        local_size=sizes,
        expected=blurred_rows,
        atol=1.01,  # it stores 8 bits, and Vulkan lets it round either way
        max_time=arguments.seconds,
    )
    print(tuning)
    if any(row["status"] != "ok" for row in tuning.rows):
        sys.exit("error: at some sizes the blur fails, or differs from NumPy's")
    x, y = tuning.best.parameters["local_size"]
    print(f"All {len(sizes)} results agree with NumPy's. The fastest workgroup is {x} x {y}.")
    arguments.output.parent.mkdir(parents=True, exist_ok=True)
    tuning.plot().savefig(arguments.output, format="png")
    print(f"Wrote {arguments.output}")


if __name__ == "__main__":
    try:
        main()
    except (vkt.Error, OSError) as error:
        is_wrong = any(row["status"] == "wrong" for row in getattr(error, "rows", ()))
        sys.exit("error: " + "the blur differs from NumPy's: " * is_wrong + str(error))

"""Time the blur shader at each workgroup size that the device allows, and plot the times."""

import argparse
import itertools
import sys
from pathlib import Path

import numpy as np
from blur_photo import SHADER, as_texture, blur, checked, gaussian, numpy_blur
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from pictures import write_png

import vkt


def workgroups(device: vkt.Device, sides: list[int]) -> list[tuple[int, int]]:
    widest, tallest, _ = device.limits.max_workgroup_size
    return [
        (x, y)
        for x, y in itertools.product(sorted(set(sides)), repeat=2)
        if x <= widest and y <= tallest and x * y <= device.limits.max_workgroup_invocations
    ]


def plot(times: dict[tuple[int, int], np.ndarray], title: str) -> np.ndarray:
    """A line for each height, with bars between the quartiles, as RGBA pixels."""
    figure = Figure(figsize=(8, 5), layout="constrained")
    axes = figure.subplots()
    for height in sorted({y for _, y in times}):
        widths = [x for x, y in times if y == height]
        low, median, high = np.transpose([times[x, height] for x in widths])
        axes.errorbar(widths, median, (median - low, high - median), marker="o", label=str(height))
    ticks = sorted({x for x, _ in times})
    axes.set_xscale("log", base=2)
    axes.set_xticks(ticks, map(str, ticks))
    axes.set(title=title, xlabel="local_size_x", ylabel="ms, median and quartiles", ylim=0)
    axes.legend(title="local_size_y")
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.asarray(canvas.buffer_rgba())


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

    kernel, weights, rng = vkt.Kernel(SHADER), gaussian(2), np.random.default_rng(0)
    times = {}
    for x, y in sizes:
        # A new picture each time, or the last answer in reused memory could pass for this one.
        pixels = rng.integers(0, 256, (size, size, 4), np.uint8)
        operands = kernel, as_texture(pixels), vkt.asarray(weights), (x, y)
        checked(blur(*operands), numpy_blur(pixels, weights), f"the blur in groups of {x} x {y}")
        result = vkt.benchmark(blur, *operands, max_time=arguments.seconds)
        timing = result.device or result.total  # not every queue has timestamps
        times[x, y] = 1e3 * np.quantile(timing.samples, [0.25, 0.5, 0.75])
        print(f"{x:4} x {y:<4}{times[x, y][1]:9.3f} ms", flush=True)
    x, y = min(times, key=lambda workgroup: times[workgroup][1])
    print(f"All {len(times)} results agree with NumPy's. The fastest workgroup is {x} x {y}.")
    write_png(plot(times, f"A blur of {size} × {size} pixels on {device.name}"), arguments.output)
    print(f"Wrote {arguments.output}")


if __name__ == "__main__":
    try:
        main()
    except vkt.Error as error:
        sys.exit(f"error: {error}")

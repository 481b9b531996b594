"""Runs the named cases on this process's GPU, and prints a line of JSON for each."""

import json
import re
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import vkt
from lab import metal
from lab.capture import Kernel, capture
from lab.families import CASES
from vkt._compiler.glslang import INCLUDE_PATH, SHADERS
from vkt._vulkan import statistics

METAL = "apple:m1"  # whose shaders are also translated, as MoltenVK would


def run_case(gpu: str, name: str, listings: Path | None) -> dict[str, Any]:
    work, counts = CASES[name]
    run = capture(work)
    kernels = list({kernel.dispatch.pipeline: kernel for kernel in run.kernels}.values())
    faults = [f"{each.recipe.name} spills: {each.spills}" for each in kernels if each.spills]
    if not kernels:
        faults.append("it dispatched nothing")
    if listings:
        for number, kernel in enumerate(kernels):
            path = listings / f"{gpu.replace(':', '-')}-{name.replace('/', '-')}-{number}.txt"
            head = f"{kernel.recipe.name} {kernel.dispatch.groups} {kernel.statistics.reported}"
            path.write_text(f"{head}\n\n{kernel.listing}", "utf-8")
    figures = {count.title: count.measure(run) for count in counts if gpu in count.gpus}
    if gpu == METAL:
        with vkt.device("apple-m1"):
            faults += _metal_faults(capture(work).kernels)
    files = sorted({file for kernel in kernels for file in _included(kernel.recipe.source)})
    return {"pipelines": len(kernels), "faults": faults, "figures": figures, "files": files}


def _metal_faults(kernels: list[Kernel]) -> Iterator[str]:
    for spirv, name in {kernel.recipe.spirv(): kernel.recipe.name for kernel in kernels}.items():
        if helpers := metal.unoptimised_helpers(metal.translate(spirv)):
            yield f"in Metal, {name} calls the unoptimised {', '.join(helpers)}"


def _included(source: str) -> Iterator[str]:
    for name in set(re.findall(r'^#include ["<](.*)[">]', source, re.MULTILINE)):
        path = next(folder / name for folder in INCLUDE_PATH if (folder / name).exists())
        yield path.relative_to(SHADERS).as_posix()
        yield from _included(path.read_text("utf-8"))


def main(gpu: str, listings: str, *names: str) -> None:
    statistics.capturing = True
    for name in names:
        try:
            result = run_case(gpu, name, Path(listings) if listings else None)
        except Exception:
            result = {"faults": [traceback.format_exc()]}
        print(json.dumps({"case": name, **result}), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])

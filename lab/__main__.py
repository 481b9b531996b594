"""Compile vkt's kernels for real GPUs, and print counts of what their compilers made.

It fails for a compile error, a spill, a count past its limit, or a shader that no case reaches.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatch
from pathlib import Path
from typing import Any, TypeAlias

from benchmarks.text import markdown
from lab.families import CASES
from lab.gpus import GPUS, LAB, ROOT

Results: TypeAlias = dict[str, dict[str, dict[str, Any]]]  # by GPU, and then by case

# Users' kernels include the first, and only CPUs run the others.
_NOT_FOR_THE_LAB = "custom/*", "include/vkt.glsl", "elementwise/line_*", "matmul/lines.glsl"


def run_on(gpu: str, names: list[str], listings: Path | None) -> dict[str, dict[str, Any]]:
    with tempfile.TemporaryDirectory() as folder:
        python, environment = LAB.python_on(gpu, Path(folder))
        command = [*python, "-m", "lab.worker", gpu, str(listings or ""), *names]
        done = subprocess.run(
            command, env=environment, cwd=ROOT, capture_output=True, text=True, check=False
        )
    results = {each.pop("case"): each for each in map(json.loads, done.stdout.splitlines())}
    if unfinished := [name for name in names if name not in results]:
        fault = f"the driver's process ended with status {done.returncode}\n{done.stderr}"
        results[unfinished[0]] = {"faults": [fault]}
    pipelines = sum(each.get("pipelines", 0) for each in results.values())
    print(f"{gpu} ({GPUS[gpu]}): {pipelines} pipelines", file=sys.stderr)
    return results


def figures(results: Results) -> Iterator[tuple[str, str, Any, float]]:
    for name, (_, counts) in CASES.items():
        for count in counts:
            for gpu, cases in results.items():
                if (figure := cases.get(name, {}).get("figures", {}).get(count.title)) is not None:
                    yield name, gpu, count, figure


def faults(results: Results) -> Iterator[str]:
    for gpu, cases in results.items():
        for name, result in cases.items():
            yield from (f"{name} on {gpu}: {fault}" for fault in result["faults"])
    for name, gpu, count, figure in figures(results):
        if not count.at_least <= figure <= count.at_most:
            yield f"{name} on {gpu}: {count.title} is {figure:.3g}, not {count.limit}"


def unreached(results: Results) -> Iterator[str]:
    cases = [result for each in results.values() for result in each.values()]
    reached = {file for result in cases for file in result.get("files", ())}
    for path in sorted((ROOT / "shaders").rglob("*.glsl")):
        file = path.relative_to(ROOT / "shaders").as_posix()
        if file not in reached and not any(fnmatch(file, each) for each in _NOT_FOR_THE_LAB):
            yield f"no case reaches shaders/{file}; add one to lab/families/"


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m lab", description=__doc__)
    parser.add_argument("cases", nargs="*", help="beginnings of names, such as matmul or sort/")
    parser.add_argument("--gpu", action="append", choices=GPUS, help="by default, all of them")
    parser.add_argument("--listings", type=Path, metavar="FOLDER", help="save the machine code")
    arguments = parser.parse_args()
    names = [name for name in CASES if name.startswith(tuple(arguments.cases) or "")]
    if not names:
        parser.error(f"no case matches; there are {', '.join(CASES)}")
    if LAB.problem:
        parser.error("the drivers are missing; run tools/setup_lab.sh")
    if listings := arguments.listings and arguments.listings.absolute():
        listings.mkdir(parents=True, exist_ok=True)

    gpus = arguments.gpu or list(GPUS)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        found = pool.map(lambda gpu: run_on(gpu, names, listings), gpus)
        results = dict(zip(gpus, found, strict=True))
    rows = [
        [count.title, GPUS[gpu], f"{figure:.3g}", count.limit]
        for _, gpu, count, figure in figures(results)
    ]
    print("\n".join(markdown([["count", "compiled for", "now", "limit"], *rows])))
    failed = [*faults(results), *(() if arguments.cases or arguments.gpu else unreached(results))]
    for fault in failed:
        print(f"FAILED {fault}", file=sys.stderr)
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())

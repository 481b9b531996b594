"""Measure vkt against its peers and NumPy; print tables, and write JSON and plots."""

import argparse
import gc
import os
import sys
from contextlib import ExitStack, closing
from fnmatch import fnmatchcase
from pathlib import Path

# These would hold NumPy's BLAS below its best, and vkt behind the validation layers.
# They must go before either is imported, and only here: the tests import this package too.
os.environ.pop("OPENBLAS_CORETYPE", None)
os.environ.pop("OPENBLAS_L2_SIZE", None)
os.environ.pop("VKT_DEBUG", None)

import vkt
from benchmarks import comparison, plot, report
from benchmarks.client import Worker, WorkerError
from benchmarks.harness import KOMPUTE, Bench, Measurement, Row, all_rows
from benchmarks.job import WrongResultError


def parse_peer(text: str) -> tuple[str, Path]:
    name, _, python = text.partition("=")
    if not python:
        raise argparse.ArgumentTypeError(f"{text} is not NAME=PYTHON")
    return name, Path(python)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("rows", nargs="*", help="names of rows, or patterns such as 'upload*'")
    parser.add_argument("--list", action="store_true", help="say what each row measures, and stop")
    parser.add_argument("--repeats", type=int, default=15, help="samples of each contender")
    parser.add_argument("--runs", type=int, default=1, help="of all the rows; a headline needs 3")
    parser.add_argument("--kompute", type=Path, metavar="PYTHON", help="a Python that has kp")
    parser.add_argument(
        "--peer",
        type=parse_peer,
        action="append",
        default=[],
        metavar="NAME=PYTHON",
        help="a peer, and a Python that has it; tools/setup_peers.sh makes them",
    )
    parser.add_argument("--output", type=Path, default=Path("out/bench"), metavar="FOLDER")
    arguments = parser.parse_args()
    if min(arguments.repeats, arguments.runs) < 1:
        parser.error("--repeats and --runs must be at least 1")
    return arguments


def choose_rows(patterns: list[str]) -> list[Row]:
    rows = all_rows()
    for pattern in patterns:
        if not any(fnmatchcase(row.name, pattern) for row in rows):
            sys.exit(f"error: no row matches {pattern}; rows: {' '.join(r.name for r in rows)}")
    return [row for row in rows if any(fnmatchcase(row.name, p) for p in patterns or ["*"])]


def start_workers(
    pythons: dict[str, Path], device_name: str, stack: ExitStack
) -> tuple[dict[str, Worker], dict[str, str]]:
    """The peers that opened the device, and why the others did not."""
    workers, left_out = {}, {}
    for name, python in pythons.items():
        module = "benchmarks.kompute" if name == KOMPUTE else f"benchmarks.peers.{name}"
        try:
            workers[name] = stack.enter_context(closing(Worker(module, python, device_name)))
        except WorkerError as error:
            left_out[name] = str(error)
            print(f"{name} is left out: {error}", file=sys.stderr)
    return workers, left_out


def measure_rows(rows: list[Row], bench: Bench) -> list[tuple[Row, Measurement]]:
    """The results of the rows that worked. The others are reported as they fail."""
    results = []
    for number, row in enumerate(rows, 1):
        print(f"[{number}/{len(rows)}] {row.name}", file=sys.stderr)
        try:
            results.append((row, row.measure(bench)))
        except (WrongResultError, WorkerError, vkt.Error) as error:
            print(f"error: {row.name}: {error}", file=sys.stderr)
        # No row inherits another's memory.
        gc.collect()
        bench.device.synchronize()
        bench.device.empty_cache()
        for worker in bench.workers.values():
            worker.release()
    return results


def main() -> None:
    arguments = parse_arguments()
    rows = choose_rows(arguments.rows)
    if arguments.list:
        print(report.methods(rows))
        return

    device = vkt.device()
    pythons = {KOMPUTE: arguments.kompute} if arguments.kompute else {}
    with ExitStack() as stack:
        workers, left_out = start_workers(pythons | dict(arguments.peer), device.name, stack)
        bench = Bench(device, arguments.repeats, workers)
        setting = report.setting(bench, left_out)
        runs = [measure_rows(rows, bench) for _ in range(arguments.runs)]

    if results := comparison.median_rows(runs):
        text, folder = report.table(setting, runs), arguments.output
        print(text)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "results.md").write_text(text + "\n", encoding="utf-8")
        report.write_json(setting, runs, folder / "results.json")
        plot.write(setting, results, folder / "results.png")
        plot.write_peers(setting, results, folder / "peers.svg")
        print(f"\nWrote the tables, every sample and the plots to {folder}")
    # A missed target may be noise, so only a failed row fails the run.
    if failed := len(rows) - min(map(len, runs)):
        sys.exit(f"error: {failed} of {len(rows)} rows failed")


if __name__ == "__main__":
    try:
        main()
    except vkt.Error as error:
        sys.exit(f"error: {error}")

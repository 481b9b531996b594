"""Measure vkt against Kompute and NumPy; print a table, and write JSON and a plot."""

import argparse
import gc
import sys
from contextlib import closing, nullcontext
from fnmatch import fnmatchcase
from pathlib import Path

import vkt
from benchmarks import plot, report
from benchmarks.client import Worker, WorkerError
from benchmarks.harness import Bench, Measurement, Row, all_rows
from benchmarks.job import WrongResultError


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("rows", nargs="*", help="names of rows, or patterns such as 'upload*'")
    parser.add_argument("--list", action="store_true", help="say what each row measures, and stop")
    parser.add_argument("--repeats", type=int, default=15, help="samples of each contender")
    parser.add_argument("--kompute", type=Path, metavar="PYTHON", help="a Python that has kp")
    parser.add_argument("--output", type=Path, default=Path("out/bench"), metavar="FOLDER")
    arguments = parser.parse_args()
    if arguments.repeats < 1:
        parser.error("--repeats must be at least 1")
    return arguments


def choose_rows(patterns: list[str]) -> list[Row]:
    rows = all_rows()
    for pattern in patterns:
        if not any(fnmatchcase(row.name, pattern) for row in rows):
            sys.exit(f"error: no row matches {pattern}; rows: {' '.join(r.name for r in rows)}")
    return [row for row in rows if any(fnmatchcase(row.name, p) for p in patterns or ["*"])]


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
        if bench.worker:
            bench.worker.release()
    return results


def main() -> None:
    arguments = parse_arguments()
    rows = choose_rows(arguments.rows)
    if arguments.list:
        print(report.methods(rows))
        return

    device = vkt.device()
    worker = arguments.kompute and Worker("benchmarks.kompute", arguments.kompute, device.name)
    with closing(worker) if worker else nullcontext():
        bench = Bench(device, arguments.repeats, worker)
        setting = report.setting(bench)
        results = measure_rows(rows, bench)

    if results:
        print(report.table(setting, results))
        arguments.output.mkdir(parents=True, exist_ok=True)
        figures, picture = arguments.output / "results.json", arguments.output / "results.png"
        report.write_json(setting, results, figures)
        plot.write(setting, results, picture)
        print(f"\nWrote {figures} and {picture}")
    # A missed target may be noise, so only a failed row fails the run.
    if len(results) < len(rows):
        sys.exit(f"error: {len(rows) - len(results)} of {len(rows)} rows failed")


if __name__ == "__main__":
    try:
        main()
    except (WorkerError, vkt.Error) as error:
        sys.exit(f"error: {error}")

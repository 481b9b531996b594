"""Whether time stays linear: vkt against itself, at ten times the size of the other rows."""

from collections.abc import Callable
from dataclasses import replace

from benchmarks.harness import VKT, Bench, Measurement, at_most, row
from benchmarks.inputs import LARGE, NCHW, SMALL_COUNT, SQUARE, floats, small_arrays
from benchmarks.job import Job
from benchmarks.rows.copies import vkt_copy
from benchmarks.rows.transfers import vkt_download, vkt_small_uploads, vkt_upload
from benchmarks.workloads import TO_NHWC

SCALE = 10
BASE = "time at 1×"
# Ten times the data with half as much again for caches, which hold more of the smaller size.
LINEAR = at_most(1.5 * SCALE, BASE)


def _race(bench: Bench, job_at: Callable[[int], Job]) -> Measurement:
    # These runs are long, so fewer of them do.
    bench = replace(bench, repeats=min(bench.repeats, 5))
    return bench.race({VKT: job_at(SCALE), BASE: job_at(1)})


@row("upload at 10× the size", LINEAR)
def scale_upload(bench: Bench) -> Measurement:
    """`upload` of 640 MiB against 64 MiB."""
    return _race(bench, lambda n: vkt_upload(bench, floats(n * LARGE)))


@row("download at 10× the size", LINEAR)
def scale_download(bench: Bench) -> Measurement:
    """`download` of 640 MiB against 64 MiB."""
    return _race(bench, lambda n: vkt_download(bench, floats(n * LARGE)))


@row("dense copy at 10× the size", LINEAR)
def scale_dense_copy(bench: Bench) -> Measurement:
    """`dense_copy` of 640 MiB against 64 MiB."""
    return _race(bench, lambda n: vkt_copy(bench, floats(n * LARGE), (0,)))


@row("transposed copy at 10× the size", LINEAR)
def scale_transpose(bench: Bench) -> Measurement:
    """`transpose` of (40960, 4096) against (4096, 4096)."""
    return _race(bench, lambda n: vkt_copy(bench, floats((n * SQUARE[0], SQUARE[1])), (1, 0)))


@row("NCHW to NHWC at 10× the size", LINEAR)
def scale_nchw_to_nhwc(bench: Bench) -> Measurement:
    """`nchw_to_nhwc` of 160 images against 16."""
    return _race(bench, lambda n: vkt_copy(bench, floats((n * NCHW[0], *NCHW[1:])), TO_NHWC))


@row("10× as many small uploads", LINEAR)
def scale_small_uploads(bench: Bench) -> Measurement:
    """`small_uploads` of 3,170 arrays against 317."""
    return _race(bench, lambda n: vkt_small_uploads(bench, small_arrays(n * SMALL_COUNT)))

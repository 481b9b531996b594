"""Check one peer without vkt: `PYTHON -m benchmarks.peers NAME DEVICE_NAME [WORKLOAD...]`."""

import sys
from pathlib import Path

from benchmarks.client import RemoteJob, Worker, WorkerError
from benchmarks.workloads import WORKLOADS


def main(peer: str, device_name: str, *names: str) -> None:
    worker = Worker(f"benchmarks.peers.{peer}", Path(sys.executable), device_name)
    for name in names or WORKLOADS:
        job = RemoteJob(worker, name)
        try:
            seconds = job.sample()
            job.check()
            print(f"{name:<16}{seconds * 1e3:9.2f} ms  {job.note}", flush=True)
        except WorkerError as error:
            print(f"{name:<16}{error.kind:>12}  {error}", flush=True)
        worker.release()
    worker.close()


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])

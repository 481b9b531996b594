"""The matrix product as a naive shader."""

from collections.abc import Iterator

from benchmarks.inputs import MATRIX, whole_numbers
from benchmarks.job import Job
from benchmarks.kompute.session import Session


def naive(session: Session) -> Iterator[Job]:
    a, b = whole_numbers(MATRIX, MATRIX)
    return session.shader_jobs(
        "matmul.comp", [a, b], a @ b, MATRIX, ((8, 8), (16, 16)), SIDE=MATRIX[0]
    )

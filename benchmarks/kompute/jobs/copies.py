"""Copies within the device. Sizes are compiled into the shaders, which is to Kompute's gain."""

from collections.abc import Iterator

import kp
import numpy as np

from benchmarks.inputs import LARGE, NCHW, SQUARE, floats
from benchmarks.job import Job
from benchmarks.kompute.session import TENSOR_TYPES, Session

ROWS = ((64, 1), (256, 1))
TILES = ((8, 8), (16, 16), (8, 32), (32, 8))


def dense_copy(session: Session) -> Iterator[Job]:
    array = floats(LARGE)
    for tensor_type in TENSOR_TYPES:
        source = session.upload(array, tensor_type)
        output = session.upload(np.zeros_like(array), tensor_type)
        yield session.writing(kp.OpTensorCopy([source, output]), output, array, "OpTensorCopy")
    # OpTensorCopy copies the host's side as well, so a shader can be faster.
    width = 4096
    threads = (width, LARGE // 4 // width)
    yield from session.shader_jobs("copy.comp", [array], array, threads, ROWS, WIDTH=width)


def transpose(session: Session) -> Iterator[Job]:
    array = floats(SQUARE)
    rows, columns = SQUARE
    return session.shader_jobs(
        "transpose.comp", [array], array.T.copy(), SQUARE, TILES, ROWS=rows, COLUMNS=columns
    )


def nchw_to_nhwc(session: Session) -> Iterator[Job]:
    array = floats(NCHW)
    images, _, height, width = NCHW
    pixels = height * width
    expected = array.transpose(0, 2, 3, 1).copy()
    return session.shader_jobs(
        "nchw_to_nhwc.comp", [array], expected, (pixels, images), ROWS, PIXELS=pixels
    )

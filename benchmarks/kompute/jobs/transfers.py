"""Between host and device. A host tensor is mapped memory, so it needs no submit."""

from collections.abc import Callable, Iterator

import kp
import numpy as np

from benchmarks.inputs import LARGE, floats, small_arrays
from benchmarks.job import Job
from benchmarks.kompute.session import TENSOR_TYPES, Session


def _into_new(session: Session, arrays: list[np.ndarray], tensor_type: kp.TensorTypes) -> Job:
    make = session.manager.tensor
    sequence = session.manager.sequence()
    staged = tensor_type == kp.TensorTypes.device

    def run() -> list[kp.Tensor]:
        tensors = [make(array, tensor_type) for array in arrays]
        if staged:
            sequence.eval(kp.OpTensorSyncDevice(tensors))
            sequence.clear()  # else it keeps the tensors, and the next run pays to free them
        return tensors

    return _uploading(session, run, arrays, tensor_type)


def _into_existing(session: Session, arrays: list[np.ndarray], tensor_type: kp.TensorTypes) -> Job:
    tensors = [session.upload(np.zeros_like(array), tensor_type) for array in arrays]
    mapped = [tensor.data() for tensor in tensors]
    sequence = session.record(kp.OpTensorSyncDevice(tensors))
    staged = tensor_type == kp.TensorTypes.device

    def run() -> list[kp.Tensor]:
        for data, array in zip(mapped, arrays, strict=True):
            data[...] = array
        if staged:
            sequence.eval()
        return tensors

    return _uploading(session, run, arrays, tensor_type)


def _uploading(
    session: Session,
    run: Callable[[], list[kp.Tensor]],
    arrays: list[np.ndarray],
    tensor_type: kp.TensorTypes,
) -> Job:
    return Job(
        run,
        arrays,
        read=lambda tensors: [session.download(tensor) for tensor in tensors],
        note=f"{tensor_type.name} tensors",
    )


def _downloading(session: Session, array: np.ndarray, tensor_type: kp.TensorTypes) -> Job:
    tensor = session.upload(array, tensor_type)
    sequence = session.record(kp.OpTensorSyncLocal([tensor]))
    staged = tensor_type == kp.TensorTypes.device
    if staged:
        tensor.data()[:] = 0  # so that only a real download passes the check

    def run() -> np.ndarray:
        if staged:
            sequence.eval()
        return tensor.data().copy()

    return Job(run, array, note=f"{tensor_type.name} tensors")


def upload(session: Session) -> Iterator[Job]:
    return (_into_new(session, [floats(LARGE)], kind) for kind in TENSOR_TYPES)


def upload_into(session: Session) -> Iterator[Job]:
    return (_into_existing(session, [floats(LARGE)], kind) for kind in TENSOR_TYPES)


def download(session: Session) -> Iterator[Job]:
    return (_downloading(session, floats(LARGE), kind) for kind in TENSOR_TYPES)


def small_uploads(session: Session) -> Iterator[Job]:
    return (_into_new(session, small_arrays(), kind) for kind in TENSOR_TYPES)


def small_uploads_into(session: Session) -> Iterator[Job]:
    return (_into_existing(session, small_arrays(), kind) for kind in TENSOR_TYPES)

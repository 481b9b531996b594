"""What Kompute's jobs share: the manager, compiled shaders and recorded sequences."""

import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import kp
import numpy as np

from benchmarks.job import Job

SHADERS = Path(__file__).parent / "shaders"

# The third type, `storage`, is `device` without a way to get data in or out.
TENSOR_TYPES = (kp.TensorTypes.host, kp.TensorTypes.device)


def compile_shader(name: str, **defines: int) -> bytes:
    glslang = shutil.which("glslang") or "glslangValidator"
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "shader.spv"
        options = [f"-D{key}={value}" for key, value in defines.items()]
        subprocess.run(
            [glslang, "--quiet", "-V", *options, "-o", output, SHADERS / name], check=True
        )
        return output.read_bytes()


class Session:
    """Kompute on the same device as vkt."""

    def __init__(self, device_name: str) -> None:
        probe = kp.Manager()
        names = [device["device_name"] for device in probe.list_devices()]
        probe.destroy()
        if device_name not in names:
            raise LookupError(f"{device_name} is not among {names}")
        self.device_index = names.index(device_name)
        self.manager = kp.Manager(self.device_index)

    def record(self, operation: kp.OpBase) -> kp.Sequence:
        """A sequence recorded once. Its `eval` only submits and waits."""
        return self.manager.sequence().record(operation)

    def upload(self, array: np.ndarray, tensor_type: kp.TensorTypes) -> kp.Tensor:
        tensor = self.manager.tensor(array, tensor_type)
        self.record(kp.OpTensorSyncDevice([tensor])).eval()
        return tensor

    def download(self, tensor: kp.Tensor) -> np.ndarray:
        """What the device holds. The host's side is wiped first, so it cannot pass for that."""
        if tensor.tensor_type() == kp.TensorTypes.device:
            tensor.data()[:] = 0
            self.record(kp.OpTensorSyncLocal([tensor])).eval()
        return tensor.data().copy()

    def writing(
        self, operation: kp.OpBase, output: kp.Tensor, expected: np.ndarray, note: str
    ) -> Job:
        """A job that replays `operation`, which leaves `expected` in `output`."""
        return Job(
            self.record(operation).eval,
            expected,
            read=lambda _: self.download(output).reshape(expected.shape),
            note=f"{output.tensor_type().name} tensors, {note}",
        )

    def shader_jobs(
        self,
        shader: str,
        inputs: Sequence[np.ndarray],
        expected: np.ndarray,
        threads: tuple[int, int],
        local_sizes: Sequence[tuple[int, int]],
        **defines: int,
    ) -> Iterator[Job]:
        """A job for each tensor type and local size, which must divide `threads`.

        The shader binds the inputs, then the output, and gets LOCAL_X and LOCAL_Y as macros.
        """
        for tensor_type in TENSOR_TYPES:
            sources = [self.upload(array, tensor_type) for array in inputs]
            for x, y in local_sizes:
                output = self.upload(np.zeros(expected.size, expected.dtype), tensor_type)
                spirv = compile_shader(shader, LOCAL_X=x, LOCAL_Y=y, **defines)
                groups = (threads[0] // x, threads[1] // y, 1)
                algorithm = self.manager.algorithm([*sources, output], spirv, groups)
                note = f"{shader}, local size {x}×{y}"
                yield self.writing(kp.OpAlgoDispatch(algorithm), output, expected, note)

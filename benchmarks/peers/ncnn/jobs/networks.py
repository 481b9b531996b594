"""ResNet-18 in ncnn's format, with each ReLU in its convolution, as ncnn's converters have it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import ncnn
import numpy as np

from benchmarks import classifier
from benchmarks.job import Job
from examples import resnet

_FLOAT32 = np.zeros(1, np.float32)  # the tag before a layer's main weights


@dataclass(eq=False)
class Layer:
    """Stands for a tensor while examples/resnet.py runs. ncnn's options have numbers for names."""

    kind: str
    inputs: tuple["Layer", ...] = ()
    options: dict[int, int] = field(default_factory=dict)
    arrays: tuple[np.ndarray, ...] = ()

    def __add__(self, other: "Layer") -> "Layer":
        return Layer("BinaryOp", (self, other), {0: 0})

    def mean(self, axes: object) -> "Layer":
        return Layer("Pooling", (self,), {0: 1, 4: 1})

    def to(self, memory_layout: str) -> "Layer":
        return self


class Layers:
    @staticmethod
    def conv2d(x: Layer, kernel: np.ndarray, bias: np.ndarray, stride: int, padding: int) -> Layer:
        options = {0: len(kernel), 1: kernel.shape[-1], 3: stride, 4: padding, 5: 1, 6: kernel.size}
        return Layer("Convolution", (x,), options, (_FLOAT32, kernel, bias))

    @staticmethod
    def relu(x: Layer) -> Layer:
        if x.kind != "Convolution":
            return Layer("ReLU", (x,))
        x.options[9] = 1
        return x

    @staticmethod
    def max_pool2d(x: Layer, side: int, stride: int, padding: int) -> Layer:
        return Layer("Pooling", (x,), {0: 0, 1: side, 2: stride, 3: padding, 5: 1})

    @staticmethod
    def linear(x: Layer, weight: np.ndarray, bias: np.ndarray) -> Layer:
        options = {0: len(weight), 1: 1, 2: weight.size}
        return Layer("InnerProduct", (x,), options, (_FLOAT32, weight, bias))


def _collect(layer: Layer, readers: dict[Layer, int]) -> None:
    """Put each layer after its inputs, and count how many read it."""
    if layer not in readers:
        for each in layer.inputs:
            _collect(each, readers)
    readers[layer] = readers.get(layer, 0) + 1


def _write(output: Layer, description: Path, weights: Path) -> tuple[str, str]:
    """Return the names of the input and the output. A blob has one reader, so some are split."""
    readers: dict[Layer, int] = {}
    _collect(output, readers)
    lines, unread, blobs = [], {}, 0
    for number, (layer, count) in enumerate(readers.items()):
        name, inputs = f"x{number}", [unread[each].pop() for each in layer.inputs]
        options = (f"{key}={value}" for key, value in layer.options.items())
        lines.append(" ".join([layer.kind, name, str(len(inputs)), "1", *inputs, name, *options]))
        copies = [f"{name}_{k}" for k in range(count)] if count > 1 else []
        if copies:
            lines.append(" ".join(["Split", f"split{number}", "1", str(count), name, *copies]))
        unread[layer], blobs = copies or [name], blobs + 1 + len(copies)
    description.write_text("\n".join(["7767517", f"{len(lines)} {blobs}", *lines, ""]))
    weights.write_bytes(b"".join(array.tobytes() for layer in readers for array in layer.arrays))
    return "x0", name


def resnet18(device: int) -> Iterator[Job]:
    """With its own choice of shaders. Each other choice would take lavapipe long to compile."""
    net = ncnn.Net()
    net.opt.use_vulkan_compute = True
    net.opt.use_fp16_packed = net.opt.use_fp16_storage = net.opt.use_fp16_arithmetic = False
    net.set_vulkan_device(device)
    with TemporaryDirectory() as folder:
        files = Path(folder, "model.param"), Path(folder, "model.bin")
        names = _write(resnet.logits(Layers, classifier.weights(), Layer("Input")), *files)
        if net.load_param(str(files[0])) or net.load_model(str(files[1])):
            raise RuntimeError("it could not load the network")
    if not net.opt.use_vulkan_compute:
        raise RuntimeError("it fell back to the CPU")
    run = partial(_classify, net, *names, classifier.picture()[0])
    yield Job(run, classifier.expected(), agrees=classifier.agrees, note="half precision off")


def _classify(net: ncnn.Net, first: str, last: str, picture: np.ndarray) -> np.ndarray:
    with net.create_extractor() as extractor:
        extractor.input(first, ncnn.Mat(picture))
        _, logits = extractor.extract(last)
        return np.array(logits)[None]

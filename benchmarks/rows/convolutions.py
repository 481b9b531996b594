"""Convolutional networks: examples/resnet.py on one picture, and the training of a small one."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable

import numpy as np

import vkt
from benchmarks import classifier
from benchmarks.client import ROOT, RemoteJob
from benchmarks.harness import NETWORK_PEER, VKT, Bench, Measurement, at_most, faster, row
from benchmarks.job import Job, WrongResultError
from examples import resnet

FORWARD, LIMIT = "the forward pass", "3 s"


def _classifier() -> Callable[[], np.ndarray]:
    def uploaded(array: np.ndarray) -> vkt.vTensor:
        return vkt.asarray(array, memory_layout=resnet.LAYOUT if array.ndim == 4 else None)

    weights = {name: uploaded(array) for name, array in classifier.weights().items()}
    logits, picture = vkt.jit(lambda x: resnet.logits(vkt.nn, weights, x)), classifier.picture()
    return lambda: logits(uploaded(picture)).numpy()


@row("ResNet-18, one 224² picture", faster(1.5, NETWORK_PEER))
def resnet18(bench: Bench) -> Measurement:
    """In float32 with random weights, from the picture's upload to the logits' download.

    vkt is jitted, as in examples/classify_photo.py. ncnn has half precision
    off. For both, the batch norms are folded into the weights beforehand.
    """
    worker, expected = bench.workers.get(NETWORK_PEER), classifier.expected()
    ours = Job(_classifier(), expected, agrees=classifier.agrees)
    return bench.race({VKT: ours, NETWORK_PEER: worker and RemoteJob(worker, "networks.resnet18")})


def time_first_call() -> None:
    classify = _classifier()
    vkt.device().synchronize()
    start = time.perf_counter()
    logits = classify()
    print(json.dumps([time.perf_counter() - start, logits.tolist()]))


def _first_call(expected: np.ndarray) -> float:
    command = sys.executable, "-c", f"import {__name__} as rows; rows.time_first_call()"
    with tempfile.TemporaryDirectory() as cache:
        env = os.environ | {"VKT_CACHE_DIR": cache, "MESA_SHADER_CACHE_DISABLE": "true"}
        seconds, logits = json.loads(subprocess.check_output(command, cwd=ROOT, env=env))
    if not classifier.agrees(np.array(logits), expected):
        raise WrongResultError("the logits differ from NumPy's")
    return seconds


@row("ResNet-18's first call, empty caches", at_most(1, LIMIT))
def resnet18_first_call(bench: Bench) -> Measurement:
    """Tracing, compiling and one picture, in a new process with no shader cached by vkt or Mesa."""
    expected = classifier.expected()
    times = [_first_call(expected) for _ in range(min(bench.repeats, 3))]
    return Measurement({VKT: times, LIMIT: [3.0]})


def _loss(weights: list[vkt.vTensor], x: vkt.vTensor, target: vkt.vTensor) -> vkt.vTensor:
    for kernel, stride in zip(weights, (1, 2, 1), strict=True):
        x = vkt.nn.relu(vkt.nn.conv2d(x, kernel, stride=stride, padding=1))
    return vkt.square(x.mean((2, 3)) - target).mean()


@row("a training step of three convolutions", at_most(3.5, FORWARD))
def convolution_training(bench: Bench) -> Measurement:
    """The loss, its gradients and the new weights, jitted, for 32 pictures of 32².

    The layers have 32, 64 and 64 kernels of 3×3, and the second has a stride of 2.
    """
    rng = np.random.default_rng(0)
    shapes = (32, 3, 3, 3), (64, 32, 3, 3), (64, 64, 3, 3), (32, 3, 32, 32), (32, 64)
    *weights, x, target = (vkt.asarray(rng.normal(0, 0.1, s).astype(np.float32)) for s in shapes)

    @vkt.jit
    def step(weights: list[vkt.vTensor]) -> list[vkt.vTensor]:
        gradients = vkt.grad(_loss)(weights, x, target)
        return [weight - 0.1 * change for weight, change in zip(weights, gradients, strict=True)]

    forward = vkt.jit(lambda weights: _loss(weights, x, target))
    before = _loss(weights, x, target).numpy()
    stepping = bench.on_device(
        lambda: step(weights), before, read=lambda new: forward(new).numpy(), agrees=np.less
    )
    plain = bench.on_device(lambda: forward(weights), before, read=np.asarray, agrees=np.allclose)
    return bench.race({VKT: stepping, FORWARD: plain})

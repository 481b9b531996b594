"""examples/classify_photo.py, on random weights. Only the full sweep downloads the trained ones."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from helpers import FULL_SWEEP, run
from safetensors.numpy import load_file, save_file

import vkt
from examples import resnet

SCRIPT = Path(resnet.__file__).with_name("classify_photo.py")
full_sweep = pytest.mark.skipif(not FULL_SWEEP, reason="only with VKT_TEST_SWEEP=full")


def random_checkpoint():
    rng, checkpoint = np.random.default_rng(0), {}
    for name, shape in resnet.shapes().items():
        values = rng.random(shape, np.float32) - 0.5
        scale = 4 / np.prod(shape[1:]) ** 0.5 if len(shape) > 1 else 1
        checkpoint[name] = values * float(scale) + (
            len(shape) == 1 and name.endswith(("weight", "var"))
        )
    return checkpoint


def trained_checkpoint():
    from huggingface_hub import hf_hub_download

    return load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors"))


def reference(checkpoint, x):
    """The network as timm has it, with each batch norm a step of its own."""
    weights = {name: torch.tensor(array) for name, array in checkpoint.items()}

    def layer(x, conv, norm, stride, padding):
        x = F.conv2d(x, weights[f"{conv}.weight"], None, stride, padding)
        names = "running_mean", "running_var", "weight", "bias"
        return F.batch_norm(x, *(weights[f"{norm}.{name}"] for name in names))

    x = F.max_pool2d(F.relu(layer(torch.tensor(x), "conv1", "bn1", 2, 3)), 3, 2, 1)
    for name in (f"layer{stage}.{block}" for stage in "1234" for block in "01"):
        halves = f"{name}.downsample.0.weight" in weights
        y = F.relu(layer(x, f"{name}.conv1", f"{name}.bn1", 1 + halves, 1))
        y = layer(y, f"{name}.conv2", f"{name}.bn2", 1, 1)
        if halves:
            x = layer(x, f"{name}.downsample.0", f"{name}.downsample.1", 2, 0)
        x = F.relu(x + y)
    return F.linear(
        F.adaptive_avg_pool2d(x, 1).flatten(1), weights["fc.weight"], weights["fc.bias"]
    )


@pytest.mark.parametrize(
    ("read", "side"),
    [(random_checkpoint, 64), pytest.param(trained_checkpoint, 224, marks=full_sweep)],
)
def test_the_logits_are_torchs(rng, read, side):
    checkpoint, picture = read(), rng.standard_normal((1, 3, side, side), np.float32)

    def uploaded(array):
        return vkt.asarray(array, memory_layout=resnet.LAYOUT if array.ndim == 4 else None)

    weights = {name: uploaded(array) for name, array in resnet.folded(checkpoint).items()}
    logits = vkt.jit(lambda x: resnet.logits(vkt.nn, weights, x))(uploaded(picture)).numpy()
    expected = reference(checkpoint, picture).numpy()
    assert abs(logits - expected).max() <= 1e-5 * abs(expected).max()


@full_sweep
def test_it_knows_the_sample_photograph():
    result = run(sys.executable, SCRIPT, "--top", 3)
    assert result.returncode == 0, result.stderr
    assert "bow tie" in result.stdout.splitlines()[0]


def test_other_weights_are_an_error(tmp_path):
    weights, labels = tmp_path / "other.safetensors", tmp_path / "labels.json"
    save_file({"fc.weight": np.zeros((10, 512), np.float32)}, weights)
    labels.write_text(json.dumps({"id2label": {n: f"class {n}" for n in range(1000)}}))
    result = run(sys.executable, SCRIPT, "--weights", weights, "--labels", labels)
    assert result.returncode == 1
    assert f"error: {weights} has no fc.weight of shape (1000, 512)" in result.stderr


def test_no_network_is_an_error(tmp_path):
    env = {"HF_HUB_OFFLINE": 1, "HF_HOME": tmp_path, "HF_HUB_CACHE": tmp_path}
    result = run(sys.executable, SCRIPT, env=env)
    assert result.returncode == 1
    assert result.stderr.splitlines()[-1].startswith("error: cannot download microsoft/resnet-50: ")

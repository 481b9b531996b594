"""A newcomer's first script, whose time is nearly all compiling. `xp` is NumPy or vkt."""

import importlib
import json
import sys

import numpy as np

xp = importlib.import_module(sys.argv[1])

rng = np.random.default_rng(0)
classes = rng.integers(0, 10, 2000)
features = rng.normal(size=(10, 32))[classes] + 2 * rng.normal(size=(2000, 32))
x, labels = xp.asarray(features.astype(np.float32)), xp.asarray(classes)

x = (x - x.mean(axis=0)) / (x.std(axis=0) + 1e-6)
lengths = xp.sqrt((x * x).sum(axis=1))
median = xp.sort(lengths)[1000]
farthest = x[xp.argsort(lengths)[-10:]]

targets = (labels[:, None] == xp.arange(10)).astype(xp.float32)
weights, bias = xp.zeros((32, 10), dtype=xp.float32), xp.zeros(10, dtype=xp.float32)
for _ in range(20):
    logits = x @ weights + bias
    powers = xp.exp(logits - logits.max(axis=1, keepdims=True))
    chances = powers / powers.sum(axis=1, keepdims=True)
    loss = -(targets * xp.log(chances + 1e-9)).sum(axis=1).mean()
    error = (chances - targets) / 2000
    weights -= 0.5 * (x.T @ error)
    bias -= 0.5 * error.sum(axis=0)

wrong = chances.argmax(axis=1) != labels
missed, counts = xp.unique(labels[wrong], return_counts=True)
doubt = xp.where(wrong, 1 - chances.max(axis=1), 0).sum()
figures = median, abs(farthest).max(), loss, wrong.mean(), doubt, x[lengths > median].mean()
print(json.dumps([*map(float, figures), *missed.tolist(), *counts.tolist()]))

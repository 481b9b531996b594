"""A call of each activation, norm, embedding and loss, to be evaluated with vkt.nn or PyTorch.

A call names its arguments from `arguments`. Those in lower case are differentiated.
"""

import re

import numpy as np

# Each is tried on `x`, and on the kinks and extremes.
ACTIVATIONS = [
    *(
        f"{name}(x)"
        for name in (
            *("relu", "relu6", "leaky_relu", "elu", "selu", "celu", "gelu", "silu", "mish", "tanh"),
            *("sigmoid", "logsigmoid", "softplus", "softsign", "hardtanh", "hardsigmoid"),
            *("hardswish", "hardshrink", "softshrink", "tanhshrink"),
        )
    ),
    "leaky_relu(x, -0.25)",
    "elu(x, 2.0)",
    "celu(x, 0.5)",
    "gelu(x, approximate='tanh')",
    "softplus(x, 2.0, 6.0)",
    "hardtanh(x, -3.0, 0.5)",
    "softshrink(x, 3.0)",
    "threshold(x, 1.0, -2.0)",
]
LAYERS = [
    "prelu(maps, per_map)",
    "prelu(x, per_map[:1])",
    "glu(x)",
    "glu(maps, 1)",
    "softmax(x, -1)",
    "softmax(maps, dim=1)",
    "softmax(x + MASK, 1)",
    "softmin(x, 0)",
    "log_softmax(x, 1)",
    "log_softmax(x + MASK, -1)",
    "layer_norm(x, [6])",
    "layer_norm(x, (6,), gain, shift, 0.25)",
    "layer_norm(maps, [5, 2], maps[0, 0])",
    "rms_norm(x, [6], gain)",
    "rms_norm(x * 2**-10, [6])",
    "rms_norm(maps, [5, 2], eps=0.25)",
    "group_norm(maps, 2, per_map, per_map2)",
    "group_norm(x, 2, gain, None, 0.25)",
    "batch_norm(maps, MEAN, VAR, per_map, per_map2)",
    "batch_norm(maps, MEAN, VAR, per_map, per_map2, True, 0.25)",
    "batch_norm(x, None, None, training=True, eps=0.25)",
    "instance_norm(maps)",
    "instance_norm(maps, MEAN, VAR, per_map, per_map2, momentum=0.25)",
    "instance_norm(maps, MEAN, VAR, use_input_stats=False)",
    "normalize(x)",
    "normalize(x * SOME_ROWS, eps=0.25)",
    "normalize(maps, 1.0, (2, 3))",
    "normalize(x, 3.0, 0)",
    "normalize(x, dim=None)",
    "embedding(PIXEL_CLASSES, x)",
    "embedding(PIXEL_CLASSES, x, padding_idx=-3, scale_grad_by_freq=True)",
    "embedding(PIXEL_CLASSES, x + 0, max_norm=12.0, norm_type=1.0)",
    "embedding(WORDS[:2], X, max_norm=5.0) + x[0]",  # which scales rows of X in place
    "one_hot(PIXEL_CLASSES, 4) * per_map",
    "dropout(x, 1.0)",
    "dropout1d(x, 0.0)",
    "dropout2d(maps, training=False)",
    "dropout3d(maps, 1.0)",
    "alpha_dropout(x, 1.0, True)",
    "feature_alpha_dropout(maps)",
    "gumbel_softmax(x + ONE_CLASS, hard=True)",
    "local_response_norm(maps, 2, 0.5)",
    "local_response_norm(maps[..., 0], 9, 2.0, 0.5, 0.25)",
    "embedding_bag(PIXEL_CLASSES[0], x, padding_idx=1)",
    "embedding_bag(WORDS, x, STARTS, mode='sum', per_sample_weights=gain)",
    "embedding_bag(WORDS, x * SOME_ROWS, STARTS, mode='max', include_last_offset=True)",
    *(f"{name}_(x + 0)" for name in ("relu", "leaky_relu", "hardtanh", "elu", "selu", "celu")),
    "threshold_(x + 0, 1.0, -2.0)",
]
LOSSES = [
    "cross_entropy(x, CLASSES)",
    "cross_entropy(x + MASK, CLASSES, reduction='none')",
    "cross_entropy(x, CLASSES, CLASS_WEIGHTS, label_smoothing=0.25)",
    "cross_entropy(x[0], CLASSES[0], reduction='sum')",
    "cross_entropy(maps, PIXEL_CLASSES, VAR, ignore_index=2)",
    "cross_entropy(maps, PIXEL_CLASSES, reduction='none', label_smoothing=0.5)",
    "cross_entropy(x, p)",
    "cross_entropy(x, p, CLASS_WEIGHTS, reduction='none', label_smoothing=0.25)",
    "cross_entropy(x[1:2], CLASSES[1:2])",  # whose one target is ignored
    "nll_loss(x + MASK, CLASSES, CLASS_WEIGHTS)",
    "nll_loss(maps, PIXEL_CLASSES, ignore_index=0, reduction='none')",
    "multi_margin_loss(x, WORDS[:5], reduction='none')",
    "multi_margin_loss(x, WORDS[:5], 2, 0.5, CLASS_WEIGHTS)",
    "mse_loss(x, y)",
    "mse_loss(x, y, weight=p)",
    "l1_loss(x * SOME_ROWS, y * SOME_ROWS, reduction='none')",
    "l1_loss(x, y, reduction='sum', weight=p)",
    "smooth_l1_loss(x, y, beta=2.0)",
    "smooth_l1_loss(x, y, reduction='none', beta=0.0)",
    "huber_loss(x, y, 'none', 2.0)",
    "huber_loss(x, y, weight=p)",
    "binary_cross_entropy(p, q, CLASS_WEIGHTS)",
    "binary_cross_entropy(p * SOME_ROWS, Q, reduction='none')",
    "binary_cross_entropy_with_logits(x * 32, p, reduction='none')",
    "binary_cross_entropy_with_logits(x, p, Q, pos_weight=CLASS_WEIGHTS)",
    "soft_margin_loss(x, SIGNS)",
    "multilabel_soft_margin_loss(x, p, CLASS_WEIGHTS, reduction='none')",
    "kl_div(x, p, reduction='batchmean')",
    "kl_div(x, Q * SOME_ROWS, reduction='none')",
    "kl_div(x, -p, reduction='sum', log_target=True)",
    "poisson_nll_loss(x, p * 4, full=True)",
    "poisson_nll_loss(p, q, False, eps=0.25, reduction='none')",
    "gaussian_nll_loss(x, y, p, True, 0.25)",
    "gaussian_nll_loss(x, y, p[:, 0], reduction='none')",
    "cosine_similarity(x, y)",
    "cosine_similarity(x * SOME_ROWS, gain, -1, 0.25)",
    "cosine_similarity(x, y, eps=16.0)",
    "pairwise_distance(x, y)",
    "pairwise_distance(x, gain, 1.0, 0.25, True)",
    "cosine_embedding_loss(x, y, SIGNS[:, 0], -0.25, reduction='none')",
    "triplet_margin_loss(x, y, p, 4.0, swap=True, reduction='none')",
    "margin_ranking_loss(x, y, SIGNS, 0.5)",
    "margin_ranking_loss(x, x * SOME_ROWS, SIGNS, reduction='none')",
    "hinge_embedding_loss(x, SIGNS, 2.0, reduction='none')",
]
CALLS = ACTIVATIONS + LAYERS + LOSSES


def arguments(call, rng):
    """The arrays that a call names. The floats are multiples of 1/32, which every dtype holds."""

    def between(low, high, *shape):
        return rng.integers(32 * low, 32 * high, shape) / 32

    pool = {
        **{name: between(-7, 7, 5, 6) for name in ("x", "y", "X")},
        **{name: between(1 / 32, 1, 5, 6) for name in ("p", "q", "Q")},
        **{name: between(-2, 2, 6) for name in ("gain", "shift")},
        **{name: between(-2, 2, 4) for name in ("per_map", "per_map2", "MEAN")},
        "maps": between(-3, 5, 3, 4, 5, 2),
        "VAR": between(0.5, 2, 4),
        "CLASS_WEIGHTS": between(0.5, 2, 6),
        "CLASSES": np.array([5, -100, 0, 2, 2]),
        "PIXEL_CLASSES": rng.integers(4, size=(3, 5, 2)),
        "MASK": np.where(np.eye(5, 6, 1) + np.eye(5, 6, -1), -np.inf, 0),
        "ONE_CLASS": np.where(np.eye(5, 6), 0, -np.inf),
        "WORDS": np.array([4, 1, 0, 2, 2, 3]),
        "STARTS": np.array([0, 2, 2, 6]),
        "SOME_ROWS": np.array([[1.0], [0], [1], [1], [0]]),
        "SIGNS": np.where(np.add(*np.indices((5, 6))) % 2, 1.0, -1.0),
    }
    return {name: pool[name] for name in re.findall(r"\w+", call) if name in pool}


def evaluate(call, module, tensors):
    return eval(call, vars(module) | tensors)

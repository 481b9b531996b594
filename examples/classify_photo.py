"""Say what a photograph shows, with ResNet-18 on vkt."""

import argparse
import json
import sys
import time
from pathlib import Path

import numpy as np
import resnet
from checkpoints import CONFIG, WEIGHTS, CheckpointError, download, read_tensors
from generation import run

import vkt

MODEL = "timm/resnet18.a1_in1k"
# timm's files do not name ImageNet's classes. This model's config.json does, in the same order.
NAMED_BY = "microsoft/resnet-50"
# As the model's own config.json has them.
SIDE, CROP = 224, 0.95
MEAN, DEVIATION = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", nargs="?", type=Path, help="by default, matplotlib's sample")
    parser.add_argument("--top", type=int, default=5, help="how many classes to list")
    parser.add_argument("--weights", type=Path, help=f"a .safetensors file, in place of {MODEL}'s")
    parser.add_argument("--labels", type=Path, help="a JSON file with the names, under id2label")
    arguments = parser.parse_args()
    if not 1 <= arguments.top <= resnet.CLASSES:
        parser.error(f"--top must be from 1 to {resnet.CLASSES}")
    return arguments


def read_labels(path: Path) -> list[str]:
    try:
        names = json.loads(path.read_bytes())["id2label"]
        return [names[str(number)] for number in range(resnet.CLASSES)]
    except (OSError, ValueError) as error:
        raise CheckpointError(f"cannot read {path}: {error}") from None
    except (KeyError, TypeError):
        raise CheckpointError(f"{path} has no id2label of {resnet.CLASSES} classes") from None


def read_weights(path: Path) -> dict[str, vkt.vTensor]:
    found = read_tensors(np, path, resnet.shapes())
    return {
        name: vkt.asarray(array, memory_layout=resnet.LAYOUT if array.ndim == 4 else None)
        for name, array in resnet.folded(found).items()
    }


def read_picture(path: Path | None) -> np.ndarray:
    """The middle of the photograph, as (1, height, width, 3) numbers of the size that it learnt."""
    from pictures import as_rgb, read_photo, sample_photo
    from PIL import Image

    image = Image.fromarray(as_rgb(read_photo(path or sample_photo())))
    (width, height), side = image.size, CROP * min(image.size)
    box = (width - side) / 2, (height - side) / 2, (width + side) / 2, (height + side) / 2
    pixels = np.asarray(image.resize((SIDE, SIDE), Image.Resampling.BICUBIC, box), np.float32)
    return ((pixels / 255 - MEAN) / DEVIATION)[None]


def say(step: str) -> None:
    print(step, file=sys.stderr, flush=True)


def main() -> None:
    arguments = parse_arguments()
    picture = read_picture(arguments.photo)
    say(f"Loading {arguments.weights or MODEL} onto {vkt.device().name}")
    labels = read_labels(arguments.labels or download(NAMED_BY, [CONFIG]) / CONFIG)
    weights = read_weights(arguments.weights or download(MODEL, [WEIGHTS]) / WEIGHTS)

    @vkt.jit
    def classify(pictures: vkt.vTensor) -> vkt.vTensor:
        logits = resnet.logits(vkt.nn, weights, pictures.transpose(0, 3, 1, 2))
        return vkt.nn.softmax(logits, dim=1)

    say("Compiling")
    times = []
    for _ in range(2):
        start = time.perf_counter()
        [chances] = classify(vkt.asarray(picture)).numpy()
        times.append(time.perf_counter() - start)
    for number in np.argsort(-chances)[: arguments.top]:
        print(f"{chances[number]:6.1%}  {labels[number]}")
    print(f"\nThe first call took {times[0]:.2f} s, and the next {1000 * times[1]:.0f} ms.")


if __name__ == "__main__":
    run(main)

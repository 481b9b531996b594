"""examples/train_digits.py learns, from end to end."""

import re
import sys
from pathlib import Path

from helpers import run
from PIL import Image

SCRIPT = Path(__file__).parents[3] / "examples" / "train_digits.py"


def test_it_reads_98_percent_of_the_held_out_digits(tmp_path):
    result = run(sys.executable, SCRIPT, "--output", tmp_path / "out" / "loss.png")
    assert (result.returncode, result.stderr) == (0, "")
    losses = [float(loss) for loss in re.findall(r"loss ([\d.]+)", result.stdout)]
    assert losses[-1] < losses[0] / 2
    right, total = map(int, re.search(r"(\d+) of (\d+) held-out", result.stdout).groups())
    assert right >= 0.98 * total
    with Image.open(tmp_path / "out" / "loss.png") as image:
        assert (31, 119, 180) in {colour[:3] for _, colour in image.getcolors(2**24)}  # the curve

"""The checkout's own lab, which tools/setup_lab.sh installs."""

from pathlib import Path

from vkt._lab.gpus import GPUS, Lab

__all__ = ["GPUS", "LAB", "ROOT"]

ROOT = Path(__file__).resolve().parents[1]
LAB = Lab(ROOT / ".tools/lab")

"""Translates a shader to Metal with SPIRV-Cross, the translator inside MoltenVK."""

import re
import subprocess
from functools import cache

from lab.gpus import LAB

_SPIRV_CROSS = LAB.folder / "usr/bin/spirv-cross"


@cache
def translate(spirv: bytes) -> str:
    command = [*LAB.loader, str(_SPIRV_CROSS), "-", "--msl", "--msl-version", "30000"]
    done = subprocess.run(command, input=spirv, capture_output=True, check=False)
    if done.returncode:
        raise ValueError(f"SPIRV-Cross failed: {done.stderr.decode().strip()}")
    return done.stdout.decode()


def unoptimised_helpers(source: str) -> list[str]:
    """Return the functions with the optimiser switched off, each use of which is a real call."""
    return sorted(set(re.findall(r"\[\[clang::optnone\]\][^(]*?(\w+)\(", source)))

"""Build the wheel, and check that it holds every shader and runs away from the checkout."""

import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

SMOKE_TEST = """
import pathlib, vkt
assert pathlib.Path(vkt.__file__).resolve().is_relative_to(pathlib.Path.cwd()), vkt.__file__
assert vkt.asarray([[1, 2], [3, 4]]).T.astype(vkt.float32).tolist() == [[1, 3], [2, 4]]
assert vkt.device().stats().shaders_compiled > 0
"""


def files_under(folder: Path) -> dict[Path, bytes]:
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        build = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps"]
        subprocess.run([*build, "--wheel-dir", name, str(ROOT)], check=True)
        (wheel,) = folder.glob("*.whl")
        site = folder / "site"
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(site)

        shaders = files_under(ROOT / "shaders")
        shipped = files_under(site / "vkt" / "_shaders")
        lacking = sorted(str(path) for path in shaders if shipped.get(path) != shaders[path])
        if lacking or not shaders:
            sys.exit(f"{wheel.name} lacks shaders: {', '.join(lacking) or 'all of them'}")

        # An empty cache makes the library compile from the files that it shipped.
        env = {**os.environ, "VKT_CACHE_DIR": str(folder / "cache")}
        command = [sys.executable, "-W", "ignore::RuntimeWarning", "-c", SMOKE_TEST]
        subprocess.run(command, cwd=site, env=env, check=True)
        print(f"{wheel.name} holds all {len(shaders)} shader files and runs")


if __name__ == "__main__":
    main()

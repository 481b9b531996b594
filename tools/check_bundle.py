"""Try what `make bundle` wrote as its users would: Python 3.12, NumPy, a driver, and no network.

Arguments go to pytest, in place of a sample of the tests.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from make_bundle import ARCHIVE, conda_environment

ROWS = "add", "matmul", "softmax"
# Between them they need every wheel and program in the bundle.
SAMPLE = [
    "tests/cli/test_command_line.py::test_info_names_devices_kinds_tags_and_the_compiler",
    "tests/interop/test_fixtures.py",
    "tests/layout/test_layout.py",
    "tests/compiler/test_reflection.py",
]
IMPORTS = "import matplotlib.pyplot as p, io; p.title('a'); p.savefig(io.BytesIO(), format='png')"
BUNDLED = re.compile(r"libvulkan\.so|glslang|libSPIRV-Tools-opt")


def offline() -> list[str]:
    """Return the start of a command that has no network, where the kernel allows that."""
    command = [shutil.which("unshare") or "", "--map-root-user", "--net"]
    if command[0] and subprocess.run([*command, "true"], check=False).returncode == 0:
        return command
    print("Note: `unshare --net` does not work here, so the network stays within reach.")
    return []


def loaded_libraries(logs: Path) -> set[Path]:
    lines = "\n".join(log.read_text(errors="replace") for log in logs.iterdir())
    return {Path(path).resolve() for path in re.findall(r"calling init: (/.*)", lines)}


def check(folder: Path, tests: list[str]) -> None:
    python = conda_environment("python312", "python=3.12", "numpy") / "bin" / "python"
    subprocess.run(["tar", "-xf", ARCHIVE, "-C", folder], check=True)
    bundle, home, logs = folder / "vkt-bundle", folder / "home", folder / "logs"
    home.mkdir()
    logs.mkdir()
    env = {name: os.environ[name] for name in ("VK_DRIVER_FILES",) if name in os.environ}
    env |= {"HOME": home, "PATH": home, "LD_DEBUG": "libs", "LD_DEBUG_OUTPUT": logs / "process"}
    # The driver need not compile again what it has for the tests. vkt's own cache starts empty.
    env["MESA_SHADER_CACHE_DIR"] = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    start = [*offline(), python, bundle / "run.py"]

    def run(*arguments: str) -> None:
        if subprocess.run([*start, *arguments], cwd=home, env=env, check=False).returncode:
            sys.exit(f"`run.py {' '.join(arguments)}` failed in the bundle")

    run("report", "-o", "report.json", *ROWS)
    report = json.loads((home / "report.json").read_text())
    if report["compiler"]["kind"] != "library" or not set(ROWS) <= report["rows"].keys():
        sys.exit(f"the report is not as expected: {report['compiler']}, {list(report['rows'])}")
    run("test", "-q", *tests)
    run("python", "-c", IMPORTS)

    used = {path for path in loaded_libraries(logs) if BUNDLED.search(path.name)}
    if outside := [path for path in used if not path.is_relative_to(bundle)]:
        sys.exit(f"the bundle used this system's {', '.join(map(str, outside))}")
    if not all(any(part in path.name for path in used) for part in ("libvulkan", "slang-glslang")):
        sys.exit(f"the dynamic linker's log lacks the loader or the compiler: {used}")
    print("The bundle works, with its own", ", ".join(sorted(path.name for path in used)))


if __name__ == "__main__":
    if not ARCHIVE.exists():
        sys.exit(f"There is no {ARCHIVE}. Run `make bundle` first.")
    with tempfile.TemporaryDirectory(prefix="vkt bundle ") as temporary:
        check(Path(temporary).resolve(), sys.argv[1:] or SAMPLE)

"""Install vkt as users do, with pip alone: from a wheel, from a git URL and by the README's line.

Each runs the demo, a user's kernel and part of the selftest, where no glslang program can be found.
The wheel also trains the digits' network, and with --models downloads and runs the two others.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PIP = ("-m", "pip", "--quiet", "--disable-pip-version-check")

Examples = dict[tuple[str, ...], str]  # a script and its arguments, and what it must print
DIGITS: Examples = {("train_digits.py",): r"(98|99|100)\.\d% right"}
MODELS: Examples = {
    ("classify_photo.py",): r"\A.*bow tie",
    ("chat.py", "What is the capital of France?", "--temperature=0", "--tokens=20"): "Paris",
}

SMOKE_TEST = '''
import pathlib, sys, vkt
assert pathlib.Path(vkt.__file__).is_relative_to(sys.prefix), vkt.__file__
x = vkt.asarray([[1, 2], [3, 4]]).T.astype(vkt.float32)
assert x.tolist() == [[1, 3], [2, 4]]
built_in = vkt.device().stats().shaders_compiled
file = pathlib.Path("double.comp")
file.write_text(encoding="utf-16", data="""
    #include <vkt.glsl>
    layout(local_size_x = 4) in;
    TENSOR_OUT(0, float, x);
    void main() {
        int i = int(gl_GlobalInvocationID.x);
        tensorStore(x, i, 2 * tensorLoad(x, i));
    }
""")
vkt.Kernel(file)(x, threads=4)
assert x.tolist() == [[2, 6], [4, 8]]
assert 0 < built_in < vkt.device().stats().shaders_compiled
print(vkt.device().name)
'''

PLUGIN_TEST = """
import pathlib

def test_plugin(vkt_device, pytestconfig):
    import pytest_vkt, vkt
    here = pathlib.Path(__file__).parent
    plugins = dict(pytestconfig.pluginmanager.list_plugin_distinfo())
    assert pathlib.Path(pytest_vkt.__file__).parent == plugins[pytest_vkt].locate_file("") == here
    assert vkt.device() is vkt_device
    assert all(name.isidentifier() for name in dir(vkt))
"""


def run(folder: Path, *command: str | Path, **variables: str) -> str:
    """What the command prints. No variable leads Python or git back to the checkout."""
    env = {k: v for k, v in os.environ.items() if k != "PYTHONPATH" and not k.startswith("GIT_")}
    result = subprocess.run(
        command, cwd=folder, env=env | variables, capture_output=True, text=True, check=False
    )
    if result.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{result.stdout}{result.stderr}")
    return result.stdout


def files_under(folder: Path) -> dict[Path, bytes]:
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def snapshot(folder: Path) -> None:
    """Commit the files as they are now, less the ignored ones, to a new repository.

    The checkout's own is not used: it may be shallow, another user's, behind the files or absent.
    """
    folder.mkdir()
    git = ("git", "-c", "user.name=vkt", "-c", "user.email=vkt@example.invalid")
    for words in (
        ("init",),
        ("--work-tree", ROOT, "add", "--all"),
        ("commit", "--message", "Snapshot"),
        ("checkout", "--", "."),
    ):
        run(folder, *git, *words, GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1")


def check(folder: Path, checkout: Path, source: str, examples: Examples) -> None:
    """Install into an empty environment, so that an undeclared dependency is missed."""
    venv.create(folder, symlinks=True)
    python = folder / "bin" / "python"
    run(checkout, sys.executable, *PIP, "--python", python, "install", "--no-compile", source)

    (package,) = folder.glob("lib/python*/site-packages/vkt")
    if not (package / "py.typed").is_file():
        sys.exit(f"{source} lacks py.typed")
    shaders, shipped = files_under(ROOT / "shaders"), files_under(package / "_shaders")
    lacking = sorted(str(path) for path in shaders if shipped.get(path) != shaders[path])
    if lacking or not shaders:
        sys.exit(f"{source} lacks shaders: {', '.join(lacking) or 'all of them'}")

    # An empty cache makes the library compile from the files that it shipped.
    bare = {"VKT_CACHE_DIR": str(folder / "cache"), "PATH": str(python.parent)}
    bare |= dict.fromkeys(["VKT_GLSLANG", "VULKAN_SDK", "HOMEBREW_PREFIX"], "")
    device = run(folder, python, "-c", SMOKE_TEST, **bare).strip()
    info = json.loads(run(folder, "vkt", "info", "--json", **bare))
    if device not in [each["name"] for each in info["devices"]]:
        sys.exit(f"vkt info does not list {device}:\n{info}")
    if not Path(info["compiler"]["path"]).is_relative_to(package.parent):
        sys.exit(f"the compiler is not the one that pip installed: {info['compiler']}")
    run(folder, python, checkout / "examples" / "photo_views.py", **bare)
    for (script, *arguments), expected in examples.items():
        printed = run(folder, python, checkout / "examples" / script, *arguments, **bare)
        if not re.search(expected, printed):
            sys.exit(f"{script} did not print {expected}:\n{printed}")
    run(folder, "vkt", "selftest", "storage", **bare)  # check_bundle.py runs all of it
    print(f"{source} holds all {len(shaders)} shader files, and runs on {device}", flush=True)
    shutil.rmtree(folder)


def check_plugin(folder: Path, wheel: Path) -> None:
    """This environment's pytest finds the plugin by the wheel's entry point."""
    site = folder / "site"
    run(folder, sys.executable, *PIP, "install", "--no-deps", "--no-compile", "-t", site, wheel)
    (site / "test_plugin.py").write_text(PLUGIN_TEST, "utf-8")
    printed = run(site, sys.executable, "-m", "pytest", "-q", "test_plugin.py")
    if "3 passed" not in printed:
        sys.exit(f"the wheel's pytest plugin did not run a test on three targets:\n{printed}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", action="store_true", help="they take 320 MB")
    networks = DIGITS | (MODELS if parser.parse_args().models else {})
    if not shutil.which("git"):
        sys.exit("Please install git, then run this again.")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        repository = folder / "repository"
        snapshot(repository)
        run(folder, sys.executable, *PIP, "wheel", "--no-deps", repository)
        (wheel,) = folder.glob("*.whl")
        check_plugin(folder, wheel)
        readme = (ROOT / "README.md").read_text("utf-8")
        check(folder / "venv", repository, f"{wheel}[slang,examples]", networks)
        for source in (
            f"vkt[slang,demo] @ git+file://localhost{repository}",  # pip 23 wants a host
            re.findall(r'^pip install "(.*?)"', readme, re.MULTILINE)[0],
        ):
            check(folder / "venv", repository, source, {})


if __name__ == "__main__":
    main()

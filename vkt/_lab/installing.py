"""Downloads the lab's packages with an apt of their own, and unpacks them. It needs no root."""

from __future__ import annotations

import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from .._errors import Error, UnsupportedError
from .gpus import Lab, system_problem

_RELEASE = "trixie"
# This SPIRV-Cross is as new as MoltenVK 1.3's. Older ones mistranslate atomics by address.
_PACKAGES = "mesa-vulkan-drivers", "mesa-drm-shim", "spirv-cross"
_KEYS = Path("/usr/share/keyrings/debian-archive-keyring.gpg")
_DRAFT = ".unpacking-"


def install(lab: Lab, mirror: str | None, say: Callable[[str], object]) -> None:
    """Do nothing if it is there. `mirror` is Debian's; by default the one that apt uses."""
    if problem := system_problem():
        raise UnsupportedError(problem)
    if not lab.problem:
        return
    # A whole system's libraries are unpacked, which must not land on anything.
    if any(not path.name.startswith(_DRAFT) for path in lab.folder.glob("*")):
        raise Error(f"{lab.folder} has other files in it; set VKT_LAB to a new or empty folder")
    if not (shutil.which("apt-get") and shutil.which("dpkg") and _KEYS.exists()):
        raise Error(
            "installing the lab needs apt-get, dpkg and the package debian-archive-keyring; or "
            "install it in a Debian container, copy the folder here, and name that in VKT_LAB"
        )
    mirror = mirror or _mirror()
    if not re.fullmatch(r"[\w+-]+:\S+", mirror):
        raise ValueError(f"the mirror is the URL of a Debian archive, not {mirror!r}")
    say(f"Downloading Mesa's GPU drivers from Debian's {_RELEASE}-backports into {lab.folder}")
    lab.folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=_DRAFT, dir=lab.folder) as name:
        draft = Path(name)
        for package in _download(mirror, draft / "apt"):
            _run("dpkg", "--extract", str(package), str(draft / "root"))
        for path in (draft / "root").iterdir():
            path.rename(lab.folder / path.name)
    lab.stamp.touch()


def _mirror() -> str:
    known = _run("apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian").split()
    if not known:
        raise Error(
            "apt knows no Debian mirror; on Debian run `apt-get update` first, and on another "
            "system give one, as in `vkt lab install --mirror URL`"
        )
    return known[0]


def _download(mirror: str, state: Path) -> list[Path]:
    for folder in "lists/partial", "cache/archives/partial", "empty":
        (state / folder).mkdir(parents=True)
    (state / "status").touch()  # nothing counts as installed, so every dependency is downloaded
    suites = _RELEASE, f"{_RELEASE}-backports"
    sources = (f"deb [signed-by={_KEYS}] {mirror} {suite} main\n" for suite in suites)
    (state / "sources.list").write_text("".join(sources), "utf-8")
    settings = {
        "Dir::Etc::sourcelist": state / "sources.list",
        "Dir::Etc::sourceparts": state / "empty",
        "Dir::State::lists": state / "lists",
        "Dir::State::status": state / "status",
        "Dir::Cache": state / "cache",
        "APT::Sandbox::User": "root",  # stay this user, since apt's own may not enter the folder
        # Debian's keys must vouch for every package, whatever this system's apt allows.
        "Acquire::AllowInsecureRepositories": "false",
        "APT::Get::AllowUnauthenticated": "false",
        "APT::Update::Error-Mode": "any",
    }
    apt = "apt-get", "-qq", *(f"-o{name}={value}" for name, value in settings.items())
    _run(*apt, "update")
    only = "--download-only", "--no-install-recommends", "--target-release", suites[-1]
    _run(*apt, "install", "--yes", *only, *_PACKAGES)
    return sorted(state.glob("cache/archives/*.deb"))


def _run(*command: str) -> str:
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode:
        raise Error(f"cannot install the lab, since {command[0]} failed:\n{done.stderr.strip()}")
    return done.stdout

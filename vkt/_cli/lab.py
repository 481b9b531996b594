"""`vkt lab`: list the GPUs that can be compiled for without owning them, and install them."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from .._lab.gpus import GPUS, Lab, driver_of
from .._lab.installing import install
from .command import Report
from .progress import say

SUMMARY = "list or install the GPUs that `vkt compile --gpu` can compile for"


def configure(parser: ArgumentParser) -> None:
    parser.description = (
        "The lab is Mesa's drivers for real GPUs, which compile shaders on a machine that has "
        "none of them. It is kept in VKT_LAB, or else in vkt's cache."
    )
    parser.add_argument(
        "action",
        nargs="?",
        choices=("list", "install"),
        default="list",
        help="install downloads the drivers from Debian, and needs no root (default: list)",
    )
    parser.add_argument("--mirror", metavar="URL", help="a Debian mirror (default: apt's)")


def run(options: Namespace) -> tuple[Report, bool]:
    lab = Lab.of_user()
    if options.action == "install":
        install(lab, options.mirror, say)
    gpus = [{"gpu": gpu, "card": card, "driver": driver_of(gpu).name} for gpu, card in GPUS.items()]
    report = {"gpus": gpus, "folder": str(lab.folder), "installed": not lab.problem}
    return report | {"problem": lab.problem}, True


def as_text(report: Report) -> str:
    lines = ["{gpu:16}{card:13}{driver}".format(**gpu) for gpu in report["gpus"]]
    return "\n".join([*lines, "", report["problem"] or f"installed in {report['folder']}"])

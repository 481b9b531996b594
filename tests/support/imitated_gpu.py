"""Has attention plan as for a GPU whose sizes no driver here has, and run on the driver at hand."""

import re
from pathlib import Path
from types import SimpleNamespace

from vkt._kernels.attention import choice, planner
from vkt._kernels.launch.variants import GPU

FOLDER = Path(__file__).parent


def imitate(monkeypatch, subgroup, matrix_shape):
    """It has 48 KiB of shared memory, which lavapipe gives though it promises less."""
    gpu = SimpleNamespace(
        tuning=GPU,
        matrix_shape=matrix_shape,
        physical=SimpleNamespace(subgroup_size=subgroup),
        limits=SimpleNamespace(max_shared_memory_size=49152, max_workgroup_invocations=1024),
    )
    plain_builder = planner.builder_of

    def builder_of(*arguments, **options):
        builder = plain_builder(*arguments, **options)
        if not builder.cooperative:
            return builder
        return builder._replace(lines=[*builder.lines[:-1], _source()], cooperative=False)

    monkeypatch.setattr(planner, "choose", lambda _, lines: choice.choose(gpu, lines))
    monkeypatch.setattr(planner, "builder_of", builder_of)


def _source():
    source = (FOLDER.parents[1] / "shaders/attention/cooperative.glsl").read_text()
    source = re.sub(r"#(pragma|extension) .*", "", source)
    imitation = (FOLDER / "imitated_matrices.glsl").read_text()
    return re.sub(r"(#define \w+ fcoopmatNV.*\n)+", lambda _: imitation, source)

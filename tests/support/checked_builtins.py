"""Runs checks of the selftest with the race checker in every one of vkt's own shaders.

Arguments: a target, and the names of checks. Those with no tuning of their own get a GPU's.
It is a program, since the pipelines that it leaves in the caches run only through its hooks.
"""

import sys
import warnings
from math import prod

import vkt
from vkt._compiler.shaders import Shader
from vkt._custom import debug_output
from vkt._custom.checks import Output
from vkt._diagnostics.selftest import runner
from vkt._kernels.launch.recipe import Recipe
from vkt._kernels.launch.variants import GPU
from vkt._transforms.jit import program
from vkt._vulkan.stream import Stream

MOST_TEXELS = 1 << 18  # the hook cannot see an image's size

instrumented = {}  # by SPIR-V, and then by pipeline
plain_spirv, plain_build, plain_dispatch = Recipe.spirv, Recipe.build, Stream.dispatch


def spirv(recipe):
    shader, spec = Shader(plain_spirv(recipe)), dict(enumerate(recipe.constants))
    checked = debug_output.instrument(vkt.device(), shader, recipe.name, spec, "all")
    instrumented[checked.spirv] = checked
    return checked.spirv


def build(recipe):
    pipeline = plain_build(recipe)
    instrumented[pipeline] = instrumented[recipe.spirv()]
    return pipeline


def dispatch(stream, pipeline, constants, groups, writes, reads, views, work):
    checked = instrumented[pipeline]
    reports = checked.buffer
    reports.before_dispatch(checked, ())
    outputs = [Output(span.address, span.size) for span in writes]
    images = {n: Output(f"image {n}", MOST_TEXELS, True) for n in range(len(views))}
    shadow = checked.races.prepare(reports.device, reports.span, prod(groups), images, outputs)
    plain_dispatch(stream, pipeline, constants, groups, [*writes, shadow._span], reads, views, work)


def main(target, *names):
    Recipe.spirv, Recipe.build, Stream.dispatch = spirv, build, dispatch
    program._is_linkable = lambda node: False  # a replay would go around the hook
    checks = {
        name: check._replace(tuning=check.tuning or GPU)
        for name, check in runner.all_checks().items()
    }
    runner.all_checks = lambda: checks
    runner._MEMORY_LIMIT = 4 << 30
    gaps = []
    debug_output.warn = lambda message, category: gaps.append(message)
    warnings.simplefilter("error")
    for name in names:
        status, detail = runner.run_check(target, name)
        print(name, status, detail or "", *dict.fromkeys(gaps), flush=True)
        gaps.clear()


if __name__ == "__main__":
    main(*sys.argv[1:])

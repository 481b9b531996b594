"""`vkt selftest` passes here, reaches every shader and variant, and names a wrong kernel."""

import ast
import json
import os
import re
import shutil
import subprocess
import sys
from collections import defaultdict
from importlib import import_module
from pathlib import Path
from subprocess import PIPE

import numpy as np
import pytest
from helpers import DTYPES, FULL_SWEEP, PLACEMENTS, SEARCH_PATH, run, target_text, without_glslang

import vkt
from vkt._cli import main, selftest
from vkt._compiler.glslang import SHADERS
from vkt._compiler.includes import Tree
from vkt._diagnostics import comparison
from vkt._diagnostics.comparison import MismatchError, assert_close, assert_same, assert_within
from vkt._diagnostics.selftest import runner
from vkt._diagnostics.selftest.check import Check
from vkt._diagnostics.selftest.runner import all_checks, run_check
from vkt._kernels.elementwise import ops, tiling
from vkt._kernels.launch import plan, tuning
from vkt._kernels.launch.interface import _has_subgroups_of_eight
from vkt._kernels.launch.recipe import Recipe
from vkt._kernels.launch.variants import CPU, GPU, KNOBS
from vkt._vulkan.device import _registry

SELFTEST = sys.executable, "-m", "vkt", "selftest"


# tools/check_wheel.py runs them all.
@pytest.mark.parametrize("name", list(all_checks())[:: 7 if FULL_SWEEP else 23])
def test_a_sample_of_the_checks_passes(name):
    status, reason = run_check(str(vkt.device()), name)
    assert status == "passed" or (status == "skipped" and "the device" in reason), reason


def test_the_text_is_a_block_for_a_bug_report():
    result = run(*SELFTEST, "--target", target_text("apple-m1"), "casts/astype/float32/float*")
    assert result.returncode == 0, result.stdout + result.stderr
    assert re.search(r"^\[2/2\] casts/astype/float32/", result.stderr, re.MULTILINE)
    block = re.fullmatch(r"```text\n(.*)```\n", result.stdout, re.DOTALL)[1]
    for words in np.__version__, vkt.device().name, vkt.device().driver, "+apple-m1", "glslang":
        assert words in block
    assert "1 passed, 0 failed, 1 skipped" in block
    assert "skipped    1, since the device has no float64" in block


def test_a_wrong_name_and_a_missing_compiler_are_errors(tmp_path):
    result = run(*SELFTEST, "casts", "cast")
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.startswith("no check matches 'cast'; there are storage, casts, ")
    result = run(*SELFTEST, env=without_glslang(tmp_path))
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.startswith("no shader compiler was found")


def test_a_device_that_does_not_open_is_one_error():
    result = run(*SELFTEST, env={"VKT_MEMORY_LIMIT": "much"})
    assert (result.returncode, result.stdout) == (1, "")
    assert re.fullmatch(r"cannot open .*: ValueError: VKT_MEMORY_LIMIT is .*\n", result.stderr)


def test_ctrl_c_leaves_the_results_so_far(monkeypatch, capsys):
    def interrupted(target, names, asked):
        yield from ((name, runner.Result("failed", "wrong")) for name in names[:25])
        raise KeyboardInterrupt

    monkeypatch.setattr(runner, "run_checks", interrupted)
    assert main(["selftest"]) == 130
    text = capsys.readouterr().out
    assert f"25 failed, 0 skipped, {len(all_checks()) - 25} not run after Ctrl-C" in text
    assert "also 5 in storage" in text


def test_the_other_kind_of_device_s_candidates_run_only_if_asked_for():
    other = "gpu" if vkt.device().kind == "software" else "cpu"
    name, target = f"tuning/{other}/workgroups/workgroup=128", str(vkt.device())
    assert f"`vkt selftest tuning/{other}`" in run_check(target, name, asked=False).reason
    assert run_check(target, name, asked=True).status == "passed"


def test_a_refusal_fails_one_check_and_a_lost_device_ends_the_process(monkeypatch):
    def raising(rng, error):
        raise error

    checks = {
        "huge": Check("", lambda rng: vkt.empty(1 << 29, dtype="u1"), tuning=GPU),
        "lost": Check("", raising, (vkt.DeviceLostError("gone"),)),
    }
    monkeypatch.setattr(runner, "all_checks", lambda: checks)
    device = vkt.device()
    before = device.memory_limit, tuning.tuning_for(device._runtime)
    assert run_check(str(device), "huge").reason.startswith("OutOfMemoryError: ")
    assert (device.memory_limit, tuning.tuning_for(device._runtime)) == before
    with pytest.raises(vkt.DeviceLostError):
        run_check(str(device), "lost")


# A file, right code in it, wrong code, and a check that must see that.
FAULTS = [
    (
        "include/math/exponential.glsl",
        "r * r, exp_series(r)",
        "1.0001 * {}",
        "elementwise/exp/float32",
    ),
    ("reduction/totals.glsl", "return error;", "return error - error;", "reductions/compensation"),
    ("sort/order.glsl", "either(part_is_nan(bits), PART(~0u), key)", "key", "sorting/sort/float32"),
    (
        "indexing/gather.glsl",
        "start + offset_of(index).x",
        "start",
        "indexing/gather/texture_2d/int16",
    ),
    (
        "elementwise/shared_tile.glsl",
        "cell.x * (TILE_Y + 1) + cell.y]",
        "cell.y * (TILE_Y + 1) + cell.x]",
        "variants/gpu/transposes",
    ),
    (
        "matmul/block.glsl",
        "column >= column_count()",
        "column + 1u >= column_count()",
        "products/matmul/int8",
    ),
    ("random/random.glsl", "#include", "#error planted\n{}", "random/known_stream"),
]


def test_planted_faults_fail_it_and_are_named(tmp_path):
    package = tmp_path / "vkt"
    shutil.copytree(Path(vkt.__file__).parent, package)
    shutil.copytree(SHADERS, package / "_shaders", dirs_exist_ok=True)
    for file, right, wrong, _ in FAULTS:
        path = package / "_shaders" / file
        text = path.read_text("utf-8")
        assert right in text, file
        path.write_text(text.replace(right, wrong.format(right)), "utf-8")
    start = f"import sys; sys.path.insert(0, {str(tmp_path)!r}); import vkt.__main__"
    broken, sound = [name for *_, name in FAULTS], ["casts/astype/int32/float32"]
    result = run(sys.executable, "-c", start, "selftest", "--json", *broken, *sound)
    assert result.returncode == 1, result.stderr
    report = json.loads(result.stdout)
    failed = report["selftest"]["failed"]
    assert (sorted(failed), report["selftest"]["passed"]) == (sorted(broken), sound)
    assert re.search(r"it gave \S+ for \S+, not \S+", failed[broken[0]])
    assert all("elements are wrong" in failed[name] for name in broken[:-1]), failed
    assert failed[broken[-1]].startswith("CompileError: ")
    text = selftest.as_text(report)
    assert all(
        f"FAILED     {name}\n" in text and f"{name}: FAILED" in result.stderr for name in broken
    )
    assert text.endswith(f"vkt selftest --target {report['device']['target']} {broken[0]}")


def included(source):
    """The shader files that a source reads, through others too."""
    names = set(re.findall(r'^#include ["<](.*)[">]', source, re.MULTILINE))
    names = {name if (SHADERS / name).exists() else f"include/{name}" for name in names}
    return names.union(*(included((SHADERS / name).read_text("utf-8")) for name in names))


def named_expressions():
    """Yield the names of the kernels whose GLSL stands in the Python source."""
    for path in Path(vkt.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "Expression":
                for name in *node.args[3:4], *(k.value for k in node.keywords if k.arg == "name"):
                    yield from [name.value] if isinstance(name, ast.Constant) else []


def plan_every_check(monkeypatch):
    """Return each check's dispatches, and the kinds of tile, users' includes and names of them all.

    Most checks are only planned, since compiling takes a minute. The rest depend on values.
    """
    dispatches, tiles, files, names = defaultdict(set), set(), set(), set()
    build, record, choose, compile_ = (
        Recipe.build,
        plan.Dispatch.record,
        tiling.choose,
        Tree.compile,
    )

    def recording(self, runtime, operands):
        dispatches[name].add((self.recipe.source, self.recipe.constants, self.groups))
        return really and record(self, runtime, operands)

    def building(self):
        names.add(self.name)
        dispatches[name].add((self.source, self.constants, None))
        return build(self) if really else None

    def choosing(*arguments):
        chosen = choose(*arguments)
        tiles.add(chosen.kind)
        return chosen

    def compiling(self):
        try:
            return compile_(self)
        finally:
            files.update(
                p.relative_to(SHADERS).as_posix() for p in self.paths if SHADERS in p.parents
            )

    monkeypatch.setattr(Recipe, "build", building)
    monkeypatch.setattr(plan.Dispatch, "record", recording)
    monkeypatch.setattr(tiling, "choose", choosing)
    monkeypatch.setattr(Tree, "compile", compiling)
    monkeypatch.setattr(comparison, "_report", lambda *_: None)
    # What is only planned leaves garbage, which may look like a singular matrix.
    monkeypatch.setattr("vkt._numpy.arguments.tracer", lambda: True)
    monkeypatch.setattr("vkt._numpy.arguments.raise_later_if", lambda *_: None)
    for name in all_checks():
        really = bool(re.match("indexing/|sorting/unique|kernels/|jit/|.*fused_rows", name))
        for runtime in _registry.runtimes.values():
            tuning.use(runtime, None)
        try:
            assert run_check(target_text(), name).status != "failed", name
        finally:
            for runtime in _registry.runtimes.values():
                tuning.use(runtime, None)  # which drops the plans that have no pipeline
    return dispatches, tiles, files, names


def test_every_shader_and_variant_is_reached(monkeypatch):
    dispatches, tiles, files, names = plan_every_check(monkeypatch)
    expressions = set(named_expressions())
    assert "assign_masked" in expressions
    assert expressions - names == set()
    includes = {
        "\n".join(re.findall("#include.*", source))
        for each in dispatches.values()
        for source, *_ in each
    }
    files = files.union(*map(included, includes))
    unreached = {path.relative_to(SHADERS).as_posix() for path in SHADERS.rglob("*.glsl")} - files
    unreached.discard("custom/faults.glsl")  # which only debug mode includes
    if not vkt.device(target_text())._runtime.matrix_shape:
        unreached = {path for path in unreached if not path.endswith("/cooperative.glsl")}
    if not _has_subgroups_of_eight(vkt.device(target_text())._runtime):
        unreached.discard("matmul/lines.glsl")
    assert unreached == set()
    assert tiles == {"register", "shared", "line"}

    # Work that is too small would take the same path under every tuning.
    ways = defaultdict(dict)
    for name in dispatches:
        if name.startswith("tuning/"):
            ways[name.rpartition("/")[0]][name] = frozenset(dispatches[name])
        elif re.match("variants/(gpu|cpu|lines)/", name):
            ways[name.split("/")[2]][name] = frozenset(dispatches[name])
    assert [list(way) for way in ways.values() if len(set(way.values())) < len(way)] == []


def test_every_operation_dtype_storage_and_candidate_has_a_check():
    checks = all_checks().values()
    modules = [import_module(f".{name}", runner.__package__) for name in runner._MODULES]
    assert len(checks) == sum(len(list(module.checks())) for module in modules)
    operations = {op.name for op in vars(ops).values() if isinstance(op, ops.Op)}
    assert operations - {check.label for check in checks} == {"positive"}  # which is a copy
    for family in "storage", "casts", "elementwise":
        named = {part for check in checks if check.family == family for part in check.arguments}
        assert {dtype.name for dtype in DTYPES} <= named
    assert {placement[:2] for placement in PLACEMENTS} <= {check.arguments[:2] for check in checks}
    tunings = {check.tuning for check in checks}
    for knob in KNOBS.values():
        assert {knob.set(GPU, c) for c in knob.gpu} | {
            knob.set(CPU, c) for c in knob.cpu
        } <= tunings


@pytest.mark.parametrize(
    ("got", "wanted", "ulps", "right"),
    [
        (1 + 2**-22, 1, 2, True),
        (1 + 3 * 2**-23, 1, 2, False),
        (-0.0, 0.0, 4, False),
        (-np.nan, np.nan, 0, True),
        (np.nan, 1, 4, False),
        (1, np.nan, 4, False),
        (3e38, np.inf, 4, False),
        (-np.inf, np.inf, 4, False),
        (0, 1e-40, 0, True),
        (0, 2e-38, 0, False),
    ],
)
def test_how_floats_are_compared(got, wanted, ulps, right):
    arguments = np.float32([5, got]), np.float32([5, wanted]), "x"
    if right:
        assert_close(*arguments, ulps=ulps)
    else:
        with pytest.raises(MismatchError, match=r"x: 1 of 2 elements are wrong; at \[1\]"):
            assert_close(*arguments, ulps=ulps)


def test_bits_shapes_and_dtypes_are_compared():
    nans = np.uint32([0x7FC00000, 0x7FC00001]).view("f4")
    with pytest.raises(MismatchError, match="it gave 0x7fc00000, not 0x7fc00001"):
        assert_same(nans[:1], nans[1:], "x")
    with pytest.raises(MismatchError, match=r"1 of 2 .* at \[1\]"):
        assert_same(np.array([1, 1j]), np.array([1, 2j]), "x")
    with pytest.raises(MismatchError, match="it gave nan"):
        assert_within(nans, np.float32([0, 0]), "x", 1)
    for other in np.zeros((1, 2)), np.zeros(2, "i8"):
        with pytest.raises(MismatchError, match=r"not \(2,\) and float64"):
            assert_same(other, np.zeros(2), "x")


def test_it_goes_on_when_no_one_reads_its_progress():
    command = [*SELFTEST, "--json", "--target", str(vkt.device()), "casts/astype/int32/float32"]
    env = os.environ | {"PYTHONPATH": SEARCH_PATH}
    with subprocess.Popen(command, stdout=PIPE, stderr=PIPE, env=env) as process:
        process.stderr.close()
        assert json.load(process.stdout)["selftest"]["passed"] == command[-1:]
    assert process.returncode == 0

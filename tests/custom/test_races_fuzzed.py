"""The race checker on random programs, on damaged modules, and on vkt's own shaders."""

import itertools
import random
import re
import struct
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import FULL_SWEEP, run, target_text
from race_checks import report, shader
from spirv_tools import assert_valid, foreign, is_valid, optimized

import vkt
from vkt._compiler.instrument import instrument
from vkt._compiler.races.rewriter import Descriptors, with_race_checks
from vkt._compiler.spirv import Module
from vkt._diagnostics.selftest.runner import all_checks

SIZE, GROUPS = 32, 2
NOTHING, READ, OUTPUT, WRITE, ATOMIC, STORE, BARRIER, SUBGROUP_BARRIER = range(8)
# It runs a table of steps, so that any number of programs need one pipeline.
INTERPRETER = shader(
    f"""
    y[64 + g] = gl_SubgroupID;
    for (uint at = g; at < steps.length(); at += {SIZE * GROUPS}) {{
        uint op = steps[at].x, cell = steps[at].y, value = steps[at].z;
        if (op == {READ} || op == {OUTPUT}) {{
            uint seen = s[cell];
            if (op == {OUTPUT}) y[128 + g] = seen;
        }}
        if (op == {WRITE}) s[cell] = value;
        if (op == {ATOMIC}) atomicAdd(s[cell], 1);
        if (op == {STORE}) y[cell] = value;
        if (op == {BARRIER}) barrier();
        WITHIN_SUBGROUPS
    }}""",
    "layout(binding = 1) readonly buffer Steps { uvec4 steps[]; };",
    SIZE,
)


def random_program(rng, subgroups):
    """A few invocations crowd on a few cells."""
    steps = np.zeros((rng.randint(2, 9), GROUPS, SIZE, 4), "u4")
    actors = [(int(rng.random() < 0.15), rng.choice([0, 1, 2, 9, 31])) for _ in range(4)]
    ops = rng.sample([READ, OUTPUT, WRITE, WRITE, ATOMIC, STORE, STORE], rng.randint(1, 3))
    for step in steps:
        if rng.random() < 0.4:
            step[..., 0] = rng.choice([BARRIER, *[SUBGROUP_BARRIER] * 2 * subgroups])
            if step[0, 0, 0] == BARRIER and rng.random() < 0.05:
                step[rng.choice(actors)] = NOTHING
        else:
            for actor in rng.sample(actors, rng.randint(1, 3)):
                step[actor] = rng.choice(ops), rng.random() < 0.3, rng.random() < 0.3, 0
    return steps


def model(steps, subgroup_of):
    """The words of the report that a program must get, by comparing all pairs of accesses."""
    barriers = steps[..., 0] == BARRIER
    if (barriers.any(axis=2) != barriers.all(axis=2)).any():
        return "only part of workgroup"
    accesses = [
        (time, group, invocation, *steps[time, group, invocation, :3])
        for time, group, invocation in np.argwhere(np.isin(steps[..., 0], range(READ, BARRIER)))
    ]
    found = set()
    for a, b in itertools.combinations(accesses, 2):
        (early, group, one, op, cell, value), (late, other_group, other, other_op, *rest) = a, b
        between, ops = steps[early:late, group, 0, 0], {op, other_op}
        is_near = subgroup_of[group, one] == subgroup_of[group, other]
        is_ordered = one == other or BARRIER in between or (is_near and SUBGROUP_BARRIER in between)
        if cell != rest[0] or (group == other_group and is_ordered):
            continue
        if ops == {STORE} and value != rest[1]:
            found.add("race on y")
        elif STORE not in ops and group == other_group:
            is_benign = ops in ({ATOMIC}, {WRITE} if value == rest[1] else None)
            found |= set() if is_benign or ops <= {READ, OUTPUT} else {"race on shared"}
    written = set()
    for _, group, _, op, cell, _ in accesses:
        written |= {(group, cell)} if op == WRITE else set()
        found |= {"reads shared"} if op == OUTPUT and (group, cell) not in written else set()
    return next(
        (kind for kind in ("race on shared", "reads shared", "race on y") if kind in found), None
    )


@pytest.mark.parametrize("subgroups", [False, True])
def test_random_programs_against_a_model(subgroups):
    within = f"if (op == {SUBGROUP_BARRIER}) subgroupBarrier();" * subgroups
    kernel = vkt.Kernel(INTERPRETER, defines={"WITHIN_SUBGROUPS": within}, checks="all")
    rng, y, seen = random.Random(subgroups), vkt.zeros(192, dtype="u4"), set()
    for number in range(8000 if FULL_SWEEP else 120):
        steps = random_program(rng, subgroups)
        message = report(kernel, y, vkt.asarray(steps), groups=GROUPS)
        expected = model(steps, y.numpy()[64:128].reshape(GROUPS, SIZE))
        assert expected in (message or "") if expected else message is None, (number, expected)
        seen.add(expected)
    assert len(seen) == 5


SEED = shader("""
    struct P { uint a; vec2 b[3]; };
    shared P p;
    float twice(inout uvec2 v) { barrier(); v.x += s[v.y % 64]; return p.b[1].x * 2; }
    void main() {
        uvec2 v = uvec2(i, g);
        for (uint k = 0; k < y[0]; k++) { s[i] = v.x; if (twice(v) > 1) v = v.yx; }
        subgroupBarrier();
        if (atomicAdd(y[1], 1) == 0) p = P(1, vec2[](vec2(1), vec2(v), vec2(3)));
        switch (s[1]) { case 1: v.x = atomicMax(s[2], 3); break; default: v.y++; }
        y[g] = v.x + v.y;
    }""")


def checked(spirv):
    bounded, _ = instrument(spirv, {}, 1 << 32, 1, check_bounds=True)
    options = {"address": 1 << 32, "site": 99, "first_added": Module(spirv).bound}
    return with_race_checks(bounded, {}, Descriptors({(0, 0): 0}, 1), **options).spirv


def test_damaged_modules_get_a_compile_error(tmp_path):
    plain = foreign(tmp_path, SEED, "--target-env", "vulkan1.1")
    rng, outcomes = random.Random(0), set()
    for spirv in plain, optimized(plain):
        assert_valid(checked(spirv))
        original = struct.unpack(f"<{len(spirv) // 4}I", spirv)
        for _ in range(500 if FULL_SWEEP else 6):
            words = list(original)
            for _ in range(rng.randint(1, 2)):
                at = rng.randrange(5, len(words))
                near = words[at] + rng.choice([-2, -1, 1, 2])
                words[at] = rng.choice([near, near, rng.randrange(words[3]), 2**31 - 1]) % 2**32
            mutated = struct.pack(f"<{len(words)}I", *words)
            try:
                result = checked(mutated)
            except (vkt.CompileError, vkt.UnsupportedError):
                outcomes.add("refused")
                continue
            outcomes.add("rewritten")
            if FULL_SWEEP and is_valid(mutated):
                assert_valid(result)
    assert outcomes == {"refused", "rewritten"}


# Most take many seconds to compile with the checks, so the default sample is of quick ones.
QUICK = ("variants/gpu/transposes",)
FAMILIES = (
    r"variants/(gpu|radix|minimum)|tuning/gpu|linalg|spectra|fft|indexing|convolution|attention/gpu"
)


@pytest.mark.parametrize(
    "names",
    [[name] for name in all_checks() if re.match(FAMILIES, name)] if FULL_SWEEP else [QUICK],
    ids=" ".join,
)
def test_vkts_own_gpu_variants_have_no_race(names):
    program = Path(__file__).parents[1] / "support" / "checked_builtins.py"
    result = run(sys.executable, program, target_text(), *names)
    assert result.returncode == 0, result.stderr
    assert len(re.findall(r"^\S+ (passed|skipped)", result.stdout, re.MULTILINE)) == len(names), (
        result.stdout
    )
